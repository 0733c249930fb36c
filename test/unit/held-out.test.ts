import { expect, test } from 'vitest';
import { parseConfig } from '../../src/domain/config/config.ts';
import { failed, passed } from '../../src/domain/verdict.ts';
import { withSharedCanary } from '../../src/gates/canary/canary.ts';
import { triesNewValue } from '../../src/gates/red/new-values.ts';
import { sprintWorkflow } from '../../src/workflows/sprint/definition.ts';
import { whyNotHeldOut } from '../../src/workflows/sprint/held-out.ts';
import { route } from '../../src/workflows/sprint/phase.ts';

const isNew = (extension: string, visible: string, heldOut: string) =>
  triesNewValue(new Map([[`test/b.${extension}`, heldOut]]), new Map([[`test/a.${extension}`, visible]]));

const js = (...cases: string[]) =>
  `import { f } from '../f.js';\n${cases.map((one) => `test('${one.length}', () => assert.equal(${one}));\n`).join('')}`;
const block = (...cases: string[]) =>
  `test('a', () => {\n${cases.map((one) => `  assert.equal(${one});\n`).join('')}});\n`;
const [ONE, TWO] = ["f(5, 3, 'a'), 2", 'f(1, 4), -3'];
const py = (name: string, body: string) => `from f import f\n\ndef test_${name}():\n    assert ${body}\n`;
const each = (value: number, name: string) => `@each(\n    ${value},\n)\ndef test_a(n):\n    assert ${name}(n)\n\n`;
const go = (name: string, input: number) =>
  `package f\n\nfunc Test${name}(t *testing.T) {\n\tcheck(t, F(${input}))\n}\n`;
const java = (name: string) => `class ${name}Test {\n  @Test void is${name}() { assertEquals(2, f(5)); }\n}\n`;

test.for([
  ['a comment', 'js', js(ONE), `// Held out: 77\n${js(ONE)}/* 78 */`],
  ['other titles', 'js', js(ONE), js(ONE).replace("test('", "it('other ")],
  ['another order', 'js', js(ONE, TWO), js(TWO, ONE)],
  ['fewer cases', 'js', js(ONE, TWO), js(TWO)],
  ['another layout', 'js', js(ONE), js(ONE).replaceAll("'", '"').replaceAll(', ', ',\n ').replaceAll(';\n', '\r\n')],
  ['another import', 'js', js(ONE), `import fs from 'node:fs';\n${js(ONE)}`],
  ['a Python name', 'py', py('a', 'f(1) == 2'), py('b', 'f(1) == 2  # again')],
  ['fewer Python cases', 'py', each(1, 'f') + each(2, 'g'), each(1, 'f')],
  ['a Go name', 'go', go('A', 1), go('B', 1)],
  ['Java names', 'java', java('A'), java('B')],
  ['an idle variable', 'js', block(ONE), block(ONE).replace('{\n', '{\n  const unused = 77;\n')],
  ['a line that prints', 'js', block(ONE), block(ONE).replace('{\n', "{\n  console.log('held out', 77)\n")],
  ['an assertion of constants', 'js', block(ONE), block(ONE, '1, 1')],
  ['fewer assertions', 'js', block(ONE, TWO), block(TWO)],
  ['idle Python', 'py', py('a', 'f(1) == 2'), py('b', 'f(1) == 2\n    assert True\n    unused = 3\n    pass')],
  ['a shell comment', 'sh', '[ "$(f 2)" = 4 ]\n', '# Again\n[ "$(f 2)" = 4 ]\n'],
])('no new value: %s', ([, extension, visible, heldOut]) => {
  expect(isNew(extension, visible, heldOut)).toBe(false);
});

