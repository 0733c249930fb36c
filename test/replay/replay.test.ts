import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { parseConfig } from '../../src/domain/config/config.ts';
import { measureBaseline } from '../../src/gates/checks/baseline.ts';
import { proveRed } from '../../src/gates/red/red.ts';
import { namedCommits } from '../../src/replay/history.ts';
import { sprintOf } from '../../src/replay/past-sprint.ts';
import { workOf } from '../../src/replay/scripted-roles.ts';
import { cleanEnv, PROGRAM } from '../support/program.ts';
import { json } from '../support/samples/sample.ts';
import { type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';

const MANIFEST = { type: 'module', scripts: { test: 'node --test test/*.js' } };

const source = (functions: Record<string, string>) => ({
  'cart.js': Object.entries(functions)
    .map(([name, body]) => `export const ${name} = (a, b) => ${body};\n`)
    .join(''),
});

const testOf = (name: string, call: string, expected: number) => ({
  [`test/${name}.js`]: `import assert from 'node:assert';
import { test } from 'node:test';
import * as cart from '../cart.js';
test('${name}', () => assert.equal(cart.${call}, ${expected}));
`,
});

const HISTORY = {
  Start: { 'package.json': json(MANIFEST), ...source({ add: 'a + b' }), ...testOf('adds', 'add(1, 2)', 3) },
  Subtract: {
    ...source({ add: 'a + b', sub: 'a - b' }),
    ...testOf('subtracts', 'sub(5, 3)', 2),
    '.github/workflows/ci.yml': 'on: push\n',
  },
  Describe: { 'README.md': '# Cart\n', ...testOf('cancels', 'sub(1, 1)', 0) },
  Reorder: { ...source({ add: 'b + a', sub: 'a - b' }), ...testOf('commutes', 'add(2, 1)', 3) },
  Multiply: { ...source({ add: 'b + a', sub: 'b - a', mul: 'a * b' }), ...testOf('multiplies', 'mul(2, 3)', 6) },
};

let fixture: WorkspaceFixture;
const ids: Record<string, string> = {};

beforeAll(async () => {
  fixture = await workspaceFixture();
  for (const [subject, files] of Object.entries(HISTORY)) {
    ids[subject] = await fixture.commit(files, Object.values(ids).at(-1), subject);
  }
  await fixture.repository.push(ids.Multiply, 'main');
});
afterAll(() => fixture.dispose());

const replay = (...args: string[]) =>
  execa(process.execPath, [PROGRAM, 'replay', ...args], {
    env: { ...cleanEnv(), INIT_CWD: fixture.dir, SPRINTWRIGHT_DATA_DIR: join(fixture.dir, 'replays') },
    extendEnv: false,
    reject: false,
  });

const verdicts = (output: string) => output.match(/(?<=^[0-9a-f]{10} {2}).*/gm);
const contextOn = (base: string) => ({ ...fixture, config: parseConfig(''), base });

it('says what the gates would have said of each commit, and leaves nothing behind', async () => {
  const listing = async () => (await execa('find', [fixture.remote, '-printf', '%p %T@\n'])).stdout;
  const before = await listing();
  const { stdout, stderr, exitCode } = await replay('remote.git');
  expect(verdicts(stdout), stdout + stderr).toEqual([
    'is blocked by checks: Multiply',
    'would reach a PR as a refactor: Reorder',
    'would reach a PR: Subtract',
  ]);
  expect(stdout).toContain('Newly failing: `subtracts`');
  expect(stdout).toContain('Not proved: The tests pass before and after');
  expect(stdout).toContain('Dropped: `.github/workflows/ci.yml`');
  expect(stdout).toContain('2 of 3 commits would reach a PR: 1 with tests that fail on the parent, and 1 only as');
  expect(exitCode).toBe(1);
  expect(await listing()).toBe(before);
  expect(readdirSync(join(fixture.dir, 'replays'))).toEqual([]);
});

it('passes over a named commit with no parent or no code', async () => {
  const { stdout, stderr } = await replay(fixture.remote, ids.Start, 'HEAD~2');
  expect(verdicts(stdout)).toEqual(['is passed over: Start', 'is passed over: Describe']);
  expect(stderr).toContain('Nothing was replayed');
});

it.each([
  [['remote.git', 'nonesuch'], 'No branch reaches a commit "nonesuch"', 1],
  [['nowhere'], 'Check that it is a git repository', 1],
  [[], 'missing required argument', 2],
])('refuses the arguments %j', async (args, message, exitCode) => {
  expect(await replay(...args)).toMatchObject({ stderr: expect.stringContaining(message), exitCode });
});

it.each([
  [{ version: '2.0.0' }, []],
  [{ devDependencies: { chai: '5' } }, ['package-lock.json', 'package.json']],
  [{ scripts: { test: 'node --test' } }, ['package-lock.json', 'package.json']],
])('gives the tester a manifest that gains %j only if tests may need it', async (more, support) => {
  const files = { 'package.json': json({ ...MANIFEST, ...more }), 'package-lock.json': '{}', ...HISTORY.Reorder };
  const [commit] = await namedCommits(fixture.repository, '', [await fixture.commit(files, ids.Start)]);
  expect((await workOf(contextOn(ids.Start), commit)).byTester.toSorted()).toEqual([...support, 'test/commutes.js']);
});

it("uses a plan that a sprint's red gate refuses", async () => {
  const [commit] = await namedCommits(fixture.repository, '', [ids.Subtract]);
  const sprint = await sprintOf(contextOn(ids.Start), commit, await measureBaseline(contextOn(ids.Start)));
  if ('problem' in sprint) throw new Error(sprint.problem);
  expect(sprint.gates.filter(({ passed }) => passed).map(({ gate }) => gate)).toEqual([
    'red',
    'drift',
    'secrets',
    'green',
    'checks',
  ]);
  expect(await proveRed(contextOn(ids.Start), sprint.claim)).toMatchObject({
    passed: false,
    summary: expect.stringMatching(/`held_out.paths` is empty.*There is no canary/),
  });
});

it('is imported by no workflow, and by nothing else of the product', () => {
  const src = resolve(import.meta.dirname, '../../src');
  const others = readdirSync(src, { recursive: true, encoding: 'utf8' }).filter(
    (path) => path.endsWith('.ts') && !path.startsWith('replay/') && path !== 'cli/replay.ts',
  );
  expect(others).toContain('workflows/sprint/phases/verify.ts');
  expect(others.filter((path) => /['"]\.[./]*\/replay\//.test(readFileSync(join(src, path), 'utf8')))).toEqual([]);
});
