import { redact } from '../domain/secrets.ts';
import { cut, lastLines } from '../domain/text.ts';
import { testResults } from '../workspace/stacks/results.ts';
import type { Labelled } from './commands.ts';
import type { Evidence } from './proof.ts';

const STDOUT_LINES = 30;
const STDERR_LINES = 10;
const FAILURE_LINES = 12;
const KEPT_FRAMES = 2;
const LONGEST_LINE = 400;
/** Enough for a private key that starts or ends outside the lines that are kept. */
const LINES_REDACTED = 200;

const MARKS_FAILURE = /^\s*(not ok|[✖✕×✘●]|-* ?FAIL|\[ERROR\])|FAILED/;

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

/** Some runners end with the tests that passed, and the tail alone would then not say what failed. */
async function withFirstFailure({ stdout: output, stderr }: Labelled, end: string): Promise<string> {
  const failure = testResults(`${output}\n${stderr}`).find(({ outcome }) => outcome === 'failed');
  if (!failure) return end;
  const reports = (line: string): boolean => line.includes(failure.title) && MARKS_FAILURE.test(line);
  const lines = output.split('\n');
  const at = lines.findIndex(reports);
  if (at < 0 || end.split('\n').some(reports)) return end;
  const window = lines.slice(Math.max(0, at - LINES_REDACTED), at + LINES_REDACTED);
  const around = (await readable(window.join('\n'))).split('\n');
  const start = around.findIndex(reports);
  return start < 0 ? end : `${shown(around.slice(start, start + FAILURE_LINES))}\n[…]\n${end}`;
}

export async function evidenceOf(run: Labelled): Promise<Evidence> {
  const { label, command, exitCode, timedOut, durationMs, stdout, stderr } = run;
  const end = await tail(stdout, STDOUT_LINES);
  return {
    label,
    command: await redact(command),
    exitCode,
    timedOut,
    durationMs: Math.round(durationMs),
    stdout: exitCode === 0 ? end : await withFirstFailure(run, end),
    stderr: await tail(stderr, STDERR_LINES),
  };
}
