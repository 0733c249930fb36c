import { halfWidth, oneLine } from '../text/text.ts';
import type { Line } from './lines.ts';
import { sectionsOn, type Topic } from './sections.ts';

const NO_ANSWER =
  /^(?:no response|n\/a|none|tbd|tba|todo|to be (?:defined|determined)|etc|x{3,}|なし|未定|lorem ipsum(?: dolor(?: sit(?: amet(?:,? consectetur.*)?)?)?)?)$/;
/** A gap to fill, in any brackets. A link, a list of values and an object are none. */
const SLOT = /\[[^[\]"',]*\](?![([])|\{\{[^{}]*\}\}|\{[^{}"':,]*\}|<[^<>]*>|&lt;[^&]*&gt;|\.{3,}|…/g;
const FRAME = /\b(?:given|when|then|and|but|scenario(?: outline)?|as an?|i want(?: to)?|so that|e\.g)\b/g;

const NOUN = '(?:(?:acceptance )?criteri(?:on|a)|requirements?|ac)';
const ANY_NOUN = `(?:${NOUN}|items?|tasks?|conditions?)`;
const PROMPTS = [
  String.raw`(?:(?:first|second|third|another|your|example) )?${NOUN}(?: ?#?(?:\d+|one|two|three|[a-cn]))?`,
  String.raw`(?:item|task|condition|条件|基準|項目) ?#?\d+`,
  `(?:add|describe|list|write|enter|insert|put|fill in) (?:(?:your|the|more|any|other) )*(?:${NOUN}(?: here| below)?|${ANY_NOUN} (?:here|below))`,
  `(?:your )?${ANY_NOUN}(?: go(?:es)?)? here`,
  '(?:replace|delete|remove) this (?:line|text|placeholder)(?: with your .*| if .*)?',
  'ここに(?:.*(?:条件|基準|項目|要件|内容)を?)?(?:(?:記入|記載|入力)(?:する|します|して)?|書(?:く|きます|いて))(?:ください|下さい)?[。｡]?',
];
const PROMPT = new RegExp(`^(?:${PROMPTS.join('|')})$`);
const MAX_CHARS = 300;

/** Whether a line is what a template left for its author to fill in, or says nothing at all. */
function isPlaceholder(text: string): boolean {
  if (text.length > MAX_CHARS) return false;
  const plain = halfWidth(text).toLowerCase();
  const unfilled = plain.replace(SLOT, ' ');
  const rest = unfilled === plain && /\p{L}/u.test(plain.replace(FRAME, '')) ? plain : unfilled.replace(FRAME, ' ');
  const words = rest.replace(/^[\s*_():.,\\-]+|[\s*_():.,\\-]+$/g, '');
  return words === '' || NO_ANSWER.test(words) || PROMPT.test(words);
}

/** The first of these that has items gives the Story's; the others are context for the planner. */
const PRECEDENCE: Topic[] = ['criteria', 'doneWhen', 'standingDod'];

const SCENARIO = /^[*_]*(?:scenario(?: outline| template)?|シナリオ(?:アウトライン)?) ?\d*[*_]*:/i;
const STEP = /^[*_]*(?:(?:given|when|then|and|but)(?![a-z])|前提|もし|ならば|かつ|しかし)/i;
const GIVEN = /^[*_]*(?:given(?![a-z])|前提)/i;
const THEN = /^[*_]*(?:then(?![a-z])|ならば)/i;
/** Such as `For example:`. A line that also holds a sentence is more than that. */
const LEAD_IN = /^[^.。]*[:：][*_]*$/;
const ONLY_TAGS = /^(?:<[^<>]*>\s*)+$/;
const STRUCK_OUT = /^(?:~~[^~]+~~|<(del|s)>[^<]+<\/\1>)\.?$/;
/** What only lays a line out. A code span comes first, so that nothing is taken from inside one. */
const LAYOUT = /(`[^`]*`)|<\/?br ?\/?>|&nbsp;|(?:<\/(?:p|li|ul|ol|div|details)>){1,5}$|^<p>|(?<!\\)\\$/gi;

/** An item's words. Tickets name items by these. */
export const itemText = (text: string): string => {
  const bare = text.replace(LAYOUT, (_, code?: string) => code ?? ' ');
  return bare === text ? text : oneLine(bare);
};

const isScenario = ({ kind, text }: Line): boolean => kind !== 'bullet' && SCENARIO.test(halfWidth(text));

function belongsTo(item: Line, line: Line): boolean {
  if (!isScenario(item)) return item.kind === 'bullet' && line.indent >= item.indent + 2;
  if (isScenario(line)) return false;
  if (line.kind === 'heading') return (line.rank ?? 0) > (item.rank ?? 6);
  return line.kind !== 'bullet' || item.kind === 'heading' || line.indent > item.indent || STEP.test(line.text);
}

/** The steps from a `Given` on. They are a scenario, although no line names one, if they come to a `Then`. */
function stepsFrom(section: Line[], start: number): { steps: Line[]; isWhole: boolean } {
  const steps = section.slice(start, start + 1);
  const [given] = steps;
  if (!given || given.box || given.kind === 'row' || !GIVEN.test(given.text)) return { steps: [], isWhole: false };
  let isWhole = /\bwhen\b/i.test(given.text) && /\bthen\b/i.test(given.text);
  if (isWhole && given.kind === 'bullet') return { steps, isWhole };
  for (let line = section[start + 1]; line; line = section[start + steps.length]) {
    const isWrapped = line.kind !== 'bullet' && line.number - 1 === steps.at(-1)?.number && !isScenario(line);
    const isOwn = line.kind === given.kind && !line.box && (STEP.test(line.text) || isWrapped);
    if (!isOwn || (isWhole && GIVEN.test(line.text))) break;
    isWhole ||= THEN.test(line.text);
    steps.push(line);
  }
  return { steps, isWhole };
}

/** `steps` are the lines of a scenario that no line names. */
type Entry = Line & { nested: Line[]; steps: Line[] };

/** The bullets, table rows and scenarios of a section, each with what is nested under it. */
export function entriesOf(section: Line[]): Entry[] {
  const entries: Entry[] = [];
  let current: Entry | undefined;
  let [taken, tried] = [0, 0];
  for (const [index, line] of section.entries()) {
    if (index < taken) continue;
    if (current && belongsTo(current, line)) {
      current.nested.push(line);
      continue;
    }
    const { steps = [], isWhole = false } = index < tried ? {} : stepsFrom(section, index);
    tried = Math.max(tried, index + steps.length);
    if (isWhole) taken = tried;
    const isEntry = isWhole || line.kind === 'bullet' || line.kind === 'row' || isScenario(line);
    const own = isScenario(line) ? line.text.replaceAll('**', '') : line.text;
    if (isEntry)
      entries.push({
        ...line,
        text: isWhole ? steps.map(({ text }) => text).join(' ') : own,
        nested: [],
        steps: isWhole ? steps : [],
      });
    const isWrapped = !isEntry && line.kind === 'text' && section[index - 1]?.number === line.number - 1;
    if (!isWrapped) current = isEntry && line.text !== '' ? entries.at(-1) : undefined;
  }
  return entries;
}

const says = ({ text }: Line): boolean => !ONLY_TAGS.test(text) && !isPlaceholder(text);

function itemsIn(written: Line[]): Line[] {
  const section = written.map((line) => (line.kind === 'gherkin' ? line : { ...line, text: itemText(line.text) }));
  const entries = entriesOf(section);
  const items = entries.filter((entry) => !STRUCK_OUT.test(entry.text) && (says(entry) || entry.nested.some(says)));
  // Beside a list, prose is context. Beside bare steps it is the rule of which they are an example.
  if (entries.some(({ kind, steps }) => kind === 'bullet' || steps.length === 0)) return items;
  const steps = new Set(entries.flatMap((entry) => entry.steps));
  const isOfSteps = (line: Line): boolean =>
    steps.size > 0 && (steps.has(line) || line.kind === 'gherkin' || LEAD_IN.test(line.text));
  const prose = section.filter(
    (line) =>
      line.kind !== 'heading' && !isOfSteps(line) && !/^\W*(?:depends on|blocked by)/i.test(line.text) && says(line),
  );
  const rule = prose[0] ? [{ ...prose[0], text: prose.map(({ text }) => text).join(' ') }] : [];
  return [...rule, ...items].sort((one, other) => one.number - other.number);
}

/** Two items with the same words, as under two sub-headings, are two: meeting one must not meet the other. */
function toldApart(items: Line[]): Line[] {
  const counts = new Map<string, number>();
  return items.map((item) => {
    const count = (counts.get(item.text) ?? 0) + 1;
    counts.set(item.text, count);
    return count > 1 ? { ...item, text: `${item.text} (${count})` } : item;
  });
}

/** The lines that are the Definition of Done's items. */
export function itemLines(lines: Line[]): Line[] {
  const candidates = PRECEDENCE.map((topic) => sectionsOn(topic, lines).flatMap(itemsIn));
  return toldApart(candidates.find((items) => items.length > 0) ?? []);
}
