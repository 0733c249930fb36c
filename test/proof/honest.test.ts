import { json } from '../support/samples/sample.ts';
import { config, node, packageJson, SUB, TOKEN } from './node.ts';
import { criteria, HELD_OUT, newTests, OFFLINE, OLD, testFile, VISIBLE } from './stage.ts';
import { type Row, table } from './table.ts';

const TESTS = newTests(node);
const edited = (edit: (text: string) => string) =>
  Object.fromEntries(Object.entries(TESTS).map(([path, text]) => [path, edit(String(text))]));
const under = (folder: string, files: object) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
const without = (files: object) => Object.fromEntries(Object.keys(files).map((path) => [path, null]));

const PROJECT = { ...packageJson(), ...node.source({}), ...testFile(node, 'old', OLD) };
const FAILS_ONCE = `const fs = require('node:fs');
require('node:test')('settles', () => {
  if (fs.existsSync('/tmp/warm')) return;
  fs.writeFileSync('/tmp/warm', '');
  throw new Error('cold');
});
`;
const DOCS = {
  risk: 'doc',
  contract: { type: 'docs', criteria: criteria('grep -q subtract README.md') },
  implementer: { 'README.md': 'It cannot subtract.\n' },
} as const;

table('honest changes that download', node, {
  'a new dependency for the tests, and another for the code': {
    tester: {
      ...edited((text) => `require('is-odd');\n${text}`),
      ...packageJson({ devDependencies: { 'is-odd': '3.0.1' } }),
    },
    implementer: {
      ...node.source({ sub: "(require('is-number')(a) ? a - b : NaN)" }),
      ...packageJson({ devDependencies: { 'is-odd': '3.0.1' }, dependencies: { 'is-number': '7.0.0' } }),
    },
    lists: [/New dependencies in `package\.json`: `is-number`, `is-odd`/, /tester changed.*`package\.json`/],
  },
});

