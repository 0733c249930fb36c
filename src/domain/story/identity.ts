import { createHash } from 'node:crypto';
import type { Ticket } from '../records/ticket.ts';
import { type Story, withoutTicks } from './story.ts';

/** Where a Story is written. */
export interface Home {
  issue: number | null;
  /** Its file in the repository. */
  specReference: string | null;
  /** Its file, in the repository or outside it. Unset for an issue. */
  file: string | undefined;
  /** It shares that place with other Stories. */
  isMember: boolean;
}

const digestOf = (...parts: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 12);

/**
 * An issue's number is a Story's identity. A file has no such thing: it is edited, moved, and written over with the
 * next Story. So it has several keys, of which a change to its items, to its title or to its place each leave one.
 */
export function keysOf({ id, title, body, items }: Story, { file, isMember }: Home): string[] | undefined {
  if (file === undefined) return undefined;
  // Unrelated Stories often have one item in common.
  const byItems = items.length > 1 ? [digestOf(file, isMember && id, items.map(({ text }) => text).sort())] : [];
  return [digestOf(file, id, title), ...byItems, digestOf(id, title, withoutTicks(body))];
}

/** The plugin's tickets may name the spec beside a Story's file. */
const storyFileOf = (reference: string): string => reference.replace(/-spec\.md(?:#.*)?$|-story\.md#.*$/, '-story.md');

/** Whether the ticket was written for this Story. `id` is the name that it goes by. */
export function isFor(ticket: Ticket, story: Home & { id: string; keys: string[] | undefined }): boolean {
  const { story_keys: keys, story_issue_number: issue, spec_reference: reference } = ticket;
  if (keys) return keys.some((key) => story.keys?.includes(key));
  const hasId = ticket.story_id === story.id;
  if (story.file === undefined)
    return issue === story.issue && !reference?.endsWith('-story.md') && (hasId || !story.isMember);
  return hasId && (reference ? storyFileOf(reference) === story.specReference : !issue && !story.specReference);
}
