import { type Cause, type CheckReport, whyNotRepaired } from '../../../domain/ci-failures.ts';
import { combined } from '../../../domain/conventions/convention.ts';
import { quotesOtherTitle, rulesStatedIn } from '../../../domain/conventions/refusal.ts';
import { cutMiddle, lastLines } from '../../../domain/text/text.ts';
import type { Step } from '../../../engine/workflow.ts';
import type { Forge, PullRequestNews } from '../../kit/host.ts';
import { escalate } from '../../kit/loop.ts';
import { PROPOSABLE, titleOf, withPullRequest } from '../../kit/shipping/propose.ts';
import { requireFields, type With } from '../../kit/state/work.ts';
import type { DynamicPhase } from '../../kit/table.ts';
import { beginWork, type SprintContext } from '../phase.ts';
import { following, type Sprint } from '../state.ts';
import { titleMendedComment, unrepairedComment } from '../views/ci.ts';

const MAX_CI_REPAIRS = 2;
/** Two checks may want opposite things. */
const MAX_TITLE_MENDS = 3;
const LOG_LINES = 150;
const LOG_CHARS = 20_000;

type Proposed = With<Sprint, (typeof PROPOSABLE)[number] | 'pullRequest'>;

interface Failed {
  name: string;
  report: CheckReport;
  cause: Cause | undefined;
}

const endOf = ({ report }: Failed): string => cutMiddle(lastLines(report.text, LOG_LINES), LOG_CHARS);

function repair(sprint: Sprint, failed: Failed[]): Step<Sprint, DynamicPhase | 'escalated'> {
  const logs = failed.map((check) => `## ${check.name}\n${endOf(check)}`);
  const request = `The repository’s CI failed. Its logs end:\n\n${logs.join('\n\n')}`;
  const step = beginWork(following({ ...sprint, ciRepairs: sprint.ciRepairs + 1 }, { kind: 'ci', request }));
  if (sprint.ciRepairs < MAX_CI_REPAIRS) return step;
  const reason = `CI still fails after ${MAX_CI_REPAIRS} repairs: ${failed.map(({ name }) => name).join(', ')}.`;
  const stuck = escalate(
    { ...step.state, ciRepairs: 1 },
    { kind: 'rounds', phase: 'ci', round: MAX_CI_REPAIRS + 1, reason, retryAt: step.to },
  );
  // The head is pushed and proved, so there is nothing to hand off but the news.
  return { ...stuck, to: 'escalated' };
}

/** Takes up the rules that the checks state, for the title and for later commits. */
async function reword(
  { host, run }: SprintContext,
  before: Proposed,
  news: PullRequestNews,
  refusals: Failed[],
): Promise<{ sprint: Proposed; isMended: boolean }> {
  if (refusals.length === 0) return { sprint: before, isMended: false };
  const { titleMends = 0, pullRequest } = before;
  const statedRules = combined(before.statedRules, ...refusals.map((check) => rulesStatedIn(endOf(check))));
  const sprint = { ...before, statedRules };
  const title = await titleOf(host, sprint);
  // The title is also compared with our earlier one, since this phase may have mended it and then died.
  const isNew = title !== news.title || title !== (await titleOf(host, before));
  if (!news.isOwnTitle || !isNew) return { sprint, isMended: false };
  if (titleMends >= MAX_TITLE_MENDS) return { sprint: before, isMended: false };
  const mended = await withPullRequest(host, { ...sprint, titleMends: titleMends + 1 }, pullRequest.number);
  const { name } = refusals.find(({ cause }) => cause === 'title') ?? {};
  if (name) await host.forge?.ensureComment(pullRequest.number, `${run.id}/ci-mended`, titleMendedComment(name, title));
  return { sprint: mended, isMended: true };
}

/** One comment for each cause, so that a matrix of jobs, or the same failure on a later commit, adds none. */
async function tell(
  context: SprintContext,
  sprint: Proposed,
  news: PullRequestNews,
  failed: Failed[],
): Promise<Proposed> {
  const { host, run } = context;
  const unrepaired = [...(sprint.unrepaired ?? [])];
  const causes = new Set<Cause>();
  for (const { name, cause } of failed) {
    if (!cause || unrepaired.some((told) => told.name === name && told.cause === cause)) continue;
    unrepaired.push({ name, cause });
    causes.add(cause);
  }
  for (const cause of causes) {
    const names = unrepaired.flatMap((told) => (told.cause === cause ? told.name : []));
    const body = unrepairedComment(cause, names, news.isOwnTitle ? undefined : await titleOf(host, sprint));
    await host.forge?.ensureComment(sprint.pullRequest.number, `${run.id}/ci-${cause}`, body);
  }
  return { ...sprint, unrepaired };
}

/** CI runs on the branch, or on its merge with the base's newest commit. */
async function failingOnBase(forge: Forge, { base }: Sprint, tip: string): Promise<string[]> {
  return (await Promise.all([...new Set([base.commit, tip])].map((commit) => forge.failingOn(commit)))).flat();
}

/** A repair is paid for only where a change to the code may help. People are told of every other failure. */
export async function answerCi(
  context: SprintContext,
  before: Sprint,
  news: PullRequestNews,
  tip: string,
): Promise<Step<Sprint, DynamicPhase | 'escalated' | 'in-review'>> {
  const { forge } = context.host;
  const checks = news.failedChecks.filter(({ id }) => !before.handled.includes(id));
  // Just after a push GitHub still shows the earlier head, whose failures are dealt with.
  if (!forge || checks.length === 0 || news.head !== before.pushed) return { to: 'in-review', state: before };
  const onBase = await failingOnBase(forge, before, tip);
  const failed = await Promise.all(
    checks.map(async (check): Promise<Failed> => {
      const failure = { ...check, report: await check.report(), failsOnBase: onBase.includes(check.name) };
      return { ...failure, cause: whyNotRepaired(failure) };
    }),
  );
  const handled = [...before.handled, ...checks.map(({ id }) => id)];
  const seen = requireFields({ ...before, handled }, [...PROPOSABLE, 'pullRequest']);
  const refusals = failed.filter(({ cause }) => cause === 'title' || cause === 'commits');
  const { sprint: reworded, isMended } = await reword(context, seen, news, refusals);
  const left = failed.filter(
    ({ cause, report }) => cause !== 'title' || !(isMended || quotesOtherTitle(report.text, news.title)),
  );
  const sprint = await tell(context, reworded, news, left);
  const repairable = failed.filter(({ cause }) => !cause);
  return repairable.length > 0 ? repair(sprint, repairable) : { to: 'in-review', state: sprint };
}
