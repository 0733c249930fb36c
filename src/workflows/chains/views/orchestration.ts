import { cut, oneLine } from '../../../domain/text/text.ts';
import type { Finding, Verdict } from '../../../domain/verdict.ts';
import { bullets, code, details, prose, table, text } from '../../../markdown/markdown.ts';
import { commandOf, known, storyName } from '../../kit/state/work.ts';
import { blocks, changeList, counted, dotted, findingList, sentence } from '../../kit/views/parts.ts';
import { opinionOf, type ReviewView, reviewWith } from '../../kit/views/review.ts';
import { evidenceOn } from '../../sprint/evidence.ts';
import { failingWord } from '../../sprint/phase-order.ts';
import type { Sprint } from '../../sprint/state.ts';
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
  const reviews = sprint.offers.flatMap(({ review }) => review ?? []);
  const words = reviews.map(({ verdict }) => (verdict === 'pass' ? 'APPROVE' : failingWord(sprint, 'contract-review')));
  return blocks(
    words.length > 0 && `**${words.join(' → ')}**`,
    reviewOf(reviews.at(-1), opinionOf(chain, 'plan-reviewer')),
  );
}

/** A feature's are the qa-reviewer's. In the other chains, code rules on what the gates show, and the code-reviewer on the rest. */
function rulingOn(id: string, sprint: Sprint, { rulings }: Chain): [string, string] {
  const ruled = rulings.find((ruling) => ruling.id === id);
  const { ran, hasCanary } = evidenceOn(sprint, id);
  if (ran && ran.exitCode !== 0) return ['FAIL', 'Its command fails.'];
  if (ruled) return [ruled.verdict.toUpperCase(), sentence(ruled.evidence, 400)];
  if (ran)
    return ['PASS', sprint.plan?.kind === 'existing' ? 'Its command passes before and after.' : 'Its command passes.'];
  if (hasCanary) return ['PASS', 'Held-out tests pass, and fail on its canary.'];
  return ['INCONCLUSIVE', 'No gate has shown it.'];
}

function criteriaOf(sprint: Sprint, chain: Chain): string {
  const rows = (sprint.contract?.criteria ?? []).map(({ id, kind, text: statement }) => [
    `**${id}** ${kind === 'exec' ? code(cut(oneLine(statement), 120), { inTable: true }) : sentence(statement, 300)}`,
    ...rulingOn(id, sprint, chain),
  ]);
  return rows.length > 0 ? table(['Criterion', 'Ruling', 'Why'], rows) : 'No contract was agreed.';
}

function recommendationOf(sprint: Sprint, chain: Chain): string {
  const { escalation, pullRequest, branch } = sprint;
  if (escalation) return `**BLOCKED** in ${code(escalation.phase)}. The Handoff Document says why, and how to go on.`;
  const where = pullRequest ? `pull request #${pullRequest.number}` : `the branch ${code(branch ?? '')}`;
  const { length } = seriousFindings(chain);
  if (length === 0) return `**SHIP** ${where}. No gate failed, and no serious finding stands.`;
  return `**NEEDS WORK**: no gate failed, but ${where} has ${counted(length, 'serious finding')}.${pullRequest ? ' Comment `/revise` on it to have that mended.' : ''}`;
}

/** A chain's last word. Code derives its recommendation. */
export function orchestrationReport(sprint: Sprint): string {
  const chain = known(sprint, 'chain');
  const isFeature = chainOf(sprint) === 'feature';
  const part = (title: string, body: string | false): string | false => body && `### ${title}\n\n${body}`;
  return blocks(
    '## ORCHESTRATION REPORT',
    dotted(code(commandOf(sprint)), text(sprint.contract?.title ?? storyName(sprint.story)), sprint.ids?.ticket),
    part('Research', researchOf(chain)),
    part('Plan review', isFeature && planReviewOf(sprint, chain)),
    part('Criteria', criteriaOf(sprint, chain)),
    part('Code review', reviewOf(chain.reviews.code, opinionOf(chain, 'code-reviewer'))),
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