test.for([
  ['one new case among old ones', 'js', js(ONE), js(ONE, TWO)],
  ['the same numbers in another order', 'js', js('f(1, 2), 3'), js('f(2, 1), 3')],
  ['an argument less', 'js', "test('a', () => ok(f(1, 2)));", "test('b', () => ok(f(1)));"],
  ['another test’s parameters', 'py', each(1, 'f') + each(2, 'g'), each(1, 'g')],
  ['one more assertion', 'js', block(ONE), block(ONE, TWO)],
  ['steps in another order', 'js', block('pop(), 1', 'size(), 0'), block('size(), 0', 'pop(), 1')],
  [
    'a variable that is read',
    'py',
    py('a', 'True\n    n = 1\n    assert f(n)'),
    py('b', 'True\n    n = 2\n    assert f(n)'),
  ],
  ['a call in a line that prints', 'py', py('a', 'f(1)'), py('b', 'f(1)\n    print(f(2))')],
  ['a field less', 'js', block('f({\n a: 1,\n b: 2,\n}), 0'), block('f({\n b: 2,\n}), 0')],
  ['a sign', 'js', js('f(1), 1'), js('f(-1), 1')],
  ['other brackets', 'js', js('f([]), 0'), js('f({}), 0')],
  ['spaces in a string', 'js', js("f('a b'), 2"), js("f('a  b'), 2")],
  ['a comment in a string', 'js', js('f(`\n// a\n`), 1'), js('f(`\n// b\n`), 1')],
  ['a value after a pattern', 'js', js('f(/:\\/\\//, 1), 1'), js('f(/:\\/\\//, 2), 1')],
  ['the argument of a function named like a test', 'js', js("describe('a'), 1"), js("describe('b'), 1")],
  ['an import as input', 'py', py('a', 'f("""\nimport a\n""")'), py('b', 'f("""\nimport b\n""")')],
  ['a floor division', 'py', py('a', 'f(8 // 2)'), py('b', 'f(8 // 4)')],
  ['a comment in a here-document', 'sh', 'f <<END\n# a\nEND\n', 'f <<END\n# b\nEND\n'],
  ['a heading in a data file', 'md', '# One\n', '# Two\n'],
])('a new value: %s', ([, extension, visible, heldOut]) => {
  expect(isNew(extension, visible, heldOut)).toBe(true);
});

test('a canary is shared where two criteria edit one value, however they quote it', () => {
  const files = new Map([['a', 'equal(f(), { a: 10, b: 20 })']]);
  const shared = (...edits: string[][]) =>
    withSharedCanary(
      edits.map(([criterion, old, edited]) => ({ criterion, path: 'a', old, new: edited })),
      files,
    );
  expect(shared(['AC-1', '10', '11'], ['AC-2', '10', '11'])).toEqual(['AC-1', 'AC-2']);
  expect(shared(['AC-1', '10', '100'], ['AC-2', 'a: 10,', 'a: 20,'], ['AC-2', '20', '21'])).toEqual(['AC-1']);
  expect(shared(['AC-1', '10, b: 20', '11, b: 20'], ['AC-2', '10, b: 20', '10, b: 21'])).toEqual([]);
});

test('only a file that the role that writes code was given cannot be held out', () => {
  const planOf = (...paths: string[]) => ({ kind: 'tests', paths: ['held', ...paths], heldOut: { paths: ['held'] } });
  const start = {
    request: {},
    config: parseConfig(undefined),
    history: [],
    failures: {},
    seenTests: [],
    plan: planOf('open'),
  };
  const afterRed = (tier: string) =>
    route({ table: sprintWorkflow }, { ...start, decision: { tier } }, 'red-test', passed('Red.')).state;
  expect(whyNotHeldOut(afterRed('T3'), ['open'])).toBeUndefined();
  expect(whyNotHeldOut(afterRed('T2'), ['open'])).toContain('has seen `open`');

  const revised = { ...afterRed('T2'), summary: 'Done.', plan: planOf('open', 'forgotten') };
  const refused = route({ table: sprintWorkflow }, revised, 'red-test', failed('Add it to `held_out.paths`.')).state;
  expect(whyNotHeldOut(refused, ['held', 'forgotten'])).toBeUndefined();
  expect(
    whyNotHeldOut(route({ table: sprintWorkflow }, revised, 'implement', passed('Done.')).state, ['forgotten']),
  ).toContain('`forgotten`');
});
