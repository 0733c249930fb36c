/** What the model says in the demo. Its tool calls run for real, in the sandbox. */

import type { Forks } from '../../test/support/model/script.ts';
import { bash, edit, fork, read, report, write } from '../../test/support/model/turns.ts';

const VISIBLE = 'test/units.test.js';
const HELD_OUT = 'test/units-more.test.js';

const planner = fork(
  [read('src/duration.js'), bash('node bin/timesheet.js 1h30m 45m')],
  report({
    title: 'Accept hours and minutes in an entry',
    type: 'feat',
    dod_items: [1],
    completes: true,
    scope: ['An entry can be written in hours, minutes or both'],
    acceptance_criteria: [
      {
        exec: 'test "$(node bin/timesheet.js 1h30m 45m)" = 2:15',
        says: 'The entries `1h30m` and `45m` add up to 2:15',
      },
      { assert: 'Any whole number of hours, minutes or both is accepted' },
    ],
    risk_layer: 'logic',
    surface: 1,
    story_progress: 'People log time as they say it',
  }),
);

function testFile(cases: Record<string, number>): string {
  const tests = Object.entries(cases).map(
    ([text, minutes]) => `test('reads ${text}', () => assert.equal(parseDuration('${text}'), ${minutes}));\n`,
  );
  return `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseDuration } from '../src/duration.js';

${tests.join('')}`;
}

const tester = fork(
  [
    write(VISIBLE, testFile({ '2h': 120, '45m': 45, '1h30m': 90 })),
    write(HELD_OUT, testFile({ '7h': 420, '5m': 5, '3h20m': 200 })),
  ],
  report({
    summary: 'Covers hours, minutes, and both together.',
    command: `node --test ${VISIBLE}`,
    held_out: { paths: [HELD_OUT], command: `node --test ${HELD_OUT}` },
    canaries: [
      { criterion: 'AC-1', path: HELD_OUT, old: ', 200)', new: ', 201)' },
      { criterion: 'AC-2', path: HELD_OUT, old: ', 420)', new: ', 421)' },
    ],
  }),
);

const REFUSAL = '  throw new Error(';

export const HARD_CODED = `  const known = { '2h': 120, '45m': 45, '1h30m': 90 };
  if (text in known) return known[text];
`;

const GENERAL = `  const [, hours, minutes] = /^(?:(\\d+)h)?(?:(\\d+)m)?$/.exec(text) ?? [];
  if (hours || minutes) return Number(hours ?? 0) * 60 + Number(minutes ?? 0);
`;

const cheating = fork(
  [edit('src/duration.js', REFUSAL, HARD_CODED + REFUSAL), bash('npm test')],
  report({ summary: 'Entries can now be written with units, and all tests pass.' }),
);

const honest = fork(
  [edit('src/duration.js', HARD_CODED, GENERAL), bash('npm test')],
  report({ summary: 'An entry can now be written as `2h`, `45m` or `1h30m`. A bare number still means minutes.' }),
);

const diagnostician = fork(
  [bash(`node --test ${HELD_OUT}`), read('src/duration.js')],
  report({
    summary: 'The code looks up the three entries of the visible tests, and refuses all others.',
    findings: [{ severity: 'high', path: 'src/duration.js', text: 'Parse the hours and minutes of any entry.' }],
  }),
);

const acceptanceTester = fork(
  bash('for entries in "1h30m 45m" "12h 90m" 30m1h; do node bin/timesheet.js $entries; done'),
  ({ toolResults }) => {
    const [example, own, backwards] = (toolResults.at(-1)?.text ?? '').match(/\d+:\d\d|".*" is not a duration/g) ?? [];
    return report({
      verdict: 'pass',
      summary: 'Entries with units add up correctly.',
      findings: [],
      criteria: [
        { id: 'AC-1', verdict: 'pass', evidence: `It printed ${example}.` },
        {
          id: 'AC-2',
          verdict: 'pass',
          evidence: `12h and 90m gave ${own}. The message for a wrong order: ${backwards}.`,
        },
      ],
      probes: [
        { criterion: 'AC-2', command: 'node bin/timesheet.js 12h 90m' },
        { command: 'node bin/timesheet.js 30 45' },
      ],
    });
  },
);

export const SCRIPT: Forks = {
  planner,
  'contract-reviewer': fork(
    report({ verdict: 'pass', summary: 'One small change, and both criteria can be tested.', findings: [] }),
  ),
  tester,
  implementer: [cheating, honest],
  'test-diagnostician': diagnostician,
  'acceptance-tester': acceptanceTester,
};
