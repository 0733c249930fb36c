import { z } from 'zod';
import { Problem } from '../problem.ts';
import { withoutInvisible } from '../text/invisible.ts';
import { LINE_BREAK } from '../text/markdown-blocks.ts';
import { fileText, oneLine } from '../text/text.ts';
import { maskHidden, visibleText } from '../text/visible-text.ts';
import { dependenciesOf, refuseCycles } from './dependencies.ts';
import { splitTitle } from './id.ts';
import { itemLines, itemText } from './items.ts';
import { type Line, linesOf } from './lines.ts';
import { withLabels } from './sections.ts';
import { inExecutionOrder, membersOf } from './set.ts';

export const Story = z.object({
  /** Null when the title has none; the number then stands for it. */
  id: z.string().nullable(),
  title: z.string(),
  /** The Story's own part of the visible Markdown. */
  body: z.string(),
  items: z.array(z.object({ text: z.string(), met: z.boolean() })),
  /** Story ids and `#numbers`. `linksOf` has those that name their repository. */
  dependsOn: z.array(z.string()),
});
export type Story = z.infer<typeof Story>;

export interface StoryText {
  title: string;
  body: string;
}

const MAX_KIB = 256;

function refuseOversized(text: string): void {
  if (Buffer.byteLength(text) <= MAX_KIB * 1024) return;
  throw new Problem(`The Story is larger than ${MAX_KIB} KiB. Split it, or link to long logs and data instead.`);
}

function storyOf({ id, title }: Pick<Story, 'id' | 'title'>, body: string, lines: Line[]): Story {
  const items = itemLines(lines).map(({ text, box }) => ({ text, met: box === 'ticked' }));
  return {
    id,
    title,
    body: body.replace(/^\s*\n/, '').trimEnd(),
    items: items.length > 0 ? items : [{ text: title, met: false }],
    dependsOn: dependenciesOf(lines).filter((name) => !name.includes('/')),
  };
}

/** The Stories of an issue or a file, in execution order. */
export function readStories(text: StoryText): { stories: Story[]; isSet: boolean } {
  refuseOversized(text.title + text.body);
  const own = splitTitle(oneLine(withoutInvisible(text.title)).normalize());
  const visible = visibleText(text.body);
  const lines = withLabels(linesOf(visible));
  const members = membersOf(lines);

  // One such heading in an issue that has an id or items of its own only mentions another Story.
  const isOutside = ({ number }: Line): boolean =>
    members.every(({ heading, end = Infinity }) => number < heading.number || number >= end);
  const isSet = members.length === 1 ? !own.id && itemLines(lines.filter(isOutside)).length === 0 : members.length > 1;
  if (!isSet && own.title === '') throw new Problem('The Story has no title. Give it one.');

  const source = visible.split('\n');
  const stories = isSet
    ? inExecutionOrder(members, lines).map((member) =>
        storyOf(member, source.slice(member.heading.number + 1, member.end).join('\n'), member.lines),
      )
    : [storyOf(own, visible, lines)];
  refuseCycles(stories);
  return { stories, isSet };
}

/** The dependencies that are written as `owner/name#1` or as an address. */
export const linksOf = ({ body }: Story): string[] =>
  dependenciesOf(withLabels(linesOf(body))).filter((name) => name.includes('/'));

/** False for a Story whose title stands in for its items. */
export const hasItems = ({ title, items }: Pick<Story, 'title' | 'items'>): boolean =>
  items.some(({ text }) => text !== title);

/** Names an item within its issue. `member` is its Story's id, where the issue is a set. */
export const itemKey = (member: string | null, text: string): string => `${member ?? ''} ${text}`;

export const itemsOf = ({
  stories,
  isSet,
}: ReturnType<typeof readStories>): (Story['items'][number] & { member: string | null; key: string })[] =>
  stories.flatMap(({ id, items }) => {
    const member = isSet ? id : null;
    return items.map((item) => ({ ...item, member, key: itemKey(member, item.text) }));
  });

export const withoutTicks = (body: string): string => body.replace(/[[［]\p{Zs}?[xX]?[\]］]|[☐☑]/gu, '');

export function splitStoryFile(text: string): StoryText {
  refuseOversized(text);
  const content = fileText(text, 'The Story file').trimStart();
  const [firstLine, title] = /^[#＃](?![#＃])([^\r\n]*)(?:\r\n?|\n)?/.exec(content) ?? [];
  if (!firstLine || !title?.trim()) {
    throw new Problem('A Story file starts with its title, as `# Export invoices`. Add that as the first line.');
  }
  return { title: title.trim().replace(/\s#+$/, '').trim(), body: content.slice(firstLine.length) };
}

/** Ticks the item's box and changes no other byte. `storyId` says which Story of a set has the item. */
export function tickItem(body: string, wanted: string, storyId?: string | null): string {
  const lines = withLabels(linesOf(visibleText(body)));
  const members = membersOf(lines);
  const member = members.find(({ id }) => id === storyId);
  if (!member && storyId?.startsWith('S-') && members.length > 1) return body;
  const item = itemLines(member?.lines ?? lines).find(({ text, box }) => text === itemText(wanted) && box === 'empty');
  if (!item) return body;

  const previousBreak = [...body.matchAll(LINE_BREAK)][item.number - 1];
  const lineStart = previousBreak ? previousBreak.index + previousBreak[0].length : 0;
  const [line = ''] = maskHidden(body).slice(lineStart).split(LINE_BREAK, 1);
  const box = /(?<=[[［])\p{Zs}?(?=[\]］])|☐/u.exec(line);
  if (!box) return body;
  const at = lineStart + box.index;
  return body.slice(0, at) + (box[0] === '☐' ? '☑' : 'x') + body.slice(at + box[0].length);
}
