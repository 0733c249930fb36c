import { expect, it } from 'vitest';
import { packagesIn } from '../../src/workspace/environment/stacks/kit/packages.ts';
import { filesOf, json } from '../support/samples/sample.ts';

async function commandFor(files: Record<string, string>, tests: string[]) {
  const [located] = await packagesIn(filesOf({ ...Object.fromEntries(tests.map((path) => [path, ''])), ...files }));
  return (await located.stack.testCommand?.(located.pkg, tests))?.run;
}

it.each([
  [{ test: 'mocha --reporter spec test/' }, "npm exec --call 'mocha --reporter spec test/a.js'"],
  [
    { test: 'eslint . && nyc --all mocha -r test/setup.js "test/**/*.js"' },
    "npm exec --call 'mocha -r test/setup.js test/a.js'",
  ],
  [{ test: 'npm run unit', unit: 'cross-env TZ=UTC jest --coverage' }, "npm exec --call 'TZ=UTC jest test/a.js'"],
  [{ test: 'node --import tsx --test test/*.js' }, "npm exec --call 'node --import tsx --test test/a.js'"],
  [{ test: 'mocha', build: 'tsc' }, "npm run build && npm exec --call 'mocha test/a.js'"],
  [{ test: 'bun test test --timeout 9' }, "npm exec --call 'bun test --timeout 9 ./test/a.js'"],
  [{ test: 'sh run-tests.sh' }, undefined],
])('calls the runner of %j on the given files alone', async (scripts, command) => {
  const files = { 'package.json': json({ scripts }), 'test/setup.js': '' };
  expect(await commandFor(files, ['test/a.js', 'test/fixtures/b.js'])).toBe(command);
});

it.each([
  [{ 'pyproject.toml': '' }, ['tests/test_a b.py', 'tests/conftest.py'], /-m pytest 'tests\/test_a b.py'$/],
  [{ 'go.mod': '' }, ['a_test.go', 'b_test.go', 'c/testdata/d/e.txt'], /^go test \. \.\/c$/],
  [{ 'Cargo.toml': '' }, ['tests/a.rs', 'tests/b/main.rs', 'tests/common/mod.rs'], /^cargo test --test a --test b$/],
  [{ 'Cargo.toml': '', 'tests/a.rs': '#![cfg(feature = "json")]\n' }, ['tests/a.rs'], /--test a --features json$/],
  [{ 'pom.xml': '' }, ['src/test/java/p/CartTest.java', 'src/test/java/p/Item.java'], / test -Dtest=CartTest /],
])('runs what is a test in %j and %j', async (files, tests, command) => {
  expect(await commandFor(files, tests)).toMatch(command);
});

it.each(['pyproject.toml', 'go.mod', 'Cargo.toml', 'pom.xml'])('has no command for data alone in %s', async (path) => {
  expect(await commandFor({ [path]: '' }, ['tests/data.json'])).toBeUndefined();
});

it.each([
  ["import { add } from '../src/cart.js';", "import 'six'; import 'node:path';", false],
  ["import { add } from '../dist/cart.js';", '', true],
  ["import { add } from 'cart';", '', true],
  ["import { add } from '../src/cart';", "export * from './generated';", true],
  ["import { execSync } from 'node:child_process';", '', true],
])('builds before %j on %j: %s', async (test, source, builds) => {
  const manifest = { name: 'cart', scripts: { test: 'vitest run', build: 'tsc' }, dependencies: { six: '1' } };
  const files = { 'package.json': json(manifest), 'test/a.js': test, 'src/cart.ts': source };
  expect(await commandFor(files, ['test/a.js'])).toBe(
    `${builds ? 'npm run build && ' : ''}npm exec --call 'vitest run test/a.js'`,
  );
});

const ONE_TARGET = {
  'Cargo.toml': '[package]\nautotests = false\n[[test]]\nname = "all"\npath = "tests/tests.rs"\n',
  'tests/tests.rs': 'mod a;\r\n#[cfg(feature = "json")]\r\nmod b;\r\n',
};

it.each([
  [ONE_TARGET, ['tests/a.rs', 'tests/b.rs'], 'cargo test --test all --features json -- a:: b::'],
  [ONE_TARGET, ['tests/a.rs', 'tests/tests.rs'], 'cargo test --test all'],
  [ONE_TARGET, ['tests/stray.rs'], undefined],
  [{ 'Cargo.toml': '', 'tests/it/main.rs': 'mod a;' }, ['tests/it/a/b.rs'], 'cargo test --test it -- a::b::'],
  [
    { 'requirements.txt': 'Django[argon2]==5.2', 'manage.py': '' },
    ['shop/tests/test_cart.py', 'shop/tests/__init__.py'],
    '.venv/bin/python manage.py test --verbosity 2 --noinput shop.tests.test_cart',
  ],
  [
    { 'package.json': json({ scripts: { test: 'jest' } }), '.yarnrc.yml': '' },
    ['a.test.js'],
    "yarn exec 'jest a.test.js'",
  ],
  [{ 'package.json': '{}', 'bun.lock': '' }, ['a.test.js'], "bun run sh -c 'bun test ./a.test.js'"],
])('singles out, in %j, the tests %j', async (files, tests, command) => {
  expect(await commandFor(files, tests)).toBe(command);
});
