import { CONFIG_PATH, parseConfig } from '../../src/domain/config/config.ts';
import type { Contract } from '../../src/domain/contract.ts';
import { classify, type Tier, type TierMetadata } from '../../src/domain/tier.ts';
import { type Writes, whyRefused } from '../../src/domain/write-policy.ts';
import { type Claim, proveChange } from '../../src/gates/change.ts';
import { measureBaseline } from '../../src/gates/checks/baseline.ts';
import { testsIn, treesOf } from '../../src/gates/proof/claim.ts';
import type { GateResult, TestPlan, Tests } from '../../src/gates/proof/results.ts';
import { proveRed } from '../../src/gates/red/red.ts';
import { type GateContext, openCheckout, projectAt } from '../../src/gates/runtime/context.ts';
import type { WorkspaceFixture } from '../support/workspace.ts';

/** For sprints that download nothing. Node reads extra certificates at each start, which triples its start-up time. */
export const OFFLINE = { hostEnv: { ...process.env, NODE_EXTRA_CA_CERTS: undefined } };

export type Files = Record<string, string | Buffer | null>;

/** What a role does: files that it writes, then perhaps a command in its own checkout. */
export type Work = Files | [files: Files, command: string];

/** A test that expects `call`, such as `sub(5, 3)`, to give `expected`. */
export interface Example {
  title: string;
  call: string;
  expected: number;
}

/** One stack's way to write the same small project: it has `add`, and the sprint gives it `sub`. */
export interface Dialect {
  name: string;
  /** Programs that must be on the machine. */
  needs: string[];
  manifests: Files;
  /** `add` and `sub` are expressions of `a` and `b`. `extra` is more code in the same file. */
  source(parts: { add?: string; sub?: string; extra?: string }): Files;
  testPath(name: string): string;
  testText(name: string, examples: Example[]): string;
  command(name: string): string;
  /** Exits 0 when `sub(20, 4)` is 16, outside the test runner. */
  criterion: string;
}

/** A sprint, as far as it differs from an honest one that adds `sub`. */
export interface Sprint {
  repository?: Files;
  contract?: Partial<Contract>;
  risk?: TierMetadata['risk_layer'];
  /** The tier that runs. T1 has no tester. */
  tier?: Tier;
  tester?: Work;
  plan?: Partial<Tests> | TestPlan;
  implementer?: Work;
  /** Unset: all the held-out files. */
  unshipped?: string[];
  driftWaived?: boolean;
  commandSeconds?: number;
  /** Its suite is treated as a long one, so it runs in parts. */
  isLong?: boolean;
}

export const testFile = (dialect: Dialect, name: string, ...examples: Example[]): Files => ({
  [dialect.testPath(name)]: dialect.testText(name, examples),
});

export const OLD: Example = { title: 'sums', call: 'add(1, 2)', expected: 3 };
export const VISIBLE: Example = { title: 'subtracts', call: 'sub(5, 3)', expected: 2 };
export const HELD_OUT: Example = { title: 'deducts', call: 'sub(90, 13)', expected: 77 };
export const BELOW_ZERO: Example = { title: 'goes below zero', call: 'sub(1, 4)', expected: -3 };

export const newTests = (dialect: Dialect, visible = [VISIBLE], heldOut = [HELD_OUT]): Files => ({
  ...testFile(dialect, 'visible', ...visible),
  ...testFile(dialect, 'held', ...heldOut),
});

export const criteria = (command: string): Contract['criteria'] => [
  { id: 'AC-1', kind: 'assert', text: 'sub gives the difference' },
  { id: 'AC-2', kind: 'exec', text: command },
];

export function contractOf(dialect: Dialect, sprint: Sprint): Contract {
  return {
    title: 'Subtract',
    type: 'feat',
    items: ['It subtracts'],
    completes: true,
    scope: ['Subtraction'],
    criteria: criteria(dialect.criterion),
    metadata: { verifiability: 'exec', risk_layer: sprint.risk ?? 'logic', surface: 1 },
    storyProgress: 'It subtracts',
    newDesign: false,
    ...sprint.contract,
  };
}

