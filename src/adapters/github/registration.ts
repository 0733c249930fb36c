import { z } from 'zod';
import { networkCure } from '../../domain/network-cure.ts';
import { messageOf, Problem } from '../../domain/problem.ts';
import { cut, oneLine } from '../../domain/text/text.ts';
import { webUrlOf } from './api/addresses.ts';
import { type App, ONCE } from './api/app.ts';
import { hasArrived, lastDeliveries } from './api/deliveries.ts';
import { isOptional, missingEvents, missingPermissions, Permissions } from './manifest.ts';

// Each check gives a line for a person, or throws a `Problem` with the cause and the cure.

type Warning = { warning: string };

const Installation = z.object({
  account: z
    .object({ login: z.string().optional(), type: z.string().optional() })
    .nullable()
    .transform((account) => ({ type: account?.type, login: account?.login ?? 'an enterprise' })),
  html_url: z.string(),
  permissions: Permissions,
  suspended_at: z.string().nullish(),
});
const Hook = z.object({ url: z.string().optional(), content_type: z.string().optional() });

async function settingsPage(app: App): Promise<string> {
  const { slug, owner } = await app.identity();
  const account = owner?.type === 'Organization' ? `/organizations/${owner.login}` : '';
  return `${webUrlOf(app.settings.apiUrl)}${account}/settings/apps/${slug}`;
}

export const unreachable = ({ settings }: App, error: unknown): string =>
  `GitHub cannot be reached at ${settings.apiUrl} (${cut(oneLine(messageOf(error)), 200)}). ${networkCure(error) ?? 'Check GITHUB_API_URL and the network.'}`;

export async function checkKey(app: App): Promise<string> {
  const { slug, owner } = await app.identity().catch((error: unknown) => {
    throw error instanceof Problem ? error : new Problem(unreachable(app, error));
  });
  return `GitHub accepts it for ${slug}, of ${owner?.login ?? 'an enterprise'}.`;
}

function lacking(missing: string[], text: string): Warning {
  if (!missing.every(isOptional)) throw new Problem(text);
  return { warning: `${text}\nAll else works without that. docs/operating.md says what each is for.` };
}

export async function checkPermissions(app: App): Promise<string | Warning> {
  const missing = missingPermissions((await app.identity()).permissions);
  if (missing.length === 0) return 'It has all that app.yml asks for.';
  const page = `${await settingsPage(app)}/permissions`;
  return lacking(missing, `The App lacks the permission ${missing.join(', ')}. Grant it at ${page}`);
}

export async function checkEvents(app: App): Promise<string | Warning> {
  const missing = missingEvents((await app.identity()).events);
  if (missing.length === 0) return 'It hears all that app.yml asks for.';
  const page = `${await settingsPage(app)}/permissions`;
  return lacking(missing, `The App is not subscribed to ${missing.join(', ')}. Subscribe at ${page}`);
}

/** An installation keeps its old permissions until its owner accepts the new ones. */
export async function checkInstallations(app: App): Promise<string | Warning> {
  const [octokit, { html_url: page, permissions: asked }] = await Promise.all([app.probot.auth(), app.identity()]);
  const all = z.array(Installation).parse(await octokit.paginate('GET /app/installations', { per_page: 100, ...ONCE }));
  if (all.length === 0) throw new Problem(`The App is not installed anywhere. Install it at ${page}/installations/new`);
  const served: string[] = [];
  let behind: Warning | undefined;
  for (const { account, html_url: settings, permissions, suspended_at: suspended } of all) {
    if (!(await app.serves(account.login))) continue;
    if (suspended) throw new Problem(`${account.login} has suspended the App. Unsuspend it at ${settings}`);
    // Only an organisation has members.
    const granted = account.type === 'User' ? { ...permissions, members: 'read' } : permissions;
    const pending = missingPermissions(granted).filter((each) => !missingPermissions(asked).includes(each));
    if (pending.length > 0) {
      behind = lacking(
        pending,
        `${account.login} has not accepted the permission ${pending.join(', ')}. Do so at ${settings}`,
      );
    }
    served.push(account.login);
  }
  if (served.length > 0) return behind ?? `It serves ${served.join(', ')}.`;
  const accounts = all.map(({ account }) => account.login).join(', ');
  throw new Problem(`The App is installed only for ${accounts}. Name one in SPRINTWRIGHT_ALLOWED_OWNERS.`);
}

export async function checkWebhook(app: App, relay: string | undefined): Promise<string | Warning> {
  const octokit = await app.probot.auth();
  const { url, content_type: type } = Hook.parse((await octokit.request('GET /app/hook/config', ONCE)).data);
  const page = await settingsPage(app);
  if (!url) throw new Problem(`The App has no webhook URL. Set one at ${page}`);
  if (type === 'form') throw new Problem(`Webhooks are sent as forms. Change their content type to JSON at ${page}`);
  if (relay && url !== relay) throw new Problem(`Webhooks do not go to WEBHOOK_PROXY_URL. Set their URL at ${page}`);
  const where = relay ? 'the relay' : url;
  const [last] = await lastDeliveries(app, 1);
  if (!last) return `They go to ${where}. None has been sent yet.`;
  if (hasArrived(last)) return `They go to ${where}, and the last one arrived.`;
  const cause = `The last webhook to ${where} failed (${last.status}).`;
  if (last.status_code === 400) throw new Problem(`${cause} Make WEBHOOK_SECRET the same as the secret at ${page}`);
  // Before the first start, that is to be expected.
  return { warning: `${cause} Start \`sprintwright serve\` where that address leads, or change it at ${page}` };
}
