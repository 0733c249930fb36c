import { posix } from 'node:path';
import { oneLine } from '../../domain/text/text.ts';
import type { Check } from '../../workspace/environment/checks.ts';
import { isDoc } from '../../workspace/environment/stacks/kit/paths.ts';
import { judgedTests, ranNoTests, whyItFailed } from '../../workspace/environment/test-results/failures.ts';
import { linesOf } from '../../workspace/environment/test-results/results.ts';
import type { Run } from '../runtime/commands.ts';
import { type GateContext, testMatcher } from '../runtime/context.ts';
import { code, codes } from '../runtime/words.ts';

const FAILED_DOWNLOAD =
  /\b(?:ENOTFOUND|EAI_AGAIN)\b|could not (?:resolve host|transfer artifact)|(?:failed|unable) to (?:download|fetch)|failure in name resolution/i;
const USAGE_ERROR =
  /^usage: |\b(?:unrecognized|unknown|invalid|unexpected|no such) (?:arguments?|options?|flag|(?:sub)?command)\b/i;
const CRASH =
  /^(?:Traceback \(most recent|panic: |Exception in thread |Oops! Something went wrong|Segmentation fault|Node\.js v\d|thread '.{0,80}panicked)|\bCannot find (?:module|package) '|\bNo module named |error while loading shared libraries/;
/** The tool names the file that stopped it, and has looked at no other. */
const GAVE_UP = /errors prevented further checking/;
/** Data, and files that only make a folder ready for tests. */
const HOLDS_NO_TEST = /^(?:\..*|__init__\.py|conftest\.py|.*\.(?:json|ya?ml|toml|xml|txt|csv|snap|ini|cfg))$/;

/** The files of `treeish` that hold tests. */
export async function testFilesAt(context: GateContext, treeish: string): Promise<string[]> {
  const { repository } = context;
  const [isTest, entries] = await Promise.all([testMatcher(context), repository.entries(treeish)]);
  const files = [...entries].flatMap(([path, { size }]) =>
    size && isTest(path) && !isDoc(path) && !HOLDS_NO_TEST.test(posix.basename(path)) ? path : [],
  );
  const isRust = (path: string): boolean => path.endsWith('.rs');
  if (files.length > 0 || ![...entries.keys()].some(isRust)) return files;
  return (await repository.grep(treeish, '#[test]')).filter(isRust);
}

export const isUnder = ({ cwd }: Check, path: string): boolean => cwd === '.' || path.startsWith(`${cwd}/`);

export const isConfigured = ({ config }: GateContext, { name, run }: Check): boolean =>
  config.checks?.[name]?.run === run;

export const missingProgram = ({ stdout, stderr }: Pick<Run, 'stdout' | 'stderr'>): string | undefined =>
  /(?<![^\s:])([^\s:]+): (?:command )?not found/.exec(`${stderr}\n${stdout}`)?.[1];

function whyItCannotStart(run: Run): string | undefined {
  if (run.refusedHosts.length > 0) return `The sandbox refused ${codes(run.refusedHosts)}.`;
  const program = missingProgram(run);
  const isMissing = whyItFailed(run) === 'missing-command';
  if (isMissing && program) return `${code(program)} is not installed.`;
  const lines = linesOf(`${run.stdout}\n${run.stderr}`);
  const [download, usage, crash] = [FAILED_DOWNLOAD, USAGE_ERROR, CRASH].map((sign) =>
    lines.find((line) => sign.test(line)),
  );
  if (download) return `A download failed: ${code(download)}.`;
  if (usage) return `Its program refuses the command line: ${code(usage)}.`;
  if (isMissing) return 'A program, a script or a module that it calls is not installed.';
  if (!crash && run.exitCode <= 128) return undefined;
  const error = lines.findLast((line) => /^\s*[\w.]*(?:Error|Exception)\b/.test(line)) ?? crash;
  return `It crashes with exit code ${run.exitCode}${error ? `: ${code(oneLine(error))}` : ''}.`;
}

/** A sentence, if the check judged nothing. `testFiles` are those of the tree that it ran on. */
export function whyDead(context: GateContext, check: Check, run: Run, testFiles: string[]): string | undefined {
  if (run.timedOut || judgedTests(run)) return undefined;
  if (!check.isTest) {
    // `test -z "$(tool)"` exits 0 without the tool.
    const absent = run.passed && missingProgram({ stdout: '', stderr: run.stderr });
    if (run.passed)
      return absent && check.run.includes(`$(${absent}`) ? `${code(absent)} is not installed.` : undefined;
    if (GAVE_UP.test(run.stdout)) return `It gives up before it checks anything: ${code(run.stdout)}.`;
    return run.findings.length > 0 ? undefined : whyItCannotStart(run);
  }
  const why = run.passed ? undefined : whyItFailed(run);
  if (run.passed ? ranNoTests(run) : why === 'no-tests') {
    const hasTests = testFiles.some((path) => isUnder(check, path));
    return hasTests ? 'It runs no test, although there are test files.' : undefined;
  }
  if (run.passed) return undefined;
  if (why === 'compile-error' && run.refusedHosts.length === 0) return 'The tests do not compile or load, so none ran.';
  // A script that a person wrote may fail without a word, or with a traceback, and still have tested something.
  const isOwnVerdict = isConfigured(context, check) && why === 'tests';
  if (isOwnVerdict && /\bAssertionError\b/.test(`${run.stdout}${run.stderr}`)) return undefined;
  return whyItCannotStart(run) ?? (isOwnVerdict ? undefined : 'It fails before it names or counts any test.');
}
