import { fence, table, text } from '../../../markdown/markdown.ts';
import { counted } from '../../kit/views/parts.ts';
import { ARCHIVED_AT } from '../files/memory.ts';
import { signed } from '../files/rewrite.ts';
import type { Setup } from '../files/setup.ts';
import { figure, meanOf, minimumOf, passes } from '../scores.ts';
import type { Attempt, Crucible } from '../state.ts';

export const passMarks = ({ floor, mean, maxIterations }: Setup): string =>
  `To pass, every item must reach ${floor} and the mean ${mean}, within ${counted(maxIterations, 'iteration')}.`;

export function scoreTable(attempts: readonly Attempt[], setup: Setup): string {
  const against = (score: number, mark: number): string => `${figure(score)}${score < mark ? ' ❌' : ''}`;
  const row = (name: string, cell: (attempt: Attempt) => string): string[] => [name, ...attempts.map(cell)];
  return table(
    row('Iteration', ({ iteration }) => String(iteration)),
    [
      ...setup.checklist.map((item, index) =>
        row(`${index + 1}. ${text(item)}`, ({ marks }) => against(marks[index]?.score ?? 0, setup.floor)),
      ),
      row('**Minimum**', ({ marks }) => against(minimumOf(marks), setup.floor)),
      row('**Mean**', ({ marks }) => against(meanOf(marks), setup.mean)),
      row('**Result**', ({ marks }) => (passes(marks, setup) ? 'pass' : 'fail')),
    ],
  );
}

/** It holds only numbers, so no one's text can break it. */
export function scoreChart(attempts: readonly Attempt[]): string {
  const series = (of: (attempt: Attempt) => string): string => `[${attempts.map(of).join(', ')}]`;
  const lines = [
    'xychart-beta',
    'title "Mean (bars) and minimum (line)"',
    `x-axis "Iteration" ${series(({ iteration }) => `"${iteration}"`)}`,
    'y-axis "Score" 0 --> 1',
    `bar ${series(({ marks }) => figure(meanOf(marks)))}`,
    `line ${series(({ marks }) => figure(minimumOf(marks)))}`,
  ];
  return fence(lines.join('\n  '), 'mermaid');
}

export function memoryLine({ learned }: Crucible): string | false {
  const entries = learned.map(({ number, contribution, isNew }) => {
    const notes = [isNew && 'new', signed(contribution), contribution <= ARCHIVED_AT && 'archived'];
    return `iter ${number} (${notes.filter(Boolean).join(', ')})`;
  });
  return entries.length > 0 && `Memory entries and their contributions: ${entries.join(', ')}.`;
}
