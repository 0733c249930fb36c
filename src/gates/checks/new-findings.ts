import type { Run } from '../runtime/commands.ts';
import type { GateContext } from '../runtime/context.ts';
import { listOfMarks, markOfFinding, type Tally } from '../runtime/tally.ts';
import type { Finding } from './findings.ts';

/** Each of them is looked for in every changed file. */
const MOST_TRACED = 2000;

/** Tells the findings on lines that the change wrote. One about a whole file is that only in a new file. */
async function writtenIn({ repository, base }: GateContext, tree: string): Promise<(finding: Finding) => boolean> {
  const [files, onBase] = await Promise.all([repository.addedLines(base, tree), repository.entries(base)]);
  const added = new Map(files.map(({ path, lines }) => [path, new Set(lines.map(({ number }) => number))]));
  return ({ path, line }) => added.has(path) && (line ? added.get(path)?.has(line) === true : !onBase.has(path));
}

/** Gives the changed files of the base from which a finding's line, or its whole file, may have been moved. */
async function originsIn({ repository, base }: GateContext, tree: string): Promise<(finding: Finding) => string[]> {
  const changes = await repository.changes(base, tree);
  const paths = (...statuses: string[]): string[] =>
    changes.filter(({ status }) => statuses.includes(status)).map(({ path }) => path);
  const trimmed = (text: string): string[] => text.split('\n').map((line) => line.trim());
  const old = await repository.readTexts(base, paths('modified', 'deleted'));
  const fresh = await repository.readTexts(tree, paths('modified', 'added'));
  const before = [...old].map(([path, text]) => ({ path, lines: new Set(trimmed(text)) }));
  const now = new Map([...fresh].map(([path, text]) => [path, trimmed(text)]));
  const [added, deleted] = [new Set(paths('added')), paths('deleted')];
  return ({ path, line }) => {
    if (!line) return added.has(path) ? deleted : [];
    const text = now.get(path)?.[line - 1];
    return before.filter(({ lines }) => text !== undefined && lines.has(text)).map((file) => file.path);
  };
}

/** Whether both lists are whole, so that a finding which is not in the base's is new. */
export const listsAllFindings = (run: Tally, before: Tally | undefined): boolean =>
  !before || before.passed || (Boolean(before.findings) && !before.hasMoreFindings && !run.hasMoreFindings);

/** The findings of `run`, on `tree`, that the base did not have. Without `isWhole`, only those on new lines are sure. */
export async function newFindingsIn(
  context: GateContext,
  { tree, run, before, isWhole }: { tree: string; run: Run; before: Tally | undefined; isWhole: boolean },
): Promise<Finding[]> {
  if (run.findings.length === 0) return [];
  const left = new Map<string, number>();
  for (const mark of listOfMarks(before?.findings ?? '')) left.set(mark, (left.get(mark) ?? 0) + 1);
  const take = (path: string, gist: string): boolean => {
    const mark = markOfFinding({ path, gist });
    const count = left.get(mark) ?? 0;
    if (count > 0) left.set(mark, count - 1);
    return count > 0;
  };
  const isWritten = await writtenIn(context, tree);
  // Where a file has one finding many times, the old lines claim the base's first.
  const surplus = run.findings
    .toSorted((a, b) => Number(isWritten(a)) - Number(isWritten(b)))
    .filter(({ path, gist }) => !take(path, gist));
  const originsOf = await originsIn(context, tree);
  const hasMoved = (finding: Finding, index: number): boolean =>
    index < MOST_TRACED && originsOf(finding).some((path) => !isWhole || take(path, finding.gist));
  return surplus.filter((finding, index) => (isWhole || isWritten(finding)) && !hasMoved(finding, index));
}
