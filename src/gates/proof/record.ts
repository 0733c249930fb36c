import { createHash } from 'node:crypto';
import { z } from 'zod';
import { Recipe } from '../../domain/config/recipe.ts';
import { Contract } from '../../domain/contract.ts';
import { Problem } from '../../domain/problem.ts';
import { Tier } from '../../domain/tier.ts';
import { PROOF_VERSION, versionWith } from '../change.ts';
import { slowIn } from '../checks/baseline.ts';
import type { Mutation } from '../mutants/search.ts';
import { type Probe, RecordedProbe, recordOf } from '../probes.ts';
import { changedPaths, type GateContext } from '../runtime/context.ts';
import { applyEdits, editsBetween, LineEdit } from '../runtime/line-edits.ts';
import { type Claim, shippedTree, testsIn } from './claim.ts';
import { HeldOutFile, heldOutFilesOf, withHeldOutFiles } from './held-out-files.ts';
import { Evidence, GateResult, Hunk, JudgedMutant, TestPlan } from './results.ts';

const ObjectId = z.string().regex(/^[0-9a-f]{40}$/, 'must be a git object id');

/** A file that the tester's side changed. Unless it says otherwise, the tester's version is the proved tree's. */
const TesterFile = z.object({
  path: z.string(),
  /** The way back from the proved tree's version, where the implementer changed the file too. Null deletes it. */
  edits: z.array(LineEdit).nullable().optional(),
});
type TesterFile = z.infer<typeof TesterFile>;

/** What a replay compares. The output is in the Check Run and on the run's page. */
const RecordedGate = GateResult.pick({ gate: true, passed: true, summary: true, notProved: true }).extend({
  showsNothing: z.boolean().optional(),
  evidence: z.array(Evidence.pick({ label: true, command: true, exitCode: true, timedOut: true })),
});
export type RecordedGate = z.infer<typeof RecordedGate>;

/** Its checks are the stacks' own, and its held-out tests are in `tree`. */
const FirstProof = z.object({
  version: z.literal(1),
  base: ObjectId,
  /** The tree that was proved: the head, with `.agent-core/` as the base has it. */
  tree: ObjectId,
  sandboxed: z.boolean(),
  tier: Tier,
  classified: Tier,
  driftWaived: z.boolean(),
  contract: Contract,
  plan: TestPlan.optional(),
  testerFiles: z.array(TesterFile),
  gates: z.array(GateResult),
  hunks: z.array(Hunk.omit({ says: true })),
});

/** Its checks are what the base declares, with `recipe` over them. */
const Proof = FirstProof.extend({
  version: z.literal(Array.from({ length: PROOF_VERSION - 1 }, (_, index) => index + 2)),
  recipe: Recipe.optional(),
  /** The run began under the first release, and kept the checks of version 1. */
  ignoresDeclared: z.literal(true).optional(),
  /** Checks that did not end in time on the base, so that a replay narrows the same ones. */
  slow: z.array(z.string()).optional(),
  heldOutFiles: z.array(HeldOutFile).optional(),
  gates: z.array(RecordedGate),
  mutants: z.array(JudgedMutant).optional(),
  probes: z.array(RecordedProbe).optional(),
});
export type Proof = z.infer<typeof Proof>;

/** As it is stored, which is what its digest is of. */
export const ProofRecord = z.discriminatedUnion('version', [FirstProof, Proof]);
export type ProofRecord = z.infer<typeof ProofRecord>;

export const inTodaysForm = (record: ProofRecord): Proof =>
  record.version === 1 ? { ...record, ignoresDeclared: true } : record;

async function testerFilesOf(context: GateContext, { tree, testsTree }: Claim): Promise<TesterFile[]> {
  const { repository, base } = context;
  const changedSince = new Set(await changedPaths(context, testsTree, tree));
  const files: TesterFile[] = [];
  for (const { path, status } of await repository.changes(base, testsTree)) {
    if (!changedSince.has(path)) files.push({ path });
    else if (status === 'deleted') files.push({ path, edits: null });
    else files.push({ path, edits: await editsBetween(repository, tree, testsTree, path) });
  }
  return files;
}

/** The trees that the gates judged, rebuilt from the one that shipped. */
export async function treesIn(
  context: GateContext,
  { tree: shipped, testerFiles, heldOutFiles = [], plan }: Proof,
): Promise<Pick<Claim, 'tree' | 'unshipped' | 'testsTree'>> {
  const { repository, base } = context;
  const tree = await withHeldOutFiles(repository, shipped, heldOutFiles);
  const unshipped = heldOutFiles.map(({ path }) => path);
  const areHeldOut = unshipped.every((path) => testsIn(plan)?.heldOut.paths.includes(path));
  if (!areHeldOut || (await shippedTree(context, { tree, unshipped })) !== shipped)
    throw new Problem('The record keeps a file that is not a held-out test. Sprintwright did not write that.');
  const restored: Record<string, Buffer | null> = {};
  for (const { path, edits } of testerFiles) {
    if (edits !== undefined) restored[path] = edits && applyEdits(await repository.readFile(tree, path), edits);
  }
  const paths = testerFiles.map(({ path }) => path);
  return {
    tree,
    unshipped,
    testsTree: await repository.withFiles(await repository.overlay(base, tree, paths), restored),
  };
}

export async function proofRecord(
  context: GateContext,
  claim: Claim,
  { gates, mutation, probes = [] }: { gates: GateResult[]; mutation?: Mutation | undefined; probes?: Probe[] },
): Promise<Proof> {
  const { tier, classified, driftWaived, contract, plan, tree, unshipped = [] } = claim;
  return {
    // The gates may have run before an upgrade that added one.
    version: versionWith(gates.map(({ gate }) => gate)),
    ...(Object.keys(context.recipe ?? {}).length > 0 && { recipe: context.recipe }),
    ...(context.ignoresDeclared && { ignoresDeclared: true }),
    ...(slowIn(claim.baseline).length > 0 && { slow: slowIn(claim.baseline) }),
    base: context.base,
    tree: await shippedTree(context, claim),
    sandboxed: context.workspace.sandboxed,
    tier,
    classified,
    driftWaived,
    contract,
    plan,
    testerFiles: await testerFilesOf(context, claim),
    ...(unshipped.length > 0 && { heldOutFiles: await heldOutFilesOf(context.repository, tree, unshipped) }),
    gates: gates.map((gate) => RecordedGate.parse(gate)),
    hunks: FirstProof.shape.hunks.parse(mutation?.hunks ?? []),
    ...(mutation?.mutants?.length && { mutants: mutation.mutants }),
    ...(probes.length > 0 && { probes: probes.map(recordOf) }),
  };
}

const sortingKeys = (_key: string, value: unknown): unknown =>
  value !== null && typeof value === 'object' && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/** SHA-256 of the record as compact JSON with sorted keys. */
export const digestOf = (record: ProofRecord): string =>
  createHash('sha256').update(JSON.stringify(record, sortingKeys)).digest('hex');
