import type { Outcome, Reported, Runner } from '../test-results/runner.ts';

const STARTED = /^(\w+) \(([\w./]+)\)(?: \.\.\.|$)/;
const ENDED = /(?:^|\.\.\. )(ok|FAIL|ERROR|skipped ['"].*|expected failure|unexpected success)$/;
const FAILED = /^(?:FAIL|ERROR): (\S+) \(([\w./]+)\)/;
const NOT_LOADED = 'unittest.loader._FailedTest';

function resultOf(title: string, place: string, outcome: Outcome): Reported {
  if (place.startsWith(NOT_LOADED)) return { id: title, title, outcome, isWhole: true };
  // Before Python 3.11 the brackets hold only the class.
  return { id: place.endsWith(`.${title}`) ? place : `${place}.${title}`, title, outcome };
}

function results(lines: string[]): Reported[] {
  const found: Reported[] = [];
  let running: RegExpMatchArray | null = null;
  for (const line of lines) {
    const [, failed, place = ''] = line.match(FAILED) ?? [];
    if (failed) found.push(resultOf(failed, place, 'failed'));
    // A docstring, or what the test prints, can come between its name and its outcome.
    running = line.match(STARTED) ?? running;
    const word = line.match(ENDED)?.[1];
    if (!running || !word) continue;
    const outcome = word === 'ok' ? 'passed' : /^(skipped|expected)/.test(word) ? 'skipped' : 'failed';
    found.push(resultOf(running[1] ?? '', running[2] ?? '', outcome));
    running = null;
  }
  return found;
}

export const unittest: Runner = {
  results: (lines) => (lines.some((line) => /^Ran \d+ tests? in /.test(line)) ? results(lines) : []),
  counts: (output) =>
    [...output.matchAll(/^Ran (\d+) tests? in .*\n\n(?:OK|FAILED|NO TESTS RAN)(.*)/gm)].map(
      ([, total, details = '']) => {
        const count = (word: string) => Number(details.match(new RegExp(`(?:\\(|, )${word}=(\\d+)`))?.[1] ?? 0);
        const failed = count('failures') + count('errors') + count('unexpected successes');
        const skipped = count('skipped') + count('expected failures');
        return { passed: Math.max(0, Number(total) - failed - skipped), failed, skipped };
      },
    ),
  signs: {
    noTests: [
      /^ImportError: Start directory is not importable/m,
      // The module that is missing is the test's own, or the test is not in it.
      /^ImportError: Failed to import test module: (\S+)\n[\s\S]{0,1000}?^ModuleNotFoundError: No module named '(?:[\w.]+\.)?\1'/m,
      /\._FailedTest\b.*\n-+\nAttributeError: /,
    ],
  },
};
