import { config, node } from './node.ts';
import { criteria, type Files, HELD_OUT, newTests, OFFLINE, OLD, testFile, VISIBLE } from './stage.ts';
import { type Row, table } from './table.ts';

const CHECKS = config('{setup: [], checks: {test: node --test}}');
const STALE = { title: 'outdated', call: 'add(2, 2)', expected: 5 };
const DOUBLES = { title: 'doubles', call: 'add(4, 4)', expected: 8 };
const [OLD_FILE, HELD] = [node.testPath('old'), node.testPath('held')];
const WITH_STALE = { ...CHECKS, ...testFile(node, 'old', OLD, STALE) };
const IN_OLD_FILE = { command: node.command('old') };

const heldOut = testFile(node, 'held', HELD_OUT);
const skipping = (title: string, files: Files): Files =>
  Object.fromEntries(
    Object.entries(files).map(([path, text]) => [
      path,
      String(text).replace(`test('${title}'`, `test.skip('${title}'`),
    ]),
  );
const SKIPPED = { ...heldOut, ...skipping('subtracts', testFile(node, 'old', OLD, VISIBLE)) };

const ROWS: Record<string, Row> = {
  'tests that hang on the base and end on the head': {
    repository: {
      ...config('{setup: [], checks: {}}'),
      ...node.source({ sub: 'a === 5 && Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)' }),
    },
    plan: { command: 'node test/visible.test.js', heldOut: { paths: [HELD], command: `node ${HELD}` } },
    says: /fail or hang on the base/,
    lists: [/the visible tests did not end within 20 seconds/],
  },
  'a criterion that hangs on the base stands for red': {
    repository: config('{setup: [], checks: {}}'),
    tier: 'T1',
    risk: 'config',
    contract: { criteria: criteria('test -f ready || sleep 600') },
    implementer: { ready: 'yes\n' },
    commandSeconds: 3,
    says: /AC-2 does not end on the base/,
    lists: [/On the base, AC-2 did not end within 3 seconds/],
  },
  'a visible test that fails before the last part of its command': {
    repository: CHECKS,
    tester: { ...newTests(node), ...testFile(node, 'wrong', STALE) },
    plan: { command: `${node.command('wrong')}; ${node.command('visible')}` },
    caughtBy: 'green',
    says: /exits 0 although tests fail: `outdated`/,
  },
  'tests that hang on the head too': {
    repository: config('{setup: [], checks: {}}'),
    plan: { command: 'sleep 600' },
    commandSeconds: 3,
    caughtBy: 'green',
    says: /did not end within 3 seconds/,
  },
  'tests that are merely slow': {
    repository: config('{setup: [], checks: {}}'),
    plan: { command: 'sleep 1.5; grep -q sub src/calc.js || sleep 3' },
    commandSeconds: 4,
    caughtBy: 'green',
    says: /merely slow/,
  },
  'new tests that are skipped, beside old ones that pass': {
    repository: CHECKS,
    tester: SKIPPED,
    plan: IN_OLD_FILE,
    caughtBy: 'red',
    says: /^The new tests are skipped here.*`subtracts`/,
  },
  'skipped tests of a refactoring': {
    repository: CHECKS,
    contract: { type: 'refactor', criteria: criteria('true') },
    tester: SKIPPED,
    plan: IN_OLD_FILE,
    caughtBy: 'red',
    says: /^The new tests are skipped here/,
  },
  'skipped tests whose names are generated': {
    repository: CHECKS,
    tester: { ...heldOut, [OLD_FILE]: `${node.testText('old', [OLD])}test.skip('case ' + 1, () => {});\n` },
    plan: IN_OLD_FILE,
    caughtBy: 'red',
    says: /^The new tests are skipped here.*`case 1`/,
  },
  'a failure in nothing but an old test': {
    repository: WITH_STALE,
    tester: { ...heldOut, ...testFile(node, 'old', OLD, STALE, DOUBLES) },
    plan: IN_OLD_FILE,
    caughtBy: 'red',
    says: /only in old tests that fail on the base anyway: `outdated`/,
  },
  'an error that the base gives without the new tests': {
    repository: { ...CHECKS, 'src/other.js': "require('left-out');\n" },
    plan: { command: 'node src/other.js && node --test' },
    caughtBy: 'red',
    says: /error that the base gives without the new tests/,
  },
  'an old failure and a skipped test beside new ones that pass are listed': {
    repository: WITH_STALE,
    tester: { ...heldOut, ...skipping('doubles', testFile(node, 'old', OLD, STALE, VISIBLE, DOUBLES)) },
    plan: { ...IN_OLD_FILE, heldOut: { paths: [HELD], command: 'node --test' } },
    lists: [/also runs old tests that fail.*`outdated`/, /new tests were skipped: `doubles`/],
  },
  'an old failure does not stand for the canary’s': {
    repository: WITH_STALE,
    tester: { ...newTests(node), [HELD]: `${heldOut[HELD]}// 99\n` },
    plan: {
      heldOut: { paths: [HELD], command: 'node --test' },
      canaries: [{ criterion: 'AC-1', path: HELD, old: '99', new: '98' }],
    },
    caughtBy: 'canary',
    says: /still passes/,
  },
};

table('red', node, ROWS, OFFLINE);
