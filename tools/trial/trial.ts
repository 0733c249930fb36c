import { appendFile, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { spentOn } from '../../src/domain/usage.ts';
import type { GateContext } from '../../src/gates/runtime/context.ts';
import { counted } from '../../src/gates/runtime/words.ts';
import { removeFolder } from '../../src/workspace/checkout/folders.ts';
import { SetupFailure } from '../../src/workspace/checkout/setup-failure.ts';
import type { Mirrors } from '../../src/workspace/git/mirrors.ts';
import { cloneAtBase, type Settings } from './clone.ts';
import { workAlone } from './solo.ts';
import { type Worked, workThrough } from './sprints.ts';
import { describeUsage, usageByRole } from './tally.ts';
import { type Prediction, storyOf, type Task } from './tasks.ts';
import { benchFor, judge, patched, solutionIn } from './upstream.ts';

export interface Trial {
  /** The predictions file. */
  out: string;
  /** Holds a folder for each task. */
  folder: string;
  dataDir: string;
  mirrors: Mirrors;
  settings: Settings;
  isSolo: boolean;
  /** A program that judges a patch, in place of the task's `test_patch`. */
  judge: string | undefined;
  signal: AbortSignal;
}

export interface Result {
  /** Of a check. Missing for a task that has no tests. */
  isGood?: boolean;
  line: string;
}

type Tests = 'pass' | 'fail' | 'not run';

const patchOf = async ({ repository, base }: GateContext, tree: string): Promise<string> =>
  String(await repository.git.bytes(['diff-tree', '-p', '--binary', base, tree]));

/** `place` is the path, without an extension, of the files that it leaves. */
async function testsOn(
  gateContext: GateContext,
  task: Task,
  tree: string,
  place: string,
  trial: Trial,
): Promise<Tests> {
  const log = `${place}.log`;
  if (trial.judge) {
    await writeFile(`${place}.patch`, await patchOf(gateContext, tree));
    const { exitCode, all, shortMessage } = await execa(trial.judge, [task.instance_id, `${place}.patch`], {
      stdin: 'ignore',
      all: true,
      reject: false,
      cancelSignal: trial.signal,
    });
    trial.signal.throwIfAborted();
    await writeFile(log, `${[all, shortMessage].filter(Boolean).join('\n')}\n`);
    return exitCode === 0 ? 'pass' : exitCode === 1 ? 'fail' : 'not run';
  }
  try {
    const { passed, unmet, run } = await judge(gateContext, task, tree);
    const missing = unmet.map((name) => `Not passed: ${name}`);
    await writeFile(log, [`$ ${run.command}`, run.stdout, run.stderr, ...missing, ''].join('\n'));
    return passed ? 'pass' : 'fail';
  } catch (error) {
    if (!(error instanceof SetupFailure)) throw error;
    await writeFile(log, `${error.message}\n`);
    return 'not run';
  }
}

function describe({ ending, merged, runs, tiers, rounds, family }: Worked, tests: Tests, seconds: number): string {
  const byPhase = Object.entries(rounds).map(([phase, count]) => `${phase} ${count}`);
  return [
    ending,
    `its tests: ${tests}`,
    tiers.length > 0 && `${counted(merged, 'sprint')} merged`,
    tiers.join(', '),
    byPhase.length > 0 && `rounds: ${byPhase.join(', ')}`,
    describeUsage(spentOn(...family)),
    `${seconds} s`,
    runs.join(', '),
  ]
    .filter(Boolean)
    .join(' · ');
}

export async function tryTask(task: Task, trial: Trial): Promise<Result> {
  const { out, dataDir, signal, isSolo } = trial;
  const { instance_id } = task;
  const gateContext = await benchFor(task, trial.mirrors, signal);
  // A patch that does not apply is found before a model is paid.
  if (task.test_patch) await patched(gateContext, task, 'test_patch');
  const folder = join(trial.folder, instance_id);
  await removeFolder(folder);
  await mkdir(folder, { recursive: true });
  const clone = await cloneAtBase(gateContext, folder, trial.settings);
  const started = Date.now();
  const worked = await (isSolo ? workAlone : workThrough)(storyOf(task), { clone, folder, dataDir, signal });
  const seconds = Math.round((Date.now() - started) / 1000);

  const solution = await solutionIn(gateContext, await clone.handBack());
  const prediction: Prediction = {
    instance_id,
    model_name_or_path: isSolo ? 'solo' : 'sprintwright',
    model_patch: await patchOf(gateContext, solution),
  };
  await appendFile(out, `${JSON.stringify(prediction)}\n`);

  const isJudged = (trial.judge || task.test_patch) && worked.merged > 0;
  const tests = isJudged ? await testsOn(gateContext, task, solution, join(folder, 'tests'), trial) : 'not run';
  const { family, ...rest } = worked;
  const result = { instance_id, tests, ...rest, seconds, usage: spentOn(...family), roles: usageByRole(family) };
  await writeFile(join(folder, 'result.json'), `${JSON.stringify(result)}\n`);
  return { line: describe(worked, tests, seconds) };
}

/** A task measures something only if its tests fail on the base and pass with its own `patch`. */
export async function checkTask(task: Task, trial: Trial): Promise<Result> {
  const gateContext = await benchFor(task, trial.mirrors, trial.signal);
  if (!task.test_patch && !trial.judge) return { line: 'It has no tests to check.' };
  if (!task.patch) return { isGood: false, line: 'It needs a `patch`.' };
  const folder = join(trial.folder, task.instance_id);
  await mkdir(folder, { recursive: true });
  const before = await testsOn(gateContext, task, gateContext.base, join(folder, 'base'), trial);
  const after = await testsOn(
    gateContext,
    task,
    await patched(gateContext, task, 'patch'),
    join(folder, 'patch'),
    trial,
  );
  return { isGood: before === 'fail' && after === 'pass', line: `on the base: ${before} · with its patch: ${after}` };
}
