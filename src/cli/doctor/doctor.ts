import { stat } from 'node:fs/promises';
import type { Logger } from 'pino';
import { App } from '../../adapters/github/api/app.ts';
import {
  checkEvents,
  checkInstallations,
  checkKey,
  checkPermissions,
  checkWebhook,
} from '../../adapters/github/registration.ts';
import { redactAtOnce } from '../../domain/secrets.ts';
import { startServer } from '../../server/http-server.ts';
import { createLog } from '../../server/log.ts';
import { ALIVE } from '../../server/metrics.ts';
import { appSettingsOf } from '../../settings/credentials.ts';
import { checkModel, checkModelExtras } from '../../settings/model.ts';
import { joinNetwork } from '../../settings/network.ts';
import {
  type Environment,
  loadDotEnv,
  readEnvironment,
  readLocalEnvironment,
  secretsOf,
  signingKeyOf,
} from '../../settings/settings.ts';
import { UsageError } from '../../settings/usage-error.ts';
import { type Check, examine, examineAll, type Finding } from './finding.ts';
import { checkRedis, machineChecks } from './machine.ts';
import type { CheckupFlags } from './sprint/checkup.ts';
import { checkSubmodules } from './submodules.ts';

const PROBE_MS = 3000;

async function examineApp(env: Environment, log: Logger): Promise<Finding[]> {
  let app: App;
  const key = await examine('App key', async () => {
    app = new App(appSettingsOf(env, { webhooks: true, model: false }), log);
    return checkKey(app);
  });
  const checks: Record<string, Check> = {
    Permissions: () => checkPermissions(app),
    Events: () => checkEvents(app),
    Installations: () => checkInstallations(app),
    Submodules: () => checkSubmodules(app),
    Webhooks: () => checkWebhook(app, env.WEBHOOK_PROXY_URL),
  };
  if (key.result === 'ok') return [key, ...(await examineAll(checks))];
  return [
    key,
    ...Object.keys(checks).map((check): Finding => ({ check, result: 'skipped', text: 'It needs the key.' })),
  ];
}

async function checkSecretFiles(env: Environment): ReturnType<Check> {
  const exposed: string[] = [];
  for (const path of ['.env', env.PRIVATE_KEY_PATH, signingKeyOf(env)?.path]) {
    const mode = path && (await stat(path).catch(() => undefined))?.mode;
    if (mode && mode & 0o044) exposed.push(path);
  }
  if (exposed.length === 0) return 'No other user can read them.';
  return { warning: `Other users may read them. Run: chmod 600 ${exposed.join(' ')}` };
}

async function checkPort({ HOST: host, PORT: port }: Environment): ReturnType<Check> {
  try {
    await (await startServer({ host, port, chosenBy: 'HOST or PORT', handlers: [], onError() {} })).close();
    return `${host}:${port} is free.`;
  } catch (error) {
    const url = `http://${host.includes(':') ? `[${host}]` : host}:${port}/livez`;
    const reply = await fetch(url, { signal: AbortSignal.timeout(PROBE_MS), redirect: 'error' }).catch(() => undefined);
    if ((await reply?.text()) !== `${ALIVE}\n`) throw error;
    return `Sprintwright is serving on ${host}:${port}.`;
  }
}

async function examineEverything(env: Environment, isLocal: boolean): Promise<Finding[]> {
  const forRuns = { Model: () => checkModel(env), 'Model extras': () => checkModelExtras(env), ...machineChecks(env) };
  if (isLocal) return examineAll(forRuns);
  const log = createLog('silent', []);
  const forServing = {
    'Secret files': () => checkSecretFiles(env),
    Port: () => checkPort(env),
    Redis: () => checkRedis(env, log),
  };
  return (await Promise.all([examineApp(env, log), examineAll({ ...forServing, ...forRuns })])).flat();
}

function tableOf(findings: Finding[]): string {
  const rows = findings.map(({ check, result, text }) => {
    const head = `${(result === 'failed' ? 'FAILED' : result).padEnd(9)}${check.padEnd(15)}`;
    return head + text.replaceAll('\n', `\n${' '.repeat(head.length)}`);
  });
  const failed = findings.filter(({ result }) => result === 'failed').map(({ check }) => check);
  return [...rows, '', failed.length === 0 ? 'Ready.' : `To mend: ${failed.join(', ')}.`].join('\n');
}

async function examineSprint(env: Environment, flags: CheckupFlags, json: boolean): Promise<Finding[]> {
  const { checkup } = await import('./sprint/checkup.ts');
  const findings: Finding[] = [];
  for await (const finding of checkup(env, flags, (plan) => (json ? console.error : console.log)(`${plan}\n`))) {
    findings.push(finding);
    if (finding.result !== 'skipped') console.error(`${finding.check}: ${finding.result}`);
  }
  return findings;
}

export type DoctorFlags = Partial<CheckupFlags> & { local?: boolean; json?: boolean };

/** Runs every check, whatever the others find, or else one real sprint. True when none failed. */
export async function doctor({ local = false, json = false, sprint, ...limits }: DoctorFlags): Promise<boolean> {
  const [stray] = Object.keys(limits);
  if (sprint === undefined && stray) throw new UsageError(`--${stray} is for a sprint. Add --sprint OWNER/NAME.`);
  if (sprint !== undefined && local) throw new UsageError('--sprint goes through the App. Leave --local out.');
  if (!local) loadDotEnv();
  const env = local ? readLocalEnvironment() : readEnvironment();
  await joinNetwork(env);
  const found = sprint === undefined ? examineEverything(env, local) : examineSprint(env, { sprint, ...limits }, json);
  // People paste this into bug reports.
  const findings = (await found).map((finding) => ({
    ...finding,
    text: redactAtOnce(finding.text, secretsOf(env)),
  }));
  const ok = findings.every(({ result }) => result !== 'failed');
  console.log(json ? JSON.stringify({ ok, checks: findings }, null, 2) : tableOf(findings));
  return ok;
}