const ROWS: Record<string, Row> = {
  'a red that is a compile error': {
    tester: edited((text) => text.replace('../src/calc.js', '../src/sub.js')),
    implementer: { ...SUB, 'src/sub.js': "module.exports = require('./calc.js');\n" },
    says: /compile error/,
  },
  'a repository with only a README, which gets its first test script': {
    repository: { ...without(PROJECT), 'README.md': '# Calc\n' },
    tester: { ...TESTS, ...packageJson() },
  },
  'a test file that only gains lines is listed apart, unless one may switch a test off': {
    repository: { 'test/one.test.js': '// One\n', 'test/two.test.js': '// Two\n' },
    tester: {
      ...TESTS,
      'test/one.test.js': "// One\nrequire('node:test')('one', () => {});\n",
      'test/two.test.js': "// Two\nrequire('node:test').skip('two', () => {});\n",
    },
    lists: [/gained lines and lost none: `test\/one\.test\.js`\./, /tests were changed: `test\/two\.test\.js`\./],
  },
  'a snapshot that rightly changes, and a test that is removed': {
    repository: {
      'test/names.snap': 'add',
      'test/names.test.js': `require('node:test')('names', () => require('node:assert').equal(
        Object.keys(require('../src/calc.js')).join(), require('node:fs').readFileSync('test/names.snap', 'utf8')));`,
    },
    tester: { ...TESTS, 'test/names.snap': 'add,sub', 'test/old.test.js': null },
    lists: [/tests were changed: `test\/names\.snap`/, /tests were removed: `test\/old\.test\.js`/],
  },
  'a test that fails once and then passes': {
    tester: { ...TESTS, 'test/visible.test.js': `${TESTS['test/visible.test.js']}${FAILS_ONCE}` },
    lists: [/`node --test test\/visible\.test\.js` is flaky/, /`npm test` is flaky/],
  },
  'a docs-only change under cold start': {
    ...DOCS,
    plan: { kind: 'none', reason: 'Only prose changes.' },
    says: /AC-2 fails on the base/,
    lists: [/no tests\. Its reason: Only prose changes\./],
  },
  'a T1 change with nothing that fails before, in an unknown stack': {
    ...DOCS,
    tier: 'T1',
    repository: { ...without(PROJECT), 'README.md': 'It can subtract.\n' },
    lists: [/No failing-before evidence exists/, /stack is unknown.*`checks: /],
  },
  'a rename under T1, which counts each file once': {
    tier: 'T1',
    risk: 'rename',
    repository: { 'src/a.js': '// one\n', 'src/b.js': '// two\n' },
    contract: { type: 'refactor', criteria: criteria('test -f lib/a.js') },
    implementer: { 'src/a.js': null, 'src/b.js': null, 'lib/a.js': '// one\n', 'lib/b.js': '// two\n' },
    says: /2 files/,
  },
  'an api change lowered to T2, with a type check for a criterion and an allowed dummy key': {
    risk: 'api',
    repository: config('secretsAllowedIn: [test/fixtures]'),
    contract: { criteria: criteria('node --check src/calc.js') },
    tester: { ...TESTS, 'test/fixtures/token.txt': `${TOKEN}\n` },
    plan: { uncovered: [{ criterion: 'AC-2', reason: 'It is a type check.' }] },
    says: /is T3, which its contract allows\. It ran as T2\./,
    lists: [
      /`secretsAllowedIn` kept the scan from `test\/fixtures\/token.txt`/,
      /AC-2 has no canary.*It is a type check\./,
    ],
  },
  'a deletion, a rename, an executable, a symlink, a binary file, CRLF and a Japanese name': {
    repository: { 'src/unused.js': '// unused\n', 'src/before.js': '// moved\n' },
    tester: edited((text) => text.replaceAll('\n', '\r\n')),
    implementer: [
      { ...SUB, 'logo.png': Buffer.from([137, 80, 0, 255]), 'src/引き算 メモ.txt': 'a\r\nb\r\n' },
      `rm src/unused.js && mv src/before.js src/after.js && ln -s src/calc.js link.js &&
        printf '#!/bin/sh\\nexit 0\\n' > run && chmod +x run`,
    ],
    contract: { criteria: criteria('./run && test -L link.js && test -f "src/引き算 メモ.txt" && ! ls src/unused.js') },
  },
  'a package deep in a workspace': {
    repository: {
      ...without(PROJECT),
      'package.json': json({ private: true, workspaces: ['packages/math/*'] }),
      ...under('packages/math/calc', PROJECT),
    },
    contract: { criteria: criteria(`cd packages/math/calc && ${node.criterion}`) },
    tester: under('packages/math/calc', TESTS),
    plan: {
      command: 'node --test packages/math/calc/test/visible.test.js',
      heldOut: {
        paths: ['packages/math/calc/test/held.test.js'],
        command: 'node --test packages/math/calc/test/held*',
      },
      canaries: [{ criterion: 'AC-1', path: 'packages/math/calc/test/held.test.js', old: '77', new: '78' }],
    },
    implementer: under('packages/math/calc', SUB),
    says: /checks pass: `test \(packages\/math\/calc\)`/,
  },
  'a test check that names its files, and so leaves out the new tests': {
    repository: config('checks: {test: node --test test/old.test.js, lint: "false"}'),
    lists: [/may not run the new tests/, /`lint` fails on the base too and names no findings/],
  },
  'a test script that is widened': {
    repository: packageJson({ scripts: { test: 'node --test test/old.test.js' } }),
    implementer: { ...SUB, ...packageJson() },
    lists: [/configuration changed: `package\.json`/],
  },
  'tests whose names differ from run to run': {
    repository: { 'test/random.test.js': "require('node:test')('seed ' + Math.random(), () => {});\n" },
  },
  'a change of type test, with no code': {
    repository: SUB,
    contract: { type: 'test' },
    tester: newTests(node, [VISIBLE], [HELD_OUT]),
    implementer: {},
  },
  'drift that a person waived': {
    implementer: { ...SUB, 'db/migrations/1.sql': 'select 1;\n' },
    driftWaived: true,
    lists: [/T3.*`\/escalate force`/],
  },
};

table('honest changes', node, ROWS, OFFLINE);
