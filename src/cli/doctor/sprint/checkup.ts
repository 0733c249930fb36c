import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline/promises';
import { App } from '../../../adapters/github/api/app.ts';
import type { Client } from '../../../adapters/github/api/client.ts';
import { orGone, statusOf } from '../../../adapters/github/api/refusals.ts';
import { triggerConfig } from '../../../adapters/github/inbound/access.ts';
import { checkupKey } from '../../../adapters/github/inbound/checkup.ts';
import { ensureIssue } from '../../../adapters/github/publish/own-issue.ts';
import { checkKey } from '../../../adapters/github/registration.ts';
import { connect } from '../../../adapters/redis/connection.ts';
import { redisAt } from '../../../adapters/redis/private-redis.ts';
import { Queues } from '../../../adapters/redis/queues.ts';
import { RedisStore } from '../../../adapters/redis/redis-store.ts';
import { messageOf, Problem } from '../../../domain/problem.ts';
import { spentOn } from '../../../domain/usage.ts';
import { createLog } from '../../../server/log.ts';
import { shutdownSignal } from '../../../server/signals.ts';
import { appSettingsOf } from '../../../settings/credentials.ts';
import { dataDirOf, type Environment, signingKeyOf } from '../../../settings/settings.ts';
import { UsageError } from '../../../settings/usage-error.ts';
import { createEngine } from '../../../workflows/all.ts';
import { dollars } from '../../../workflows/kit/limits/daily-spend.ts';
import { examine, type Finding } from '../finding.ts';
import { cleanUp, leftBehind } from './clean-up.ts';
import { labelDeliveries, stepsAfter } from './steps.ts';
import { progressOf, type Subject } from './subject.ts';
import { watch } from './watch.ts';

export interface CheckupFlags {
  sprint: string;
  budget?: number | undefined;
  minutes?: number | undefined;
  yes?: boolean | undefined;
}

interface Plan {
  label: string;
  budgetUsd: number;
  minutes: number;
}

const DEFAULTS = { budgetUsd: 2, minutes: 20 };
const REDIS_MS = 10_000;
const FILE = 'sprintwright-doctor.md';
const ISSUE = {
  title: 'Check that Sprintwright works',
  body: [
    '`sprintwright doctor --sprint` opened this issue, and closes it and its pull request again. Do not merge that.',
    '## Definition of Done',
    `- [ ] The repository’s root has a file \`${FILE}\`, whose only line is \`# Sprintwright works here\``,
  ].join('\n\n'),
};

const planText = ({ repo }: Client, { label, budgetUsd, minutes }: Plan): string =>
  [
    `This runs one real sprint in ${repo.owner}/${repo.repo}, through the running App. It creates:`,
    `- an issue with the label \`${label}\`, and the App’s comments on it`,
    `- a branch with one commit, which adds ${FILE} and the sprint’s records`,
    '- a draft pull request with a Check Run. The repository’s CI may run, and its watchers may be notified.',
    `The model’s cost stops at ${dollars(budgetUsd)} (--budget), which the last call can exceed. It waits up to ${minutes} minutes (--minutes).`,
    'Nothing is merged. At the end the issue and the pull request are closed, and the branch is deleted.',
  ].join('\n');

async function isConfirmed(): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await Promise.race([terminal.question('Go on? [y/N] ').catch(String), once(terminal, 'close')]);
  terminal.close();
  return /^y(es)?$/i.test(String(answer).trim());
}

async function clientFor(app: App, owner: string, repo: string): Promise<Client> {
  await checkKey(app);
  if (!(await app.serves(owner)))
    throw new Problem(`The App does not serve ${owner}. Name it in SPRINTWRIGHT_ALLOWED_OWNERS.`);
  const place = await app.locate(owner, repo).catch((error: unknown) => {
    if (statusOf(error) !== 422) return orGone(error);
  });
  if (place) return app.clientFor(place);
  const page = `${(await app.identity()).html_url}/installations/new`;
  throw new Problem(`The App is not installed on ${owner}/${repo}. Check the name, or install it at ${page}`);
}

async function* runSprint(site: Omit<Subject, 'issue'>, { minutes, ...leave }: Plan): AsyncGenerator<Finding> {
  const { client, store } = site;
  // A terminal that is closed must not keep the rest from being cleaned up.
  process.on('SIGHUP', () => process.kill(process.pid, 'SIGTERM'));
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  const limits = { interrupted: shutdownSignal(), timeUp: AbortSignal.timeout(Math.ceil(minutes * 60_000)) };
  for (const issue of await leftBehind(site)) {
    const earlier = await examine('Earlier sprint', () => cleanUp({ ...site, issue }));
    yield earlier.result === 'failed' ? { ...earlier, result: 'warning' } : earlier;
  }

  const draft = { ...ISSUE, key: `checkup/${randomUUID()}`, labels: [] };
  const earlier = await labelDeliveries(site);
  if (limits.interrupted.aborted) throw new Problem('It was interrupted before anything was created.');
  const { number: issue } = await client.persist(() => ensureIssue(client, draft));
  const subject = { ...site, issue };
  const labelled = await examine('Issue', async () => {
    await store.write(checkupKey(client.place, issue), 0, { ...leave, until: Date.now() + minutes * 60_000 });
    const request = { ...client.repo, issue_number: issue, labels: [leave.label] };
    await client.persist(() => client.octokit.issues.addLabels(request), limits.interrupted);
    return `#${issue} was opened and labelled.`;
  });
  yield labelled;
  if (labelled.result === 'ok') yield* watch(subject, stepsAfter(earlier), limits);
  yield await examine('Clean-up', () => cleanUp(subject));
  yield await examine('Cost', async () => {
    const { usd, unpriced_calls: unpriced } = spentOn(...(await progressOf(subject)).family);
    return `${dollars(usd)}${unpriced > 0 ? ', with an unknown price counted as the highest one' : ''}.`;
  });
}

/** One real sprint through the running App. `say` is told the plan before anything is created. */
export async function* checkup(
  env: Environment,
  { sprint, budget: budgetUsd = DEFAULTS.budgetUsd, minutes = DEFAULTS.minutes, yes }: CheckupFlags,
  say: (text: string) => void,
): AsyncGenerator<Finding> {
  const [, owner, repo] = /^([\w-]+)\/([\w.-]+)$/.exec(sprint) ?? [];
  if (!owner || !repo) throw new UsageError('Give --sprint a repository as OWNER/NAME, such as acme/shop.');
  const log = createLog('silent', []);
  const closers: (() => unknown)[] = [];
  try {
    const app = new App(appSettingsOf(env, { webhooks: false, model: false }), log);
    const client = await clientFor(app, owner, repo);
    const plan = { label: (await client.persist(() => triggerConfig(client))).label, budgetUsd, minutes };
    const server = await redisAt(env.SPRINTWRIGHT_REDIS_URL, dataDirOf(env), log);
    closers.push(server.stop);
    const redis = await connect(server.address, log, { commandTimeout: REDIS_MS });
    closers.push(() => redis.disconnect());
    const [store, queues] = [new RedisStore(redis), await Queues.open(redis)];

    say(planText(client, plan));
    if (process.stdin.isTTY && !yes && !(await isConfirmed()))
      throw new Problem('It was not confirmed, so nothing was created.');
    const [engine, signerEmail] = [createEngine(store, queues), signingKeyOf(env)?.author.email];
    yield* runSprint({ app, client, store, queues, engine, signerEmail }, plan);
  } catch (error) {
    yield { check: 'Start', result: 'failed', text: messageOf(error) };
  } finally {
    for (const close of closers.reverse()) await close();
  }
}
