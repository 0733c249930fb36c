import { appendFile, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { GateContext } from '../../src/gates/runtime/context.ts';
import { counted } from '../../src/gates/runtime/words.ts';
import { removeFolder } from '../../src/workspace/checkout/folders.ts';
import { SetupFailure } from '../../src/workspace/checkout/setup-failure.ts';
import type { Mirrors } from '../../src/workspace/git/mirrors.ts';
import { type Budget, cloneAtBase } from './clone.ts';
import { type Worked, workThrough } from './sprints.ts';
import { type Prediction, storyOf, type Task } from './tasks.ts';
import { benchFor, judge, patched, solutionIn } from './upstream.ts';

export interface Trial {
  /** The predictions file. */
  out: string;
  /** Holds a folder for each task. */
  folder: string;
  dataDir: string;
  mirrors: Mirrors;
  budget: Budget;
  signal: AbortSignal;
}

export interface Result {
  /** Missing for a task that has no tests. */
  isGood?: boolean;
  line: string;
}

type Tests = 'pass' | 'fail' | 'not run';

async function testsOn(gateContext: GateContext, task: Task, tree: string, log: string): Promise<Tests> {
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

function describe({ ending, merged, runs, tiers, rounds, usage }: Worked, tests: Tests): string {
  const byPhase = Object.entries(rounds).map(([phase, count]) => `${phase} ${count}`);
  const read = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens;
  return [
    ending,
    `its tests: ${tests}`,
    `${counted(merged, 'sprint')} merged`,
    tiers.join(', '),
    `rounds: ${byPhase.join(', ') || 'none'}`,
    counted(usage.calls, 'model call'),
    `tokens: ${read} in, ${usage.output_tokens} out`,
    runs.join(', '),
  ]
    .filter(Boolean)
    .join(' · ');
}

export async function tryTask(
  task: Task,
  { out, folder: all, dataDir, mirrors, budget, signal }: Trial,
): Promise<Result> {
  const { instance_id } = task;
  const gateContext = await benchFor(task, mirrors, signal);
  // A patch that does not apply is found before a model is paid.
  if (task.test_patch) await patched(gateContext, task, 'test_patch');
  const folder = join(all, instance_id);
  await removeFolder(folder);
  await mkdir(folder, { recursive: true });
  const clone = await cloneAtBase(gateContext, folder, budget);
  const worked = await workThrough(storyOf(task), { clone, folder, dataDir, signal });

  const solution = await solutionIn(gateContext, await clone.handBack());
  const diff = await gateContext.repository.git.bytes(['diff-tree', '-p', '--binary', gateContext.base, solution]);
  const prediction: Prediction = { instance_id, model_name_or_path: 'sprintwright', model_patch: String(diff) };
  await appendFile(out, `${JSON.stringify(prediction)}\n`);

  const isJudged = task.test_patch && worked.merged > 0;
  const tests = isJudged ? await testsOn(gateContext, task, solution, join(folder, 'tests.log')) : 'not run';
  await writeFile(join(folder, 'result.json'), `${JSON.stringify({ instance_id, tests, ...worked })}\n`);
  const line = describe(worked, tests);
  return task.test_patch ? { isGood: worked.ending === 'PR' && tests === 'pass', line } : { line };
}

/** A task measures something only if its tests fail on the base and pass with its own `patch`. */
export async function checkTask(task: Task, { folder: all, mirrors, signal }: Trial): Promise<Result> {
  const gateContext = await benchFor(task, mirrors, signal);
  if (!task.test_patch) return { line: 'It has no tests to check.' };
  if (!task.patch) return { isGood: false, line: 'It needs a `patch`.' };
  const folder = join(all, task.instance_id);
  await mkdir(folder, { recursive: true });
  const before = await testsOn(gateContext, task, gateContext.base, join(folder, 'base.log'));
  const after = await testsOn(gateContext, task, await patched(gateContext, task, 'patch'), join(folder, 'patch.log'));
  return { isGood: before === 'fail' && after === 'pass', line: `on the base: ${before} · with its patch: ${after}` };
}
