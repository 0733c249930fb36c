import { describe, expect, test } from 'vitest';
import { editsOn } from '../../src/gates/syntax/edits.ts';
import { withSyntax } from '../../src/gates/syntax/parse.ts';
import { addedSignatures } from '../../src/gates/syntax/signatures.ts';
import { withoutQuotedCode } from '../../src/workflows/prove/brief.ts';

const allLines = (text: string) => new Set(text.split('\n').map((_, index) => index + 1));

/** Each edited line, as the mutant has it. */
async function mutantsOf(path: string, text: string, lines = allLines(text)) {
  const { edits } = await editsOn(path, Buffer.from(text), lines);
  const mutated = edits.map(({ at, remove, insert }) => text.slice(0, at) + insert + text.slice(at + remove));
  for (const each of mutated) expect(await withSyntax(path, Buffer.from(each), (root) => root.hasError)).toBe(false);
  return edits.map(({ line }, index) => mutated[index].split('\n')[line - 1].trim());
}

describe('mutants', () => {
  test.for([
    [
      'a.ts',
      'function f(n: number) {\nif (n < 1)\nlog(n);\nreturn n * 2;\n}',
      ['if ((n < 1) && false)', 'if ((n < 1) || true)', 'if (n <= 1)', ';', 'return undefined;', 'return n / 2;'],
    ],
    [
      'a.jsx',
      'const A = () => <p>{on && "a" + b}</p>;',
      ['const A = () => undefined;', 'const A = () => <p>{on || "a" + b}</p>;'],
    ],
    [
      'a.py',
      'def f(n):\n  """a < b"""\n  m = True\n  while n is not None:\n    n.a = 1\n  return n',
      ['m = False', 'while (n is not None) and False:', 'while n is None:', 'pass', 'return None'],
    ],
    [
      'a.go',
      'package a\nfunc f(n int) (T, error) {\nfor n++; n >= 1; {\nn--\n}\nreturn t, err\n}',
      ['for n++; n > 1; {', '{}', 'return *new(T), err', 'return t, nil'],
    ],
    [
      'a.rs',
      'fn f(n: u8) -> u8 {\nif let Some(m) = g(n) {\nh(m);\n}\nn % 2\n}\n#[cfg(test)]\nmod tests { fn t() { f(1 + 1); } }',
      ['Default::default()', ';', 'n * 2'],
    ],
    [
      'A.java',
      'class A { long f(int n) {\nthis.n += n;\nreturn n == 0 ? a : b;\n} }',
      [
        ...[';', 'this.n -= n;', 'return 0;'],
        ...['return (n == 0) && false ? a : b;', 'return (n == 0) || true ? a : b;', 'return n != 0 ? a : b;'],
      ],
    ],
  ] as const)('of %s are small, and parse', async ([path, text, expected]) => {
    expect(await mutantsOf(path, text)).toEqual(expected);
  });

  test('are on the changed lines alone, whatever the file’s line ends, mark and letters', async () => {
    const text = '\uFEFF// 庭 🌱\r\nconst a = 1 < 2;\r\nconst b = "🌱" && 3 > 4;\r\n';
    expect(await mutantsOf('a.js', text, new Set([3]))).toEqual([
      'const b = "🌱" || 3 > 4;',
      'const b = "🌱" && 3 >= 4;',
    ]);
  });

  test('are not of types, imports or comments', async () => {
    const text = "import a from 'a';\ninterface B { c: true }\n// d < e\nconst f = 'g';";
    expect(await editsOn('a.ts', Buffer.from(text), allLines(text))).toEqual({ edits: [], inert: new Set([1, 2, 3]) });
  });

  test('are left to undoing in another language or encoding', async () => {
    expect(await editsOn('a.rb', Buffer.from('1 < 2'), new Set([1]))).toBeUndefined();
    expect(await editsOn('a.py', Buffer.from('"é" < b', 'latin1'), new Set([1]))).toBeUndefined();
  });

  test('of code that is nested very deep are found', async () => {
    const text = `x = ${'['.repeat(10_000)}\n1 < 2\n${']'.repeat(10_000)}`;
    expect((await editsOn('a.js', Buffer.from(text), new Set([2]))).edits).toHaveLength(1);
  });
});

describe('the signatures that a change adds have no body, value, comment or private name', () => {
  test.for([
    [
      'a.ts',
      'export function old(a) { return 1; }',
      `export function old(a) { return SECRET; }
      const SECRET = 1;
      export const add = (a: number, /* SECRET */ b = SECRET): number => SECRET;
      export class Box { #SECRET = 1; private SECRET() {} open(key: string) { const SECRET = 1; } }`,
      ['add = (a: number, b = …): number => …', 'class Box …', 'Box: open(key: string) …'],
    ],
    [
      'a.js',
      '',
      'function SECRET() {}\nfunction half(n) { SECRET; }\nmodule.exports = { half };\nexports.most = SECRET;',
      ['function half(n) …', 'exports.most = …'],
    ],
    [
      'a.py',
      'class A:\n  def f(self): pass',
      'class A:\n  @SECRET\n  def f(self, n=SECRET):  # SECRET\n    """SECRET"""\n  def _SECRET(self): pass\nMOST = SECRET',
      ['MOST = …', 'A: def f(self, n=…): …'],
    ],
    [
      'a.go',
      '',
      'package a\nconst Most = SECRET\nfunc (b *Box) Open() error { return SECRET }\nfunc aSECRET() {}\ntype Box struct { Size int; aSECRET int }',
      ['func (b *Box) Open() error …', 'Most = …', 'Box struct', 'Box: Size int'],
    ],
    [
      'a.rs',
      '',
      'pub(crate) fn SECRET() {}\nimpl B { pub fn open(&self) -> u8 { SECRET } fn SECRET() {} }',
      ['B: pub fn open(&self) -> u8 …'],
    ],
    [
      'A.java',
      'public class A {}',
      'public class A { private int SECRET; int SECRET() {} public int size(int n) { return SECRET; } }',
      ['A: public int size(int n) …'],
    ],
  ] as const)('%s', async ([path, before, after, expected]) => {
    const added = await addedSignatures(path, Buffer.from(before), Buffer.from(after));
    expect(added.map(({ text }) => text).toSorted()).toEqual(expected.toSorted());
  });
});

test('a description keeps its examples, and loses the code of the change', () => {
  const example = '```js\ndouble(2); // 4\n```';
  const description = `Use:\r\n${example}\n\n~~~\n+  return n * 2 + 0;\n~~~\n\n\`\`\`diff\n-a\n+b\n\`\`\`\nThe end.`;
  const gone = '[A part of the change is left out here.]';
  expect(withoutQuotedCode(description, new Set(['return n * 2 + 0;']))).toBe(
    `Use:\n${example}\n\n${gone}\n\n${gone}\nThe end.`,
  );
});
