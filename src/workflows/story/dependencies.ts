import { ifReadable, Problem } from '../../domain/problem.ts';
import { linksOf, readStories } from '../../domain/story/story.ts';
import type { Forge, FoundIssue } from '../kit/host.ts';
import { type Backlog, type Entry, findIn, placeOf } from './backlog.ts';

/** A Story that a name may mean. */
interface Candidate {
  place: string;
  state: 'is finished' | 'is unfinished' | 'was closed without being done' | 'cannot be seen from here';
}

const stateOf = (isOver: boolean, isDropped: boolean): Candidate['state'] =>
  isDropped ? 'was closed without being done' : isOver ? 'is finished' : 'is unfinished';

const candidateOf = (entry: Entry): Candidate => ({
  place: placeOf(entry),
  state: stateOf(entry.isFinished, entry.isDropped),
});
const isDone = ({ state }: Candidate): boolean => state === 'is finished';

async function candidatesFor(
  name: string,
  entry: Entry,
  backlog: Backlog,
  forge: Forge | undefined,
): Promise<Candidate[]> {
  const inSet = findIn(backlog.entries, name);
  const beside = inSet.filter(({ issue }) => issue === entry.issue);
  if (inSet.length > 0) return (beside.length > 0 ? beside : inSet).map(candidateOf);
  const issues = (await forge?.findIssues(name, { followsMoves: true })) ?? [];
  // A local run can look at no issue, and the App not at another repository's private one. So a person is asked.
  if (issues.length === 0 && name.includes(forge ? '/' : '#'))
    return [{ place: name, state: 'cannot be seen from here' }];
  return [
    ...issues.map(({ number, isClosed, isDropped }) => ({
      place: `#${number}`,
      state: stateOf(isClosed, isDropped),
    })),
    ...backlog.filed.filter(({ id }) => id === name).map(candidateOf),
  ];
}

/** What a person must know beyond that it is not finished. */
function remarkOn(name: string, candidates: Candidate[]): string | undefined {
  const [only] = candidates;
  if (only && candidates.length === 1) return only.state === 'is unfinished' ? undefined : `${name} ${only.state}.`;
  const all = candidates.map(({ place, state }) => `${place}, which ${state}`).join(', or ');
  return `Which Story is \`${name}\`: ${all}? Name its issue by number in this Story, and reply \`/escalate retry\`.`;
}

const MAX_ISSUES = 30;

/** An issue that is no readable Story names no dependencies that we could follow. */
function dependenciesIn(issue: FoundIssue): string[] {
  const read = ifReadable(() => readStories(issue));
  return !read || read.isSet ? [] : read.stories.flatMap(({ dependsOn }) => dependsOn);
}

/** Follows open issues, since one that waits in turn for this Story would leave both waiting for ever. */
async function refuseCycleOfIssues(entry: Entry, names: string[], forge: Forge): Promise<void> {
  const seen = new Set<number>();
  const chains = names.map((name) => [name]);
  for (const chain of chains) {
    // One that has moved is not followed here, since its numbers are another repository's.
    const [issue, other] = seen.size < MAX_ISSUES ? await forge.findIssues(chain.at(-1) ?? '') : [];
    if (!issue || other || issue.isClosed || seen.has(issue.number)) continue;
    if (issue.number === entry.issue) {
      const members = [entry.id, ...chain].map((name) => `\`${name}\``).join(' → ');
      throw new Problem(`These Stories depend on each other: ${members}. Remove one of those dependencies.`);
    }
    seen.add(issue.number);
    chains.push(...dependenciesIn(issue).map((name) => [...chain, name]));
  }
}

export async function unfinishedDependencies(
  entry: Entry,
  backlog: Backlog,
  forge: Forge | undefined,
): Promise<{ names: string[]; remarks: string[] }> {
  const blockers = entry.issue && forge ? await forge.blockersOf(entry.issue) : [];
  // After a merge into a branch other than the default, a finished sub-issue may not be closed yet.
  const unfinished = new Set(blockers.filter((name) => !findIn(backlog.entries, name).map(candidateOf).some(isDone)));
  const remarks: string[] = [];
  for (const name of [...entry.dependsOn, ...linksOf(entry)]) {
    const candidates = await candidatesFor(name, entry, backlog, forge);
    if (candidates.length === 0) {
      throw new Problem(
        `\`${entry.id}\` depends on \`${name}\`, which is in no issue or story file. Correct or remove that dependency.`,
      );
    }
    // Where all that it may mean are finished, it does not matter which.
    if (candidates.every(isDone)) continue;
    unfinished.add(name);
    const remark = remarkOn(name, candidates);
    if (remark) remarks.push(remark);
  }
  const outside = entry.dependsOn.filter((name) => unfinished.has(name) && findIn(backlog.entries, name).length === 0);
  if (forge && !backlog.isSet) await refuseCycleOfIssues(entry, outside, forge);
  return { names: [...unfinished], remarks };
}
