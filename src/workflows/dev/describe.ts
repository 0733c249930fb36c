import { cutMiddle } from '../../domain/text/text.ts';
import { section } from '../kit/agents/describe.ts';
import { type Dispatch, type Result, successId } from './state.ts';

const MAX_RESULT_CHARS = 12_000;

export const describeGoal = ({ goal, criteria }: Dispatch): string =>
  section('goal', goal && [goal, ...criteria.map((text, index) => `${successId(index)}: ${text}`)].join('\n'));

/** An only item needs no link, since every criterion shows it. */
export const describeItems = (items: readonly string[] = []): string =>
  section('items', items.length > 1 ? items.map((text, index) => `${index + 1}. ${text}`).join('\n') : '');

export function describeResult({ name, kind, task, summary, findings, commands, hollow }: Result): string {
  const lines = [
    `## Workstream ${name} (${kind}): ${task}`,
    hollow ?? summary,
    ...findings.map(({ text, place, quote }) => `- ${quote === undefined ? '(no such place cited)' : place}: ${text}`),
    ...commands.map(({ command, output }) => `$ ${command}\n${output}`),
  ];
  return cutMiddle(lines.join('\n'), MAX_RESULT_CHARS);
}

export const describeResults = (results: readonly Result[]): string =>
  section('results', results.map(describeResult).join('\n\n'));
