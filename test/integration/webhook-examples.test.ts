import { generateKeyPairSync } from 'node:crypto';
import { createRequire } from 'node:module';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { App } from '../../src/adapters/github/api/app.ts';
import { listen } from '../../src/adapters/github/inbound/webhooks.ts';

const EXAMPLES = createRequire(import.meta.url)('@octokit/webhooks-examples');
const privateKey = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
  type: 'pkcs1',
  format: 'pem',
});

const examplesOf = (name: string, action?: string) =>
  EXAMPLES.find((event) => event.name === name).examples.filter((payload) => payload.action === action);

async function queuedFor(name: string, payload, appId = 1) {
  const settings = { appId, privateKey, webhookSecret: 'secret', apiUrl: 'http://127.0.0.1:9' };
  const app = new App(settings as never, pino({ level: 'silent' }));
  await app.probot.ready();
  const queued = [];
  listen(app, async (event) => void queued.push(event));
  await app.probot.receive({ id: 'delivery', name, payload } as never);
  return queued;
}

test.for([
  ['issue_comment', 'created', ({ comment }) => ({ kind: 'comment', comment: { id: comment.id, body: comment.body } })],
  ['pull_request_review', 'submitted', ({ review }) => ({ kind: 'review', review: review.id })],
  [
    'pull_request_review_comment',
    'created',
    ({ comment, pull_request }) => ({ review: comment.pull_request_review_id, issue: { number: pull_request.number } }),
  ],
  ['check_run', 'rerequested', ({ check_run }) => ({ kind: 'rerun', head: check_run.head_sha })],
  ['check_suite', 'rerequested', ({ check_suite }) => ({ kind: 'rerun', head: check_suite.head_sha })],
  [
    'merge_group',
    'checks_requested',
    ({ merge_group: group }) => ({ kind: 'merge-group', head: group.head_sha, base: group.base_sha }),
  ],
] as const)('GitHub’s own examples of %s.%s are queued', async ([name, action, expected]) => {
  const examples = examplesOf(name, action);
  expect(examples.length).toBeGreaterThan(0);
  for (const payload of examples) {
    const appId = (payload.check_run ?? payload.check_suite)?.app.id;
    expect((await queuedFor(name, payload, appId)).at(-1)).toMatchObject(expected(payload));
  }
});

test('another App’s re-run and a status that passes are not queued, and a failing status is', async () => {
  expect(await queuedFor('check_run', examplesOf('check_run', 'rerequested')[0], 999_999_999)).toEqual([]);
  const [status] = examplesOf('status');
  expect(await queuedFor('status', status)).toEqual([]);
  expect(await queuedFor('status', { ...status, state: 'failure' })).toMatchObject([{ kind: 'pull-request' }]);
});
