import { type Contract, mustBeRuled } from '../../../domain/contract.ts';
import { failed, passed } from '../../../domain/verdict.ts';
import { describePlan, describeProof, section } from '../../kit/agents/describe.ts';
import { secondOpinion } from '../../kit/agents/second-opinion.ts';
import { escalate, record } from '../../kit/loop.ts';
import { around, withDropped } from '../../kit/phase.ts';
import type { PROPOSABLE } from '../../kit/shipping/propose.ts';
import { roundsOf, treeOf, type With } from '../../kit/state/work.ts';
import { censorFor } from '../../sprint/held-out.ts';
import { route, sprintPhase } from '../../sprint/phase.ts';
import { routeJudged } from '../../sprint/phases/fault.ts';
import { doubts } from '../../sprint/phases/judges.ts';
import { openPull } from '../../sprint/phases/ship.ts';
import { hasCanary } from '../../sprint/proof/criteria.ts';
import { type Agreed, type Chained, withChain } from '../../sprint/state.ts';
import { chainCodeReviewer } from '../roles/code-reviewer.ts';
import { type QaReport, qaReviewer } from '../roles/qa-reviewer.ts';
import { securityReviewer } from '../roles/security-reviewer.ts';
import { chainOf, seriousFindings } from '../state.ts';
import { needsWorkReview } from '../views/orchestration.ts';

function whyIncomplete({ criteria, contract_is_wrong: isWrong }: QaReport, contract: Contract): string | undefined {
  const missing = mustBeRuled(contract).filter(({ id }) => !criteria.some((ruling) => ruling.id.toUpperCase() === id));
  if (isWrong || missing.length === 0) return undefined;
  return `\`criteria\` needs a ruling on ${missing.map(({ id }) => id).join(', ')}.`;
}

export const qaReview = sprintPhase(async (context, before: With<Chained, 'plan' | 'contract'>) => {
  const { report } = await context.fork(qaReviewer, {
    task: 'Rule on every criterion from this evidence.',
    seesHeldOut: true,
    sections: [section('tests', describePlan(before.plan)), section('evidence', describeProof(before.gates))],
    objection: (given) => whyIncomplete(given, before.contract),
  });
  // The evidence shows held-out tests, and these words may go to a generator.
  const censor = await censorFor(context, before);
  const rulings = report.criteria.map((ruling) => ({
    ...ruling,
    id: ruling.id.toUpperCase(),
    evidence: censor(ruling.evidence),
  }));
  const sprint = withChain({ ...before, rulingsTree: treeOf(before) }, { rulings });
  const unmet = rulings.filter(({ verdict }) => verdict !== 'pass');
  const result = failed(censor(report.summary), [
    ...unmet.map(({ id, verdict, evidence }) => `${id} is ${verdict.toUpperCase()}: ${evidence}`),
    ...report.findings.map(({ text }) => censor(text)),
  ]);
  if (report.contract_is_wrong) {
    const reason = `The qa-reviewer finds the contract itself wrong: ${censor(report.contract_is_wrong)}\n\n\`/escalate renegotiate\` asks for a new one.`;
    const { work: state, round } = record(sprint, 'qa-review', result);
    return escalate(state, { kind: 'failed', phase: 'qa-review', round: round.round, reason });
  }
  const isMet = unmet.length === 0 && report.verdict === 'pass';
  if (isMet) return route(context, sprint, 'qa-review', passed(result.summary));
  const lacksOnlyTests = unmet.length > 0 && unmet.every(({ verdict }) => verdict === 'inconclusive');
  return routeJudged(context, sprint, 'qa-review', { ...result, mend: lacksOnlyTests ? 'tests' : undefined });
});

/** The criteria that no gate can show, in the chains that have no qa-reviewer to rule on them. */
function leftToReview(sprint: Agreed): string[] {
  if (chainOf(sprint) === 'feature') return [];
  const { criteria } = sprint.contract;
  return criteria.flatMap(({ id, kind }) => (kind === 'assert' && !hasCanary(sprint, id) ? id : []));
}

/** A serious finding stops nothing: it makes the pull request a draft. */
export const codeReview = sprintPhase(async (context, before: Chained & Agreed) => {
  const task = { task: 'Review this change.', withDiff: true, sections: [doubts(before)] };
  const asked = leftToReview(before);
  const ruleOn = asked.length > 0 ? ` No gate shows ${asked.join(', ')}: rule on each under \`criteria\`.` : '';
  const isFeature = chainOf(before) === 'feature';
  const forks = [
    secondOpinion(context, before.chain.opinions, chainCodeReviewer, { ...task, task: task.task + ruleOn }),
    isFeature ? context.fork(securityReviewer, task) : undefined,
  ] as const;
  // Neither may outlive the phase when the other fails.
  await Promise.allSettled(forks);
  const [code, security] = await Promise.all(forks);
  const { criteria = [], ...review } = code.report;
  const rulings = asked.flatMap((id) => {
    const given = criteria.filter((ruling) => ruling.id.toUpperCase() === id);
    const ruling = given.find(({ verdict }) => verdict === 'fail') ?? given[0];
    return ruling ? { ...ruling, id } : [];
  });
  const unmet = rulings
    .filter(({ verdict }) => verdict === 'fail')
    .map(({ id, evidence }) => ({ severity: 'high' as const, text: `${id} is not met: ${evidence}` }));
  const reviews = { code: { ...review, findings: [...review.findings, ...unmet] }, security: security?.report };
  const dropped = [...code.dropped, ...(security?.dropped ?? [])];
  const sprint = withChain(withDropped(before, { dropped }), {
    reviews,
    opinions: code.opinions,
    ...(!isFeature && { rulings }),
  });
  const findings = seriousFindings(sprint.chain);
  const isDraft = findings.length > 0;
  return route(context, { ...sprint, isDraft, rulingsTree: treeOf(sprint) }, 'code-review', {
    verdict: isDraft ? 'fail' : 'pass',
    summary: code.report.summary,
    findings,
  });
});

export const openPullWithFindings = around(
  openPull,
  async (context, sprint: With<Chained, (typeof PROPOSABLE)[number]>) => {
    const step = await openPull.perform(context, sprint);
    const findings = seriousFindings(sprint.chain);
    if (findings.length === 0) return step;
    // A commit that only merges the base brings no new review, so its findings are not shown again.
    const key = `${context.run.id}/review-${roundsOf(step.state, 'code-review')}`;
    const review = { key, head: step.state.pushed, ...needsWorkReview(findings) };
    await context.host.forge?.ensureReview(step.state.pullRequest.number, review);
    return step;
  },
);
