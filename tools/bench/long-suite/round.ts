import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import type { Cluster } from '../../../test/support/cluster/cluster.ts';
import { STORY } from '../../../test/support/doubling.ts';
import { processesUnder, readIfAlive } from '../processes.ts';
import { millisecondsOf } from '../row.ts';
import { LIBRARY, ROLES, THEIR_CHANGELOG } from './sample.ts';

const SAMPLE_MS = 100;

/** In milliseconds: while a test command was running, and the rest. */
export type Spent = { tests: number; other: number };
export type Round = Record<'newBase' | 'revision' | 'conflict' | 'knownBase', Spent> & { suite: number };

async function timeSuite(): Promise<number> {
  const dir = await mkdtemp(join(tmpdir(), 'suite-'));
  try {
    for (const [path, text] of Object.entries(LIBRARY)) {
      await mkdir(dirname(join(dir, path)), { recursive: true });
      await writeFile(join(dir, path), text);
    }
    return await millisecondsOf(() => execa('npm', ['test'], { cwd: dir }));
  } finally {
    await rm(dir, { recursive: true });
  }
}

/** Looks at the worker's processes from outside, so that it counts every run, whoever started it. */
async function spentOn(worker: number, action: () => Promise<unknown>): Promise<Spent> {
  const isTests = (pid: number): boolean => /^(npm test|node\0--test)/.test(readIfAlive(pid, 'cmdline'));
  let [tests, last] = [0, performance.now()];
  const sampler = setInterval(() => {
    const now = performance.now();
    if (processesUnder(worker).some(isTests)) tests += now - last;
    last = now;
  }, SAMPLE_MS);
  const all = await millisecondsOf(action).finally(() => clearInterval(sampler));
  return { tests, other: all - tests };
}

/** Takes one repository through two sprints. */
export async function runRound({ github, model, startWorker }: Cluster): Promise<Round> {
  const suite = await timeSuite();
  const { pid } = await startWorker();
  const script = model.script('Multiply numbers', ROLES);
  const repo = github.createRepository({ name: 'numbers', files: LIBRARY });
  const proofs = (): number => repo.checkRuns.filter(({ conclusion }) => conclusion === 'success').length;
  const untilProved = (action: () => Promise<unknown>): Promise<Spent> =>
    spentOn(pid, async () => {
      const before = proofs();
      await action();
      const said = (): string => repo.issues.flatMap(({ comments }) => comments.map(({ body }) => body)).join('\n');
      await github.until(() => proofs() > before || said().includes('Escalation'), 900_000);
      if (proofs() === before) throw new Error(said());
    });
  const sprint = async (title: string): Promise<Spent> => {
    const issue = await repo.openIssue({ title, body: STORY });
    return untilProved(() => issue.label('generate'));
  };
  const newBase = await sprint('Multiply numbers by two');
  const pull = await repo.nextPull();
  const revision = await untilProved(() => pull.comment('/revise Say so in the README.'));
  const conflict = await untilProved(() => repo.commit('main', THEIR_CHANGELOG));
  await pull.merge();
  const knownBase = await sprint('Multiply numbers by three');
  if (script.forks('implementer').length !== 6) throw new Error('A sprint did not take the two rounds that it should.');
  return { suite, newBase, revision, conflict, knownBase };
}
