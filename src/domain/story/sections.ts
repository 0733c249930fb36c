import { halfWidth } from '../text/text.ts';
import type { Line } from './lines.ts';

/** What a section that we know is about. */
export type Topic = 'criteria' | 'doneWhen' | 'standingDod' | 'dependencies' | 'order';

const TOPICS: [Topic, RegExp][] = [
  ['criteria', /acceptance criteri(?:a|on)|\bacs?\b|受け?入れ?(?:条件|基準)/g],
  ['doneWhen', /done when|完了条件/g],
  ['standingDod', /definition of done|\bdod\b|完了の定義/g],
  ['dependencies', /dependenc(?:ies|y)|depends on|blocked by|依存関係/g],
  ['order', /^execution order.*/g],
];

const MAX_LABEL = 120;
const BOLD_LABEL =
  /^[^\p{L}\p{N}*_<]*(?::\w+: *)?(?:\*\*|__|<b>|<strong>|<summary>)(.+?)(?:\*\*|__|<\/b>|<\/strong>|<\/summary>)/u;
const PLAIN_LABEL = /^((?::\w+: *)?[^:`]+):(?:[*_]*(?: |$)|(?=[^\0-\x7f]))/;
const JAPANESE_LABEL = /^(?:[■◆▼]|【.*】$)/;
const GHERKIN_WORD = /^(?:scenario|シナリオ|feature|background|examples?|rule|given|when|then|and|but)(?![a-z])/;

interface Label {
  /** `bold` and `plain` labels rank alike, below every heading. */
  style: 'heading' | 'bold' | 'plain' | 'bullet';
  topic: Topic | undefined;
  /** What follows the label on its line. */
  rest: string;
}

/** The words of a label without emoji, emphasis, tags, numbering or remarks in brackets. */
const nameOf = (label: string): string =>
  label
    .normalize('NFKC')
    .toLowerCase()
    .replace(/<[^<>]*>|:\w+:|(?<=\p{L}.*)(?:\([^()]*\)|\[[^[\]]*\]|\{[^{}]*\})/gu, ' ')
    .replace(/\P{L}+/gu, ' ')
    .trim();

/** A label may give its name twice, as in `受け入れ条件 / Acceptance Criteria`, but may say nothing else. */
function topicOf(label: string): Topic | undefined {
  if (label.length < 2 || label.length > MAX_LABEL) return undefined;
  const name = nameOf(label);
  const other = TOPICS.reduce((rest, [, names]) => rest.replace(names, ''), name);
  // `AC1` numbers a criterion.
  if (other.trim() !== '' || /\bac[- ]?\d/i.test(label)) return undefined;
  return TOPICS.find(([, names]) => name.search(names) >= 0)?.[0];
}

function labelOf({ kind, text, box }: Line): Label | undefined {
  if (kind === 'row' || kind === 'gherkin' || box) return undefined;
  const start = halfWidth(text.slice(0, MAX_LABEL));
  const whole = topicOf(text);
  const bold = BOLD_LABEL.exec(start.replace(/^<details[^>]*>/, (tag) => ' '.repeat(tag.length)));
  const isBold = bold !== null && (bold[1]?.endsWith(':') || /^(?: *:|\P{L}*$)/u.test(start.slice(bold[0].length)));
  const [typed = text, name = ''] = (isBold ? bold : PLAIN_LABEL.exec(start)) ?? [];
  const topic = whole ?? topicOf(name);
  const rest = whole ? '' : text.slice(typed.length).replace(/^[\s:：]+/, '');

  if (kind === 'heading') return { style: 'heading', topic, rest: topic ? rest : '' };
  if (kind === 'bullet') return isBold || (whole && name) ? { style: 'bullet', topic, rest } : undefined;
  const isShort = name !== '' && name.split(' ').length <= 4;
  const isLabel = topic || JAPANESE_LABEL.test(text) || ((isBold || isShort) && !GHERKIN_WORD.test(nameOf(name)));
  return isLabel ? { style: isBold || (bold && whole) ? 'bold' : 'plain', topic, rest } : undefined;
}

type Labelled = Line & { label?: Label | undefined };

export const withLabels = (lines: Line[]): Labelled[] => lines.map((line) => ({ ...line, label: labelOf(line) }));

function ends(head: Labelled, line: Labelled, first: Labelled): boolean {
  const [own, next] = [head.label, line.label];
  if (own?.topic === 'dependencies' && own.rest !== '') return true;
  if (own?.style === 'bullet') return line.indent <= head.indent && !line.box;
  if (!next || next.style === 'bullet' || line.indent > head.indent + 1) return false;
  if (next.topic && next.topic !== own?.topic && next.rest === '') return true;
  if (next.style === 'heading') return (line.rank ?? 0) <= (head.rank ?? 6);
  // Plain labels that start right under a bold one divide its list.
  const isSubLabel = own?.style === 'bold' && next.style === 'plain' && first.label?.style === 'plain';
  return own?.style !== 'heading' && !(isSubLabel && first.label?.rest === '');
}

/** The lines of each section on a topic. What follows the label on its own line comes first. */
export function sectionsOn(topic: Topic, lines: Labelled[]): Line[][] {
  const sections: Line[][] = [];
  let open: { head: Labelled; first: Labelled } | undefined;
  for (const [index, line] of lines.entries()) {
    if (open && ends(open.head, line, open.first)) open = undefined;
    if (open) sections.at(-1)?.push(line);
    else if (line.label?.topic === topic) {
      open = { head: line, first: lines[index + 1] ?? line };
      const { rest } = line.label;
      sections.push(rest ? [{ number: line.number, indent: line.indent, kind: 'text', text: rest }] : []);
    }
  }
  return sections;
}
