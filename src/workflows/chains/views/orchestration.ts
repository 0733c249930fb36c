import type { Finding, Verdict } from '../../../domain/verdict.ts';
import { counted } from '../../../gates/runtime/words.ts';
import { bullets, code, details, prose, table, text } from '../../../markdown/markdown.ts';
import { commandOf, storyName } from '../../kit/state/work.ts';
import { blocks, changeList, dotted, findingList, sentence } from '../../kit/views/parts.ts';
import { opinionOf, type ReviewView, reviewWith } from '../../kit/views/review.ts';
import { failingWord } from '../../sprint/phase-order.ts';
import { areRulingsCurrent } from '../../sprint/proof/criteria.ts';
import { proofOf } from '../../sprint/proof/derive.ts';
import type { Chained, Sprint } from '../../sprint/state.ts';
import { headline } from '../../sprint/views/proof.ts';
import { type Chain, chainOf, seriousFindings } from '../state.ts';

const NOT_REACHED = 'Not reached.';

function researchOf({ research }: Chain): string {
  if (!research) return NOT_REACHED;
  return details(
    `Report, from ${counted(research.sources.length, 'source')}`,
    blocks(prose(research.summary), bullets(research.sources.map((source) => code(source)))),
  );
}

const reviewOf = (review: Verdict | undefined, by?: string): string =>
  review ? blocks(prose(review.summary), findingList(review.findings), by) : NOT_REACHED;

function planReviewOf(sprint: Sprint, chain: Chain): string {
  const { models } = sprint.config;
  const planner = models['feature-planner'] ?? models.default ?? (models.generator ? undefined : sprint.model);
  const reviews = sprint.offers.flatMap(({ review }) => review ?? []);
  const words = reviews.map(({ verdict }) => (verdict === 'pass' ? 'APPROVE' : failingWord(sprint, 'contract-review')));
  return blocks(
    words.length > 0 && `**${words.join(' → ')}**`,
    reviewOf(reviews.at(-1), opinionOf(chain, 'plan-reviewer', planner)),
  );
}

const RULINGS = { proved: 'PASS', failed: 'FAIL', 'not-proved': 'INCONCLUSIVE' };

function criteriaOf(sprint: Chained): string {
  if (!sprint.contract) return 'No contract was agreed.';
  const doubts = areRulingsCurrent(sprint)
    ? sprint.chain.rulings.filter(({ verdict }) => verdict === 'inconclusive')
    : [];
  const rows = proofOf(sprint).criteria.map(({ id, says, status, evidence }) => {
    // A doubt is no evidence, but it is what stops the chain.
    const doubt = doubts.flatMap((ruling) => (ruling.id === id ? `A model doubts it: ${ruling.evidence}` : []));
    return [
      `**${id}** ${sentence(says, 300)}`,
      RULINGS[doubt.length > 0 && status === 'proved' ? 'not-proved' : status],
      [...evidence, ...doubt].map((seen) => sentence(seen)).join('\n') || 'No gate has shown it.',
    ];
  });
  return table(['Criterion', 'Ruling', 'Why'], rows);
}

function recommendationOf(sprint: Sprint, chain: Chain): string {
  const { escalation, pullRequest, branch } = sprint;
  if (escalation) return `**BLOCKED** in ${code(escalation.phase)}. The Handoff Document says why, and how to go on.`;
  const where = pullRequest ? `pull request #${pullRequest.number}` : `the branch ${code(branch ?? '')}`;
  const proof = proofOf(sprint);
  if (!proof.digest) return `**NEEDS WORK** in ${where}. ${headline(proof)}`;
  const { length } = seriousFindings(chain);
  if (length === 0) return `**SHIP** ${where}. No gate failed, and no serious finding stands.`;
  return `**NEEDS WORK**: no gate failed, but ${where} has ${counted(length, 'serious finding')}.${pullRequest ? ' Comment `/revise` on it to have that mended.' : ''}`;
}

/** A chain's last word. Code derives its recommendation. */
export function orchestrationReport(sprint: Chained): string {
  const { chain } = sprint;
  const isFeature = chainOf(sprint) === 'feature';
  const part = (title: string, body: string | false): string | false => body && `### ${title}\n\n${body}`;
  return blocks(
    '## ORCHESTRATION REPORT',
    dotted(code(commandOf(sprint)), text(sprint.contract?.title ?? storyName(sprint.story)), sprint.ids?.ticket),
    part('Research', researchOf(chain)),
    part('Plan review', isFeature && planReviewOf(sprint, chain)),
    part('Criteria', criteriaOf(sprint)),
    part('Code review', reviewOf(chain.reviews.code, opinionOf(chain, 'code-reviewer', sprint.model))),
    part('Security', isFeature && reviewOf(chain.reviews.security)),
    part('Files changed', changeList(sprint.changes) || 'None.'),
    part('Notes for MEMORY.md', bullets(chain.memory.map((note) => sentence(note)))),
    part('Recommendation', recommendationOf(sprint, chain)),
  );
}

export function needsWorkReview(findings: readonly Finding[]): ReviewView {
  const opening = `**NEEDS WORK**: a model’s review has ${counted(findings.length, 'serious finding')}. \`/revise\` has them mended.`;
  return reviewWith(findings, (unplaced) => blocks(opening, findingList(unplaced)));
}
