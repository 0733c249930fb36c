import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { launch, useFolders } from '../cli/terminal.ts';
import { type Cluster, runIdOf, startCluster, until } from '../support/cluster/cluster.ts';
import { attend, faultsOf } from '../support/cluster/person.ts';
import { codeOf, HONEST, implementing } from '../support/doubling.ts';
import type { Issue } from '../support/github/issue.ts';
import type { Pull } from '../support/github/pull.ts';
import type { Forks, Script } from '../support/model/script.ts';
import { startModel } from '../support/model/server.ts';
import { fork, report } from '../support/model/turns.ts';
import { gitIn, restoreDisk, restoreProof, restoreRedis } from '../upgrade/release.ts';
import { LONG, reaches } from './support.ts';

const folder = useFolders();
const HELD_OUT = /8642|double-large/;

/** No planner and no tester is scripted, so one that is paid for again fails the test. */
const afterTests = (implementer: Forks[string]): Forks => {
  const { planner: _planner, 'contract-reviewer': _reviewer, tester: _tester, ...later } = HONEST;
  return { ...later, implementer };
};
const handsIn = report({ summary: 'Adds `double`.' });
/** The stored fork had two replies. They wrote the code, a program, a link and a binary file, and removed a file. */
const THIRD_TURN = afterTests(fork(undefined, undefined, handsIn));
/** The blocked implementer had written the code. Its successor's first try passes the visible test alone. */
const RETRIED = afterTests([implementing('n + 2'), implementing('n * 2')]);

function expectFilesOfFork(git: (...args: string[]) => string, head: string): void {
  expect(git('ls-tree', '-r', head, 'bin', 'OLD.md')).toMatch(/^100755 .*\tbin\/double\n120000 .*\tbin\/twice$/);
  expect(git('show', `${head}:src/numbers.js`)).toBe(codeOf('n * 2').trim());
}

/** The stored held-out test still catches a wrong change, and its values still do not reach the implementer. */
function expectHeldOutToCount(script: Script): void {
  const briefs = script.forks('implementer').map(({ brief }) => brief);
  expect(briefs).toHaveLength(2);
  expect(briefs[0]).toContain('Only numbers.');
  expect(briefs.join()).not.toMatch(HELD_OUT);
}

async function verified(root: string): Promise<string> {
  const { code, stdout, stderr } = await launch(['verify'], root, { SPRINTWRIGHT_DATA_DIR: folder() }).ended;
  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/^pass {2}held-out:/m);
  return stdout;
}

describe('a proof of release 0.1.0', { timeout: LONG }, () => {
  test('replays with the digest that its Check Run shows, and with all its gates', async () => {
    const { root, digest, gates } = restoreProof(folder());
    const output = await verified(root);
    expect(output).toContain(digest);
    expect(gates).toHaveLength(8);
    for (const gate of gates) expect(output).toContain(`pass  ${gate}:`);
  });

  test('does not hold for other code', async () => {
    const { root } = restoreProof(folder());
    const git = gitIn(root);
    git('checkout', 'main', '--', 'src/numbers.js');
    git('-c', 'user.name=Maintainer', '-c', 'user.email=maintainer@example.com', 'commit', '-m', 'Take the code out');
    const { code, stdout } = await launch(['verify'], root, { SPRINTWRIGHT_DATA_DIR: folder() }).ended;
    expect([code, stdout]).toEqual([1, expect.stringContaining('Not verified')]);
  });
});

describe('a local run of release 0.1.0', { timeout: LONG }, () => {
  async function finish(name: 'mid-fork' | 'waiting', roles: Forks, argsFor: (run: string) => string[]) {
    const home = folder();
    const { root, run } = restoreDisk(home, name);
    const model = await startModel();
    onTestFinished(() => model.close());
    const script = model.script('', roles);
    const { code, stdout, stderr } = await launch([...argsFor(run), '--json'], root, {
      ANTHROPIC_API_KEY: 'a-key-for-the-stand-in',
      ANTHROPIC_BASE_URL: model.url,
      SPRINTWRIGHT_DATA_DIR: join(home, 'data'),
    }).ended;
    expect([code, model.violations], stdout + stderr).toEqual([0, []]);
    const outcome = JSON.parse(stdout);
    expect(outcome).toMatchObject({ run, status: 'done' });
    gitIn(root)('checkout', outcome.branch);
    await verified(root);
    return { root, script, outcome };
  }

  test('goes on in the middle of a fork, with its files and its costs', async () => {
    const { root, script, outcome } = await finish('mid-fork', THIRD_TURN, () => ['resume']);
    expectFilesOfFork(gitIn(root), 'HEAD');
    expect(readFileSync(join(root, 'table.dat'))).toEqual(Buffer.of(0, 1, 2, 255));
    // The planner's, the contract-reviewer's, the tester's and the implementer's two.
    expect(outcome.usage.calls).toBe(5 + script.replies);
  });

  test('takes the reply that it waited for', async () => {
    const { script } = await finish('waiting', RETRIED, (run) => ['reply', run, '/escalate retry Only numbers.']);
    expectHeldOutToCount(script);
  });
});

