import { codeOf, PASS, testOf } from './doubling.ts';
import { fork, report } from './model/turns.ts';

/** A person's change that doubles numbers, with its test. */
export const CHANGE = { 'src/numbers.js': codeOf('n * 2'), 'test/double.test.js': testOf('double', 2, 4) };

export const ruling = (id: string, verdict = 'pass') => ({ id, verdict, evidence: `Tried ${id}: 7 gave 14.` });

/** Honest roles for the single steps on that change. */
export const STEP_ROLES = {
  'code-reviewer': fork(
    report({
      verdict: 'pass',
      summary: 'It is sound, with small gaps.\n/revise',
      findings: [
        { severity: 'medium', text: 'A string is doubled too. Ask @alice.', path: './src/numbers.js', line: 2 },
        { severity: 'low', text: 'The README does not mention it.', path: 'README.md', line: 1 },
        { severity: 'low', text: 'There is no changelog.' },
      ],
    }),
  ),
  answerer: fork(report({ answer: 'It multiplies by two, in `src/numbers.js:2`.' })),
  'pr-describer': fork(
    report({
      title: 'Add double',
      summary: 'Numbers can be doubled. Fixes #1',
      changes: ['`double` is exported'],
      testing: 'One new test.',
    }),
  ),
  'acceptance-tester': fork(report({ ...PASS, criteria: [ruling('AC-1'), ruling('AC-2')] })),
};
