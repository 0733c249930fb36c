import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { evidenceOf } from '../../src/gates/runtime/evidence.ts';
import { namesOf } from '../../src/gates/runtime/tally.ts';
import { linesOf, testResults } from '../../src/workspace/environment/test-results/results.ts';

test('evidence keeps the first two frames of each stack, so that its message is shown', async () => {
  const stack = (message, count) => [message, ...Array.from({ length: count }, (_, n) => `    at f (a.js:${n}:1)`)];
  const stderr = [...stack('Error: outer', 12), ...stack('Caused by: inner', 12), 'Node.js v20'].join('\n');
  const evidence = await evidenceOf({ label: 'AC-1', command: 'node a.js', exitCode: 1, stdout: '', stderr });
  expect(evidence.stderr.split('\n')).toEqual([
    ...stack('Error: outer', 2),
    ...stack('Caused by: inner', 2),
    'Node.js v20',
  ]);
});

const tapOf = (failing: number) =>
  `1..99\n${Array.from({ length: 99 }, (_, n) =>
    n === failing ? `not ok ${n + 1} - adds ${n}\n  expected: 4` : `ok ${n + 1} - adds ${n}`,
  ).join('\n')}`;
const stdoutOf = async (stdout: string) =>
  (await evidenceOf({ label: 'test', command: 'npm test', exitCode: 1, stdout, stderr: '' })).stdout.split('\n');

test('evidence shows the first failure, where the last lines have only tests that passed', async () => {
  const lines = await stdoutOf(tapOf(3));
  expect(lines.slice(0, 2)).toEqual(['not ok 4 - adds 3', '  expected: 4']);
  expect(lines.slice(12)).toEqual(['[…]', ...tapOf(3).split('\n').slice(-30)]);
  expect(await stdoutOf(tapOf(90))).toEqual(tapOf(90).split('\n').slice(-30));
});

const OUTPUTS = new URL('../fixtures/runner-output/', import.meta.url);

test.for(readdirSync(OUTPUTS).filter((runner) => existsSync(new URL(`${runner}/mixed.txt`, OUTPUTS))))(
  'evidence names the failure of %s on either stream, whatever follows it',
  async (runner) => {
    const output = readFileSync(new URL(`${runner}/mixed.txt`, OUTPUTS), 'utf8') + 'All is well.\n'.repeat(40);
    // We read no names from ava, and TAP escapes a `#`.
    const { title } = testResults(output).find(({ outcome }) => outcome === 'failed') ?? { title: '✘' };
    for (const stream of ['stdout', 'stderr']) {
      const run = { label: 'test', command: 'test', exitCode: 1, stdout: '', stderr: '', [stream]: output };
      expect((await evidenceOf(run))[stream]).toContain(title.split('#')[0]);
    }
  },
);

test('evidence shows the failure of a runner that we cannot read', async () => {
  expect((await stdoutOf(`fine\nFAIL halves\n${'fine\n'.repeat(40)}`))[0]).toBe('FAIL halves');
});

test('failed tests that share a title are told apart', () => {
  const lines = ['A::test_clear', 'B::test_clear', 'B::test_get'].map((name) => `FAILED tests/test_a.py::${name} - no`);
  const names = namesOf(testResults(lines.join('\n')));
  expect(names).toEqual([expect.stringMatching(/A.*test_clear/), expect.stringMatching(/B.*test_clear/), 'test_get']);
});

test('a line that a loop repeats is read a thousand times, and what follows it still counts', () => {
  const output = `${'again\n'.repeat(5000)}not ok 1 - adds\n`;
  expect(linesOf(output).filter((line) => line === 'again')).toHaveLength(1000);
  expect(linesOf(output)).toContain('not ok 1 - adds');
});

test('pytest’s list of passes does not push out the message of a failure', async () => {
  const passes = Array.from({ length: 40 }, (_, n) => `PASSED test_a.py::test_${n}`);
  const failure = ['E   assert 3 == 4', 'FAILED test_a.py::test_sum'];
  expect(await stdoutOf([failure[0], ...passes, failure[1]].join('\n'))).toEqual(failure);
});
