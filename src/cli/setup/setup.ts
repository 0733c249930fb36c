import { randomUUID } from 'node:crypto';
import { finished } from 'node:stream/promises';
import { type Registered, redeem } from '../../adapters/github/manifest.ts';
import { donePage, failurePage, type Registration, sendPage, startPage } from '../../adapters/web/setup-pages.ts';
import { messageOf, Problem } from '../../domain/problem.ts';
import { type Handler, startServer } from '../../server/http-server.ts';
import { missingForModel } from '../../settings/model.ts';
import { joinNetwork } from '../../settings/network.ts';
import { type Environment, loadDotEnv, readEnvironment } from '../../settings/settings.ts';
import { flagsOf, type Plan, planFor } from './plan.ts';
import { checkWritable, type Stored, storeSettings } from './settings-files.ts';

const APPS_OWN = ['APP_ID', 'PRIVATE_KEY', 'PRIVATE_KEY_PATH'] as const;

function notesOn({ settingsPath, keyPath, replaced }: Stored, inShell: string[]): string[] {
  const shadowed = replaced.filter((name) => inShell.includes(name)).join(', ');
  const superseded = replaced.filter((name) => !inShell.includes(name)).join(', ');
  return [
    `Its key is in \`${keyPath}\` and its settings in \`${settingsPath}\`. Only you can read them.`,
    superseded && `New lines there replace ${superseded}. The old ones are still above them.`,
    shadowed && `This shell sets ${shadowed}, and would win over that file. Unset those first.`,
  ].filter(Boolean);
}

function stepsLeft(env: Environment, isServedNext: boolean): string[] {
  const missing = missingForModel(env);
  return [
    ...(missing ? [`In .env, set ${missing}`] : []),
    ...(isServedNext ? [] : ['In this folder, run `sprintwright doctor` and then `sprintwright serve`.']),
    'Create the label `generate`, and add it to an issue.',
  ];
}

/** `state` is known only to this terminal and to GitHub, so no other page or user can finish the flow with an App of theirs. */
function routes(
  plan: Plan,
  state: string,
  finish: (code: string) => Promise<Registration>,
  end: (result: Registration) => void,
): Handler {
  return async (request, response) => {
    const { pathname, searchParams, origin } = new URL(request.url ?? '', `http://${request.headers.host}`);
    const code = searchParams.get('code');
    if (pathname !== '/' && pathname !== '/created') return false;
    if (searchParams.get('state') !== state) {
      return sendPage(response, 403, failurePage('Open the whole address that `sprintwright setup` printed.'));
    }
    if (!code) {
      const manifest = { ...plan.manifest, redirect_url: `${origin}/created` };
      return sendPage(response, 200, startPage({ ...plan, manifest, formUrl: `${plan.formUrl}?state=${state}` }));
    }
    try {
      const result = await finish(code);
      await sendPage(response, 200, donePage(result));
      await finished(response).catch(() => {});
      end(result);
      return true;
    } catch (error) {
      console.error(messageOf(error));
      return sendPage(response, 500, failurePage(messageOf(error)));
    }
  };
}

/** GitHub's manifest flow, through a page on loopback. */
export async function setup(given: unknown): Promise<void> {
  const flags = flagsOf(given);
  const inShell = Object.keys(process.env).filter((name) => process.env[name]);
  loadDotEnv();
  const env = readEnvironment();
  await joinNetwork(env);
  const present = APPS_OWN.filter((name) => env[name]);
  if (present.length > 0 && !flags.replace) {
    if (flags.ifNeeded) return;
    throw new Problem(
      `An App is set up here already (${present.join(', ')}). \`sprintwright doctor\` checks it, and --replace registers another in its place.`,
    );
  }
  await checkWritable();
  const plan = await planFor(flags, env);

  // A code works once, so its answer is kept for a reload of the page.
  let redeemed: Promise<Registered> | undefined;
  const finish = async (code: string): Promise<Registration> => {
    redeemed ??= redeem(plan.apiUrl, code).catch((error: unknown) => {
      redeemed = undefined;
      throw error;
    });
    const app = await redeemed;
    const notes = notesOn(await storeSettings(app, plan, env), inShell);
    return {
      name: app.name,
      installUrl: `${app.html_url}/installations/new`,
      notes,
      steps: stepsLeft(env, flags.ifNeeded),
    };
  };
  const state = randomUUID();
  let end: (result: Registration) => void = () => {};
  const ended = new Promise<Registration>((resolve) => {
    end = resolve;
  });
  const server = await startServer({
    host: flags.host,
    port: flags.port,
    chosenBy: '--port',
    handlers: [routes(plan, state, finish, end)],
    onError: (error) => console.error(messageOf(error)),
  });
  const { port } = new URL(server.origin);
  const origin = server.origin.replace(/0\.0\.0\.0|\[::\]/, '127.0.0.1');
  console.log(`Open this in a browser that is signed in to GitHub:\n\n  ${origin}/?state=${state}\n`);
  console.log(`From another machine, first run: ssh -N -L ${port}:127.0.0.1:${port} THIS-MACHINE\n`);

  const { name, installUrl, notes, steps } = await ended;
  await server.close();
  const numbered = [`Install it on your repositories: ${installUrl}`, ...steps].map(
    (step, index) => `  ${index + 1}. ${step}`,
  );
  console.log([`${name} is registered.`, ...notes, '', 'Next:', ...numbered].join('\n'));
}
