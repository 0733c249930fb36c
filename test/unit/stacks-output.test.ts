import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { ranNoTests, whyItFailed } from '../../src/workspace/environment/test-results/failures.ts';
import { testCounts, testResults } from '../../src/workspace/environment/test-results/results.ts';

const FIXTURES = new URL('../fixtures/runner-output/', import.meta.url);
const NAMES = readdirSync(FIXTURES, { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.txt'))
  .map((path) => path.replace('.txt', ''));

const ran = (stdout: string, stderr = '', exitCode = 1) => ({
  stdout,
  stderr,
  exitCode,
  timedOut: false,
  durationMs: 1,
  truncated: false,
  refusedHosts: [],
});

/** A fixture is `$ command`, stdout, `--- stderr`, stderr, `--- exit N`. */
function captured(name: string) {
  const text = readFileSync(new URL(`${name}.txt`, FIXTURES), 'utf8');
  const [, stdout, stderr, exitCode] = text.match(/^.*\n([\s\S]*)\n--- stderr\n([\s\S]*)\n--- exit (\d+)/) ?? [];
  return ran(stdout, stderr, Number(exitCode));
}

const outputOf = (name: string) => `${captured(name).stdout}\n${captured(name).stderr}`;
const outcomesIn = (output: string) => Object.fromEntries(testResults(output).map(({ id, outcome }) => [id, outcome]));
const under = (prefix: string, outcomes: object) =>
  Object.fromEntries(Object.entries(outcomes).map(([id, outcome]) => [prefix + id, outcome]));

const JS = {
  'cart > adds prices': 'passed',
  'cart > discount > takes 10% off #1 (rounded)': 'failed',
  'cart > discount > 送料は無料': 'passed',
  'cart > ships abroad': 'skipped',
  'stands alone': 'passed',
};
const PYTEST = under('tests/test_cart.py::', {
  test_adds_prices: 'passed',
  'TestDiscount::test_takes_off': 'failed',
  'TestDiscount::test_codes[a - b]': 'failed',
  'TestDiscount::test_codes[c::d]': 'passed',
  test_ships_abroad: 'skipped',
  test_known: 'skipped',
  test_saves: 'failed',
});
const GO = under('example.com/cart/', {
  'cart > TestAdds': 'passed',
  'cart > TestDiscount': 'failed',
  'cart > TestDiscount/takes_off': 'failed',
  'cart > TestDiscount/free': 'passed',
  'cart > TestShips': 'skipped',
  'tax > TestAdds': 'passed',
});
const CARGO = {
  'cart src/lib.rs > tests::adds': 'passed',
  'src/lib.rs - add': 'passed',
  ...under('tests/prices.rs > ', { adds: 'passed', ships: 'skipped', takes_off: 'failed', refuses: 'passed' }),
};
const JAVA = { adds: 'passed', takesOff: 'failed', saves: 'failed', ships: 'skipped' };

const NAMED: [string, object][] = [
  ['node-tap/mixed node-tap/mixed-24 node-spec/mixed node-spec/mixed-20 mocha/mixed', JS],
  ['vitest/mixed vitest/tap jest/mixed junit/vitest bun/mixed', under('test/cart.test.js > ', JS)],
  ['vitest/default jest/default', { 'test/cart.test.js > cart > discount > takes 10% off #1 (rounded)': 'failed' }],
  ['node-tap/module node-spec/module vitest/module jest/module bun/module', { 'other/module.test.js': 'failed' }],
  ['vitest/no-colour', { 'other/ms.test.js > waits 100ms': 'failed' }],
  [
    'node-tap/pnpm-recursive',
    { 'a > first': 'passed', 'a > second': 'passed', 'b > first': 'passed', 'b > second': 'failed' },
  ],
  ['ava/tap', { 'adds prices': 'passed', 'takes 10% off': 'failed', 'ships abroad': 'skipped' }],
  [
    'tap/tape',
    { 'adds prices > should be strictly equal': 'passed', 'takes 10% off > should be strictly equal': 'failed' },
  ],
  [
    'tap/mixed',
    under('test/cart.js > ', {
      'adds prices > should be equal': 'passed',
      'takes 10% off > should be equal': 'failed',
      'ships abroad': 'skipped',
    }),
  ],
  ['pytest/mixed pytest/xdist pytest/no-capture', PYTEST],
  ['pytest/module', { 'other/test_module.py': 'failed' }],
  [
    'unittest/mixed',
    under('test_cart.Cart.test_', {
      adds_prices: 'passed',
      codes: 'failed',
      documented: 'passed',
      noisy: 'passed',
      saves: 'failed',
      ships_abroad: 'skipped',
      takes_off: 'failed',
    }),
  ],
  ['go/mixed go/json', GO],
  ['go/export', { 'example.com/cart/export': 'failed' }],
  ['cargo/mixed cargo/merged', CARGO],
  ['surefire/mixed surefire/mixed-2.12 surefire/mixed-2.22', under('shop.CartTest.', JAVA)],
  ['gradle/mixed', under('CartTest > ', JAVA)],
  ['gradle/default', under('CartTest > ', { takesOff: 'failed', saves: 'failed' })],
  ['gtest/mixed', under('CartTest > ', JAVA)],
  ['ctest/mixed', { 'adds-prices': 'passed', 'takes-off': 'failed', crashes: 'failed', ships: 'skipped' }],
  ['vstest/mixed', under('shop.CartTests > ', { adds: 'passed', takesOff: 'failed', ships: 'skipped' })],
  ['phpunit/mixed', under('CartTest > ', { testTakesOff: 'failed', testSaves: 'failed' })],
  ['rspec/mixed', Object.fromEntries(Object.entries(JS).filter(([id]) => id.startsWith('cart')))],
  ['rspec/default', { 'cart discount takes 10% off #1 (rounded)': 'failed' }],
  ['rspec/module', { 'spec/tax_spec.rb': 'failed' }],
  [
    'minitest/mixed',
    {
      ...under('CartTest > test_', { adds: 'passed', takes_off: 'failed', saves: 'failed', ships: 'skipped' }),
      'Tax > is noisy': 'passed',
    },
  ],
  ['minitest/default', under('CartTest > test_', { takes_off: 'failed', saves: 'failed' })],
  ['junit/surefire', under('shop.CartTest > ', JAVA)],
];
const each = <T>(table: [string, T][]) =>
  table.flatMap(([names, value]) => names.split(' ').map((name) => [name, value] as const));

describe('testResults', () => {
  it.each(each(NAMED))('reads %s, with either line end', (name, expected) => {
    expect(outcomesIn(outputOf(name))).toEqual(expected);
    expect(outcomesIn(outputOf(name).replaceAll('\n', '\r\n'))).toEqual(expected);
  });

  it('gives the title without its file and suites', () => {
    expect(testResults(outputOf('jest/mixed'))).toContainEqual({
      id: 'test/cart.test.js > cart > adds prices',
      title: 'adds prices',
      outcome: 'passed',
    });
  });

  it('names passing tests under a quiet pytest', () => {
    expect(outcomesIn(outputOf('pytest/quiet'))['tests/test_cart.py::test_adds_prices']).toBe('passed');
  });

  it('reads JUnit XML that is on one line', () => {
    expect(
      testResults(outputOf('junit/pytest'))
        .map(({ outcome }) => outcome)
        .sort(),
    ).toEqual(Object.values(PYTEST).sort());
  });

  it('reads several runners in one output', () => {
    const names = ['go/mixed', 'mocha/mixed', 'pytest/mixed', 'mocha/pass', 'cargo/mixed'];
    expect(outcomesIn(names.map(outputOf).join('\n'))).toEqual({ ...GO, ...JS, ...PYTEST, passes: 'passed', ...CARGO });
  });

  it('lets a failure win among tests that share a name', () => {
    expect(outcomesIn('TAP version 13\nnot ok 1 - adds\nok 2 - adds\n')).toEqual({ adds: 'failed' });
  });

  it('reports a suite that fails although its tests pass', () => {
    expect(outcomesIn('TAP version 13\n    ok 1 - adds\nnot ok 1 - cart\n')).toEqual({
      'cart > adds': 'passed',
      cart: 'failed',
    });
  });

  it('finds no test that is not there in output cut at any line', () => {
    for (const [name, expected] of each(NAMED)) {
      const titles = new Set(testResults(outputOf(name)).map(({ title }) => title));
      const lines = outputOf(name).split('\n');
      for (let end = 0; end < lines.length; end++) {
        const found = testResults(lines.slice(0, end).join('\n'));
        expect(found.length).toBeLessThanOrEqual(Object.keys(expected).length);
        expect(found.filter(({ title }) => !titles.has(title))).toEqual([]);
      }
    }
  });
});

describe('testCounts', () => {
  it.each(
    each([
      ['node-tap/mixed node-spec/mixed vitest/mixed jest/mixed mocha/mixed bun/mixed cargo/quiet', [3, 1, 1]],
      ['vitest/default jest/default cargo/mixed', [4, 1, 1]],
      ['pytest/default pytest/quiet', [2, 3, 2]],
      ['unittest/default', [3, 3, 1]],
      ['go/mixed', [3, 2, 1]],
      ['surefire/default surefire/mixed-2.12', [1, 2, 1]],
      ['gradle/default gradle/mixed gtest/mixed ctest/mixed phpunit/mixed', [1, 2, 1]],
      ['gradle/pass ctest/pass phpunit/pass rspec/pass minitest/pass vstest/pass', [1, 0, 0]],
      ['rspec/default', [2, 1, 1]],
      ['minitest/default', [2, 2, 1]],
      ['ava/tap tap/mixed vstest/default vstest/mixed', [1, 1, 1]],
    ]),
  )('sums %s', (name, [passed, failed, skipped]) => {
    expect(testCounts(outputOf(name))).toEqual({ passed, failed, skipped });
  });

  it.each(['go/default', 'go/default-pass', 'shell/bash'])('does not guess for %s', (name) => {
    expect(testCounts(outputOf(name))).toBeUndefined();
  });
});

describe('whyItFailed', () => {
  // The first match decides. The tests in every `mixed` fixture quote "command not found".
  const CAUSES: [RegExp, string][] = [
    [/^(vitest|jest)\/export$/, 'tests'],
    [/\/(module|package|export|syntax|conftest|tsc)$/, 'compile-error'],
    [/^shell\/(node-file|python-file|npm-placeholder)$/, 'no-tests'],
    [/^shell\/|\/no-plugin$/, 'missing-command'],
    [/\/(no-(file|tests|name|pattern|folder|package)|hollow|filtered|folder)$/, 'no-tests'],
    [/./, 'tests'],
  ];

  it.each(NAMES.filter((name) => captured(name).exitCode !== 0))('explains %s', (name) => {
    expect(whyItFailed(captured(name))).toBe(CAUSES.find(([pattern]) => pattern.test(name))?.[1]);
  });

  it('puts a time-out before failures', () => {
    expect(whyItFailed({ ...captured('jest/mixed'), timedOut: true })).toBe('timeout');
  });

  it('believes a script that uses no runner', () => {
    expect(whyItFailed(ran(''))).toBe('tests');
    expect(whyItFailed(ran('', 'AssertionError: printed\nsh: 1: cart: not found'))).toBe('tests');
  });

  it('does not take a missing runner for missing code', () => {
    const { stdout } = captured('node-tap/package');
    expect(whyItFailed(ran(stdout.replaceAll('left-pad-x', 'vitest')))).toBe('missing-command');
  });
});

describe('ranNoTests', () => {
  it.each(NAMES.filter((name) => captured(name).exitCode === 0))('judges %s', (name) => {
    // To node:test, a file that ends without an error is itself a test.
    expect(ranNoTests(captured(name))).toBe(/\/(no-tests|filtered)$|^mocha\/hollow$/.test(name));
  });

  it('does not hold silence against a command', () => {
    expect(ranNoTests(ran('', '', 0))).toBe(false);
  });
});
