import { expect, test } from 'vitest';
import { findingsIn } from '../../src/gates/checks/findings.ts';
import { casesIn } from '../../src/workspace/environment/runners/junit.ts';

const PATHS = ['src/a.js', 'src/my b.js', 'web/c.ts', 'd.py', 'src/e.rs', 'F.java', 'download'];
const found = (output: string, cwd = '.'): string[] => findingsIn(output, PATHS, cwd).map(({ text }) => text);

test.for<[string, string, string[]]>([
  ['a line each', 'd.py:3:1: F401 unused\r\nFound 1 error in 1 file', ['d.py:3 F401 unused']],
  ['a name with a space', 'src/my b.js:2: bad', ['src/my b.js:2 bad']],
  ['parentheses, from a package', 'c.ts(4,7): error TS2322: no', ['web/c.ts:4 error TS2322: no']],
  ['brackets', '[ERROR] /workspace/F.java:[5,2] no symbol', ['F.java:5 [ERROR] no symbol']],
  [
    'a heading',
    '\n\x1b[4m/workspace/src/a.js\x1b[0m\n   1:1  error  No var  no-var\n  12:3  error  Unused  unused\n\n✖ 2 problems',
    ['src/a.js:1 error No var no-var', 'src/a.js:12 error Unused unused'],
  ],
  [
    'an arrow',
    'error: unused `x`\n --> src/e.rs:2:9\n  |\n2 | mod "src/e.rs";\nnote: defined here\n --> src/e.rs:1:1',
    ['src/e.rs:2 error: unused `x`'],
  ],
  [
    'lists of files',
    'src/a.js\n[warn] web/c.ts\nWould reformat: d.py',
    ['src/a.js', 'web/c.ts [warn]', 'd.py Would reformat:'],
  ],
  ['a diff', '--- d.py\t2024-01-01\n+++ d.py\t2024-01-02\n-x=1\n+x = 1', ['d.py differs']],
  [
    'an echo, progress and a crash',
    '> lint src/a.js\nChecking d.py\n/workspace/src/a.js:3\n    at f (src/a.js:3:1)',
    [],
  ],
  ['a word that is also a file', 'Failed to download binary:\ndownload:2: bad', ['download:2 bad']],
  ['a file that is not tracked', 'node_modules/x/src/a.js:1:1: bad\nother.py:1: bad', []],
])('findings: %s', ([, output, expected]) => {
  expect(found(output)).toEqual(expected);
});

test('a finding stays the same wherever it is', () => {
  const [one, other] = findingsIn('d.py:3:1: redefined from line 1\nd.py:30:5:  redefined from line 28', PATHS, '.');
  expect(one?.gist).toBe(other?.gist);
});

test('a report is read as runners really write it', () => {
  const xml = `\uFEFF\r\n<?xml version="1.0"?><testsuites><testsuite name='s'>
    <testcase
      name="a &amp; &#98;"><system-out><![CDATA[<failure/>]]></system-out></testcase><!-- <testcase name="x"/> -->
    <testcase name="c"><failure>\x1b[31mno&#27;[0m</failure></testcase>
    <testcase name="d" status="notrun"/><testcase name="e"><error message="collection failure"/></testcase>
  </testsuite></testsuites>`;
  expect(casesIn(Buffer.from(xml))).toMatchObject([
    { id: 's > a & b', outcome: 'passed' },
    { id: 's > c', outcome: 'failed', isWhole: false },
    { id: 's > d', outcome: 'skipped' },
    { id: 's > e', outcome: 'failed', isWhole: true },
  ]);
  expect(() => casesIn(Buffer.from('<html/>'))).toThrow('not JUnit XML');
});
