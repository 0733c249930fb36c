import { createHash, randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { CONFIG_PATH } from '../../src/domain/config/config.ts';
import { Problem } from '../../src/domain/problem.ts';
import { inCheckout, type Run } from '../../src/gates/runtime/commands.ts';
import { changedPaths, type GateContext, testMatcher } from '../../src/gates/runtime/context.ts';
import { commandFor } from '../../src/gates/runtime/test-command.ts';
import { configAt, withoutRecords } from '../../src/workflows/kit/shipping/records.ts';
import type { TestResult } from '../../src/workspace/environment/test-results/runner.ts';
import type { Mirrors } from '../../src/workspace/git/mirrors.ts';
import type { Task } from './tasks.ts';

export interface Judgement {
  passed: boolean;
  /** The task's named tests that failed or did not run. */
  unmet: string[];
  run: Run;
}

/** The task's repository with all its history, in a mirror that no run uses. */
export async function benchFor(task: Task, mirrors: Mirrors, signal: AbortSignal): Promise<GateContext> {
  const name = createHash('sha256').update(task.repo).digest('hex').slice(0, 12);
  const { repository, workspace } = await mirrors.open(name, { url: task.repo });
  await repository.fetch();
  const base = await repository.resolve(task.base_commit);
  if (!base) throw new Problem(`No branch of ${task.repo} has ${task.base_commit}. Correct \`base_commit\`.`);
  return { repository, workspace, config: await configAt(repository, base), base, signal };
}

/** The base's tree with one of the task's patches. */
export async function patched(
  { repository, base }: GateContext,
  task: Task,
  field: 'patch' | 'test_patch',
): Promise<string> {
  const { git } = repository;
  const env = { GIT_INDEX_FILE: join(git.dir, `index-${randomUUID()}`) };
  try {
    await git.run(['read-tree', base], { env });
    const { exitCode, stderr } = await git.run(['apply', '--cached'], { env, input: task[field], answers: 'any' });
    if (exitCode !== 0) throw new Problem(`\`${field}\` does not apply to \`base_commit\` (${stderr}). Correct it.`);
    return await git.line(['write-tree'], { env });
  } finally {
    await rm(env.GIT_INDEX_FILE, { force: true });
  }
}

/** The tree of `commit` without our records and the trial's settings. */
export async function solutionIn({ repository, base }: GateContext, commit: string): Promise<string> {
  return repository.overlay(await withoutRecords(repository, base, commit), base, [CONFIG_PATH]);
}

const spellingsOf = ({ id, title }: TestResult): string[] => [
  id,
  title,
  id.replaceAll(' > ', '::'),
  id.replaceAll(' > ', ' '),
];

/** Runs the task's own tests on `solution`. The roles' tests are taken out, since their names could clash. */
export async function judge(gateContext: GateContext, task: Task, solution: string): Promise<Judgement> {
  const { repository, base } = gateContext;
  const testsTree = await patched(gateContext, task, 'test_patch');
  const isTest = await testMatcher(gateContext);
  const changes = await repository.changes(base, testsTree);
  const replaced = [
    ...changes.map(({ path }) => path),
    ...(await changedPaths(gateContext, base, solution)).filter(isTest),
  ];
  const tree = await repository.overlay(solution, testsTree, [...new Set(replaced)]);
  const files = changes.filter(({ path, status }) => status !== 'deleted' && isTest(path)).map(({ path }) => path);
  const command = await commandFor(gateContext, tree, files);
  const run = await inCheckout(gateContext, { tree }, (shell) => shell({ label: 'the task’s tests', run: command }));

  const named = [...task.FAIL_TO_PASS, ...task.PASS_TO_PASS];
  const reported = (wanted: TestResult['outcome']): Set<string> =>
    new Set(run.tests.filter(({ outcome }) => outcome === wanted).flatMap(spellingsOf));
  const [passing, failing] = [reported('passed'), reported('failed')];
  const unmet = named.filter((name) => !passing.has(name) || failing.has(name));
  return { passed: named.length > 0 ? unmet.length === 0 : run.passed, unmet, run };
}
