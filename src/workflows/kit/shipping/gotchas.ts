import { z } from 'zod';
import { Problem } from '../../../domain/problem.ts';
import {
  appendToArchive,
  GOTCHAS_PATH,
  type Gotcha,
  gotchaHash,
  readGotchas,
  recordLessons,
} from '../../../domain/records/gotchas.ts';
import { MEMORY_PATH, withNotes } from '../../../domain/records/memory.ts';
import { readRecord, writeRecord } from '../../../domain/records/records.ts';
import { sprintPath } from '../../../domain/records/sprint-record.ts';
import { fileText } from '../../../domain/text/text.ts';
import { readLinked } from '../../../workspace/git/links.ts';
import type { Repository } from '../../../workspace/git/repository.ts';
import type { PhaseContext } from '../host.ts';
import type { With, Work } from '../state/work.ts';
import { takeTurn } from '../turn.ts';
import { requireRoomFor } from './own-files.ts';
import { RECORDS, recordsIn } from './records.ts';

/** What one sprint adds to the gotchas and the memory. It waits in a file of its own while another has the turn. */
const Addition = z.object({
  ticket: z.string(),
  date: z.iso.date(),
  lessons: z.array(z.object({ event: z.string(), action: z.string() })),
  cited: z.array(z.string()),
  notes: z.array(z.string()),
});
export type Addition = z.infer<typeof Addition>;

const WAITING = `${RECORDS}/lessons`;
const ANY_ARCHIVE = `${RECORDS}/gotchas/archive/0000-Q0.md`;

const isGotchas = (path: string): boolean =>
  path === GOTCHAS_PATH || /^\.agent-core\/gotchas\/archive\/\d{4}-Q\d\.md$/.test(path);
const isShared = (path: string): boolean => isGotchas(path) || path === MEMORY_PATH;
export const isLessonFile = (path: string): boolean => isShared(path) || path.startsWith(`${WAITING}/`);
const hasGotchas = ({ lessons, cited }: Addition): boolean => lessons.length + cited.length > 0;

const keyOf = ({ event, action }: Addition['lessons'][number]): string => gotchaHash(event, action);

export const keysOf = ({ lessons, cited, notes }: Addition): string[] => [...lessons.map(keyOf), ...cited, ...notes];

const without = (all: Addition, keys: string[]): Addition => ({
  ...all,
  lessons: all.lessons.filter((lesson) => !keys.includes(keyOf(lesson))),
  cited: all.cited.filter((hash) => !keys.includes(hash)),
  notes: all.notes.filter((note) => !keys.includes(note)),
});

interface Shared {
  /** The files that can be read, by path. */
  texts: Map<string, string>;
  waiting: (Addition & { path: string })[];
  warnings: string[];
  /** False where it would go into a symlink or a file that cannot be read, since rewriting that would damage it. */
  canTake(addition: Addition): boolean;
}

async function sharedAt(repository: Repository, commit: string): Promise<Shared> {
  const paths = (await repository.listFiles(commit, RECORDS)).filter(isShared);
  const texts = new Map<string, string>();
  const { records, warnings } = await recordsIn(repository, commit, WAITING, (text, path) => ({
    ...readRecord(Addition, text, path),
    path,
  }));
  const unreadable: string[] = [];
  for (const path of new Set([GOTCHAS_PATH, MEMORY_PATH, ANY_ARCHIVE, ...paths])) {
    try {
      const text = await readLinked(repository, commit, path);
      // The gotchas are parsed. The memory is only shown, which one damaged letter does not prevent.
      if (text !== undefined && path === MEMORY_PATH) texts.set(path, text);
      fileText(text ?? '', path);
      if (text !== undefined) texts.set(path, text);
      await requireRoomFor(repository, commit, [path]);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      unreadable.push(path);
      warnings.push(`${error.message} Until then, what would be added to it waits in \`${WAITING}/\`.`);
    }
  }
  return {
    texts,
    waiting: records.toSorted((a, b) => a.date.localeCompare(b.date)),
    warnings: [...new Set(warnings)],
    canTake: (addition) =>
      !unreadable.some((path) => (isGotchas(path) ? hasGotchas(addition) : addition.notes.length > 0)),
  };
}

