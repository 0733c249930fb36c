import { CONFIG_PATH } from '../../../domain/config/config.ts';
import { cut, oneLine } from '../../../domain/text/text.ts';
import { bullets, code, details, fence, plain, prose, table } from '../../../markdown/markdown.ts';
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

const MAX_CHARS = 2000;

export interface Fault {
  step: string;
  error: string;
}

interface BugIssue {
  title: string;
  body: string;
}

export const KIND_NAMES: Record<Result['kind'], string> = {
  qa: 'Q&A',
  operations: 'Operations',
  investigation: 'Investigation',
  development: 'Development',
};

export const limitNotice = (name: string | undefined, maxDepth: number): string =>
  `Splitting is limited to depth ${maxDepth}, so ${name ? `the workstream ${code(name)}` : 'this request'} runs as one. To let it split, raise \`dev.maxDepth\` in ${code(CONFIG_PATH)}.`;

export const adaptiveNotice = ({ step, error }: Fault, kind: Result['kind'], bug: string): string =>
  blocks(
    `**[ADAPTIVE]** The step ${code(step)} broke, so the task now runs directly as ${KIND_NAMES[kind]}.`,
    fence(cut(error, MAX_CHARS), 'text'),
    bug,
  );

export const faultNotice = (step: string, bug: string): string =>
  blocks(`The failure in ${code(step)} may be a fault of Sprintwright itself.`, bug);

export const bugIssue = ({ config, dev }: Dev, { step, error }: Fault, task: string): BugIssue => ({
  title: plain(cut(`/dev broke in ${step}: ${oneLine(error).split('. ')[0]}`, 120)),
  body: blocks(
    `### Error in ${code(step)}`,
    fence(cut(error, MAX_CHARS), 'text'),
    '### To reproduce',
    fence(`/dev ${cut(task, MAX_CHARS)}`, 'text'),
    bullets([
      `Depth: ${dev.depth} of ${config.dev.maxDepth}`,
      `Configured models: ${code(JSON.stringify(config.models))}`,
    ]),
  ),
});

export const filedBug = (url: string): string => `It is filed as a bug: ${url}`;

export const unfiledBug = ({ title, body }: BugIssue, refusal?: string): string =>
  blocks(
    refusal && `The bug could not be filed. ${sentence(refusal)}`,
    details('A bug report, ready to paste', fence(`${title}\n\n${body}`, 'markdown')),
  );
