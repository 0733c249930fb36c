import { matcher } from '../../domain/globs.ts';
import { isDoc, isLockFile, isManifest } from '../../workspace/environment/stacks/kit/paths.ts';
import type { FileChange } from '../../workspace/ports.ts';
import type { Mutant } from '../proof/results.ts';
import { type GateContext, testMatcher } from '../runtime/context.ts';
import { applyEdits, editsBetween, isOnlyComments, type LineEdit } from '../runtime/line-edits.ts';
import { EDIT_KINDS, editsOn } from '../syntax/edits.ts';

const UNDONE = 'it is undone';

/** With its place among `EDIT_KINDS`. An undone hunk comes after them all. */
type Ranked = Mutant & { rank: number };

const undoing = (path: string, startLine: number, endLine: number): Ranked => ({
  ...{ path, startLine, endLine, says: UNDONE },
  rank: EDIT_KINDS.length,
});

const firstLineOf = ({ start, remove }: LineEdit): number => (remove ? start + 1 : Math.max(start, 1));
const linesIn = ({ start, remove }: LineEdit): number[] => Array.from({ length: remove }, (_, at) => start + at + 1);

async function isPlainFile({ repository, base }: GateContext, tree: string, path: string): Promise<boolean> {
  const [was, is] = await Promise.all([base, tree].map(async (at) => (await repository.entries(at)).get(path)?.mode));
  return Boolean(is?.startsWith('100') && (was ?? is).startsWith('100'));
}

async function mutantsIn(context: GateContext, tree: string, change: FileChange): Promise<Ranked[]> {
  const { repository, base } = context;
  const { path, added, removed } = change;
  if (added + removed === 0 || !(await isPlainFile(context, tree, path))) return [undoing(path, 0, 0)];
  const file = await repository.readFile(tree, path);
  const hunks = await editsBetween(repository, tree, base, path);
  const { edits = [], inert } = (await editsOn(path, file, new Set(hunks.flatMap(linesIn)))) ?? {};
  const edited = new Set(edits.map(({ line }) => line));
  const needsUndoing = (hunk: LineEdit): boolean => {
    const lines = linesIn(hunk);
    // What a hunk took out may matter, although the lines in its place do not.
    const isMerelyInert = lines.every((line) => inert?.has(line)) && lines.length > 0 && !hunk.insert.includes('(');
    return !lines.some((line) => edited.has(line)) && !isMerelyInert && !isOnlyComments(file, hunk);
  };
  return [
    ...edits.map(({ kind, line, says, ...edit }) => ({
      ...{ path, startLine: line, endLine: line, says, edit },
      rank: EDIT_KINDS.indexOf(kind),
    })),
    ...hunks
      .filter(needsUndoing)
      .map((hunk) => undoing(path, firstLineOf(hunk), Math.max(hunk.start + hunk.remove, 1))),
  ];
}

export const placeOf = ({ path, startLine, endLine }: Pick<Mutant, 'path' | 'startLine' | 'endLine'>): string =>
  startLine === 0 ? path : `${path}:${startLine}${endLine > startLine ? `-${endLine}` : ''}`;

/** The mutants of the change's code, the riskiest first. Every line gets one before any gets a second. */
export async function candidatesIn(context: GateContext, tree: string): Promise<Mutant[]> {
  const isLeftOut = [await testMatcher(context), isDoc, isManifest, isLockFile, matcher(['.agent-core'])];
  const risks = Object.values(context.config.riskPaths).map((globs) => matcher(globs));
  const all: Ranked[] = [];
  for (const change of await context.repository.changes(context.base, tree)) {
    if (!isLeftOut.some((matches) => matches(change.path))) all.push(...(await mutantsIn(context, tree, change)));
  }
  const turns = new Map<string, number>();
  return all
    .toSorted((one, other) => one.rank - other.rank)
    .map(({ rank: _, ...mutant }) => {
      const turn = turns.get(placeOf(mutant)) ?? 0;
      turns.set(placeOf(mutant), turn + 1);
      return { mutant, order: (risks.some((isRisky) => isRisky(mutant.path)) ? 0 : all.length) + turn };
    })
    .toSorted((one, other) => one.order - other.order)
    .map(({ mutant }) => mutant);
}

/** `tree` with the mutant in it. */
export async function withMutant({ repository, base }: GateContext, tree: string, mutant: Mutant): Promise<string> {
  const { path, startLine, edit } = mutant;
  const file = await repository.readFile(tree, path);
  if (edit) {
    const text = String(file);
    return repository.withFiles(tree, {
      [path]: text.slice(0, edit.at) + edit.insert + text.slice(edit.at + edit.remove),
    });
  }
  if (startLine === 0 || !(await repository.entries(base)).has(path)) return repository.overlay(tree, base, [path]);
  const hunks = (await editsBetween(repository, tree, base, path)).filter((hunk) => firstLineOf(hunk) === startLine);
  return repository.withFiles(tree, { [path]: applyEdits(file, hunks) });
}
