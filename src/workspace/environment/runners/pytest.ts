import { countsIn, type Outcome, type Reported, type Runner } from '../test-results/runner.ts';

const OUTCOMES: Record<string, Outcome> = { PASSED: 'passed', XPASS: 'passed', SKIPPED: 'skipped', XFAIL: 'skipped' };
const WORD = 'PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS';
const ID = String.raw`(?<id>[^\s:[][^:]*\.\w+::(?:[^\s[:]+::)*(?<title>[^\s[]+(?:\[.*?\])?))`;
const SUMMARISED = new RegExp(
  String.raw`^(?:\[gw\d+\] \[ *\d+%\] )?(?<word>${WORD}|SUBFAILED[[(].{0,200}?[\])]) ${ID}(?: - .*)?$`,
);
const PROGRESS = new RegExp(String.raw`^${ID}(?: <- \S+)? (?<word>${WORD})(?: \(.*\))?(?: +\[[ \d%/]+\])?$`);
const SUMMARY = /^(?:=+ )?(?:no tests ran|\d+ [a-z ]+(?:, \d+ [a-z ]+)*) in \d+\.\d+s(?: \([\d:]+\))?(?: =+)?$/gm;
const NOT_COLLECTED = /^ERROR ([^:]*?\.py)(?: - .*)?$/;

export const pytest: Runner = {
  results: (lines) =>
    lines.flatMap((line): Reported[] => {
      const { id, title = '', word = '' } = (line.match(SUMMARISED) ?? line.match(PROGRESS))?.groups ?? {};
      if (id) return [{ id, title, outcome: OUTCOMES[word] ?? 'failed' }];
      const file = line.match(NOT_COLLECTED)?.[1];
      return file ? [{ id: file, title: file, outcome: 'failed', isWhole: true }] : [];
    }),
  counts: (output) =>
    countsIn(output, SUMMARY, { passed: 'x?passed', failed: 'failed|errors?', skipped: 'skipped|xfailed' }),
  signs: {
    missingCommand: [/^ERROR: (usage: |Missing required plugins)/m],
    noTests: [/^ERROR: file or directory not found: /m],
  },
};
