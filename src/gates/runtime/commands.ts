import { type Check, isNamedBuild } from '../../workspace/environment/checks.ts';
import { quoted } from '../../workspace/environment/stacks/kit/shell.ts';
import { resultsOf } from '../../workspace/environment/test-results/results.ts';
import type { Reported, TestCounts } from '../../workspace/environment/test-results/runner.ts';
import type { Checkout, CommandResult } from '../../workspace/ports.ts';
import { gateEnvOf } from '../../workspace/project.ts';
import { type Finding, findingsIn } from '../checks/findings.ts';
import { type GateContext, openCheckout, type Trees } from './context.ts';
import { watchReads } from './opened-files.ts';
import { clearReport, readReport } from './reports.ts';
import { code, counted } from './words.ts';

/** Keeps a command line under the system's limit. */
const PATHS_A_COMMAND = 200;

async function differing(checkout: Checkout): Promise<string[]> {
  const { stdout } = await checkout.run(
    'git diff HEAD --name-only -z --no-renames --ignore-submodules --diff-filter=a',
  );
  return stdout.split('\0').filter(Boolean);
}

/** Returns a function that puts back the tracked files which have changed since this call. */
async function keepTrackedFiles(checkout: Checkout): Promise<() => Promise<void>> {
  // An LFS file differs from its pointer from the start.
  const already = new Set(await differing(checkout));
  return async () => {
    const paths = (await differing(checkout)).filter((path) => !already.has(path)).map(quoted);
    for (let at = 0; at < paths.length; at += PATHS_A_COMMAND) {
      const some = paths.slice(at, at + PATHS_A_COMMAND).join(' ');
      await checkout.run(`git -c core.hooksPath=/dev/null --literal-pathspecs checkout -q HEAD -- ${some}`);
    }
  };
}

/** The time limit of a test command, a check or a criterion. */
export const COMMAND_SECONDS = 15 * 60;

export interface Command {
  label: string;
  run: string;
  cwd?: string;
  seconds?: number;
  /** It may compare a test runner's output, so none is made verbose: it runs as it does for whoever wrote it. */
  isPlain?: boolean;
  /** The check that it stands for. */
  check?: Check;
  /** Files of which the run is to say whether it `opened` them. */
  watches?: string[] | undefined;
}

export interface Labelled extends CommandResult {
  label: string;
  command: string;
}

export interface Run extends Labelled {
  passed: boolean;
  /** Its time limit. */
  seconds: number;
  /** Empty where neither a report nor the output names tests. */
  tests: Reported[];
  counts: TestCounts | undefined;
  /** The cases of its report. */
  cases?: Reported[];
  /** Why its report was not used, as a sentence. */
  reportFault?: string;
  /** Only a check that runs no tests has any. */
  findings: Finding[];
  /** The attempt that failed before this one, in the same checkout. */
  earlier?: Run | undefined;
  opened?: string[] | undefined;
  /** Set where it was not run again: the tree on which it had run. */
  ranOn?: string;
}

export type Shell = (command: Command) => Promise<Run>;

export const secondsAllowed = (context: GateContext): number => context.commandSeconds ?? COMMAND_SECONDS;

const TIMES_AS_LONG = 4;
const LEAST_SECONDS = 20;

/** A time limit for a command that should take `milliseconds`, and may hang. */
export const limitAfter = (context: GateContext, milliseconds: number, least = LEAST_SECONDS): number =>
  Math.min(secondsAllowed(context), Math.max(least, Math.ceil((TIMES_AS_LONG * milliseconds) / 1000)));

/** A wrong expected value can make a test wait for ever. A time-out fails the gate, so the floor is higher. */
export const limitWithCanary = (context: GateContext, { durationMs, earlier }: Run): number =>
  limitAfter(context, durationMs + (earlier?.durationMs ?? 0), 3 * LEAST_SECONDS);

/** The command as it is typed at the root. */
export const lineOf = ({ run, cwd = '.' }: Pick<Command, 'run' | 'cwd'>): string =>
  cwd === '.' ? run : `cd ${quoted(cwd)} && ${run}`;

async function runIn(context: GateContext, checkout: Checkout, tree: string, wanted: Command): Promise<Run> {
  const { label, run, cwd = '.', seconds = secondsAllowed(context), check } = wanted;
  const command = lineOf(wanted);
  const place = check?.report ? { report: check.report, cwd } : undefined;
  if (place) await clearReport(checkout, place);
  context.onCommand?.(command);
  const env = wanted.isPlain && !context.ignoresDeclared ? { CI: '1' } : gateEnvOf(context.config.env);
  const opened = wanted.watches && (await watchReads(checkout, wanted.watches));
  const result = await checkout.run(run, { cwd, timeoutSeconds: seconds, env });
  const output = `${result.stdout}\n${result.stderr}`;
  const { cases, fault } = place && !result.timedOut ? await readReport(checkout, place) : {};
  return {
    ...result,
    ...resultsOf(output, cases),
    label,
    command,
    seconds,
    passed: result.exitCode === 0 && !result.timedOut,
    cases,
    opened: await opened?.(),
    reportFault:
      place &&
      fault &&
      `The report ${code(place.report)} ${fault}, so the tests of ${code(command)} were read from its output.`,
    findings: check && !check.isTest ? findingsIn(output, await context.repository.listFiles(tree), cwd) : [],
  };
}

export async function inCheckout<T>(context: GateContext, trees: Trees, use: (shell: Shell) => Promise<T>): Promise<T> {
  const checkout = await openCheckout(context, trees, { isThrowaway: true });
  let last: Command['check'];
  let restore: (() => Promise<void>) | undefined;
  try {
    return await use(async (command) => {
      // A check that mends files must pass neither at its second try, nor for the checks after it.
      // What a build generates stays, as it does in CI.
      const isAfterBuild = last !== undefined && last !== command.check && isNamedBuild(last);
      if (restore && !isAfterBuild) await restore();
      else if (command.check) restore = await keepTrackedFiles(checkout);
      last = command.check;
      return runIn(context, checkout, trees.tree, command);
    });
  } finally {
    await checkout.close();
  }
}

export const runAlone = (context: GateContext, trees: Trees, command: Command): Promise<Run> =>
  inCheckout(context, trees, (shell) => shell(command));

/** Runs a command once more when it fails, unless it ran out of time or `isKnown` expects that failure. */
export async function withRetry(
  shell: Shell,
  command: Command,
  isKnown?: (run: Run) => boolean | Promise<boolean>,
): Promise<Run> {
  const first = await shell(command);
  if (first.passed || first.timedOut || (await isKnown?.(first))) return first;
  return { ...(await shell(command)), earlier: first };
}

/** Completes a sentence that starts with the command. */
export const howItFailed = (run: Run): string =>
  run.timedOut ? `did not end within ${counted(run.seconds, 'second')}` : `failed with exit code ${run.exitCode}`;
