import { Problem } from '../domain/problem.ts';
import { type PathRules, whyRefused } from '../domain/write-policy.ts';
import { isDoc } from '../workspace/environment/stacks/kit/paths.ts';
import type { Repository } from '../workspace/git/repository.ts';
import type { FileChange } from '../workspace/ports.ts';

const RECENT_COMMITS = 10;
/** How far back commits are looked for when none is named. */
const MOST_SEARCHED = 1000;

export interface PastCommit {
  id: string;
  subject: string;
  /** The first parent. */
  parent: string | undefined;
  changes: FileChange[];
}

const isHidden = (path: string): boolean => /(^|\/)\./.test(path);

/** Manifests and runner configuration are neither role's alone, and so neither code nor tests. */
function onlyFor(writes: 'tests' | 'code', path: string, rules: PathRules): boolean {
  const other = writes === 'tests' ? 'code' : 'tests';
  return !whyRefused(writes, path, rules) && whyRefused(other, path, rules) !== undefined;
}

export const testsWrittenBy = ({ changes }: PastCommit, rules: PathRules): string[] =>
  changes.filter(({ path, status }) => status !== 'deleted' && onlyFor('tests', path, rules)).map(({ path }) => path);

export function whyPassedOver(commit: PastCommit, rules: PathRules): string | undefined {
  if (!commit.parent) return 'It has no parent here.';
  if (testsWrittenBy(commit, rules).length === 0) return 'It writes no test file.';
  const isCode = ({ path }: FileChange): boolean => onlyFor('code', path, rules) && !isDoc(path) && !isHidden(path);
  return commit.changes.some(isCode) ? undefined : 'It changes no code.';
}

async function pastCommit(repository: Repository, id: string): Promise<PastCommit> {
  const [first] = await repository.parentsOf(id);
  // The oldest commit of a shallow clone names a parent that is not there.
  const parent = first && (await repository.has(first)) ? first : undefined;
  const [subject = ''] = (await repository.messageOf(id)).split('\n');
  return { id, subject, parent, changes: parent ? await repository.changes(parent, id) : [] };
}

/** The newest commits that change code and tests. A merge would repeat its branch's, so it is left out. */
export async function recentCommits(repository: Repository, head: string, rules: PathRules): Promise<PastCommit[]> {
  const ids = await repository.git.line(['rev-list', '--no-merges', `--max-count=${MOST_SEARCHED}`, head]);
  const found: PastCommit[] = [];
  for (const id of ids.split('\n')) {
    const commit = await pastCommit(repository, id);
    if (!whyPassedOver(commit, rules) && found.push(commit) === RECENT_COMMITS) break;
  }
  if (found.length > 0) return found;
  throw new Problem(
    `None of the last ${MOST_SEARCHED} commits changes both code and tests. Name older commits, or set \`testPaths\`.`,
  );
}

export async function namedCommits(repository: Repository, head: string, names: string[]): Promise<PastCommit[]> {
  const ids = new Set<string>();
  for (const name of names) {
    // The mirror's own HEAD is not the repository's.
    const id = await repository.resolve(name.replace(/^(HEAD|@)(?=$|[~^])/, head));
    if (!id) throw new Problem(`No branch reaches a commit ${JSON.stringify(name)}. Give its hash or a local branch.`);
    ids.add(id);
  }
  return Promise.all([...ids].map((id) => pastCommit(repository, id)));
}
