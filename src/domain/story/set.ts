import { Problem } from '../problem.ts';
import { halfWidth } from '../text/text.ts';
import { STORY_ID, splitTitle, storyId } from './id.ts';
import { entriesOf } from './items.ts';
import type { Line } from './lines.ts';
import { sectionsOn } from './sections.ts';

/** A `### S-01: title` section. */
export interface Member {
  id: string;
  title: string;
  heading: Line;
  lines: Line[];
  /** The number of the first line after it, unless it runs to the end. */
  end?: number;
}

const ANY_ID = new RegExp(`(?<![a-z0-9])${STORY_ID}(?![a-z0-9])`, 'i');

export function membersOf(lines: Line[]): Member[] {
  const members: Member[] = [];
  let open: Member | undefined;
  for (const line of lines) {
    if (line.rank !== undefined) {
      const isOrder = /^\P{L}*execution order/iu.test(line.text);
      const { id, title, isSetOff } = splitTitle(line.text);
      const starts = id !== null && isSetOff;
      if (open && (starts || isOrder || line.rank <= (open.heading.rank ?? 0))) {
        open.end = line.number;
        open = undefined;
      }
      if (starts) {
        open = { id, title, heading: line, lines: [] };
        members.push(open);
        continue;
      }
    }
    open?.lines.push(line);
  }
  return members;
}

function listedOrder(lines: Line[]): string[] {
  return sectionsOn('order', lines).flatMap((section) => {
    // With the order above the Stories, their sections lie under its heading.
    const firstStory = section.findIndex(({ kind, text }) => kind === 'heading' && splitTitle(text).isSetOff);
    const own = firstStory < 0 ? section : section.slice(0, firstStory);
    const entries = entriesOf(own).map(({ text }) => text);
    const texts = entries.length > 0 ? entries : own.flatMap(({ text }) => text.split(/→|->/));
    return texts.flatMap((text) => ANY_ID.exec(halfWidth(text))?.[0] ?? []).map(storyId);
  });
}

/** Those that `Execution Order` lists, then the others as they are written. */
export function inExecutionOrder(members: Member[], lines: Line[]): Member[] {
  const byId = new Map<string, Member>();
  for (const member of members) {
    if (byId.has(member.id)) throw new Problem(`Two Stories have the id ${member.id}. Give each an id of its own.`);
    byId.set(member.id, member);
  }
  return [...new Set([...listedOrder(lines), ...byId.keys()])].map((id) => {
    const member = byId.get(id);
    if (member) return member;
    throw new Problem(
      `Execution Order lists ${id}, but there is no \`### ${id}: title\` section. Add it, or take it off the list.`,
    );
  });
}
