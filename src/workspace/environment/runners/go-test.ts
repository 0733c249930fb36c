import { z } from 'zod';
import { parseManifest } from '../stacks/kit/manifest.ts';
import { countsOf, type Outcome, type Reported, type Runner, reported } from '../test-results/runner.ts';

const OUTCOMES: Record<string, Outcome> = { PASS: 'passed', SKIP: 'skipped' };
const RESULT = /^\s*--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/;
const PACKAGE = /^(ok|FAIL) *\t(\S+)/;
const Event = z.object({ Action: z.enum(['pass', 'fail', 'skip']), Package: z.string(), Test: z.string() });

function results(lines: string[]): Reported[] {
  const found: Reported[] = [];
  // A package is named only after its tests.
  let tests: { name: string; outcome: Outcome }[] = [];
  for (const line of lines) {
    const event = line.startsWith('{"Time"') ? parseManifest('json', Event, line) : undefined;
    if (event) found.push(reported([event.Package, event.Test], OUTCOMES[event.Action.toUpperCase()] ?? 'failed'));
    const [, word = '', name] = line.match(RESULT) ?? [];
    if (name) tests.push({ name, outcome: OUTCOMES[word] ?? 'failed' });
    const [, verdict, pkg] = line.match(PACKAGE) ?? [];
    if (!pkg) continue;
    for (const test of tests) found.push(reported([pkg, test.name], test.outcome));
    if (verdict === 'FAIL' && !tests.some(({ outcome }) => outcome === 'failed'))
      found.push(reported([pkg], 'failed', true));
    tests = [];
  }
  return found;
}

export const goTest: Runner = {
  results,
  // Go prints no totals. Its tests can be counted only when it names all of them.
  counts(output) {
    const isEmpty =
      /^(\? +|ok +)\t.*\[no (test files|tests to run)\]$/m.test(output) &&
      !/^(ok +|FAIL)\t(?!.*\[no tests to run\])/m.test(output);
    return isEmpty || /^=== RUN {3}|"Action":"run"/m.test(output) ? [countsOf(results(output.split('\n')))] : [];
  },
  signs: {
    missingCommand: [
      /^go: (go\.mod file not found|cannot find main module|.* requires go >=)/m,
      /^flag provided but not defined: /m,
    ],
    noTests: [
      /^(stat .*: (directory not found|no such file or directory)|no Go files in .*|no packages to test)$/m,
      /^(pattern \S+: |package \S+ is not in std |no required module provides package )/m,
    ],
    compileError: [/\[(build|setup) failed\](\\n"\})?$/m, /^\S+\.go:\d+:\d+: /m],
  },
};
