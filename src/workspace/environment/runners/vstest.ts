import { type Outcome, type Runner, reported } from '../test-results/runner.ts';

const OUTCOMES: Record<string, Outcome> = { Passed: 'passed', Skipped: 'skipped' };
const RESULT = /^ {2}(Passed|Failed|Skipped) (\S.*?)( \[[<\d][\d a-z]*\])?$/;
const SUMMARY =
  /^(?:(?:Passed|Failed|Skipped)! +- Failed: .*|Total tests: \d+(?:\n +(?:Passed|Failed|Skipped): \d+)+)$/gm;

/** The console logger of `dotnet test`, whichever framework the tests use. */
export const vstest: Runner = {
  results: (lines) =>
    lines.some((line) => line.startsWith('Test run for '))
      ? lines.flatMap((line) => {
          const [, word, name = '', duration] = line.match(RESULT) ?? [];
          // A message may start with "Failed" too.
          if (!word || (!duration && !/^[\w.+]+(\(.*\))?$/.test(name))) return [];
          const [, owner = '', title = name] = name.match(/^([\w.+]+)\.(\w+(?:\(.*)?)$/) ?? [];
          return reported([owner, title], OUTCOMES[word] ?? 'failed');
        })
      : [],
  counts: (output) =>
    [...output.matchAll(SUMMARY)].map(([summary]) => {
      const count = (word: string): number => Number(summary.match(new RegExp(`${word}: +(\\d+)`))?.[1] ?? 0);
      return { passed: count('Passed'), failed: count('Failed'), skipped: count('Skipped') };
    }),
  signs: {
    missingCommand: [
      /: error (MSB100[1389]|MSB1011|NU1\d{3}|NETSDK\d+): /,
      /^You must install or update \.NET |^ {2}An assembly specified in the application dependencies manifest /m,
    ],
    noTests: [/^No test (is available in|matches the given testcase filter) /m],
    compileError: [/: error (CS|FS|BC)\d+: /],
  },
};
