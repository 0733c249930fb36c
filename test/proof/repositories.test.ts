import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { openEvidence } from '../../src/gates/change.ts';
import { DeadTests, measureBaseline, requireTestsRun, standingOf } from '../../src/gates/checks/baseline.ts';
import { proveChecks } from '../../src/gates/checks/checks.ts';
import { proveGreen } from '../../src/gates/green.ts';
import type { Claim } from '../../src/gates/proof/claim.ts';
import { gatesProof } from '../../src/workflows/sprint/proof/proof.ts';
import { gatesTable } from '../../src/workflows/sprint/views/proof.ts';
import { type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';
import { config, node, packageJson, REGRESSION, SUB, scripts } from './node.ts';
import { baseFiles, benchOf, type Files, newTests, OFFLINE, prove } from './stage.ts';

let fixture: WorkspaceFixture;
beforeAll(async () => {
  fixture = await workspaceFixture(OFFLINE);
});
afterAll(() => fixture.dispose());

const checks = (entries: object): Files => config(JSON.stringify({ setup: [], checks: entries }));

/** The checks gate alone, for each change that is asked about. */
async function checking(files: Files, seconds?: number) {
  const gateContext = await benchOf(fixture, files, seconds);
  const baseline = await measureBaseline(gateContext);
  const gateOn = async (change: Files) => {
    const tree = await gateContext.repository.withFiles(gateContext.base, change);
    return (await proveChecks(gateContext, { tree, baseline, plan: undefined, testsTree: gateContext.base })).result;
  };
  return { gateContext, baseline, gateOn };
}

describe.concurrent('a check that exits 0', () => {
  test('is dead when the program that it asks is missing', async () => {
    const { baseline } = await checking(checks({ format: 'test -z "$(no-such-formatter -l .)"' }));
    expect(baseline.checks.map(standingOf)).toEqual(['dead']);
  });

  test('sees what the build generated, so a stale generated file blocks', async () => {
    const current = checks({ build: 'cp source.txt generated.txt', lint: 'git diff --exit-code' });
    const { gateOn } = await checking({ ...current, 'source.txt': 'a\n', 'generated.txt': 'a\n' });
    expect(await gateOn({ 'source.txt': 'b\n' })).toMatchObject({ passed: false });
    expect(await gateOn({ 'source.txt': 'b\n', 'generated.txt': 'b\n' })).toMatchObject({ passed: true });
  });
});

describe.concurrent('tests that cannot start', () => {
  test.for<[string, Files, RegExp]>([
    ['a missing module', { 'src/calc.js': "require('left-out');\n" }, /do not compile or load/],
    ['a missing runner', scripts({ test: 'no-such-runner' }), /`no-such-runner` is not installed/],
    ['a failure with no test', scripts({ test: 'echo needs a newer compiler; exit 101' }), /before it.*\n[^$]*newer/],
    ['a command that finds none', checks({ test: 'mkdir empty && node --test empty' }), /runs no test/],
  ])('refuse the sprint: %s', async ([, files, cause]) => {
    const { gateContext, baseline } = await checking({ ...baseFiles(node), ...config('setup: []'), ...files });
    expect(baseline.checks.map(standingOf)).toEqual(['dead']);
    expect(() => requireTestsRun(gateContext, baseline)).toThrow(DeadTests);
    expect(() => requireTestsRun(gateContext, baseline)).toThrow(cause);
  });

  test('are fine where there are none yet, and must pass once there are', async () => {
    const { gateContext, baseline, gateOn } = await checking({
      ...checks({ test: 'node test/all.js' }),
      'test/.keep': '',
    });
    requireTestsRun(gateContext, baseline);
    expect(await gateOn({ 'test/all.js': "require('node:assert').fail();" })).toMatchObject({ passed: false });
  });

  test('a dead check runs once, earns no tick, and runs again only where its script changes', async () => {
    const gateContext = await benchOf(fixture, { ...checks({ lint: 'sh lint.sh' }), 'lint.sh': 'no-such-linter\n' });
    const said: string[] = [];
    Object.assign(gateContext, {
      onCommand: (line: string) => said.push(line),
      onStep: (step: string) => said.push(step),
    });
    const change = { baseline: await measureBaseline(gateContext), plan: undefined, testsTree: gateContext.base };
    const gateOn = async (files: Files) =>
      (
        await proveChecks(gateContext, {
          ...change,
          tree: await gateContext.repository.withFiles(gateContext.base, files),
        })
      ).result;

    const result = await gateOn({ 'a.js': '' });
    expect(said.filter((line) => line.includes('lint'))).toEqual([
      'Running the check `lint` on the base',
      'sh lint.sh',
    ]);
    expect(result.notProved.join()).toMatch(/`lint` cannot run on the base.*`no-such-linter` is not installed/);
    expect(gatesTable(gatesProof({ gates: [result] }))).toContain('| ➖ checks | No check could be compared');
    expect(await gateOn({ 'lint.sh': 'true\n' })).toMatchObject({ summary: 'The checks pass: `lint`.' });
  });
});

test.concurrent('a check that mends files passes neither at its second try nor for the next check', async () => {
  const format = 'grep -q tidy a.txt || { echo tidy > a.txt; rm b.txt; exit 1; }';
  const { baseline } = await checking({
    ...checks({ format, lint: 'grep -q messy a.txt && test -f b.txt' }),
    ...{ 'a.txt': 'messy\n', 'b.txt': '' },
  });
  expect(baseline.checks.map(standingOf)).toEqual(['fails', 'passes']);
});

describe.concurrent('findings', () => {
  const LINT = '! grep -rn "^var" src test 2>/dev/null | sed -E "s/^([^:]+:[0-9]+):.*/\\1:1: no-var/" | grep .';
  const vars = (name: string, count: number): string =>
    Array.from({ length: count }, (_, index) => `var ${name}${index};\n`).join('');
  const OLD = vars('old', 900);

  test('ten among 900 block and are shown, while moved ones do not', async () => {
    const { baseline, gateOn } = await checking({ ...checks({ lint: LINT }), 'src/a.js': OLD, 'src/b.js': 'let b;\n' });
    expect(JSON.stringify(baseline).length).toBeLessThan(8000);

    const worse = await gateOn({ 'src/a.js': `// New\n${vars('added', 10)}${OLD}` });
    const ten = Array.from({ length: 10 }, (_, index) => `src/a.js:${index + 2} no-var`);
    expect(worse).toMatchObject({ passed: false, summary: expect.stringContaining('10 new findings') });
    expect(openEvidence([worse])[0]?.evidence[0]?.stdout).toBe(ten.join('\n'));

    const same = { passed: true, summary: 'Nothing newly fails in `lint`.' };
    expect(await gateOn({ 'src/a.js': `\n\n${OLD}` })).toMatchObject(same);
    expect(await gateOn({ 'src/a.js': null, 'src/renamed.js': OLD })).toMatchObject(same);
    expect(await gateOn({ 'src/a.js': vars('old', 899), 'src/b.js': 'var other;\n' })).toMatchObject({ passed: false });
  });

  test('reach the implementer, and held-out files that do not ship have none', async () => {
    const [held, tests] = [node.testPath('held'), newTests(node)];
    const { gates } = await prove(fixture, node, {
      repository: checks({ lint: LINT }),
      tester: { ...tests, [held]: `${tests[held]}var secret;\n` },
      implementer: node.source({ sub: 'a - b', extra: 'var mine;\n' }),
    });
    expect(gates.find(({ passed }) => !passed)?.summary).not.toContain(held);
    const shown = JSON.stringify(openEvidence(gates));
    expect(shown).toContain('1 new finding: `src/calc.js:3 no-var`');
    expect(shown).not.toContain(held);
  });
});

describe.concurrent("an unknown runner's report", () => {
  const RUNNER = `for file in cases/*; do
  echo "<testsuite><testcase name='$(basename $file)'>$(sh $file || echo '<failure/>')</testcase></testsuite>" \\
    > ".sprintwright-reports/my $(basename $file).xml"
done
! grep -q failure .sprintwright-reports/*
`;
  const files = { 'run.sh': RUNNER, 'cases/stale': 'false', 'cases/sound': 'grep -q 1 value', value: '1' };

  test('names the test that newly fails', async () => {
    const { gateOn } = await checking({
      ...files,
      ...checks({ test: { run: 'sh run.sh', report: '.sprintwright-reports/my *.xml' } }),
      '.sprintwright-reports/my old.xml': '<testsuite><testcase name="left over"><failure/></testcase></testsuite>',
    });
    expect((await gateOn({ value: '11' })).notProved.join()).toContain('no other test fails now: `stale`.');
    expect((await gateOn({ value: '2' })).summary).toContain('Newly failing: `sound`.');
  });

  test.for([
    ['true', /was not written/],
    ['echo "<testsuite><testcase" > out/r.xml', /not well-formed/],
  ] as const)('is named when `%s` leaves none to read', async ([write, fault]) => {
    const run = `${write}; printf 'TAP version 13\\nok 1 - works\\n'`;
    const { baseline, gateOn } = await checking(checks({ test: { run, report: 'out/r.xml' } }));
    expect(baseline.checks[0]?.passedTests).not.toBe('');
    expect(await gateOn({ a: '' })).toMatchObject({ passed: true, notProved: [expect.stringMatching(fault)] });
  });
});

test.concurrent('a base that red gave too little time is tried again with more', async () => {
  const outcome = await prove(fixture, node, { repository: checks({}) });
  const { red, ...claim } = outcome.claim as Required<Claim>;
  const evidence = red.evidence.map((run) => ({ ...run, timedOut: true, durationMs: 1 }));
  const hurried = { ...claim, red: { ...red, evidence } };

  const green = await proveGreen(outcome.gateContext, hurried);
  expect(green.passed).toBe(true);
  expect(green.evidence.at(-1)).toMatchObject({ label: 'visible tests, on the base with more time', exitCode: 1 });

  const plan = { ...claim.plan, command: node.command('old') } as Claim['plan'];
  expect((await proveGreen(outcome.gateContext, { ...hurried, plan })).summary).toMatch(/already passes on the base/);
});

test.concurrent('a suite that takes an hour gives way to the tests that the change can affect', async () => {
  const hour = { 'test/hour.test.js': "require('node:test')('waits', () => void setTimeout(() => {}, 3.6e6));\n" };
  const files = { ...baseFiles(node), ...packageJson(), ...config('setup: []'), ...hour };
  const slow = await checking(files, 2);
  expect(slow.baseline.checks.map(standingOf)).toEqual(['slow']);
  requireTestsRun(slow.gateContext, slow.baseline);

  const commands: string[] = [];
  const gateContext = {
    ...slow.gateContext,
    commandSeconds: undefined,
    onCommand: (line: string) => commands.push(line),
  };
  const baseline = await measureBaseline(
    gateContext,
    slow.baseline.checks.map(({ run }) => run),
  );
  expect([baseline.checks.map(standingOf), commands]).toEqual([['slow'], []]);

  const gateOn = async (change: Files) => {
    const tree = await gateContext.repository.withFiles(gateContext.base, change);
    return (await proveChecks(gateContext, { tree, baseline, plan: undefined, testsTree: gateContext.base })).result;
  };
  expect(await gateOn({ ...SUB, ...newTests(node) })).toMatchObject({
    summary: 'The checks pass: `test` (only the affected tests).',
    notProved: [expect.stringContaining('ran only the tests that the change can affect, in 3 files')],
  });
  expect((await gateOn(REGRESSION)).summary).toContain('Newly failing: `sums`');
});
