import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { verify } from '../../src/cli/verify.ts';
import { writeRecord } from '../../src/domain/records/records.ts';
import { sprintPath } from '../../src/domain/records/sprint-record.ts';
import { type Claim, GATES, gatesNeeded, versionWith } from '../../src/gates/change.ts';
import { digestOf, type Proof, ProofRecord, proofRecord, treesIn } from '../../src/gates/proof/record.ts';
import type { GateResult, Tests } from '../../src/gates/proof/results.ts';
import type { GateContext } from '../../src/gates/runtime/context.ts';
import { sandboxSettings, type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';
import { config, node, packageJson } from './node.ts';
import { type Files, newTests, OFFLINE, prove } from './stage.ts';

const RECORD = sprintPath('S-0002');

let fixture: WorkspaceFixture;
let gateContext: GateContext;
let claim: Claim;
let proof: Proof;
let gates: GateResult[];

// Both roles change package.json, and the implementer's version alone would make the tests pass.
beforeAll(async () => {
  fixture = await workspaceFixture(OFFLINE);
  const outcome = await prove(fixture, node, {
    repository: {
      ...node.source({ sub: "(require('../package.json').subtracts ? a - b : 0)" }),
      [sprintPath('S-0009')]: '{}',
    },
    tester: { ...newTests(node), ...packageJson({ description: '計算' }) },
    implementer: packageJson({ description: '計算', subtracts: true }),
  });
  gateContext = outcome.gateContext;
  claim = outcome.claim as Claim;
  gates = outcome.gates;
  proof = await proofRecord(gateContext, claim, { gates });
});
afterAll(() => fixture.dispose());

const recordOf = (fields: object = {}): Files => ({
  [RECORD]: writeRecord({ sprint_id: 'S-0002', ticket_id: 'T-0002', tier: 'T2', verdict: 'PASS', proof, ...fields }),
});
const withProof = (changes: object) => recordOf({ proof: { ...proof, ...changes } });

async function pullRequest(files: Files = {}, parents = [gateContext.base]): Promise<string> {
  const tree = await fixture.repository.withFiles(proof.tree, { ...recordOf(), ...files });
  return fixture.repository.commit({ tree, parents, message: 'feat: Subtract' });
}

async function cloneOf(head: string, ...flags: string[]): Promise<string> {
  await fixture.repository.push(head, `pr-${head}`);
  const dir = mkdtempSync(join(fixture.dir, 'clone-'));
  execFileSync('git', ['clone', '--quiet', ...flags, '--branch', `pr-${head}`, `file://${fixture.remote}`, dir]);
  return dir;
}

async function verifyIn(cwd: string, sprint?: string) {
  const lines: string[] = [];
  const dataDir = mkdtempSync(join(fixture.dir, 'data-'));
  const holds = await verify({
    cwd,
    dataDir,
    sandbox: sandboxSettings(OFFLINE),
    sprint,
    print: (line) => lines.push(line),
  });
  expect(readdirSync(dataDir)).toEqual([]);
  return { holds, output: lines.join('\n') };
}

const refusalOf = async (head: string, ...flags: string[]) => {
  const { holds, output } = await verifyIn(await cloneOf(head, ...flags));
  expect(holds).toBe(false);
  return output;
};

test.concurrent("holds on CI's merge of a pull request, and leaves the checkout as it was", async () => {
  const dir = await cloneOf(await pullRequest({}, [gateContext.base, await pullRequest()]));
  const git = (...args: string[]) => execFileSync('git', args, { cwd: dir, encoding: 'utf8' });
  git('checkout', '--quiet', '--detach');
  writeFileSync(join(dir, 'src/calc.js'), 'unsaved');
  const state = () => [git('status', '--porcelain', '--ignored'), git('show-ref', '--head'), git('count-objects')];
  const before = state();

  const { holds, output } = await verifyIn(join(dir, 'src'));

  expect(holds, output).toBe(true);
  expect(output).toContain(RECORD);
  expect(output).toContain(digestOf(proof));
  for (const command of ['npm test', node.command('held'), node.criterion]) expect(output).toContain(`$ ${command}`);
  expect(output.match(/^pass /gm)).toHaveLength(8);
  expect(state()).toEqual(before);
  expect(readFileSync(join(dir, 'src/calc.js'), 'utf8')).toBe('unsaved');
});

test.concurrent('a proof of version 1 is replayed with the checks that it shows, where today’s differ', async () => {
  const shown = JSON.parse(JSON.stringify(gates).replaceAll('"npm test"', '"npm run test"'));
  const first = withProof({ version: 1, gates: shown, tree: claim.tree, heldOutFiles: undefined });
  const { holds, output } = await verifyIn(await cloneOf(await pullRequest({ ...newTests(node), ...first })));
  expect(holds, output).toBe(true);
  expect(output).toContain('$ npm run test');
});

test("the record rebuilds the tester's version of a file that both roles changed", async () => {
  const stored = ProofRecord.parse(JSON.parse(writeRecord(proof)));
  expect(stored).toEqual(proof);
  expect(await treesIn(gateContext, stored)).toMatchObject({ tree: claim.tree, testsTree: claim.testsTree });
});

test('a gate that a later version adds is neither asked of an older proof nor run for it', async () => {
  GATES.push({ name: 'later', since: 3, stage: 1, prove: () => expect.fail('It ran') });
  try {
    expect(gatesNeeded(proof.plan, 3)).toEqual([...gatesNeeded(proof.plan, 2), 'later']);
    expect([versionWith(['red', 'later']), versionWith(['red', 'checks'])]).toEqual([3, 2]);
    const { holds, output } = await verifyIn(await cloneOf(await pullRequest({ '.agent-core/later': '' })));
    expect(holds, output).toBe(true);
  } finally {
    GATES.pop();
  }
});

test('the digest depends on what the record says, not on the order of its keys', () => {
  const reordered = Object.fromEntries(Object.entries(proof).reverse()) as Proof;
  expect(digestOf(reordered)).toBe(digestOf(proof));
  expect(digestOf({ ...proof, sandboxed: false })).not.toBe(digestOf(proof));
});

test.concurrent.for([
  ['the code', { 'src/calc.js': '' }],
  ['a test', { 'test/held.test.js': '' }],
  ['the configuration', config('checks: {test: "true"}')],
] as const)('fails when a later commit changes %s', async ([, files]) => {
  expect(await refusalOf(await fixture.commit(files, await pullRequest()))).toContain('not the tree that was proved');
});

test.concurrent.for<[string, () => Files, RegExp]>([
  ['lacks a gate', () => withProof({ gates: proof.gates.filter(({ gate }) => gate !== 'canary') }), /lacks.*`canary`/],
  ['lacks the tests', () => withProof({ plan: undefined }), /lacks the tester's report/],
  ['holds a failed gate', () => withProof({ gates: proof.gates.map((g) => ({ ...g, passed: false })) }), /gate failed/],
  ['claims a lower tier', () => withProof({ tier: 'T1', plan: undefined }), /proof is for T1/],
  ['is escalated', () => recordOf({ verdict: 'ESCALATED' }), /ESCALATED/],
  ['holds no proof', () => recordOf({ proof: undefined }), /holds no proof/],
  ['is newer than this program', () => recordOf({ proof: { ...proof, version: 3 } }), /Upgrade/],
  [
    'keeps other code as a held-out file',
    () => withProof({ heldOutFiles: [...proof.heldOutFiles, { path: 'src/calc.js', text: '' }] }),
    /not a held-out test/,
  ],
  ['lost its held-out tests', () => withProof({ heldOutFiles: undefined }), /FAIL {2}red/],
  ['is not JSON', () => ({ [RECORD]: '{' }), /not JSON/],
  ['is absent', () => ({ [RECORD]: null, [sprintPath('S-0009')]: null }), /has no sprint record/],
  ['names a base that is no ancestor', () => withProof({ base: '1'.repeat(40) }), /not an ancestor/],
  [
    'names a command that no longer gives its result',
    () => withProof({ plan: { ...(proof.plan as Tests), command: 'printf "\\033[2J\\n::error::x\\n"' } }),
    /FAIL {2}red: .*already passes[^\n]*\n {6}\| ::error::x\nNot verified/,
  ],
  [
    'shows evidence of a command that was not run',
    () => withProof(JSON.parse(JSON.stringify(proof).replaceAll('"npm test"', '"npm run everything"'))),
    /FAIL {2}checks: The record shows `npm run everything`/,
  ],
])('fails on a record that %s', async ([, files, message]) => {
  expect(await refusalOf(await pullRequest(files()))).toMatch(message);
});

test.concurrent('fails on other code under a record that was rewritten to name it', async () => {
  const files = node.source({ sub: '2' });
  const tree = await fixture.repository.withFiles(proof.tree, files);
  expect(await refusalOf(await pullRequest({ ...files, ...withProof({ tree }) }))).toMatch(/FAIL {2}held-out/);
});

test.concurrent('finds its own record after a merge of the base brought a later one', async () => {
  const later = { [sprintPath('S-0010')]: '{}' };
  const base = await fixture.commit(later, gateContext.base);
  const merge = await pullRequest({ ...later, ...recordOf({ verdict: 'ESCALATED' }) }, [await pullRequest(), base]);
  expect(await refusalOf(merge)).toContain(`${RECORD} is ESCALATED`);
});

test.concurrent('gives the cure for a shallow clone', async () => {
  const head = await pullRequest({ [sprintPath('S-0009')]: null });
  expect(await refusalOf(head, '--depth=1')).toContain('git fetch --unshallow');
});

test.concurrent('names a sprint that is not there, and a folder that is no checkout', async () => {
  const dir = await cloneOf(await pullRequest({ '.agent-core/note': '' }));
  expect((await verifyIn(dir, 'S-0404')).output).toContain('S-0404.json');
  expect(await verifyIn(fixture.dir)).toEqual({ holds: false, output: expect.stringContaining('not in a git') });
});
