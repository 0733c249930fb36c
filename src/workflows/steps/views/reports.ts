import { issueLinksIn } from '../../../domain/issue-links.ts';
import type { Ticket } from '../../../domain/records/ticket.ts';
import { oneLine } from '../../../domain/text/text.ts';
import { visibleText } from '../../../domain/text/visible-text.ts';
import type { Finding, Ruling, Verdict } from '../../../domain/verdict.ts';
import { counted } from '../../../gates/runtime/words.ts';
import { defuse, printable, withoutMentions } from '../../../markdown/defuse.ts';
import { bullets, code, details, fence, plain, prose, table, text } from '../../../markdown/markdown.ts';
import { filledTemplate } from '../../../markdown/template.ts';
import { commandOf, storyName } from '../../kit/state/work.ts';
import { blocks, findingList, sentence } from '../../kit/views/parts.ts';
import { opinionOf, type ReviewView, reviewWith } from '../../kit/views/review.ts';
import type { Description } from '../roles/pr-describer.ts';
import type { Reviewed, SingleStep } from '../state.ts';

export interface TriedItem extends Ruling {
  text: string;
}

const short = (commit: string): string => commit.slice(0, 7);

export const subjectOf = ({ head, base }: SingleStep): string =>
  head ? `${short(head)}, against ${code(base.branch)}` : `${code(base.branch)} at ${short(base.commit)}`;

export const refusal = (step: SingleStep, problem: string): string =>
  blocks(`${code(commandOf(step))} cannot run.`, prose(problem));

export const unanswered = (reason: string): string =>
  blocks('This question got no answer.', prose(reason), 'To try again, ask again: with a mention, or after `/ask`.');

/** `listed` are the findings that are not shown elsewhere. */
function reviewBody(step: Reviewed, listed: Finding[]): string {
  const { summary, findings } = step.review;
  return blocks(
    `## Review: ${findings.length > 0 ? counted(findings.length, 'finding') : 'no findings'}`,
    prose(summary),
    findingList(listed),
    `A model read ${subjectOf(step)}, and this is not an approval. ${opinionOf(step, 'code-reviewer') ?? ''}`,
  );
}

export const reviewReport = (step: Reviewed): string => reviewBody(step, step.review.findings);

export const reviewOf = (step: Reviewed): ReviewView =>
  reviewWith(step.review.findings, (unplaced) => reviewBody(step, unplaced));

export function descriptionReport(step: SingleStep, description: Description, template: string | undefined): string {
  const { title, changes, notes } = description;
  const summary = blocks(
    prose(description.summary),
    bullets(changes.map((change) => sentence(change))),
    notes && prose(notes),
  );
  const testing = prose(description.testing ?? '');
  const filled = template ? filledTemplate(template, { summary, testing, issue: undefined }) : '';
  // A template may have no heading for one of the two.
  const body = blocks(
    !filled.includes(summary) && summary,
    filled,
    !filled.includes(testing) && `### Testing\n\n${testing}`,
    // A model's links are defused. The author's own must still work once this replaces their text.
    ...issueLinksIn(step.story.body).map(({ phrase }) => phrase),
  );
  return blocks(
    '## Proposed description',
    `A model wrote this for ${subjectOf(step)}. Nothing was edited.`,
    title && `**Title:** ${text(title)}`,
    '---',
    body,
    details('The Markdown, to copy', fence(body, 'markdown')),
  );
}

const MARKS = { pass: '✅', fail: '❌' };

export function evaluationReport(
  step: SingleStep,
  { report, items, isMet, links }: { report: Verdict; items: TriedItem[]; isMet: boolean; links: string[] },
): string {
  const met = items.filter(({ verdict }) => verdict === 'pass');
  const rows = items.map((item) => [`${MARKS[item.verdict]} ${sentence(item.text)}`, sentence(item.evidence)]);
  return blocks(
    `## Evaluation ${isMet ? 'passed' : 'failed'}: ${met.length} of ${counted(items.length, 'item')} met`,
    `A model tried **${text(storyName(step.story))}** on ${subjectOf(step)}.`,
    prose(report.summary),
    table(['Item', 'Evidence'], rows),
    findingList(report.findings),
    links.length > 0 && `Screenshots: ${links.map((url, index) => `[${index + 1}](${url})`).join(', ')}.`,
  );
}

/** A ticket's body is Markdown from the repository, and keeps its headings. */
export const ticketIssue = ({
  ticket_id: id,
  title,
  body,
  story_issue_number: story,
}: Ticket): { title: string; body: string } => ({
  title: `${id}: ${plain(oneLine(title))}`,
  body: blocks(withoutMentions(defuse(printable(visibleText(body)))).trim(), story ? `Part of #${story}` : undefined),
});

export function ticketReport(ticket: Ticket, issue: number | undefined): string {
  if (issue) return `${code(ticket.ticket_id)} is issue #${issue}.`;
  const { title, body } = ticketIssue(ticket);
  return blocks('A local run files no issue. This is what it would say.', `# ${text(title)}`, body);
}
