import { describe, expect, test } from 'vitest';
import { until } from '../support/cluster/cluster.ts';
import { DOC_CONTRACT, DOCS, QUICK } from '../support/doubling.ts';
import { blocked, fork, report, write } from '../support/model/turns.ts';
import { useStage } from '../support/scenario.ts';
import { launch } from './terminal.ts';

const { stage, scenario } = useStage();
const BOT = () => stage.github.app.login;
const CODE = 'const privateFormula = 42;';

type Made = Awaited<ReturnType<typeof scenario>>;
const start = ({ repo }: Made, ...flags: string[]) =>
  launch(['doctor', '--sprint', repo.fullName, ...flags], stage.dataDir, stage.env);
const resultsOf = ({ checks }) => Object.fromEntries(checks.map(({ check, result }) => [check, result]));
const textOf = ({ checks }, name: string): string => checks.find(({ check }) => check === name).text;

/** The scenario's own issue is the first. */
function expectClean({ repo }: Made) {
  expect(repo.branches()).toEqual(['main']);
  expect([...repo.issues.slice(1), ...repo.pulls].filter(({ state }) => state === 'open')).toEqual([]);
  expect([repo.issues[0].state, repo.git.run(['rev-list', '--count', 'main'])]).toEqual(['open', '1']);
}

test.concurrent('it goes from label to Check Run, asks nobody, invites no merge, and cleans up', async () => {
  const made = await scenario({
    config: `${QUICK.replace('coldStart: off', 'label: build')}contract: {approval: required}\npullRequest: {labels: [automerge], reviewers: [maintainer]}`,
    roles: { ...DOCS, planner: fork({ calls: [report(DOC_CONTRACT)], usage: { cache_read_input_tokens: 700 } }) },
  });
  const { repo, issue } = made;
  // The opening of the issue takes effect, and is answered with a fault.
  stage.github.fault({ method: 'POST', path: new RegExp(`${repo.name}/issues$`), status: 502, afterEffect: true });
  const running = start(made);
  await stage.github.until(() => repo.issues[1]?.labels.length);
  await issue.label('build', { as: BOT() });
  await repo.issues[1].comment('/generate', { as: BOT() });
  const { code, stdout, stderr } = await running.ended;

  const [pull] = repo.pulls;
  expect(stdout).toMatch(/^This runs one real sprint in acme\/.*\$2\.00.*Nothing is merged/s);
  expect([...stdout.matchAll(/^(ok|warning|FAILED|skipped) +(.{15})/gm)].map(([, r, c]) => `${r} ${c.trim()}`)).toEqual(
    'Issue,Webhook,Token,Fetch,Environment,Model,Cache,Gates,Signed commit,Pull request,Check Run,Clean-up,Cost'
      .split(',')
      .map((step) => `ok ${step}`),
  );
  expect(stdout).toMatch(/3 calls agreed.* were read from the prompt cache/s);
  expect(stdout).toContain(`GitHub shows ${pull.headSha.slice(0, 7)} as verified`);
  expect(stdout + stderr).not.toMatch(/Doubling|ghs_|a-key-for/);
  expect(code).toBe(0);
  expect([repo.issues.length, repo.pulls.length, issue.comments]).toEqual([2, 1, []]);
  expect(pull).toMatchObject({ draft: true, merged: false, labels: [], requestedReviewers: [] });
  expectClean(made);

  // The leave is spent, so the same label starts nothing again.
  const ours = repo.issues[1];
  await stage.github.until(() => ours.labels.length === 0);
  await ours.reopen();
  await ours.label('build', { as: BOT() });
  await ours.comment('/sprint status');
  await ours.nextComment('nothing is running');
});

