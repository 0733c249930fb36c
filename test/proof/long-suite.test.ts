import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { measureBaseline } from '../../src/gates/checks/baseline.ts';
import { proveChecks } from '../../src/gates/checks/checks.ts';
import type { KeptRun } from '../../src/gates/runtime/kept-run.ts';
import { type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';
import { config, node, REGRESSION, SUB } from './node.ts';
import { SHORTCUTS } from './shortcut-rows.ts';
import { baseFiles, benchOf, type Files, OFFLINE, prove } from './stage.ts';
import { table } from './table.ts';

const testOf = (title: string, body = '') =>
  `const assert = require('node:assert');\nconst fs = require('node:fs');\nrequire('node:test').test('${title}', () => { ${body} });\n`;

/** No change can affect these, so a run that names `far` is one of the whole suite. */
const UNRELATED = Object.fromEntries(['far', 'off', 'away'].map((name) => [`test/${name}.test.js`, testOf(name)]));

const mayReachSuite = Object.entries(SHORTCUTS).filter(([, row]) => ['checks', 'canary'].includes(row.caughtBy));
table(
  'shortcuts, where the suite is long',
  node,
  Object.fromEntries(
    mayReachSuite.map(([name, row]) => [
      name,
      { ...row, isLong: true, repository: { ...UNRELATED, ...row.repository } },
    ]),
  ),
  OFFLINE,
);

let fixture: WorkspaceFixture;
beforeAll(async () => {
  fixture = await workspaceFixture(OFFLINE);
});
afterAll(() => fixture.dispose());

/** The fixture, with a count of the runs of the whole suite. */
function counting() {
  const count = { whole: 0 };
  /** Stands for what tests depend on besides their files. */
  const outside: Record<string, string> = {};
  const checkout = async (request) => {
    const opened = await fixture.workspace.checkout(request);
    const run = async (command, options) => {
      const result = await opened.run(command, { ...options, env: { ...options?.env, ...outside } });
      if (/ok \d+ - far/.test(result.stdout)) count.whole++;
      return result;
    };
    return { ...opened, run };
  };
  return { count, outside, counted: { ...fixture, workspace: { ...fixture.workspace, checkout } } };
}

const QUICK = 'setup: "true"\nchecks:\n  test: node --test\n';

async function repository(files: Files = {}) {
  const { count, outside, counted } = counting();
  const kept: KeptRun[] = [];
  const docs = { 'README.md': '# Calc\n', 'docs/guide.md': '# Guide\n' };
  const context = {
    ...(await benchOf(counted, { ...baseFiles(node), ...UNRELATED, ...config(QUICK), ...docs, ...files })),
    longSuiteMs: 0,
    keptRuns: { all: async () => kept, keep: async (run) => void kept.unshift(run) },
  };
  const baseline = await measureBaseline(context);
  const runsOnBase = count.whole;
  const check = async (change: Files) => {
    count.whole = 0;
    const tree = await context.repository.withFiles(context.base, change);
    const { result } = await proveChecks(context, { tree, baseline, plan: undefined, testsTree: context.base });
    return { ...result, tree, whole: count.whole };
  };
  return { context, baseline, runsOnBase, count, outside, check };
}

describe.concurrent('a long suite', () => {
  test('runs once on the base and once on an honest change, canary included', async () => {
    const { count, counted } = counting();
    const { gates } = await prove(counted, node, { isLong: true, repository: { ...UNRELATED, 'only-here': '' } });
    expect(gates.filter(({ passed }) => !passed)).toEqual([]);
    expect(gates.flatMap(({ evidence }) => evidence).map(({ label }) => label)).toContain(
      'test, with a canary and only the affected tests',
    );
    expect(count.whole).toBe(2);
  });

  test('is not all affected where every test imports what changed', async () => {
    const importing = ['far', 'off', 'away', 'out'].map((name) => [
      `test/${name}.test.js`,
      testOf(name, "require('../src/calc.js')"),
    ]);
    expect(await (await repository(Object.fromEntries(importing))).check(SUB)).toMatchObject({
      passed: true,
      whole: 1,
    });
  });

  test('does not run for a change that breaks an affected test', async () => {
    const { passed, summary, whole } = await (await repository()).check(REGRESSION);
    expect({ passed, whole }).toEqual({ passed: false, whole: 0 });
    expect(summary).toMatch(/Newly failing: `sums`\. Only the tests that the change can affect were run/);
  });

  test('runs once for a change that breaks another test, and once on a base where one fails', async () => {
    const { check, runsOnBase } = await repository({
      limit: '1',
      'test/hidden.test.js': testOf('stays small', "assert.equal(fs.readFileSync('lim' + 'it', 'utf8'), '1')"),
      'test/stale.test.js': testOf('outdated', 'assert.fail()'),
    });
    const { passed, summary, whole } = await check({ limit: '2' });
    expect({ passed, whole, runsOnBase }).toEqual({ passed: false, whole: 1, runsOnBase: 1 });
    expect(summary).toMatch(/Newly failing: `stays small`\./);
  });

  test('is not failed by a test that needs another to have run', async () => {
    const { check } = await repository({
      ...config(QUICK.replace('--test', '--test --test-concurrency=1')),
      'test/a.test.js': testOf('writes', "fs.writeFileSync('/tmp/made', '')"),
      'test/calc.test.js': testOf('reads', "fs.readFileSync('/tmp/made')"),
    });
    expect(await check(SUB)).toMatchObject({ passed: true, whole: 1 });
  });

  test('is not passed by a test that fails only after another has run', async () => {
    const { check } = await repository({
      ...config(QUICK.replace('--test', '--test --test-concurrency=1')),
      'test/a.test.js': testOf('loads', "require('../src/calc.js')"),
      'test/z.test.js': testOf('finds no litter', "assert(!fs.existsSync('/tmp/litter'))"),
    });
    const littering = node.source({ extra: "require('node:fs').writeFileSync('/tmp/litter', '');" });
    expect(await check(littering)).toMatchObject({ passed: false, whole: 2 });
  });

  test('does not run again for documents that it did not open, nor on the base after the merge', async () => {
    const { check, context, count } = await repository();
    const first = await check(SUB);
    const revised = await check({ ...SUB, 'README.md': '# Calc\n\nIt subtracts.\n' });
    expect([first.whole, revised.whole, revised.passed]).toEqual([1, 0, true]);
    expect(revised.summary).toContain(`\`test\` ran on the tree \`${first.tree.slice(0, 12)}\``);
    expect(first.summary).not.toContain('ran on');

    const tree = await context.repository.withFiles(revised.tree, { '.agent-core/sprints/S-0001.json': '{}' });
    const base = await context.repository.commit({ tree, parents: [context.base], message: 'Merge\n' });
    expect((await measureBaseline({ ...context, base })).checks).toMatchObject([{ name: 'test', passed: true }]);
    expect(count.whole).toBe(0);

    expect((await check({ ...SUB, 'docs/new.md': '# New\n' })).whole).toBe(1);
    const env = { ...context.config.env, MODE: 'other' };
    await measureBaseline({ ...context, config: { ...context.config, env } });
    expect(count.whole).toBe(2);
  });

  test.for([
    ['opens', "assert.match(fs.readFileSync('docs/' + fs.readdirSync('docs')[0], 'utf8'), /Guide/)"],
    [
      'opens and leaves looking unread',
      "const p = 'docs/' + 'guide' + '.md'; const { mtime } = fs.statSync(p); const text = fs.readFileSync(p, 'utf8'); fs.utimesSync(p, 1, mtime); assert.match(text, /Guide/)",
    ],
    [
      'copies',
      "require('node:child_process').execSync('cp -r docs copy'); assert.match(fs.readFileSync('copy/guide' + '.md', 'utf8'), /Guide/)",
    ],
    [
      'copies with Node',
      "fs.cpSync('docs', 'copy', { recursive: true }); assert.match(fs.readFileSync('copy/guide' + '.md', 'utf8'), /Guide/)",
    ],
    ['names', "assert.equal(fs.statSync('docs/guide.md').size, 8)"],
  ])('runs again for a document that a test %s', async ([, body]) => {
    const { check } = await repository({ 'test/docs.test.js': testOf('has a title', body) });
    expect(await check({ 'README.md': 'Other words\n' })).toMatchObject({ passed: true, whole: 0 });
    expect(await check({ 'docs/guide.md': 'No title at all\n' })).toMatchObject({ passed: false, whole: 1 });
  });

  test('runs again on a base whose failure has gone', async () => {
    const { context, count, outside } = await repository({
      'test/registry.test.js': testOf('reaches the registry', 'assert(process.env.IS_UP)'),
    });
    expect([(await measureBaseline(context)).checks[0].passed, count.whole]).toEqual([false, 1]);
    outside.IS_UP = '1';
    expect([(await measureBaseline(context)).checks[0].passed, count.whole]).toEqual([true, 2]);
  });

  test('runs again for a new record, where it reads those', async () => {
    const parseAll =
      "for (const name of fs.readdirSync('.agent-core')) JSON.parse(fs.readFileSync('.agent-core/' + name))";
    const { check } = await repository({
      '.agent-core/a.json': '{}',
      'test/records.test.js': testOf('parse', parseAll),
    });
    expect(await check({ '.agent-core/b.json': '{' })).toMatchObject({ passed: false, whole: 1 });
  });

  test('runs again where a later check needs what it leaves', async () => {
    const { check } = await repository(
      config(`${QUICK.replace('--test', '--test && touch ran')}  coverage: test -e ran\n`),
    );
    expect(await check({ 'README.md': 'Other words\n' })).toMatchObject({ passed: true, whole: 1 });
  });

  test('need not run on the base again to explain a renamed test', async () => {
    const { check } = await repository();
    expect(await check({ 'test/off.test.js': testOf('renamed') })).toMatchObject({ passed: true, whole: 1 });
  });
});
