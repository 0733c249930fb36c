import { expect, test } from 'vitest';
import { isOnlyComments, isOnlyDocstrings } from '../../src/gates/runtime/line-edits.ts';

test.for([
  ['line comments', 'a()\n// New\n\n', 1, 2, '  # Old\r\n', true],
  ['a whole block', '/**\n * New\n */\na()\n', 0, 3, '', true],
  ['lines inside a block', '/**\n * Kept\n * New\n */\n', 2, 1, ' * Old\n', true],
  ['a product', 'x = a\n  * b\n', 1, 1, '', false],
  ['a product after a block', '/*\n * Note */\n  * b\n', 2, 1, '', false],
  ['code after a comment', '/* New */ a()\n', 0, 1, '', false],
  ['a block that is opened over code', '/*\na()\n*/\n', 0, 1, '', false],
  ['code that became a comment', '// a()\n', 0, 1, 'a()\n', false],
  ['a directive', '//go:embed x\n', 0, 1, '', false],
  ['an attribute', '#[derive(Debug)]\n', 0, 1, '', false],
] as const)('a hunk of %s', ([, file, start, remove, insert, expected]) => {
  expect(isOnlyComments(Buffer.from(file), { start, remove, insert })).toBe(expected);
});

test.for([
  ['a function’s docstring', 'def f():\n    """Kept.\n    New\n    """\n', 2, true],
  ['one after a long signature', 'def f(\r\n  a,\r\n) -> int:\r\n  """\r\n  New\r\n  """\r\n', 4, true],
  ['a module’s docstring', '"""\nNew\n"""\n', 1, true],
  ['a string that is a value', 'def f():\n    return """\nNew\n"""\n', 2, false],
  ['a value in a dictionary', 'x = {\n  "a":\n  """\nNew\n"""}\n', 3, false],
  ['code between docstrings', 'def f():\n  """A"""\n  new()\ndef g():\n  """B"""\n', 2, false],
] as const)('a new line in %s', ([, file, start, expected]) => {
  const edit = { start, remove: 1, insert: '' };
  expect(isOnlyDocstrings('a.py', Buffer.from(file), edit)).toBe(expected);
  expect(isOnlyDocstrings('a.kt', Buffer.from(file), edit)).toBe(false);
});