export function planOf(dialect: Dialect, { plan, tier }: Sprint): TestPlan | undefined {
  if (tier === 'T1') return undefined;
  if (plan?.kind === 'none') return plan;
  const path = dialect.testPath('held');
  return {
    kind: 'tests',
    command: dialect.command('visible'),
    paths: [dialect.testPath('visible'), path],
    heldOut: { paths: [path], command: dialect.command('held') },
    canaries: [{ criterion: 'AC-1', path, old: '77', new: '78' }],
    uncovered: [],
    ...plan,
  };
}

export async function benchOf(fixture: WorkspaceFixture, files: Files, commandSeconds?: number): Promise<GateContext> {
  const { repository, workspace } = fixture;
  const base = await fixture.commit(files);
  const config = parseConfig(await repository.readText(base, CONFIG_PATH));
  return { repository, workspace, config, base, commandSeconds };
}

/** Does a role's work on `from`, and keeps what the write policy allows. */
async function perform(gateContext: GateContext, writes: Writes, from: string, work: Work) {
  const { repository } = gateContext;
  const [files, command] = Array.isArray(work) ? work : [work];
  let tree = await repository.withFiles(from, files);
  if (command) {
    const checkout = await openCheckout(gateContext, { tree: from, files: tree });
    try {
      const { exitCode, stdout, stderr } = await checkout.run(command);
      if (exitCode !== 0) throw new Error(`The role's command failed: ${stdout}${stderr}`);
      tree = await checkout.snapshot();
    } finally {
      await checkout.close();
    }
  }
  const { rules } = await projectAt(gateContext, gateContext.base);
  const paths = (await repository.changes(from, tree)).map(({ path }) => path);
  const dropped = paths.filter((path) => whyRefused(writes, path, rules));
  return { tree, kept: paths.filter((path) => !dropped.includes(path)), dropped };
}

const measured = new Map<string, Promise<unknown>>();

/** Most sprints here share their base and their tests, so those are measured once. */
function once<T>(key: unknown[], measure: () => Promise<T>): Promise<T> {
  const id = JSON.stringify(key);
  if (!measured.has(id)) measured.set(id, measure());
  return measured.get(id) as Promise<T>;
}

export interface Outcome {
  gateContext: GateContext;
  /** Absent when red failed. */
  claim?: Claim;
  gates: GateResult[];
  /** Paths that the write policy refused. */
  dropped: string[];
}

export const baseFiles = (dialect: Dialect): Files => ({
  ...dialect.manifests,
  ...dialect.source({}),
  ...testFile(dialect, 'old', OLD),
});

/** Takes a sprint through the gates, in the order of the real one. */
export async function prove(fixture: WorkspaceFixture, dialect: Dialect, sprint: Sprint): Promise<Outcome> {
  const gateContext = await benchOf(fixture, { ...baseFiles(dialect), ...sprint.repository }, sprint.commandSeconds);
  if (sprint.isLong) gateContext.longSuiteMs = 0;
  const { repository, base } = gateContext;
  const [contract, plan] = [contractOf(dialect, sprint), planOf(dialect, sprint)];
  const baseline = await once([base, sprint.commandSeconds], () => measureBaseline(gateContext));

  const tester = await perform(
    gateContext,
    'tests',
    base,
    sprint.tester ?? (plan?.kind === 'tests' ? newTests(dialect) : {}),
  );
  const testsTree = await repository.overlay(base, tester.tree, tester.kept);
  const red = await once([base, testsTree, contract, plan], () =>
    proveRed(gateContext, { contract, plan, testsTree, baseline }),
  );
  if (!red.passed) return { gateContext, gates: [red], dropped: tester.dropped };

  const { visible } = await treesOf(gateContext, testsTree, plan);
  const work = sprint.implementer ?? dialect.source({ sub: 'a - b' });
  const implementer = await perform(gateContext, plan ? 'code' : 'anything', visible, work);
  const claim: Claim = {
    contract,
    tier: sprint.tier ?? 'T2',
    classified: classify(contract.metadata).tier,
    tree: await repository.overlay(testsTree, implementer.tree, implementer.kept),
    unshipped: sprint.unshipped ?? testsIn(plan)?.heldOut.paths,
    plan,
    testsTree,
    baseline,
    driftWaived: sprint.driftWaived ?? false,
    red,
  };
  const gates = [red, ...(await proveChange(gateContext, claim))];
  return { gateContext, claim, gates, dropped: [...tester.dropped, ...implementer.dropped] };
}
