import { z } from 'zod';
import { Problem } from '../../domain/problem.ts';
import { redact } from '../../domain/secrets.ts';
import { Check } from '../../workspace/environment/checks.ts';
import { judgedTests, whyItFailed } from '../../workspace/environment/test-results/failures.ts';
import { Evidence } from '../proof/results.ts';
import { lineOf, type Run, secondsAllowed, withRetry } from '../runtime/commands.ts';
import { type GateContext, projectAt, type Trees } from '../runtime/context.ts';
import { evidenceOf } from '../runtime/evidence.ts';
import { failuresOf, namesOf, Tally, tallyOf } from '../runtime/tally.ts';
import { code, codes, counted } from '../runtime/words.ts';
import { failsAgain } from '../suite/failed-tests.ts';
import { runOrReuse } from '../suite/reuse.ts';
import { isConfigured, missingProgram, testFilesAt, whyDead } from './dead-checks.ts';
import { OptionalTools, settleTools } from './optional-tools.ts';
import { type CheckRun, inOrder } from './order.ts';

export const BaseCheck = z.object({
  ...Check.shape,
  ...Tally.shape,
  evidence: Evidence,
  /** Why it is dead or slow, as a sentence. */
  why: z.string().optional(),
  /** The first tests that fail, or else the files with findings, as a phrase. */
  failedNames: z.string().optional(),
});
export type BaseCheck = z.infer<typeof BaseCheck>;

export const Baseline = z.object({
  checks: z.array(BaseCheck),
  warnings: z.array(z.string()),
  hasTestFiles: z.boolean().optional(),
  optionalTools: OptionalTools.optional(),
});
export type Baseline = z.infer<typeof Baseline>;

/** `dead`: it cannot start, or judges nothing. `slow`: it does not end within the limit. */
export function standingOf(check: BaseCheck): 'passes' | 'fails' | 'dead' | 'slow' {
  if (check.evidence.timedOut) return 'slow';
  if (check.why !== undefined) return 'dead';
  return check.passed ? 'passes' : 'fails';
}

export const runsTests = ({ checks }: Baseline): boolean =>
  checks.some((check) => check.isTest && standingOf(check) !== 'dead' && !check.foundNoTests);

export const slowIn = ({ checks }: Baseline): string[] =>
  checks.filter((check) => standingOf(check) === 'slow').map(({ run }) => run);

export const gaveVerdict = (check: BaseCheck): boolean => ['passes', 'fails'].includes(standingOf(check));

export async function runOnBase(
  context: GateContext,
  checks: Check[],
  preparation?: Trees['preparation'],
): Promise<CheckRun[]> {
  const testFiles = await testFilesAt(context, context.base);
  const trees = { tree: context.base, preparation };
  return runOrReuse(context, trees, inOrder(checks), {
    isUsable: (_, run) => run.passed || judgedTests(run),
    // A test that fails on the base guards nothing, and its cause may have gone: an outage, or a host now allowed.
    stillHolds: async (suite, run) => run.passed || failsAgain(context, trees, suite, run),
    run(shell, command, suite) {
      const { check } = suite;
      context.onStep?.(`Running the check ${code(check.name)} on the base`);
      const isSettled = async (run: Run): Promise<boolean> =>
        (run.findings.length > 0 && run.tests.length === 0) ||
        !!whyDead(context, check, run, testFiles) ||
        (await failsAgain(context, trees, suite, run));
      return withRetry(shell, command, isSettled);
    },
  });
}

export async function baseCheckOf(context: GateContext, { check, run }: CheckRun): Promise<BaseCheck> {
  const why = run.timedOut
    ? `${run.durationMs === 0 ? 'An earlier run of it did' : 'It does'} not end within ${counted(run.seconds, 'second')}.`
    : whyDead(context, check, run, await testFilesAt(context, context.base));
  const names = codes(namesOf(failuresOf(run))) || codes(run.findings.map(({ path }) => path));
  const failedNames = (await redact(names)) || undefined;
  return { ...check, ...tallyOf(run), evidence: await evidenceOf(run), why: why && (await redact(why)), failedNames };
}

