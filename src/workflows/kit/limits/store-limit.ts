import { ForkFailure } from '../../../agent/failure.ts';
import { Problem } from '../../../domain/problem.ts';
import { mebibytes } from '../../../workspace/sandbox/settings.ts';
import type { PhaseContext } from '../host.ts';
import { runsOfTree } from './budget.ts';

// Only forks are held to it. What a phase keeps after them is small, and a hand-off must never be refused.

async function storedBytes(context: PhaseContext): Promise<number> {
  const sizes = await Promise.all((await runsOfTree(context)).map(({ id }) => context.store.blobBytes(id)));
  return sizes.reduce((sum, size) => sum + size, 0);
}

const limitOf = ({ storeBytes }: PhaseContext): string => `${mebibytes(storeBytes)} (\`SPRINTWRIGHT_MAX_STORE_MIB\`)`;

/** The role can mend this one. */
export async function checkRoomFor(context: PhaseContext, bytes: number): Promise<void> {
  if ((await storedBytes(context)) + bytes <= context.storeBytes) return;
  throw new Problem(
    `The changes take ${mebibytes(bytes)}, which would bring what this run has stored over its limit of ${limitOf(context)}. Remove what is not source, or add it to .gitignore.`,
  );
}

export async function checkNotFull(context: PhaseContext): Promise<void> {
  if ((await storedBytes(context)) < context.storeBytes) return;
  throw new ForkFailure(
    'failed',
    `This run’s conversations and snapshots have reached the limit of ${limitOf(context)}. Retry once the operator has raised it, or abort and start a new run.`,
  );
}
