import { z } from 'zod';
import { Problem } from '../../../domain/problem.ts';
import { type Line, linesOf } from '../../../domain/story/lines.ts';
import { oneLine, plainSpaces } from '../../../domain/text/text.ts';
import { visibleText } from '../../../domain/text/visible-text.ts';
import { Parameters, readParameters } from '../parameters.ts';
import { checkedText, folded, type Language, labelled, unmarked, WORDING } from './wording.ts';

export const SETUP_PATH = '.crucible/config.md';

/** What `config.md` says. */
export const Setup = Parameters.extend({ task: z.string(), type: z.string(), checklist: z.array(z.string()) });
export type Setup = z.infer<typeof Setup>;

const MAX_CHARS = 50_000;
const MAX_ITEMS = 30;

const HEADINGS = {
  task: /^\d*(?:task(?:definition)?|タスク(?:定義)?)$/,
  type: /^\d*(?:tasktype|タスク種別)$/,
  checklist: /^\d*(?:checklist|チェックリスト)$/,
  parameters: /^\d*(?:parameters?|パラメーター?)$/,
};
type Field = keyof typeof HEADINGS;
const FIELDS = Object.keys(HEADINGS) as Field[];

interface Part {
  head: Line;
  /** The number of the first line after it. */
  end: number;
  lines: Line[];
}

const names = (line: Line, field: Field): boolean =>
  HEADINGS[field].test(folded(labelled(line.text).name.replace(/[(（].*/, '')));

/** A field with no heading may have a label, such as `**Task**` or `Task type: Guide`. */
function headsOf(lines: readonly Line[], field: Field): Line[] {
  const named = lines.filter((line) => line.kind !== 'row' && names(line, field));
  const rank = named.reduce((highest, line) => Math.min(highest, line.rank ?? Infinity), Infinity);
  return named.filter((line) => (line.rank ?? Infinity) === rank && (line.rank || line.kind === 'text'));
}

function partsOf(lines: readonly Line[]): Partial<Record<Field, Part>> {
  const heads = FIELDS.map((field) => ({ field, own: headsOf(lines, field) }));
  const isHead = new Set(heads.flatMap(({ own }) => own));
  const parts: Partial<Record<Field, Part>> = {};
  for (const { field, own } of heads) {
    const [head, second] = own;
    if (!head) continue;
    if (second && field !== 'parameters') {
      throw new Problem(`\`${SETUP_PATH}\` line ${second.number + 1}: \`${WORDING.en[field]}\` comes twice. Keep one.`);
    }
    const after = lines.filter(({ number }) => number > head.number);
    const end = after.find((line) => isHead.has(line) || (line.rank ?? 7) <= (head.rank ?? 6))?.number ?? Infinity;
    parts[field] = { head, end, lines: after.filter(({ number }) => number < end) };
  }
  return parts;
}

/** What is wrapped or nested under an item belongs to it. With no list at all, each line is an item. */
function itemsOf(lines: readonly Line[]): string[] {
  const said = lines.filter(({ kind }) => kind !== 'heading');
  const first = said.find(({ kind }) => kind === 'bullet' || kind === 'row');
  const items: string[][] = [];
  for (const [index, line] of said.entries()) {
    const isNested = first && line.indent > first.indent + 1;
    if (!first || (line.kind !== 'text' && !isNested)) items.push([line.text.replace(/^\d+ \| /, '')]);
    else if (isNested || said[index - 1]?.number === line.number - 1) items.at(-1)?.push(line.text);
  }
  return items.map((item) => oneLine(item.join(' '))).filter(Boolean);
}

/** As it is written, without a heading's underline before it or a rule after it. */
function textBelow({ head, end }: Part, visible: string): string {
  const lines = plainSpaces(visible)
    .normalize()
    .split('\n')
    .slice(head.number + 1, end)
    .map((line) => line.trimEnd());
  const says = (line: string): boolean => /[^-=_* ]/.test(line);
  return lines.slice(lines.findIndex(says), lines.findLastIndex(says) + 1).join('\n');
}

export function readSetup(decoded: string): Setup {
  const visible = visibleText(checkedText(decoded, SETUP_PATH, MAX_CHARS));
  const lines = linesOf(visible);
  const parts = partsOf(lines);
  const besideHead = (part: Part | undefined): string => labelled(part?.head.text ?? '').value;
  const task = `${besideHead(parts.task)}\n${parts.task ? textBelow(parts.task, visible) : ''}`.trim();
  const type = besideHead(parts.type) || unmarked(parts.type?.lines[0]?.text ?? '');
  const checklist = itemsOf(parts.checklist?.lines ?? []);

  const lacks = (field: Field, what: string): Problem =>
    new Problem(
      `\`${SETUP_PATH}\` has no ${WORDING.en[field].toLowerCase()}. Write ${what} under \`## ${WORDING.en[field]}\` (or \`## ${WORDING.ja[field]}\`).`,
    );
  if (!task) throw lacks('task', 'what to make');
  if (!folded(type)) throw lacks('type', 'a short name, such as `Release notes`,');
  if (checklist.length === 0) throw lacks('checklist', 'a list of 5 to 8 items');
  if (checklist.length > MAX_ITEMS) {
    throw new Problem(`\`${SETUP_PATH}\` has ${checklist.length} checklist items. Keep at most ${MAX_ITEMS}.`);
  }
  // Parameters count under any other heading too, so that a misspelt one does not bring the defaults in silence.
  const taken = new Set([parts.task, parts.checklist].flatMap((part) => part?.lines ?? []));
  const listed = new Set(parts.parameters?.lines);
  const rest = lines.filter((line) => !taken.has(line));
  return { task, type, checklist, ...readParameters(rest, (line) => listed.has(line), SETUP_PATH) };
}

export const numbered = (checklist: readonly string[]): string =>
  checklist.map((item, index) => `${index + 1}. ${item}`).join('\n');

export function writeSetup(setup: Setup, language: Language): string {
  const words = WORDING[language];
  const parameters = Parameters.keyof().options.map((key) => `- ${words[key]}: ${setup[key]}`);
  return `${[
    `# ${words.title}`,
    `## ${words.task}\n${setup.task}`,
    `## ${words.type}\n${setup.type}`,
    `## ${words.checklist}\n${numbered(setup.checklist)}`,
    `## ${words.parameters}\n${parameters.join('\n')}`,
  ].join('\n\n')}\n`;
}
