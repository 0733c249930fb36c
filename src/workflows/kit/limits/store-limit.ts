import { Problem } from '../../../domain/problem.ts';
import { ForkFailure } from '../../../agent/failure.ts';
import { mebibytes } from '../../../workspace/sandbox/settings.ts';
import { runsOfTree } from './budget.ts';
import type { Tools } from '../host.ts';

// Only forks are held to it. What a phase keeps after them is small, and a hand-off must never be refused.

async function storedBytes(tools: Tools): Promise<number> {
  const sizes = await Promise.all((await runsOfTree(tools)).map(({ id }) => tools.store.blobBytes(id)));
  return sizes.reduce((sum, size) => sum + size, 0);
}

const limitOf = ({ storeBytes }: Tools): string => `${mebibytes(storeBytes)} (\`SPRINTWRIGHT_MAX_STORE_MIB\`)`;

/** The role can mend this one. */
export async function checkRoomFor(tools: Tools, bytes: number): Promise<void> {
  if ((await storedBytes(tools)) + bytes <= tools.storeBytes) return;
  throw new Problem(
    `The changes take ${mebibytes(bytes)}, which would bring what this run has stored over its limit of ${limitOf(tools)}. Remove what is not source, or add it to .gitignore.`,
  );
}

export async function checkNotFull(tools: Tools): Promise<void> {
  if ((await storedBytes(tools)) < tools.storeBytes) return;
  throw new ForkFailure(
    'failed',
    `This run’s conversations and snapshots have reached the limit of ${limitOf(tools)}. Retry once the operator has raised it, or abort and start a new run.`,
  );
}
