import { createHash } from 'node:crypto';
import { z } from 'zod';
import { Contract } from '../../domain/contract.ts';
import type { Store } from '../../engine/ports.ts';
import { update } from '../../engine/update.ts';
import { fitInRecord, HeldOutFile, heldOutFilesOf, withHeldOutFiles } from '../../gates/proof/held-out-files.ts';
import { TestPlan } from '../../gates/proof/results.ts';
import type { WorkContext } from '../kit/phase.ts';
import { Prove } from './state.ts';

/** A pull request's contract and tests, for its next push. */
export const KeptTests = z
  .object({
    /** Of all that they were written from. */
    digest: z.string(),
    contract: Contract,
    plan: TestPlan,
    files: z.array(HeldOutFile),
    /** The change's own names that they use. */
    names: z.array(z.string()),
    mends: Prove.shape.mends,
    setAside: Prove.shape.setAside,
    wereShown: z.boolean(),
  })
  .nullish();

const sha256 = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');

const keyOf = (group: string, pull: number | string): string => `tests/${group}/${pull}`;
const keyFor = ({ run }: WorkContext, { pull, branch }: Prove): string => keyOf(run.group, pull ?? sha256(branch));

/** A file that the tester edited may not be put back over a newer version of it. */
async function digestOf({ repository }: WorkContext, { story, base }: Prove, paths: string[]): Promise<string> {
  const entries = await repository.entries(base.commit);
  return sha256([story.title, story.body, paths.map((path) => entries.get(path)?.id)]);
}

export async function keepTests(context: WorkContext, prove: Prove, areShown: boolean): Promise<void> {
  const { repository, store } = context;
  const { contract, plan, testsTree, mends, setAside } = prove;
  if (!contract || !plan || !testsTree) return;
  const paths = await repository.changedPaths(prove.base.commit, testsTree);
  const present = await repository.entries(testsTree);
  if (!paths.every((path) => present.has(path)) || !(await fitInRecord(repository, testsTree, paths))) return;
  const files = await heldOutFilesOf(repository, testsTree, paths);
  const words = new Set(JSON.stringify([contract, files]).match(/[\w$]+/g));
  const names = prove.signatures.flatMap(({ name }) => (words.has(name) ? name : []));
  const digest = await digestOf(context, prove, paths);
  const wereShown = areShown || Boolean(prove.reused?.wereShown);
  const kept = { digest, contract, plan, files, names, mends, setAside, wereShown };
  await update(store, keyFor(context, prove), KeptTests, () => kept);
}

/** New words need a planner that has read them, and a name that is gone needs new tests. */
export async function withKeptTests<State extends Prove>(context: WorkContext, prove: State): Promise<State> {
  const { repository, store, share } = context;
  const kept = KeptTests.parse((await store.read(keyFor(context, prove)))?.value);
  const hasWords = (prove.request.text || prove.advice.length > 0) && !prove.request.action && !prove.replaced.length;
  if (!kept || hasWords) return prove;
  const { contract, plan, files, names, mends, setAside, wereShown } = kept;
  const paths = files.map(({ path }) => path);
  const isThere = (name: string): boolean => prove.signatures.some((signature) => signature.name === name);
  if (kept.digest !== (await digestOf(context, prove, paths)) || !names.every(isThere)) return prove;
  const testsTree = await share(await withHeldOutFiles(repository, await repository.treeOf(prove.base.commit), files));
  return { ...prove, contract, plan, testsTree, tree: testsTree, mends, setAside, reused: { wereShown } };
}

export async function forgetTests(store: Store, group: string, pull: number): Promise<void> {
  await update(store, keyOf(group, pull), KeptTests, (kept) => kept && null);
}
