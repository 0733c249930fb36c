import { groupBy } from '../../../domain/group-by.ts';
import type { Run } from '../../../engine/run.ts';
import { latestPatch, type Patch, patchesIn } from '../../../workflows/kit/agents/run-artifacts.ts';
import type { RunSource } from './source.ts';

export interface DiffLine {
  kind: 'hunk' | 'added' | 'removed' | 'same';
  text: string;
  /** In the new file, or for a removed line in the old. */
  number?: number;
}

/** A binary file has no lines, and nor has one past the limit of a stored diff. */
export type ChangedFile = Patch['files'][number] & { lines: DiffLine[] };

function linesOf(patch: string): DiffLine[] {
  const start = patch.indexOf('\n@@');
  const next = { old: 0, new: 0 };
  return (start < 0 ? [] : patch.slice(start + 1).split('\n')).filter(Boolean).map((line) => {
    const [, old, fresh] = /^@@ -(\d+)\S* \+(\d+)/.exec(line) ?? [];
    const text = line.slice(1);
    if (old) Object.assign(next, { old: Number(old), new: Number(fresh) });
    else if (line.startsWith('+')) return { kind: 'added', text, number: next.new++ };
    else if (line.startsWith('-')) return { kind: 'removed', text, number: next.old++ };
    else if (line.startsWith(' ')) {
      next.old++;
      return { kind: 'same', text, number: next.new++ };
    }
    return { kind: 'hunk', text: line };
  });
}

export async function changesOf(source: RunSource, run: Run): Promise<ChangedFile[]> {
  const { text = '', files = [] } = (await source.clean(await latestPatch(source.engine.store, run))) ?? {};
  // Both are in git's order. A file that became a link has two patches under one heading.
  const byHeading = groupBy(patchesIn(text), (patch) => patch.split('\n', 1)[0]);
  const lines = [...byHeading.values()].map((patches) => patches.flatMap((patch) => linesOf(patch)));
  return files.map((file, index) => ({ ...file, lines: lines[index] ?? [] }));
}

export interface Diff {
  runId: string;
  files: ChangedFile[];
}

/** A run's own diff, which holds those that it merged, or else its children's. */
export async function diffsOf(source: RunSource, family: readonly Run[], run: Run): Promise<Diff[]> {
  const diffOf = async (each: Run): Promise<Diff[]> => {
    const files = await changesOf(source, each);
    return files.length > 0 ? [{ runId: each.id, files }] : [];
  };
  const own = await diffOf(run);
  return own.length > 0
    ? own
    : (await Promise.all(family.filter(({ parent }) => parent === run.id).map(diffOf))).flat();
}
