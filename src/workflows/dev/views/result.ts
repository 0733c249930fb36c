import { cut } from '../../../domain/text/text.ts';
import { bullets, code, details, fence, prose, table } from '../../../markdown/markdown.ts';
import { blocks, findingList, sentence } from '../../kit/views/parts.ts';
import { type Dev, type Dispatch, type Result, successId } from '../state.ts';

const MAX_SUMMARY_CHARS = 10_000;

function findingLine({ text, place, quote }: Result['findings'][number]): string {
  if (!place) return sentence(text, 1500);
  const line = `${code(place)}${quote === undefined ? ' (**no such place**)' : ''}: ${sentence(text, 1500)}`;
  return quote ? `${line}\n${fence(quote)}` : line;
}

const resultBody = ({ summary, findings, commands }: Result): string =>
  blocks(
    prose(cut(summary, MAX_SUMMARY_CHARS)),
    bullets(findings.map(findingLine)),
    ...commands.map(({ command, output }) => fence(`$ ${command}\n${output}`, 'text')),
  );

function rulingsTable({ criteria, review }: Dispatch): string {
  const rows = criteria.map((text, index) => {
    const ruling = review?.criteria[index];
    return [
      `${ruling?.verdict === 'pass' ? '✅' : '❌'} **${successId(index)}** ${sentence(text)}`,
      sentence(ruling?.evidence ?? 'Not evaluated.'),
    ];
  });
  return table(['Success criterion', 'The goal-reviewer’s evidence'], rows);
}

/** The answers, findings and output, and the last ruling on the goal. A pull request tells of the changes. */
export function resultReport({ dev }: Dev): string {
  const { review, goal = '' } = dev;
  // A task that was done again is shown as it was done last.
  const results = [...new Map(dev.results.filter(({ hollow }) => !hollow).map((each) => [each.task, each])).values()];
  const shown = results.filter(({ kind, isSkipped }) => kind !== 'development' || isSkipped);
  if (shown.length === 0 && review?.ruling !== 'ACHIEVED') return '';
  const hasHeadings = results.length > 1;
  return blocks(
    `## ${sentence(goal)}`,
    ...shown.map((result) => blocks(hasHeadings && `### ${sentence(result.task, 120)}`, resultBody(result))),
    review?.findings[0] && `The goal-reviewer found:\n\n${findingList(review.findings)}`,
    review && details(`Goal review: ${review.ruling}`, blocks(sentence(review.summary, 2000), rulingsTable(dev))),
  );
}
