import { allows, type Token } from './app.ts';
import { NO_COMMIT } from './git.ts';
import type { Repository } from './repository.ts';

/** A ruleset's rule in GitHub's form. Any type is listed; those in `breachOf` are enforced, on the App alone. */
export interface Rule {
  type: string;
  parameters?: { operator?: string; pattern?: string; negate?: boolean; [name: string]: unknown };
  /** The branches that it covers; all by default. */
  branches?: RegExp;
  /** The App is on its ruleset's bypass list. Each rule is a ruleset of its own. */
  isBypassed?: boolean;
}

export interface RefUpdate {
  ref: string;
  before: string;
  after: string;
}

export const rulesFor = (repository: Repository, branch: string): Rule[] =>
  repository.rules.filter(({ branches }) => branches?.test(branch) ?? true);

const newCommits = ({ git }: Repository, { after }: RefUpdate): string[] =>
  after === NO_COMMIT ? [] : git.lines(['rev-list', after, '--not', '--branches']);

function nameBreach(branch: string, { operator = 'regex', pattern = '', negate = false }: Rule['parameters'] = {}) {
  const matches: Record<string, () => boolean> = {
    starts_with: () => branch.startsWith(pattern),
    ends_with: () => branch.endsWith(pattern),
    contains: () => branch.includes(pattern),
    regex: () => new RegExp(pattern).test(branch),
  };
  return matches[operator]?.() === negate && `Branch name must ${negate ? 'not ' : ''}match: ${operator} ${pattern}`;
}

function breachOf(rule: Rule, repository: Repository, update: RefUpdate, branch: string): string | false {
  const creates = update.before === NO_COMMIT;
  const deletes = update.after === NO_COMMIT;
  const moves = !creates && !deletes;
  switch (rule.type) {
    case 'creation':
      return creates && 'Cannot create ref due to creations being restricted.';
    case 'update':
      return moves && 'Cannot update this protected ref.';
    case 'deletion':
      return deletes && 'Cannot delete this branch';
    case 'pull_request':
      return moves && 'Changes must be made through a pull request.';
    case 'non_fast_forward':
      return moves && !repository.git.isAncestor(update.before, update.after) && 'Cannot force-push to this branch';
    case 'branch_name_pattern':
      return creates && nameBreach(branch, rule.parameters);
    case 'required_signatures': {
      const allSigned = newCommits(repository, update).every((commit) => repository.git.isSigned(commit));
      return !allSigned && 'Commits must have verified signatures.';
    }
    default:
      return false;
  }
}

export function ruleBreaches(repository: Repository, update: RefUpdate): string[] {
  if (!update.ref.startsWith('refs/heads/')) return [];
  const branch = update.ref.slice('refs/heads/'.length);
  return rulesFor(repository, branch).flatMap(
    (rule) => (!rule.isBypassed && breachOf(rule, repository, update, branch)) || [],
  );
}

/** A new branch may have only such workflow files as another branch has, with the same path and contents. */
function unknownWorkflows(repository: Repository, { before, after }: RefUpdate): string[] {
  const filesAt = (commit: string) => repository.git.lines(['ls-tree', '-r', commit, '--', '.github/workflows']);
  const files = before === NO_COMMIT ? filesAt(after) : [];
  const known = files.length > 0 ? repository.branches().flatMap((branch) => filesAt(`refs/heads/${branch}`)) : [];
  return files.filter((file) => !known.includes(file)).map((file) => file.replace(/.*?\t/, ''));
}

/** Counts a workflow that a merge brings in too: GitHub is reported to, and this is the stricter reading. */
export function workflowRefusal(repository: Repository, update: RefUpdate, token: Token): string | undefined {
  if (allows(token.permissions, 'workflows:write')) return undefined;
  const changed = newCommits(repository, update).flatMap((commit) =>
    repository.git.lines(['show', '--format=', '--name-only', '--first-parent', commit, '--', '.github/workflows']),
  );
  const [path] = [...changed, ...unknownWorkflows(repository, update)];
  return (
    path && `refusing to allow a GitHub App to create or update workflow \`${path}\` without \`workflows\` permission`
  );
}
