import { type Contract, mustBeRuled } from '../../../domain/contract.ts';
import { failed, passed } from '../../../domain/verdict.ts';
import { describePlan, describeProof } from '../../kit/agents/describe.ts';
import { secondOpinion } from '../../kit/agents/second-opinion.ts';
import { section } from '../../kit/agents/section.ts';
import { escalate, record } from '../../kit/loop.ts';
import { withDropped } from '../../kit/phase.ts';
import { known, treeOf } from '../../kit/state/work.ts';
import { censorFor } from '../../sprint/held-out.ts';
import { doubts } from '../../sprint/phases/judges.ts';
import { hasCanary } from '../../sprint/proof/criteria.ts';
import { route } from '../../sprint/route.ts';
import { type Sprint, withChain } from '../../sprint/state.ts';
import { work } from '../../sprint/work.ts';
import { chainCodeReviewer } from '../roles/code-reviewer.ts';
import { type QaReport, qaReviewer } from '../roles/qa-reviewer.ts';
import { securityReviewer } from '../roles/security-reviewer.ts';
import { chainOf, seriousFindings } from '../state.ts';

function whyIncomplete({ criteria, contract_is_wrong: isWrong }: QaReport, contract: Contract): string | undefined {
  const missing = mustBeRuled(contract).filter(({ id }) => !criteria.some((ruling) => ruling.id.toUpperCase() === id));
  if (isWrong || missing.length === 0) return undefined;
  return `\`criteria\` needs a ruling on ${missing.map(({ id }) => id).join(', ')}.`;
}

export const qaReview = work(async (context, before) => {
  const { report } = await context.fork(qaReviewer, {
    task: 'Rule on every criterion from this evidence.',
    seesHeldOut: true,
    sections: [section('tests', describePlan(known(before, 'plan'))), section('evidence', describeProof(before.gates))],
    objection: (given) => whyIncomplete(given, known(before, 'contract')),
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
  return route(sprint, 'qa-review', unmet.length === 0 && report.verdict === 'pass' ? passed(result.summary) : result);
});

/** The criteria that no gate can show, in the chains that have no qa-reviewer to rule on them. */
function leftToReview(sprint: Sprint): string[] {
  if (chainOf(sprint) === 'feature') return [];
  const { criteria } = known(sprint, 'contract');
  return criteria.flatMap(({ id, kind }) => (kind === 'assert' && !hasCanary(sprint, id) ? id : []));
}

/** A serious finding stops nothing: it makes the pull request a draft. */
export const codeReview = work(async (context, before) => {
  const task = { task: 'Review this change.', withDiff: true, sections: [doubts(before)] };
  const asked = leftToReview(before);
  const ruleOn = asked.length > 0 ? ` No gate shows ${asked.join(', ')}: rule on each under \`criteria\`.` : '';
  const isFeature = chainOf(before) === 'feature';
  const forks = [
    secondOpinion(context, before.chain?.opinions, chainCodeReviewer, { ...task, task: task.task + ruleOn }),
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
  const findings = seriousFindings(known(sprint, 'chain'));
  const isDraft = findings.length > 0;
  return route({ ...sprint, isDraft, rulingsTree: treeOf(sprint) }, 'code-review', {
    verdict: isDraft ? 'fail' : 'pass',
    summary: code.report.summary,
    findings,
  });
});
