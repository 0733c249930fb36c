import { runInNewContext } from 'node:vm';
import { z } from 'zod';
import { CONFIG_PATH } from '../../../domain/config/config.ts';
import { Problem } from '../../../domain/problem.ts';
import type { Client } from './client.ts';
import { orGone, statusOf } from './refusals.ts';

const Rule = z.object({
  type: z.string(),
  ruleset_id: z.int().optional(),
  parameters: z
    .object({ operator: z.string().optional(), pattern: z.string().optional(), negate: z.boolean().optional() })
    .optional(),
});
export type Rule = z.infer<typeof Rule>;

const Ruleset = z.object({ current_user_can_bypass: z.string().optional() });

/** Plans without rulesets answer 403, and older servers 404. */
async function rulesFor({ octokit, repo }: Client, branch: string): Promise<Rule[]> {
  try {
    return z
      .array(Rule)
      .parse(await octokit.paginate(octokit.repos.getBranchRules, { ...repo, branch, per_page: 100 }));
  } catch (error) {
    if (statusOf(error) === 404 || (statusOf(error) === 403 && /upgrade/i.test(String(error)))) return [];
    throw error;
  }
}

/** A maintainer's expression could take for ever in JavaScript, so it runs under a time limit. */
function matches(branch: string, { operator, pattern = '' }: NonNullable<Rule['parameters']>): boolean | undefined {
  if (operator === 'starts_with') return branch.startsWith(pattern);
  if (operator === 'ends_with') return branch.endsWith(pattern);
  if (operator === 'contains') return branch.includes(pattern);
  try {
    return runInNewContext('new RegExp(pattern).test(branch)', { pattern, branch }, { timeout: 200 }) === true;
  } catch {
    // GitHub's dialect differs, and the push will tell.
    return undefined;
  }
}

/** A rule is listed even when its ruleset lets the App pass. */
async function bindsUs({ octokit, repo }: Client, { ruleset_id }: Rule): Promise<boolean> {
  const reply = ruleset_id && (await octokit.repos.getRepoRuleset({ ...repo, ruleset_id }).catch(orGone));
  return !reply || !['always', 'exempt'].includes(Ruleset.parse(reply.data).current_user_can_bypass ?? '');
}

export async function requiresSignatures(client: Client, branch: string): Promise<boolean> {
  for (const rule of await rulesFor(client, branch)) {
    if (rule.type === 'required_signatures' && (await bindsUs(client, rule))) return true;
  }
  return false;
}

function whyRefused(branch: string, { type, parameters = {} }: Rule): string | undefined {
  if (type === 'creation') return `A rule of this repository forbids creating the branch \`${branch}\`.`;
  if (type !== 'branch_name_pattern' || matches(branch, parameters) !== (parameters.negate ?? false)) return undefined;
  const rule = `${parameters.negate ? 'not ' : ''}${parameters.operator} \`${parameters.pattern}\``;
  return `A rule of this repository (${rule}) refuses the branch name \`${branch}\`.`;
}

export async function checkRules(client: Client, branch: string): Promise<void> {
  if (!client.hasPullRequests)
    throw new Problem('This repository has pull requests turned off. Turn them on in its settings, under Features.');
  for (const rule of await rulesFor(client, branch)) {
    const cause = whyRefused(branch, rule);
    if (!cause || !(await bindsUs(client, rule))) continue;
    throw new Problem(
      `${cause} Set \`branchTemplate\` in \`${CONFIG_PATH}\` to a name that the rules allow, such as \`feature/{id}-{slug}\`.`,
    );
  }
}