/** Stands for the run that an earlier sprint waited for. */
const notWaitedFor = (context: GateContext, check: Check): Run => ({
  ...{ label: check.name, command: lineOf(check), seconds: secondsAllowed(context), passed: false },
  ...{ exitCode: -1, timedOut: true, durationMs: 0, stdout: '', stderr: '', truncated: false, refusedHosts: [] },
  ...{ tests: [], counts: undefined, findings: [] },
});

function warningOf(check: BaseCheck): string[] {
  const subject = `The check ${code(check.name)}`;
  return {
    passes: [],
    fails: [`${subject} fails on the base.`],
    dead: [`${subject} cannot run on the base. ${check.why}`],
    slow: [`${subject} is too slow on the base. ${check.why}`],
  }[standingOf(check)];
}

/** Runs setup and the checks on the base. `knownSlow` has the `run` or the `evidence.command` of checks to leave out. */
export async function measureBaseline(context: GateContext, knownSlow: string[] = []): Promise<Baseline> {
  const project = await projectAt(context, context.base);
  const wanted = project.checks.filter((check) => !knownSlow.includes(check.run) && !knownSlow.includes(lineOf(check)));
  const runs = await runOnBase(context, wanted);
  const checks = await Promise.all(
    inOrder(project.checks).map((check) =>
      baseCheckOf(context, runs.find((ran) => ran.check === check) ?? { check, run: notWaitedFor(context, check) }),
    ),
  );
  return {
    checks,
    warnings: [...project.warnings, ...checks.flatMap(warningOf)],
    hasTestFiles: (await testFilesAt(context, context.base)).length > 0,
    optionalTools: { ...(await settleTools(context, project.preparation.tools)) },
  };
}

/** The base has tests, and no check can run them. */
export class DeadTests extends Problem {
  readonly baseline: Baseline;

  constructor({ name, evidence, why }: BaseCheck, baseline: Baseline) {
    const ends = [evidence.stdout, evidence.stderr].map((output) => output.trim());
    const output = ends.filter(Boolean).join('\n').replaceAll('```', "'''");
    super(
      [
        `The repository's tests cannot run on the base, with the check ${code(name)} (${code(evidence.command)}). ${why}`,
        ...(output ? [`\`\`\`\n${output}\n\`\`\``] : []),
        'Give what they need under `tools`, `setup` or `services` in the configuration, or a command that runs them under `checks`.',
      ].join('\n\n'),
    );
    this.baseline = baseline;
  }
}

function refuseMissingProgram(context: GateContext, check: BaseCheck): void {
  const { evidence, name, run, isTest } = check;
  if (standingOf(check) !== 'dead' || !isConfigured(context, check)) return;
  if (check.passed || whyItFailed({ ...evidence, truncated: false, refusedHosts: [] }) !== 'missing-command') return;
  const missing = missingProgram(evidence);
  // A tool that only a lint or build script calls, or that only a part of the repository needs, dooms nothing.
  const isNeeded = isTest || (missing !== undefined && run.split(/\s+/).includes(missing));
  if (!isNeeded || context.config.checks?.[name]?.paths !== undefined) return;
  throw new Problem(
    `The check ${code(name)} (${code(evidence.command)}) cannot run: ${missing ? code(missing) : 'a program that it calls'} is not installed. Install it on the machine that runs Sprintwright, or change \`tools\`, \`setup\` or \`checks\` in the configuration.`,
  );
}

/** What would doom any sprint is a `Problem`: a `DeadTests` where another environment may cure it. */
export function requireTestsRun(context: GateContext, baseline: Baseline): void {
  const { checks, hasTestFiles } = baseline;
  for (const check of checks) refuseMissingProgram(context, check);
  const tests = checks.filter(({ isTest }) => isTest);
  const first = tests.find((check) => standingOf(check) === 'dead');
  if (hasTestFiles && first && !runsTests(baseline)) throw new DeadTests(first, baseline);
}
