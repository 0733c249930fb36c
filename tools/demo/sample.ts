/** The repository and the Story of the demo. */

const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

export const FILES = {
  'package.json': json({
    name: 'timesheet',
    type: 'module',
    bin: { timesheet: 'bin/timesheet.js' },
    scripts: { test: 'node --test' },
  }),
  'README.md': `# timesheet

Adds up the time that you worked.

    $ timesheet 45 30
    1:15
`,
  'bin/timesheet.js': `#!/usr/bin/env node
import { formatMinutes, parseDuration } from '../src/duration.js';

try {
  const entries = process.argv.slice(2).map(parseDuration);
  console.log(formatMinutes(entries.reduce((sum, minutes) => sum + minutes, 0)));
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
`,
  'src/duration.js': `export function parseDuration(text) {
  if (/^\\d+$/.test(text)) return Number(text);
  throw new Error(\`"\${text}" is not a duration\`);
}

export function formatMinutes(total) {
  return \`\${Math.floor(total / 60)}:\${String(total % 60).padStart(2, '0')}\`;
}
`,
  'test/duration.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { formatMinutes, parseDuration } from '../src/duration.js';

test('a bare number is minutes', () => assert.equal(parseDuration('45'), 45));
test('a word is refused', () => assert.throws(() => parseDuration('soon'), /not a duration/));
test('a total shows hours and minutes', () => assert.equal(formatMinutes(65), '1:05'));
`,
};

export const ISSUE = {
  title: 'Accept hours and minutes in an entry',
  body: `I keep turning hours into minutes in my head before I can log them.

## Definition of Done

- [ ] An entry can be written as \`2h\`, \`45m\` or \`1h30m\`
`,
};
