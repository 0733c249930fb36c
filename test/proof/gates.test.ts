import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { openEvidence } from '../../src/gates/change.ts';
import { measureBaseline, requireTestsRun } from '../../src/gates/checks/baseline.ts';
import { runCriteria } from '../../src/gates/criteria.ts';
import { replayMutants } from '../../src/gates/mutants/replay.ts';
import { findSurvivors } from '../../src/gates/mutants/search.ts';
import { compareOn, recordOf, replayProbes } from '../../src/gates/probes.ts';
import { proveRed } from '../../src/gates/red/red.ts';
import { applyEdits, editsBetween } from '../../src/gates/runtime/line-edits.ts';
import { gatesProof } from '../../src/workflows/sprint/proof/proof.ts';
import { gatesTable } from '../../src/workflows/sprint/views/proof.ts';
import { type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';
import { config, node, REGRESSION, SUB, TOKEN } from './node.ts';
import {
  baseFiles,
  benchOf,
  contractOf,
  HELD_OUT,
  newTests,
  OFFLINE,
  planOf,
  prove,
  type Sprint,
  VISIBLE,
} from './stage.ts';

let fixture: WorkspaceFixture;
beforeAll(async () => {
  fixture = await workspaceFixture(OFFLINE);
});
afterAll(() => fixture.dispose());

const NO_CHECKS = config('checks: {}');
const HELD = node.testPath('held');

describe.concurrent("red says what to mend in the tester's report", () => {
  const canary = (changes: object): Sprint => ({
    plan: { canaries: [{ criterion: 'AC-1', path: HELD, old: '77', new: '78', ...changes }] },
  });
  const heldOut = (...paths: string[]): Sprint => ({ plan: { heldOut: { paths, command: node.command('held') } } });
  const also = (files: object): Sprint => ({ tester: { ...newTests(node), ...files } });

  test.for<[string, Sprint, RegExp]>([
    ['no canary', { plan: { canaries: [] } }, /There is no canary/],
    ['an unknown criterion', canary({ criterion: 'AC-9' }), /`AC-9`. Use one of AC-1, AC-2/],
    ['a canary in a visible test', canary({ path: node.testPath('visible') }), /not in `held_out.paths`/],
    ['text that is absent', canary({ old: '99' }), /`99`, which is not in/],
    ['text that is there twice', canary({ old: 'require' }), /more than once/],
    ['an edit that changes nothing', canary({ new: '77' }), /changes nothing/],
    ['no held-out file', heldOut(), /`held_out.paths` is empty/],
    ['an old test as held-out', heldOut(HELD, node.testPath('old')), /only new files.*old\.test\.js/],
    ['a held-out file that is no test', { ...also({ Makefile: '' }), ...heldOut(HELD, 'Makefile') }, /`testPaths`/],
    ['a visible copy', also({ 'test/copy.test.js': newTests(node)[HELD] }), /is a copy of the visible/],
    ['the visible tests and a comment', also({ [HELD]: `${node.testText('', [VISIBLE])}// 77\n` }), /try no value/],
    ['a visible snapshot', also({ 'test/__snapshots__/held.test.js.snap': '77' }), /holds the answers/],
    ['a held-out name in the command', { plan: { command: `node --test ./${HELD}` } }, /`command` names/],
    ['a held-out name in a visible file', also({ Makefile: `t:\n\tnode ${HELD}\n` }), /must stay secret/],
    ['no tests for logic', { plan: { kind: 'none', reason: 'Hard.' } }, /`no_tests` is only for/],
    ['a refactor whose tests fail', { contract: { type: 'refactor' } }, /must pass before it too/],
  ])('%s', async ([, sprint, message]) => {
    const { gates } = await prove(fixture, node, { repository: NO_CHECKS, ...sprint });
    expect(gates).toMatchObject([{ gate: 'red', passed: false, summary: expect.stringMatching(message) }]);
  });
});

test.concurrent('a proof of the first format whose held-out tests try no new value holds, with a doubt', async () => {
  const gateContext = { ...(await benchOf(fixture, { ...baseFiles(node), ...NO_CHECKS })), ignoresDeclared: true };
  const files = { ...newTests(node), [HELD]: `${node.testText('', [VISIBLE])}// 77\n` };
  const testsTree = await fixture.repository.withFiles(gateContext.base, files);
  expect(
    await proveRed(gateContext, { contract: contractOf(node, {}), plan: planOf(node, {}), testsTree }),
  ).toMatchObject({
    passed: true,
    notProved: [expect.stringContaining('try no value')],
  });
});

test.concurrent('a shared canary, lost files and a check that names no tests are not taken as proof', async () => {
  const long = 'A line.\n'.repeat(30);
  const { gates } = await prove(fixture, node, {
    repository: {
      ...config('{setup: [], checks: {test: "echo broken; exit 1"}}'),
      ...{ LICENSE: 'Ours.\n', 'docs/guide.md': long, 'docs/kept.md': long, 'old/a.txt': 'a\n' },
    },
    contract: { scope: ['Subtraction, and `old/` is gone'] },
    plan: {
      canaries: [
        { criterion: 'AC-1', path: HELD, old: '77', new: '78' },
        { criterion: 'AC-2', path: HELD, old: ', 77)', new: ', 87)' },
      ],
    },
    implementer: {
      ...SUB,
      LICENSE: null,
      'old/a.txt': null,
      'docs/guide.md': 'A line.\n',
      'docs/kept.md': long.slice(8),
    },
  });
  const of = (name: string) => gates.find(({ gate }) => gate === name);
  expect(of('green')?.notProved).toEqual([
    'Files that the contract does not name were removed or moved: `LICENSE`.',
    'Files that the contract does not name lost most of their lines: `docs/guide.md`.',
  ]);
  expect(of('canary')).toMatchObject({ passed: true, shared: ['AC-1', 'AC-2'] });
  expect(of('canary')?.notProved).toContain('AC-1 shares its canary with another criterion, so no gate shows it.');
  expect(of('checks')?.notProved.join()).toContain('fails on the base too and names no tests');
  expect(gatesTable(gatesProof({ gates }))).toContain('| ➖ checks | No check could be compared');
});

describe.concurrent('the baseline', () => {
  const measure = async (yaml: string, seconds?: number) => {
    const gateContext = await benchOf(fixture, config(yaml), seconds);
    const baseline = await measureBaseline(gateContext);
    requireTestsRun(gateContext, baseline);
    return baseline;
  };

  test('stops on a missing toolchain and a failing set-up, and warns of a check that hangs', async () => {
    await expect(measure('checks: {build: no-such-tool x}')).rejects.toThrow(
      /`no-such-tool` is not installed. Install/,
    );
    await expect(measure('setup: exit 3')).rejects.toThrow(/`exit 3` failed/);
    const { warnings } = await measure('checks: {test: sleep 600}', 1);
    expect(warnings).toEqual([expect.stringMatching(/`test`.*does not end within 1 second/)]);
  });

  test('warns of a check that fails, and stays small when one floods', async () => {
    const baseline = await measure('checks: {lint: "yes | head -c 20000000; exit 1"}');
    expect(baseline.warnings).toEqual(['The check `lint` fails on the base.']);
    expect(JSON.stringify(baseline).length).toBeLessThan(1000);
  });

  test('goes on without a toolchain that only some paths need', async () => {
    const { checks } = await measure('checks: {test: {run: no-such-tool, paths: [ios]}}');
    expect(checks).toMatchObject([{ name: 'test', passed: false }]);
  });
});

test.concurrent('evidence is the end of the output, redacted, from a checkout of its own with CI set', async () => {
  const gateContext = await benchOf(fixture, NO_CHECKS);
  const commands = [`touch left; seq 100; seq 50 >&2; printf '%0999d\\n${TOKEN}\\n' 0; exit 4`, 'ls left || echo $CI'];
  const criteria = commands.map((text, index) => ({ id: `AC-${index + 1}`, kind: 'exec' as const, text }));

  const [first, second] = await runCriteria(gateContext, contractOf(node, { contract: { criteria } }), {
    tree: gateContext.base,
  });

  expect(first).toMatchObject({ label: 'AC-1', exitCode: 4, stderr: expect.stringMatching(/^41\n(\d+\n){8}50$/) });
  expect(first?.stdout).toMatch(/^73\n(\d+\n){27}0{300,400}… \[cut\]\n\[redacted\]$/);
  expect(JSON.stringify(first)).not.toContain(TOKEN);
  expect(second).toMatchObject({ label: 'AC-2', stdout: '1' });
});

describe.concurrent('a role that writes code is shown', () => {
  const shownAfter = async (sprint: Sprint) => openEvidence((await prove(fixture, node, sprint)).gates);

  test('the output of every gate where there are no held-out tests', async () => {
    const [checks] = await shownAfter({ tier: 'T1', implementer: REGRESSION });
    expect(checks?.evidence[0]?.stdout).toContain('# fail 1');
  });

  const criteria = [{ id: 'AC-1', kind: 'exec' as const, text: 'cat test/*; false' }];

  test('the output of a criterion, which runs without them', async () => {
    const shown = JSON.stringify(await shownAfter({ repository: NO_CHECKS, contract: { criteria } }));
    expect(shown).toContain('subtracts');
    expect(shown).not.toContain('deducts');
  });

  test('only the ids of failing criteria where they ship', async () => {
    expect(await shownAfter({ repository: NO_CHECKS, contract: { criteria }, unshipped: [] })).toEqual([
      { summary: expect.stringMatching(/^The `criteria` gate failed on AC-1\. Its output is withheld/), evidence: [] },
    ]);
  });

  test('not the place of a secret in a held-out test', async () => {
    const tester = { ...newTests(node), [HELD]: `${newTests(node)[HELD]}// ${TOKEN}\n` };
    const [secrets] = await shownAfter({ repository: NO_CHECKS, tester });
    expect(secrets?.summary).toMatch(/^The `secrets` gate failed\. Its output is withheld/);
  });
});

test.concurrent('a check that held-out files alone fail shows no canary, and lines that only they test are listed', async () => {
  const { gateContext, claim, gates } = await prove(fixture, node, {
    repository: {
      ...config('{setup: [], checks: {test: "! grep -rq deducts test && node test/old.test.js"}}'),
      'src/half.js': 'exports.half = (n) => n;\n',
    },
    tester: newTests(node, [VISIBLE], [HELD_OUT, { title: 'halves', call: 'half(8)', expected: 4 }]),
    implementer: {
      ...node.source({ sub: 'a - b', extra: "Object.assign(exports, require('./half.js'));\n" }),
      'src/half.js': 'exports.half = (n) => n / 2;\n',
    },
  });
  expect(gates.filter(({ passed }) => !passed)).toEqual([]);
  expect(gates.find(({ gate }) => gate === 'canary')?.notProved.join()).toContain('with or without a canary');

  expect(await findSurvivors(gateContext, claim)).toMatchObject({
    hunks: [],
    notProved: [
      expect.stringMatching(/^Only the held-out tests, which do not ship, fail on a mutant of .*`src\/half.js:1`/),
    ],
  });
});

test.concurrent('each line is marked for a mutant of its own, as far as time reaches, and a replay sees a lie', async () => {
  const file = (...lines: string[]) => ({ 'src/calc.js': `${lines.join('\r\n')}\r\n` });
  const add = 'exports.add = (a, b) => a + b;';
  const { gateContext, claim } = await prove(fixture, node, {
    repository: {
      ...config('{checks: {test: node test/old.test.js}, riskPaths: {logic: src/z.js}}'),
      ...file(add),
      'src/unused.js': '//\n',
    },
    implementer: {
      ...file('exports.sub = (a, b) => a - b;', add, '// Not asked for', 'exports.mul = (a, b) => a * b;'),
      'src/z.js': 'exports.most = Math.max(1, 2);\n',
      'src/rates.json': '{}\n',
      'src/unused.js': null,
      'README.md': 'It subtracts.\n',
    },
  });
  const within = (hunkMinutes: number) =>
    findSurvivors({ ...gateContext, config: { ...gateContext.config, proof: { hunkMinutes } } }, claim);

  const { mutants, ...found } = await within(10);
  expect(found).toEqual({
    hunks: [
      { path: 'src/z.js', startLine: 1, endLine: 1, says: '`exports.most = Math.max(1, 2);` is dropped' },
      { path: 'src/calc.js', startLine: 4, endLine: 4, says: '`*` becomes `/`' },
      { path: 'src/rates.json', startLine: 1, endLine: 1, says: 'it is undone' },
    ],
    notProved: ['No test fails when the change to these files is undone: `src/unused.js`.'],
    summary: expect.stringContaining('3 caught, 4 survived'),
  });
  expect(await within(1e-9)).toMatchObject({
    hunks: [],
    notProved: [expect.stringMatching(/did not reach 9 mutants/)],
  });
  expect(await within(0)).toEqual({ hunks: [], notProved: [] });
  expect(await replayMutants(gateContext, claim, [{ ...mutants[0], outcome: 'caught' }])).toMatchObject({
    passed: false,
    summary: 'The record says that a mutant of `src/z.js:1` is caught, and here it survives.',
  });
});

test.concurrent('a mutant that hangs, or that the build refuses, is neither caught nor marked', async () => {
  const { gateContext, claim } = await prove(fixture, node, {
    tier: 'T1',
    risk: 'config',
    repository: {
      ...config(
        'checks: {build: "grep -q 2.*3 src/typed.js && (test -f src/name.c || ! grep -q 30 src/typed.js)", test: "node src/loop.js"}',
      ),
      'src/loop.js': 'let n = 0;\nwhile (n < 3)\n  n = 3;\n',
      'src/typed.js': 'let n = 0;\nuse(2, 3);\n',
    },
    implementer: {
      ...node.source({ sub: 'a - b' }),
      'src/loop.js': 'let n = 0;\nwhile (n < 3)\n  n++;\n',
      'src/typed.js': 'let n = 0;\nuse(2, 30);\n',
      'src/name.c': 'new\n',
    },
  });
  const { hunks, notProved, summary } = await findSurvivors(gateContext, claim);
  expect(hunks.map(({ path }) => path)).toEqual(['src/calc.js']);
  expect(notProved).toEqual([
    expect.stringMatching(/^No mutant of `src\/loop.js:3`, `src\/typed.js:2`, `src\/name.c:1` could be judged/),
  ]);
  expect(summary).toMatch(/: 1 survived, 2 did not build or load, 1 hung\.$/);
});

test.concurrent('a criterion or a probe runs as it does for its author, with no runner made verbose', async () => {
  const gateContext = await benchOf(fixture, { word: '' });
  const plain = 'test -z "$PYTEST_ADDOPTS" -a "$CI" = 1';
  const [ran] = await runCriteria(gateContext, contractOf({ ...node, criterion: plain }, {}), {
    tree: gateContext.base,
  });
  expect([ran.exitCode, (await compareOn(gateContext, gateContext.base, plain)).after.exitCode]).toEqual([0, 0]);
});

test.concurrent('a probe that holds the time shows nothing, and a replay sees one that was misreported', async () => {
  const gateContext = await benchOf(fixture, { word: 'before\n', ms: 'took 3 ms\n' });
  const tree = await fixture.repository.withFiles(gateContext.base, { word: 'after\n', ms: 'took 4 ms\n' });
  const commands = ['cat word', 'cat word >&2', 'cat word; date +%T.%N', 'cat ms', 'grep -q after word'];
  const probes = await Promise.all(commands.map((command) => compareOn(gateContext, tree, command)));
  expect(probes.map(({ result }) => result)).toEqual(['differs', 'same', 'varies', 'varies', 'differs']);
  const [word, , clock] = probes.map(recordOf);
  expect(await replayProbes(gateContext, tree, [word, clock])).toMatchObject({
    passed: true,
    summary: '1 of 2 probes gave the recorded output, before and after.',
  });
  expect(await replayProbes(gateContext, tree, [{ ...word, result: 'same' }])).toMatchObject({ passed: false });
});

test.concurrent('line edits turn any file into any other, byte for byte', async () => {
  const pieces = fc.constantFrom('a\n', 'b\r\n', '\n', 'c', '\0\xff', '@@ -1 +1 @@\n');
  const bytes = fc.array(pieces, { maxLength: 8 }).map((parts) => Buffer.from(parts.join(''), 'latin1'));
  const property = fc.asyncProperty(bytes, bytes, async (from, to) => {
    const [one, other] = [await fixture.commit({ file: from }), await fixture.commit({ file: to })];
    expect(applyEdits(from, await editsBetween(fixture.repository, one, other, 'file'))).toEqual(to);
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});
