import type { Config } from '../../domain/config/config.ts';
import { Problem } from '../../domain/problem.ts';
import { nearest } from '../../domain/text/nearest.ts';
import type { Branches, Host, ProposedChange } from './host.ts';
import { configAt } from './shipping/records.ts';
import type { Work } from './state/work.ts';

export function tipOf({ heads }: Branches, branch: string): string {
  const tip = heads.get(branch);
  if (tip) return tip;
  if (heads.size === 0) throw new Problem('The repository has no commits. Commit a README, and start again.');
  const guess = nearest(branch, [...heads.keys()]);
  throw new Problem(
    `There is no branch \`${branch}\`. ${guess ? `Did you mean \`${guess}\`?` : 'Name one that exists.'}`,
  );
}

type Base = Work['base'];

async function named(host: Host, branches: Branches, asked: string | undefined): Promise<string> {
  const { defaultBranch, heads } = branches;
  // A local run starts from what is checked out.
  const configured = host.forge && !asked ? await configAt(host.repository, tipOf(branches, defaultBranch)) : undefined;
  const branch = asked ?? configured?.baseBranch ?? defaultBranch;
  return heads.has(branch) ? branch : ((await host.forge?.nameOfBranch(branch)) ?? branch);
}

/** The branch that work starts from, and the configuration that it holds. */
export async function findBase(host: Host, asked: string | undefined): Promise<{ base: Base; config: Config }> {
  const branches = await host.branches();
  const branch = await named(host, branches, asked);
  const commit = tipOf(branches, branch);
  return { base: { branch, commit }, config: await configAt(host.repository, commit) };
}

/** The work's base branch under the name that it has now, and its newest commit. */
export async function findBaseNow(host: Host, { base, request }: Work, branches: Branches): Promise<Base | undefined> {
  const branch = await named(host, branches, base.branch);
  const commit = branches.heads.get(branch);
  if (commit) return { branch, commit };
  // A branch that was renamed with git leaves no redirect. Its successor is where the same command would start now.
  const successor = await named(host, branches, request.base);
  const tip = branches.heads.get(successor);
  return tip && (await host.repository.isAncestor(base.commit, tip)) ? { branch: successor, commit: tip } : undefined;
}

export async function baseNow(host: Host, work: Work, branches?: Branches): Promise<Base> {
  const base = await findBaseNow(host, work, branches ?? (await host.branches()));
  if (base) return base;
  const { branch, commit } = work.base;
  throw new Problem(`The base branch \`${branch}\` is gone. Make it again (the work began at ${commit}), and retry.`);
}

/** What stands for a pull request in a local run. */
export function checkedOut(
  { defaultBranch: branch, heads }: Branches,
  { request, config, base }: Work,
): ProposedChange {
  const against = request.base ?? config.baseBranch ?? ['main', 'master'].find((name) => heads.has(name));
  if (!against || against === branch) {
    throw new Problem(
      'Here the checked-out branch stands for the pull request. Check out the branch that has the change, and name the one that it would be merged into with `--base`.',
    );
  }
  return { head: heads.get(branch) ?? base.commit, base: against, isForeign: false, mayBeOurs: true };
}