/** The texts after `additions`, and the hashes of the entries that the last of them added or hit. */
function withAdditions(
  before: Map<string, string>,
  additions: Addition[],
): { texts: Map<string, string>; hashes: string[]; archived: Record<string, string[]> } {
  const texts = new Map(before);
  const archived: Record<string, string[]> = {};
  let hashes: string[] = [];
  for (const { ticket, date, notes, ...lessons } of additions) {
    if (notes.length > 0) texts.set(MEMORY_PATH, withNotes(texts.get(MEMORY_PATH), notes, ticket));
    const recorded = recordLessons({ ...lessons, text: texts.get(GOTCHAS_PATH), ticketId: ticket, today: date });
    ({ hashes } = recorded);
    if (hashes.length === 0) continue;
    texts.set(GOTCHAS_PATH, recorded.text);
    for (const [path, lines] of Object.entries(recorded.archived))
      archived[path] = [...(archived[path] ?? []), ...lines];
  }
  return { texts, hashes, archived };
}

/** The gotchas and the memory, with all that waits to go into them. */
export async function lessonsAt(
  repository: Repository,
  commit: string,
): Promise<{ gotchas: Gotcha[]; memory: string | undefined; warnings: string[] }> {
  const { texts: stored, waiting, warnings } = await sharedAt(repository, commit);
  const { texts } = withAdditions(stored, waiting);
  return { gotchas: readGotchas(texts.get(GOTCHAS_PATH)), memory: texts.get(MEMORY_PATH), warnings };
}

interface LessonFiles {
  files: Record<string, string | null>;
  /** Of the gotchas that the sprint added or hit. */
  hashes: string[];
}

/** The files that record `all` on the work's base. What a person has since edited is on the branch as they want it. */
export async function lessonFiles(
  context: PhaseContext,
  work: With<Work, 'ids' | 'branch'>,
  all: Addition,
  isFinished: boolean,
): Promise<LessonFiles> {
  const { theirLessons, pushed } = work;
  if (!theirLessons || !pushed) return filesFor(context, work, all, isFinished);
  const { files, hashes } = await filesFor(context, work, without(all, theirLessons), isFinished);
  const { gotchas } = await lessonsAt(context.host.repository, pushed);
  const left = gotchas.flatMap(({ hash, sources }) => (sources.includes(all.ticket) ? hash : []));
  return { files, hashes: [...new Set([...left, ...hashes])] };
}

async function filesFor(
  context: PhaseContext,
  work: With<Work, 'ids' | 'branch'>,
  own: Addition,
  isFinished: boolean,
): Promise<LessonFiles> {
  if (!hasGotchas(own) && own.notes.length === 0) return { files: {}, hashes: [] };
  const shared = await sharedAt(context.host.repository, work.base.commit);
  const taken = shared.waiting.filter(shared.canTake);
  const { texts, hashes, archived } = withAdditions(shared.texts, [...taken, own]);
  const { sprint } = work.ids;
  const claim = {
    name: 'lessons',
    isShared,
    owner: context.run.id,
    branch: work.branch,
    record: sprintPath(sprint),
  };
  // A person's version of a file stands on the branch, so nothing could be added to it.
  const theirs = work.theirRecords?.filter(isLessonFile) ?? [];
  const mayRewrite = isFinished && shared.canTake(own) && theirs.length === 0;
  if (!mayRewrite || !(await takeTurn(context, work, claim))) {
    let path = `${WAITING}/${sprint}.json`;
    for (let part = 2; theirs.includes(path); part++) path = `${WAITING}/${sprint}_${part}.json`;
    return { files: { [path]: writeRecord(own) }, hashes };
  }

  const files = [
    ...taken.map(({ path }) => [path, null]),
    ...[...texts].filter(([path, text]) => text !== shared.texts.get(path)),
    ...Object.entries(archived).map(([path, lines]) => [path, appendToArchive(texts.get(path), lines)]),
  ];
  return { files: Object.fromEntries(files), hashes };
}
