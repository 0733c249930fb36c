import { countsIn, type Outcome, type Reported, type Runner, reported } from '../test-results/runner.ts';

const OUTCOMES: Record<string, Outcome> = { '.': 'passed', S: 'skipped' };
const STARTED = /^([A-Z].*?)#(test_.*?) =(?: |$)/;
const ENDED = /\d\.\d\d s = ([.FES])$/;
const FAILED = /^([A-Z].*?)#(test_.*?)(?: \[.*\])?:$/;
/** Minitest counts runs, and test-unit tests. */
const SUMMARY = /^(\d+) (?:runs|tests), \d+ assertions, \d+ failures, \d+ errors, .*/gm;

/** A spec's number changes when one is added above it. */
const resultOf = ([, suite = '', name = '']: RegExpMatchArray, outcome: Outcome): Reported =>
  reported([suite, name.replace(/^test_\d{4}_/, '')], outcome);

export const minitest: Runner = {
  results(lines) {
    let running: RegExpMatchArray | null = null;
    return lines.flatMap((line, at) => {
      const failed = /^( *\d+\) )?(Failure|Error):$/.test(lines[at - 1] ?? '') && line.match(FAILED);
      if (failed) return resultOf(failed, 'failed');
      // What a test prints comes between its name and its outcome.
      running = line.match(STARTED) ?? running;
      const mark = running && line.match(ENDED)?.[1];
      if (!running || !mark) return [];
      const result = resultOf(running, OUTCOMES[mark] ?? 'failed');
      running = null;
      return result;
    });
  },
  counts: (output) => countsIn(output, SUMMARY, { failed: 'failures|errors', skipped: 'skips|pendings|omissions' }),
};
