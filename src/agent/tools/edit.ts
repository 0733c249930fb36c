import { z } from 'zod';
import { Problem } from '../../domain/problem.ts';
import { splitLines, usualEnd, withEndsOf } from '../../domain/text/line-ends.ts';
import { refuseOtherEncoding, textOf } from './text-file.ts';
import { inWorkspace, type Tool, WorkspacePath } from './tool.ts';

const Change = z.object({
  old: z.string().min(1).describe('Text that occurs exactly once in the file, without line numbers'),
  new: z.string(),
  all: z.boolean().optional().describe('Replace `old` wherever it occurs'),
});
type Change = z.infer<typeof Change>;

const Input = z.object({
  path: WorkspacePath,
  ...Change.partial().shape,
  edits: z
    .array(Change)
    .optional()
    .describe('For several places. Each `old` is looked for in the file as it was before this call'),
});
type Input = z.infer<typeof Input>;

interface Replacement {
  start: number;
  end: number;
  text: string;
}

const MAX_LINES_NAMED = 20;

const linesBefore = (text: string, offset: number): number => text.slice(0, offset).split('\n').length - 1;

function changesIn({ old, new: replacement, all, edits = [] }: Input): Change[] {
  if (old !== undefined && replacement !== undefined) return [{ old, new: replacement, all }, ...edits];
  if (old === undefined && replacement === undefined && edits.length > 0) return edits;
  throw new Problem('Give both `old` and `new`, or a list of them in `edits`.');
}

/** Two matches may overlap, and are then as ambiguous as any others. */
function placesOf({ old, all }: Change, text: string): number[] {
  const places: number[] = [];
  for (let at = text.indexOf(old); at >= 0; at = text.indexOf(old, at + (all ? old.length : 1))) places.push(at);
  return places;
}

function whyUnclear(places: number[], { all }: Change, text: string, file: string): string | undefined {
  if (places.length === 0) return `is not in ${file}. Read the file, and copy the text with its white space.`;
  if (places.length === 1 || all) return undefined;
  const lines = places.slice(0, MAX_LINES_NAMED).map((at) => linesBefore(text, at) + 1);
  const more = places.length > lines.length ? ` and ${places.length - lines.length} more` : '';
  return `is in ${file} more than once, at lines ${lines.join(', ')}${more}. Add the lines around it, or set \`all\`.`;
}

/** What to replace in `text`, or why that is not clear. */
function replacementsFor(change: Change, text: string, file: string): Replacement[] | string {
  const lines = splitLines(text);
  const mark = text.startsWith('\uFEFF') ? '\uFEFF' : '';
  // `read` shows no carriage returns, so one that the model types is meant.
  const isExact = change.old.includes('\r');
  const shown = isExact ? text : mark + lines.map((line) => line.text + (line.end && '\n')).join('');
  const inFile = (offset: number): number =>
    offset + lines.slice(0, linesBefore(shown, offset)).filter(({ end }) => end.length > 1).length;
  const replacementAt = (at: number): Replacement => {
    if (isExact) return { start: at, end: at + change.old.length, text: change.new };
    const [start, end] = [inFile(at), inFile(at + change.old.length)];
    const usual = lines[linesBefore(shown, at)]?.end || usualEnd(lines);
    return { start, end, text: withEndsOf(splitLines(text.slice(start, end)), change.new, usual) };
  };
  const places = placesOf(change, shown);
  return whyUnclear(places, change, shown, file) ?? places.map(replacementAt);
}

function replacementsOf(changes: Change[], text: string, file: string): Replacement[] {
  const found = changes.map((change) => replacementsFor(change, text, file));
  const faults = found.flatMap((one, index) =>
    typeof one === 'string' ? `\`old\` ${changes.length > 1 ? `of edit ${index + 1} ` : ''}${one}` : [],
  );
  const sorted = found.flatMap((one) => (typeof one === 'string' ? [] : one)).sort((a, b) => a.start - b.start);
  const overlap = sorted.find(({ start }, index) => start < (sorted[index - 1]?.end ?? 0));
  if (overlap) faults.push(`Two edits overlap at line ${linesBefore(text, overlap.start) + 1}. Join them into one.`);
  if (faults.length > 0) throw new Problem([...faults, 'Nothing was changed.'].join('\n'));
  return sorted;
}

export const edit: Tool<Input> = {
  name: 'edit',
  description:
    'Replaces text in a UTF-8 file, and keeps every other byte. Give `old` and `new` for one place, or `edits` for several: then all are made, or none.',
  input: Input,
  async use(input, { checkout, allowWrite }) {
    const file = inWorkspace(input.path);
    allowWrite(file);
    const changes = changesIn(input);
    const before = textOf(await checkout.readFile(file), file);
    const made = replacementsOf(changes, before, file);
    const parts = made.map(({ start, text }, index) => before.slice(made[index - 1]?.end ?? 0, start) + text);
    const after = parts.join('') + before.slice(made.at(-1)?.end);
    await refuseOtherEncoding(checkout, file, after);
    await checkout.writeFile(file, after);
    return `Edited ${file}${made.length > 1 ? ` in ${made.length} places` : ''}.`;
  },
};