test.concurrent('a sprint that escalates fails its step, and the reason stays on the issue', async () => {
  const executor = fork(write('README.md', CODE), blocked(`It cannot be done: ${CODE}`));
  const made = await scenario({ config: QUICK, roles: { ...DOCS, 'ticket-executor': executor } });
  const { code, json, stdout, stderr } = await start(made, '--json').ended;
  expect([code, resultsOf(json)]).toMatchObject([
    1,
    { Environment: 'ok', Model: 'failed', Cache: 'skipped', 'Check Run': 'skipped', 'Clean-up': 'ok' },
  ]);
  expect(textOf(json, 'Model')).toContain('escalated in `execute` (blocked). Its comment on issue #2 says why.');
  expect(stdout + stderr).not.toContain('privateFormula');
  expect(made.repo.issues[1].comments.map(({ body }) => body).join()).toContain('privateFormula');
  expectClean(made);
});

test.concurrent('Ctrl-C while the pull request is being opened still leaves nothing', async () => {
  const made = await scenario({ config: QUICK, roles: DOCS });
  made.repo.signsApiCommits = false;
  const running = start(made, '--json');
  const phase = () => stage.app.log.some(({ run, phase }) => `${run}`.includes(`${made.repo.id}`) && phase === 'leave');
  const unhook = stage.github.onRequest(async ({ method, path }, moment) => {
    if (moment === 'after' || method !== 'POST' || !path.endsWith(`${made.repo.name}/pulls`)) return;
    // A second signal would end the command at once.
    unhook();
    await until(() => running.stderr().includes('Signed commit:'));
    running.signal('SIGINT');
    await until(phase);
  });
  const { code, json } = await running.ended;
  expect([code, resultsOf(json)]).toMatchObject([
    1,
    { Cache: 'warning', 'Signed commit': 'warning', 'Pull request': 'failed', 'Clean-up': 'ok' },
  ]);
  expect([textOf(json, 'Pull request'), made.repo.pulls.length]).toEqual([expect.stringContaining('interrupted'), 1]);
  expectClean(made);
});

test.concurrent('a sprint that outlasts its minutes is stopped', async () => {
  const made = await scenario({ config: QUICK, roles: { planner: fork({ hang: true }) } });
  const { code, stdout } = await start(made, '--minutes', '0.1').ended;
  expect([code, stdout]).toEqual([1, expect.stringMatching(/FAILED.*The time \(--minutes\) was up.*ok +Clean-up/s)]);
  expectClean(made);
});

describe('with no sprint', () => {
  test('a webhook that fails is named, and what could not be cleaned up is left to the next time', async () => {
    const made = await scenario();
    stage.github.dropDeliveries({ event: 'issues', action: 'labeled', times: 2 });
    stage.github.fault({ method: 'PATCH', path: new RegExp(`${made.repo.name}/issues/2$`), status: 403 });
    const first = (await start(made, '--json').ended).json;
    expect(resultsOf(first)).toMatchObject({ Webhook: 'failed', Token: 'skipped', 'Clean-up': 'failed' });
    expect(textOf(first, 'Webhook')).toContain('(failed to connect to host). Start `sprintwright serve`');
    expect(textOf(first, 'Clean-up')).toContain('Could not close issue #2');

    // A late webhook starts nothing, although the issue is still open.
    await stage.github.redeliver(stage.github.deliveries.findLast(({ statusCode }) => statusCode === 0));
    const second = (await start(made, '--json').ended).json;
    expect([textOf(second, 'Earlier sprint'), made.script.requests]).toEqual(['Issue #2 is closed.', []]);
    expectClean(made);
  });

  test.each([
    [['--sprint', 'acme/nothing'], 1, 'not installed on acme/nothing'],
    [['--sprint', 'others/shop'], 1, 'SPRINTWRIGHT_ALLOWED_OWNERS'],
    [['--sprint', 'shop'], 2, 'OWNER/NAME'],
    [['--budget', '1'], 2, 'Add --sprint'],
  ])('%j is refused', async (flags, exit, cure) => {
    const { code, stdout, stderr } = await launch(['doctor', ...flags], stage.dataDir, stage.env).ended;
    expect([code, stdout + stderr]).toEqual([exit, expect.stringContaining(cure)]);
  });
});
