import { posix } from 'node:path';
import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import type { TestPlan } from '../../../gates/proof/results.ts';
import { listMoves } from '../../../workspace/git/diffs.ts';
import type { Repository } from '../../../workspace/git/repository.ts';
import type { Changes } from '../../kit/agents/fork-role.ts';

/** What people did to a file on our branch. With `from`, they moved it here. */
export const TheirChange = z.object({
  path: z.string(),
  status: z.enum(['added', 'modified', 'deleted']),
  from: z.string().optional(),
});
export type TheirChange = z.infer<typeof TheirChange>;

const MAX_KEPT = 200;

/** What people did between two trees of the branch. The `brought` paths came with a merge of the base. */
export async function changesBetween(
  repository: Repository,
  from: string,
  to: string,
  brought: readonly string[],
): Promise<TheirChange[]> {
  const moves = await listMoves(repository.git, from, to);
  return (await repository.changes(from, to))
    .filter(({ path }) => !brought.includes(path) && !moves.some((move) => move.from === path))
    .map(({ path, status }) => ({ path, status, from: moves.find((move) => move.to === path)?.from }));
}

/** A file that was moved twice keeps its first name, which is the one that our roles know. */
export function joinChanges(earlier: readonly TheirChange[], later: readonly TheirChange[]): TheirChange[] {
  const isReplaced = ({ path }: TheirChange): boolean => later.some((each) => [each.path, each.from].includes(path));
  const isBack = (from: string | undefined): boolean => later.some(({ path }) => path === from);
  const joined = later.map((change) => {
    const from = earlier.find(({ path }) => path === (change.from ?? change.path))?.from ?? change.from;
    return { ...change, from: from === change.path || change.status === 'deleted' ? undefined : from };
  });
  return [...earlier.filter((change) => !isReplaced(change) && !isBack(change.from)), ...joined].slice(-MAX_KEPT);
}

export function describeChanges(changes: readonly TheirChange[] = []): string | undefined {
  if (changes.length === 0) return undefined;
  const lines = changes.map(({ path, status, from }) => (from ? `moved ${from} to ${path}` : `${status} ${path}`));
  return `People did this on the branch, and your checkout has it. It stands: undo none of it unless a maintainer asks for that.\n${lines.join('\n')}`;
}

/** The moves that no role may undo. A maintainer who names the old place may want the file back there. */
export const standingMoves = (changes: readonly TheirChange[] = [], wish = ''): Map<string, string> =>
  new Map(changes.flatMap(({ path, from }) => (from && !wish.includes(from) ? [[from, path] as const] : [])));

/** Drops a role's file where a person has moved it away, and a tester's where a person has deleted it. */
export function withoutUndoing(
  { kept, dropped }: Pick<Changes, 'kept' | 'dropped'>,
  role: Pick<Role, 'name' | 'writes'>,
  changes: readonly TheirChange[] = [],
  wish = '',
): Pick<Changes, 'kept' | 'dropped'> {
  const moves = standingMoves(changes, wish);
  const isDeleted = (path: string): boolean =>
    changes.some((change) => change.path === path && change.status === 'deleted') && !wish.includes(path);
  const undoing = kept.filter((path) => moves.has(path) || (role.writes === 'tests' && isDeleted(path)));
  const reasonFor = (path: string): string =>
    `A person ${moves.has(path) ? `moved it to ${moves.get(path)}` : 'deleted it'}, and that stands.`;
  return {
    kept: kept.filter((path) => !undoing.includes(path)),
    dropped: [...dropped, ...undoing.map((path) => ({ role: role.name, path, reason: reasonFor(path) }))],
  };
}

/** The plan, with the visible tests' command naming the files where they now are. */
export function followMoves(plan: TestPlan, moves: ReadonlyMap<string, string>): TestPlan {
  if (plan.kind !== 'tests') return plan;
  const command = plan.command.replace(/[^\s"'`=:;&|()]+/g, (word) => {
    const moved = moves.get(posix.normalize(word));
    // A name that the shell would read as more than a name is left to the tester.
    return moved && /^\w[\w./@+-]*$/.test(moved) ? `${word.startsWith('./') ? './' : ''}${moved}` : word;
  });
  return { ...plan, command };
}
