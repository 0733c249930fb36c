import { createHash } from 'node:crypto';
import { z } from 'zod';
import { Recipe } from '../../domain/config/recipe.ts';
import { Contract } from '../../domain/contract.ts';
import { Tier } from '../../domain/tier.ts';
import { slowIn } from '../checks/baseline.ts';
import { changedPaths, type GateContext } from '../runtime/context.ts';
import { applyEdits, editsBetween, LineEdit } from '../runtime/line-edits.ts';
import type { Claim } from './claim.ts';
import { GateResult, Hunk, TestPlan } from './results.ts';

const ObjectId = z.string().regex(/^[0-9a-f]{40}$/, 'must be a git object id');

/** A file that the tester's side changed. Unless it says otherwise, the tester's version is the proved tree's. */
const TesterFile = z.object({
  path: z.string(),
  /** The way back from the proved tree's version, where the implementer changed the file too. Null deletes it. */
  edits: z.array(LineEdit).nullable().optional(),
});
type TesterFile = z.infer<typeof TesterFile>;

export const ProofRecord = z.object({
  /** In 1 the checks are the stacks' own. In 2 they are what the base declares, with `recipe` over them. */
  version: z.literal([1, 2]),
  recipe: Recipe.optional(),
  /** Checks that did not end in time on the base, so that a replay narrows the same ones. */
  slow: z.array(z.string()).optional(),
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
  hunks: z.array(Hunk),
});
export type ProofRecord = z.infer<typeof ProofRecord>;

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

/** The base and everything that the tester's side changed, rebuilt from the proved tree. */
export async function testsTreeOf(
  { repository, base }: GateContext,
  { tree, testerFiles }: ProofRecord,
): Promise<string> {
  const restored: Record<string, Buffer | null> = {};
  for (const { path, edits } of testerFiles) {
    if (edits !== undefined) restored[path] = edits && applyEdits(await repository.readFile(tree, path), edits);
  }
  const paths = testerFiles.map(({ path }) => path);
  return repository.withFiles(await repository.overlay(base, tree, paths), restored);
}

export async function proofRecord(
  context: GateContext,
  claim: Claim,
  gates: GateResult[],
  hunks: Hunk[],
): Promise<ProofRecord> {
  const { tier, classified, driftWaived, contract, plan } = claim;
  return {
    version: context.ignoresDeclared ? 1 : 2,
    ...(Object.keys(context.recipe ?? {}).length > 0 && { recipe: context.recipe }),
    ...(slowIn(claim.baseline).length > 0 && { slow: slowIn(claim.baseline) }),
    base: context.base,
    tree: await context.repository.treeOf(claim.tree),
    sandboxed: context.workspace.sandboxed,
    tier,
    classified,
    driftWaived,
    contract,
    plan,
    testerFiles: await testerFilesOf(context, claim),
    gates: gates.map(({ sealed: _, ...gate }) => gate),
    hunks,
  };
}

const sortingKeys = (_key: string, value: unknown): unknown =>
  value !== null && typeof value === 'object' && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/** SHA-256 of the record as compact JSON with sorted keys. */
export const digestOf = (record: ProofRecord): string =>
  createHash('sha256').update(JSON.stringify(record, sortingKeys)).digest('hex');
