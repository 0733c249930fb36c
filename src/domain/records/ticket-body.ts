import { type Contract, type Criterion, criterionId } from '../contract.ts';

/** The part of a contract that a ticket keeps as Markdown. */
export type Terms = Pick<Contract, 'scope' | 'criteria' | 'storyProgress'>;

const BULLET = /^ ?(?:[-*+]|\d+[.)])\s+/;
const CODE_SPAN = /^`([^`\n]+)`$/;

const bullet = (text: string): string => `- ${text.replace(/\n(?=[^\n])/g, '\n  ')}`;

/** Backticks around a command are read as Markdown on the bullet's own line, and as shell on the next. */
const criterionLine = ({ kind, text }: Criterion): string =>
  bullet(`${kind}:${kind === 'exec' && CODE_SPAN.test(text) ? '\n' : ' '}${text}`);

export function writeTerms({ scope, criteria, storyProgress }: Terms): string {
  return [
    ['## Scope', ...scope.map(bullet)],
    ['## Acceptance Criteria', ...criteria.map(criterionLine)],
    ['## Story Progress', storyProgress.replace(/(^|\n)(?=[#\\])/g, '$1\\')],
  ]
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

function section(lines: string[], heading: RegExp): string[] {
  const isHeading = (line: string): boolean => /^##?\s/.test(line);
  const start = lines.findIndex((line) => isHeading(line) && heading.test(line));
  if (start < 0) return [];
  const end = lines.findIndex((line, index) => index > start && isHeading(line));
  return lines.slice(start + 1, end < 0 ? undefined : end);
}

/** Each bullet with its indented lines. A section with no bullet is one entry. */
function entries(lines: string[]): string[] {
  const found: string[][] = [];
  for (const line of lines) {
    if (BULLET.test(line)) found.push([line.replace(BULLET, '')]);
    else if (line === '' || /^\s/.test(line)) found.at(-1)?.push(line.replace(/^ {1,2}/, ''));
  }
  return (found.length > 0 ? found : [lines]).map((entry) => entry.join('\n').trim()).filter(Boolean);
}

function criterionOf(entry: string, index: number): Criterion {
  const id = criterionId(index);
  const unboxed = entry.replace(/^\[[ x]\]\s+/i, '');
  const [label = '', kind] = /^\**(exec|assert)(?::\*\*(?= )|\**[:：])[^\S\n]*/i.exec(unboxed) ?? [];
  const text = unboxed.slice(label.length);
  if (kind?.toLowerCase() !== 'exec') return { id, kind: 'assert', text: text.trim() };
  return { id, kind: 'exec', text: text.replace(CODE_SPAN, '$1').trim() };
}

/** Older tickets have a summary in place of a scope, and plain checkboxes, which are judged as `assert`. */
export function readTerms(body: string): Terms {
  const lines = body.split(/\r?\n/);
  const scope = entries(section(lines, /scope(?<!of scope)|スコープ(?!外)/i));
  const progress = section(lines, /story\sprogress/i).map((line) => line.replace(/^\\(?=[#\\])/, ''));
  return {
    scope: scope.length > 0 ? scope : entries(section(lines, /概要|summary|overview/i)),
    criteria: entries(section(lines, /acceptance\scriteria|受け入れ(?:条件|基準)/i)).map(criterionOf),
    storyProgress: progress.join('\n').trim(),
  };
}
