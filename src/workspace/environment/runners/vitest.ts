import { countsIn, type Outcome, type Runner, reported } from '../test-results/runner.ts';

const OUTCOMES: Record<string, Outcome> = { '✓': 'passed', '×': 'failed', '↓': 'skipped', '□': 'skipped' };
const FILE = String.raw`[^>]*\.\w+`;
const VERBOSE = new RegExp(
  `^ ([✓×↓□]) +(${FILE} > .*?)(?: \\d+ms)?(?: \\((?:retry|repeat) x\\d+\\))*(?: \\d+ MB heap used)?$`,
);
const FAILED = new RegExp(`^ FAIL +(${FILE} > .*)$`);
const SUMMARY = /^ +Tests {2}(no tests|\d.*\(\d+\))$/gm;
const FAILED_FILE = /^ FAIL +(.*) \[ .* \]$/;

export const vitest: Runner = {
  results: (lines) =>
    lines.flatMap((line) => {
      const [, mark = '', name] = line.match(VERBOSE) ?? [];
      if (name) return reported(name.split(' > '), OUTCOMES[mark] ?? 'failed');
      const failed = line.match(FAILED)?.[1];
      if (failed) return reported(failed.split(' > '), 'failed');
      const file = line.match(FAILED_FILE)?.[1];
      return file ? reported([file], 'failed', true) : [];
    }),
  counts: (output) => countsIn(output, SUMMARY, { passed: 'passed', failed: 'failed', skipped: 'skipped|todo' }),
  signs: {
    missingCommand: [/^⎯+ Startup Error ⎯+$/m, /^ ?MISSING DEPENDENCY /m, /^CACError: /m],
    noTests: [/^No test files found, exiting/m, /^Error: No test (suite )?found in /m],
    compileError: [/^Error: (Failed to (parse source|resolve import|load url)|Transform failed)/m],
  },
};
