import { CONFIG_PATH } from '../domain/config.ts';
import type { Check, Project } from '../workspace/project.ts';
import { SetupFailure } from '../workspace/setup-failure.ts';
import { namedLike } from '../workspace/stacks/paths.ts';
import { type BaseCheck, baseCheckOf, type CheckRun, commandOf, inOrder, isSameCheck, runOnBase } from './baseline.ts';
import { type Bench, changedPaths, projectAt, projectFor, type Trees } from './bench.ts';
import { type Change, treesOf } from './claim.ts';
import { howItFailed, inCheckout, withRetry } from './commands.ts';
import { lostTests } from './lost-tests.ts';
import type { GateResult } from './proof.ts';
import { rerunBaseVersions } from './rerun.ts';
import { compare, failuresOf, namesOf, newFailuresIn } from './tally.ts';
import { runGate, type Trial, Unmet } from './trial.ts';
import { code, codes } from './words.ts';

const isLintConfig = namedLike([
  '{.eslintrc,.eslintrc.*,.eslintignore,eslint.config.*,biome.json,biome.jsonc,tsconfig.json,.prettierignore}',
  '{ruff.toml,.ruff.toml,.flake8,mypy.ini,.mypy.ini,.golangci.*,clippy.toml,.clippy.toml,checkstyle.xml}',
]);

/** The baseline, and the checks of any other package that the change touches. */
async function measured(bench: Bench, claim: Change, { checks, preparation }: Project): Promise<BaseCheck[]> {
  const known = checks.flatMap((check) => {
    const before = claim.baseline.checks.find((other) => isSameCheck(check, other));
    return before ? [{ ...before, ...check }] : [];
  });
  if (known.length === checks.length) return inOrder(known);
  try {
    return await Promise.all((await runOnBase(bench, checks, preparation)).map((ran) => baseCheckOf(bench, ran)));
  } catch (error) {
    // The change may be what mends that package's setup. Its checks then count as new, and must pass.
    if (error instanceof SetupFailure) return inOrder(known);
    throw error;
  }
}

/** The base's version of `check`, whose command or name the change may have altered. */
function counterpart<T extends Check>(check: Check, checks: Check[], onBase: T[]): T | undefined {
  const isTaken = (before: Check): boolean => checks.some((other) => isSameCheck(other, before));
  return (
    onBase.find((before) => isSameCheck(check, before)) ??
    onBase.find((before) => before.name === check.name && !isTaken(before))
  );
}

function judge(trial: Trial, { check, run }: CheckRun, before: BaseCheck | undefined): string[] {
  const subject = `The check ${code(check.name)}`;
  const verdict = compare(run, before);
  if (verdict === 'same') {
    trial.doubt(
      `${subject} fails on the base too, and no other test fails now: ${codes(namesOf(failuresOf(run)))}. If that failure ends the run early, the tests after it did not run.`,
    );
  }
  if (verdict === 'unknown') {
    trial.doubt(`${subject} fails on the base too and names no tests, so a new failure in it would not be seen.`);
  }
  if (verdict !== 'worse') return [];
  const broken = namesOf(newFailuresIn(run, before));
  const outcome = run.passed ? 'exits 0 although tests fail' : howItFailed(run);
  return [`${subject} ${outcome}.${broken.length ? ` Newly failing: ${codes(broken)}.` : ''}`];
}

function doubtCoverage(trial: Trial, { stacks, checks, warnings, notRun }: Project): void {
  trial.doubt(...warnings, ...notRun);
  if (checks.some(({ isTest }) => isTest)) return;
  const isUnknown = stacks.length === 0 && !trial.bench.config.checks;
  const cause = isUnknown ? 'The stack is unknown, so no build, lint or test check ran' : 'No `test` check ran';
  trial.doubt(
    `${cause}, and a regression would not be seen. Add \`checks: {test: "your test command"}\` to ${code(CONFIG_PATH)}${isUnknown ? ', and `setup: "your install command"` if it needs one' : ''}.`,
  );
}

function runChecks(trial: Trial, trees: Trees, checks: Check[], onBase: BaseCheck[]): Promise<CheckRun[]> {
  return inCheckout(trial.bench, trees, async (shell) => {
    const runs: CheckRun[] = [];
    for (const check of checks) {
      const before = counterpart(check, checks, onBase);
      const run = await withRetry(shell, commandOf(check), (first) => compare(first, before) !== 'worse');
      runs.push({ check, run: trial.show(run) });
      if (run.timedOut) break;
    }
    return runs;
  });
}

/** `runs` are the head's own checks, in the order in which they ran. */
export async function proveChecks(bench: Bench, claim: Change): Promise<{ result: GateResult; runs: CheckRun[] }> {
  let runs: CheckRun[] = [];
  const result = await runGate(bench, 'checks', async (trial) => {
    const trees = await treesOf(bench, claim.tree, claim.plan);
    const changed = await changedPaths(bench, bench.base, claim.tree);
    const project = await projectAt(bench, claim.tree);
    const baseProject = await projectFor(bench, bench.base, changed);
    const files = await bench.repository.listFiles(claim.tree);
    const isThere = ({ cwd }: Check): boolean => cwd === '.' || files.some((path) => path.startsWith(`${cwd}/`));
    const all = await measured(bench, claim, baseProject);
    const onBase = all.filter((check) => bench.config.checks || isThere(check));
    const checks = inOrder(project.checks);
    doubtCoverage(trial, project);

    if (checks.length > 0) runs = await runChecks(trial, trees, checks, onBase);
    const faults = runs.flatMap((ran) => judge(trial, ran, counterpart(ran.check, checks, onBase)));
    if (faults.length > 0) throw new Unmet(faults.join(' '));

    const testRuns = await rerunBaseVersions(trial, claim, { trees, onBase, runs });
    if ([...onBase, ...testRuns].some(({ truncated }) => truncated)) {
      trial.doubt('The output of a check passed the limit, so tests that stopped running would not be seen.');
    } else {
      const now = testRuns.flatMap(({ tests }) => tests);
      const lost = await lostTests(bench, claim.tree, now, { checks: onBase, preparation: baseProject.preparation });
      if (lost.silenced.length > 0) {
        throw new Unmet(
          `Tests that passed on the base are skipped or no longer run, although nothing in their own files asks for that: ${codes(lost.silenced)}.`,
        );
      }
      if (lost.unexplained.length) trial.doubt(`Tests that the base ran no longer run: ${codes(lost.unexplained)}.`);
    }

    const lintConfigs = changed.filter(isLintConfig);
    if (lintConfigs.length) trial.doubt(`The rules that checks apply were changed: ${codes(lintConfigs)}.`);
    if (runs.length === 0) return 'The repository has no checks.';
    const names = codes(runs.map(({ check }) => check.name));
    return runs.every(({ run }) => run.passed) ? `The checks pass: ${names}.` : `Nothing newly fails in ${names}.`;
  });
  return { result, runs };
}
