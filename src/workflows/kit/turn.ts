import { z } from 'zod';
import { runKey } from '../../engine/run.ts';
import { update } from '../../engine/update.ts';
import { findBaseNow } from './base.ts';
import type { PhaseContext } from './host.ts';
import { Work } from './state/work.ts';

/** Files that all our pull requests would change, and the work that wants to. */
export interface Claim {
  /** The files' name in the store. */
  name: string;
  isShared(path: string): boolean;
  /** Runs of one owner make the same change, so only one of their pull requests is merged. */
  owner: string;
  branch: string;
  /** A file that arrives on the base with this work, however that is merged. */
  record: string;
}

export const Holder = z.object({ owner: z.string(), run: z.string(), branch: z.string(), record: z.string() });
export type Holder = z.infer<typeof Holder>;
const Standing = z.object({ status: z.string(), state: Work.pick({ pullRequest: true }) }).optional();

async function mayStillMerge(
  { host, store }: PhaseContext,
  { config }: Work,
  { run, branch }: Holder,
): Promise<boolean> {
  const { status = 'ended', state } = Standing.parse((await store.read(runKey(run)))?.value) ?? {};
  if (status !== 'ended') return true;
  if (!host.forge) return (await host.branches()).heads.has(branch);
  const number = state?.pullRequest?.number;
  return number !== undefined && (await host.forge.readPullRequest(number, config)).state === 'open';
}

/** Whether this work may change the shared files. One unmerged change at a time may, so no two conflict in them. */
export async function takeTurn(
  context: PhaseContext,
  work: Work,
  { name, isShared, ...claim }: Claim,
): Promise<boolean> {
  const { host, store, run } = context;
  const tipIfUnchanged = async (): Promise<string | undefined> => {
    const tip = (await findBaseNow(host, work, await host.branches()))?.commit ?? work.base.commit;
    return (await host.repository.changedPaths(work.base.commit, tip)).some(isShared) ? undefined : tip;
  };
  const tip = await tipIfUnchanged();
  if (!tip) return false;
  const merged = await host.repository.entries(tip);
  const holder = await update(store, `turn/${run.group}/${name}`, Holder.optional(), async (held) => {
    const isTaken = held && held.owner !== claim.owner && !merged.has(held.record);
    return isTaken && (await mayStillMerge(context, work, held)) ? held : { ...claim, run: run.id };
  });
  // The last holder may have been merged since the first look.
  return holder?.owner === claim.owner && (await tipIfUnchanged()) !== undefined;
}