describe('the Redis of release 0.1.0', { timeout: LONG }, () => {
  let cluster: Cluster;
  let issues: Awaited<ReturnType<typeof restoreRedis>>;
  let scripts: Record<keyof typeof issues, Script>;
  beforeAll(async () => {
    cluster = await startCluster();
    issues = await restoreRedis(cluster);
    scripts = {
      'mid-fork': cluster.model.script('mid-fork.txt', THIRD_TURN),
      waiting: cluster.model.script('waiting.txt', RETRIED),
      'in-review': cluster.model.script('in-review.txt', {
        ...afterTests([implementing('n + 2'), implementing('n + n')]),
        tester: fork(report({ no_tests: 'They stand.' })),
      }),
    };
    await cluster.startWorker();
  }, LONG);
  afterAll(async () => {
    await cluster.close();
    expect([...cluster.github.violations, ...cluster.model.violations]).toEqual([]);
  });

  function verifyPull({ repository, head }: Pull): Promise<string> {
    const root = folder();
    gitIn(root)('clone', '--branch', head, repository.gitDir, '.');
    return verified(root);
  }

  async function inReview(issue: Issue): Promise<Pull> {
    await reaches(cluster, issue, 'in-review');
    const [pull] = issue.repository.pulls;
    const isProved = ({ head_sha, conclusion }) => head_sha === pull.headSha && conclusion === 'success';
    await until(() => issue.repository.checkRuns.some(isProved));
    return pull;
  }

  async function merge(issue: Issue): Promise<void> {
    expect(faultsOf(issue)).toEqual([]);
    expect((await attend(cluster, issue)).state.ending.status).toBe('done');
    expect(issue.body).toContain('- [x] A number can be doubled');
  }

  const leaves = (issue: Issue, phase: string) => until(async () => (await cluster.runOf(issue)).phase !== phase);

  test('goes on in the middle of a fork, with its files and its LFS objects', async () => {
    const issue = issues['mid-fork'];
    const { headSha } = await inReview(issue);
    expectFilesOfFork((...args) => issue.repository.git.run(args), headSha);
    expect([...issue.repository.lfs.values()]).toEqual([Buffer.of(0, 1, 2, 255)]);
    await merge(issue);
  });

  test('takes a reply to a run whose blobs are in an archive', async () => {
    const issue = issues.waiting;
    const [, progress] = issue.comments;
    await issue.editComment(progress, `${progress.body}\n\nA person’s remark.`, { as: 'maintainer' });
    await issue.comment('/escalate retry Only numbers.');
    await leaves(issue, 'escalated');
    await verifyPull(await inReview(issue));
    expectHeldOutToCount(scripts.waiting);
    const opening = await cluster.store.getBlob(`${runIdOf(issue)}.1`, 'fork/3-planner/opening');
    expect(String(opening)).toContain('A number can be doubled');
    await merge(issue);
    expect(progress.body).toContain('sprintwright:wrote');
    expect(progress.body).toContain('A person’s remark.');
  });

  test('revises a pull request that was in review, and both proofs replay', async () => {
    const issue = issues['in-review'];
    const [pull] = issue.repository.pulls;
    await verifyPull(pull);
    const [head, body] = [pull.headSha, pull.body];
    await pull.edit({ body: `A person’s remark.\n\n${body}` });

    await pull.comment('/revise Only numbers. Add, do not multiply.');
    await leaves(issue, 'in-review');
    await inReview(issue);
    expect(issue.repository.git.isAncestor(head, pull.headSha)).toBe(true);
    expect(issue.repository.file(pull.head, 'src/numbers.js')).toContain('n + n');
    expectHeldOutToCount(scripts['in-review']);
    await verifyPull(pull);
    // The old description is replaced, and not kept as a person's words.
    const [oldDigest] = /[0-9a-f]{64}/.exec(issue.repository.checkRuns[0].output.summary);
    expect(pull.body).toMatch(/^A person’s remark\./);
    expect(pull.body).not.toContain(oldDigest);
    expect(issue.comments.map(({ body }) => body).join()).not.toContain('is not kept up to date');
    await merge(issue);
  });
});
