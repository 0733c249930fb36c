import { stripVTControlCharacters } from 'node:util';
import { redact } from '../../domain/secrets.ts';
import { cut, lastLines } from '../../domain/text/text.ts';
import { testResults } from '../../workspace/environment/test-results/results.ts';
import type { Evidence } from '../proof/results.ts';
import type { Labelled } from './commands.ts';

const STDOUT_LINES = 30;
const STDERR_LINES = 10;
const FAILURE_LINES = 12;
const KEPT_FRAMES = 2;
const LONGEST_LINE = 400;
/** Enough for a private key that starts or ends outside the lines that are kept. */
const LINES_REDACTED = 200;

const MARKS_FAILURE =
  /^\s*(not ok|[✖✕×✘●]|-* ?FAIL|\[ERROR\]|\(fail\)|\d+\) |Failed |Failure:|ERROR:)|FAILED|\*\*\*Failed/;

const linesIn = (output: string): string[] => stripVTControlCharacters(output).split('\n');

const isFrame = (line: string): boolean => /^\s+at /.test(line);

/** A long stack would push its own message out of the tail. */
const withShortStacks = (text: string): string =>
  text
    .split('\n')
    .filter((_, index, lines) => index < KEPT_FRAMES || !lines.slice(index - KEPT_FRAMES, index + 1).every(isFrame))
    .join('\n');

const shown = (lines: string[]): string => lines.map((line) => cut(line, LONGEST_LINE)).join('\n');

const readable = async (text: string): Promise<string> => withShortStacks(await redact(text));

const tail = async (output: string, count: number): Promise<string> =>
  shown(lastLines(await readable(lastLines(output, LINES_REDACTED)), count).split('\n'));

/** Where the output reports its first failure: by that test's name, or by a mark alone where it names no tests. */
function reporterOf({ stdout, stderr, exitCode }: Labelled): ((line: string) => boolean) | undefined {
  const output = `${stdout}\n${stderr}`;
  const failure = testResults(output).find(({ outcome }) => outcome === 'failed');
  const isMarked = (line: string): boolean => MARKS_FAILURE.test(line);
  if (!failure) return exitCode !== 0 ? isMarked : undefined;
  const lines = linesIn(output);
  const names = (line: string): boolean => line.includes(failure.title);
  const reports = (line: string): boolean => names(line) && isMarked(line);
  return [reports, names, isMarked].find((matches) => lines.some(matches));
}

/** Some runners end with the tests that passed, and the tail alone would then not say what failed. */
async function withFirstFailure(output: string, end: string, reports: (line: string) => boolean): Promise<string> {
  const lines = linesIn(output);
  const at = lines.findIndex(reports);
  if (at < 0) return end;
  const window = lines.slice(Math.max(0, at - LINES_REDACTED), at + LINES_REDACTED);
  const around = (await readable(window.join('\n'))).split('\n');
  const start = around.findIndex(reports);
  return start < 0 ? end : `${shown(around.slice(start, start + FAILURE_LINES))}\n[…]\n${end}`;
}

export async function evidenceOf(run: Labelled): Promise<Evidence> {
  const { label, command, exitCode, timedOut, durationMs, stdout, stderr } = run;
  // pytest can end with a line for each pass, which would push out the message of what failed.
  const telling = exitCode === 0 ? stdout : stdout.replace(/^PASSED \S+::.*\n/gm, '');
  const [out, err] = [await tail(telling, STDOUT_LINES), await tail(stderr, STDERR_LINES)];
  const reports = reporterOf(run);
  const isLost = reports && !linesIn(`${out}\n${err}`).some(reports);
  return {
    label,
    command: await redact(command),
    exitCode,
    timedOut,
    durationMs: Math.round(durationMs),
    stdout: isLost ? await withFirstFailure(stdout, out, reports) : out,
    stderr: isLost ? await withFirstFailure(stderr, err, reports) : err,
  };
}
