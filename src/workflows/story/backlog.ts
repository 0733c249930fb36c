import { ifReadable, Problem } from '../../domain/problem.ts';
import { type Ticket, ticketPath } from '../../domain/records/ticket.ts';
import { refuseCycles } from '../../domain/story/dependencies.ts';
import { type Home, isFor, keysOf } from '../../domain/story/identity.ts';
import { itemText } from '../../domain/story/items.ts';
import { hasItems, itemKey, readStories, type Story, splitStoryFile } from '../../domain/story/story.ts';
import { nearest } from '../../domain/text/nearest.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { RECORDS } from '../kit/shipping/records.ts';
import type { Source, Undone } from '../kit/state/source.ts';
import { isAbout, isSameStory, type StoryRun } from './state.ts';

const MAX_VERSIONS = 30;

const storiesIn = (text: string | undefined): Story[] =>
  text === undefined ? [] : (ifReadable(() => readStories(splitStoryFile(text)).stories) ?? []);

/** For a Story's id and an item's text: the tickets that were there when a person last unticked it. */
type Unticks = (id: string | null, text: string, ticket: string) => boolean;

/** We never tick a file, so there an empty box overrules a ticket only if the file's history shows it ticked. */
async function unticksIn(repository: Repository, base: string, path: string): Promise<Unticks> {
  const log = ['--literal-pathspecs', 'log', '--first-parent', `--max-count=${MAX_VERSIONS}`, '--format=%H', base];
  const commits = (await repository.git.line([...log, '--', path])).split('\n').filter(Boolean);
  const filesThen = new Map<string, ReadonlyMap<string, unknown>>();
  for (const [index, commit] of commits.entries()) {
    for (const { id, items } of storiesIn(await repository.readText(commit, path))) {
      for (const { text } of items.filter(({ met }) => met)) {
        const key = JSON.stringify([id, text]);
        // The untick is in the next version, unless it is not committed yet.
        if (!filesThen.has(key)) filesThen.set(key, await repository.entries(commits[index - 1] ?? commit));
      }
    }
  }
  return (id, text, ticket) => filesThen.get(JSON.stringify([id, text]))?.has(ticketPath(ticket)) === true;
}

/** A Story with its place, and with `met` as boxes, tickets and this run have it. */
export interface Entry extends Story, Home {
  id: string;
  keys: string[] | undefined;
  /** Whether finishing it brings its issue nearer to closing. */
  belongsToIssue: boolean;
  /** No sprint has anything to do for it. */
  isFinished: boolean;
  /** Its issue was closed without being done. */
  isDropped: boolean;
  isReopened: boolean;
  tickets: Ticket[];
  /** The keys of the items that are met although no tick shows it. */
  metUnticked: string[];
  /** Items that were merged, and that a person wants done again. */
  undone: string[];
}

export interface Backlog {
  entries: Entry[];
  isSet: boolean;
  /** The Stories of every story file, for dependencies that lie outside the set. */
  filed: Entry[];
  warnings: string[];
}

const STORY_FILE = /-story\.md$/;
type Place = Omit<Home, 'isMember'> &
  Undone &
  Pick<Entry, 'belongsToIssue'> & {
    isClosed?: boolean;
    isDropped?: boolean | undefined;
    unticks?: Unticks | undefined;
  };

const idOf = ({ id, title }: Story, issue: number | null): string => id ?? (issue ? `#${issue}` : title);

function entryOf(story: Story, place: Place, isMember: boolean, run: StoryRun, all: readonly Ticket[]): Entry {
  const { issue, specReference, file, belongsToIssue, isDropped = false, isReopened = false } = place;
  const home = { issue, specReference, file, isMember };
  const named = { ...home, id: idOf(story, issue), keys: keysOf(story, home) };
  const tickets = all.filter((ticket) => ticket.status === 'done' && isFor(ticket, named));
  const settled = run.settled.filter((item) => isAbout(item, named));
  const keyOf = (text: string): string => itemKey(isMember ? story.id : null, text);
  const undone: string[] = [];
  const items = story.items.map(({ text, met: isTicked }) => {
    const how = settled.flatMap((item) => (itemText(item.text) === text ? item.how : []));
    if (isTicked || how.includes('already_met')) return { text, met: true };
    const completing = tickets.filter(
      ({ completes, dod_items }) => completes && dod_items?.map(itemText).includes(text),
    );
    const stands = ({ ticket_id: id }: Ticket): boolean =>
      !run.overruled?.includes(id) && !place.unticks?.(story.id, text, id);
    const met = (how.includes('merged') || completing.some(stands)) && !place.wasTicked?.includes(keyOf(text));
    if (!met && (how.includes('merged') || completing.length > 0)) undone.push(text);
    return { text, met };
  });
  const metUnticked = items.flatMap(({ text, met }, index) => (met && !story.items[index]?.met ? keyOf(text) : []));
  const isFinished = place.isClosed || items.every((item) => item.met);
  return { ...story, ...named, belongsToIssue, items, isFinished, isDropped, isReopened, tickets, metUnticked, undone };
}

/** How a person can tell it from another Story with its id. */
export const placeOf = ({ specReference, issue }: Entry): string =>
  specReference ? `\`${specReference}\`` : `#${issue}`;

/** Reads the Stories that a run may work on: the issue's own, its sub-issues, or a story file's. */
export async function readBacklog(
  repository: Repository,
  base: string,
  run: StoryRun,
  tickets: readonly Ticket[],
): Promise<Backlog> {
  const { source, request } = run;
  const entriesOf = async ({ stories, isSet }: ReturnType<typeof readStories>, place: Place): Promise<Entry[]> => {
    const at = (known: Place): Entry[] => stories.map((story) => entryOf(story, known, isSet, run, tickets));
    const entries = at(place);
    if (!place.specReference || entries.every(({ metUnticked }) => metUnticked.length === 0)) return entries;
    return at({ ...place, unticks: await unticksIn(repository, base, place.specReference) });
  };
  const own = readStories(source);
  const warnings: string[] = [];
  const filed: Entry[] = [];
  const paths = (await repository.listFiles(base, `${RECORDS}/specs`)).filter((path) => STORY_FILE.test(path));
  const named =
    own.isSet || hasOwnItems(own.stories, source) ? undefined : paths.find((path) => source.body.includes(path));
  for (const [path, text] of await repository.readTexts(base, paths)) {
    try {
      const place = { issue: source.issue, specReference: path, file: path, belongsToIssue: path === named };
      filed.push(...(await entriesOf(readStories(splitStoryFile(text)), place)));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (path === named) throw new Problem(`${path}: ${error.message}`);
      warnings.push(`${path} cannot be read: ${error.message}`);
    }
  }
  const inFile = (path: string | null): Entry[] => filed.filter(({ specReference }) => specReference === path);

  const subs: Entry[] = [];
  for (const sub of source.subIssues) {
    const place = { ...sub, issue: sub.number, specReference: null, file: undefined, belongsToIssue: true };
    subs.push(...(await entriesOf(readStories(sub), place)));
  }
  // Of two with one id, neither can be meant by it.
  const isAlone = (name: string): boolean => findIn(subs, name).length === 1;
  refuseCycles(
    subs
      .filter(({ id }) => isAlone(id))
      .map(({ id, dependsOn }) => ({ id, dependsOn: dependsOn.map((name) => findIn(subs, name)[0]?.id ?? name) })),
  );
  const ownEntries = await entriesOf(own, { ...source, ...homeOf(source), belongsToIssue: true });
  const entries = named ? inFile(named) : subs.length > 0 ? subs : ownEntries;
  const isSet = entries !== ownEntries || own.isSet;

  const wanted = request.target?.kind === 'story' ? request.target.id : undefined;
  if (!wanted) return { entries, isSet, filed, warnings };
  const here = findIn(entries, wanted);
  const [found, ...more] = (here.length > 0 ? here : findIn(filed, wanted)).filter(
    (entry) => run.current?.id !== wanted || isSameStory(entry, run.current),
  );
  if (found && more.length > 0 && !run.current) {
    throw new Problem(
      `\`${wanted}\` is the id of several Stories: in ${[found, ...more].map(placeOf).join(' and ')}. Ask on the issue of the one that you mean, or on an issue that names its file.`,
    );
  }
  if (here.length > 0) return { entries, isSet, filed, warnings };
  if (found) return { entries: inFile(found.specReference), isSet: true, filed, warnings };
  const guess = nearest(
    wanted,
    [...entries, ...filed].map(({ id }) => id).filter((id) => id.startsWith('S-')),
  );
  const cure = guess ? `Did you mean \`${guess}\`?` : 'Leave the id out to work on this Story.';
  throw new Problem(
    [`There is no Story \`${wanted}\` here or in \`${RECORDS}/specs/\`. ${cure}`, ...warnings].join('\n'),
  );
}

const hasOwnItems = (stories: Story[], { issue }: Source): boolean => issue === null || stories.some(hasItems);

export const homeOf = ({ issue, path, outsidePath = '' }: Source): Omit<Home, 'isMember'> => ({
  issue,
  specReference: path ?? null,
  file: issue === null ? (path ?? outsidePath) : undefined,
});

/** `name` is an id, which several Stories may have, or the `#number` of an issue that is one Story. */
export function findIn(entries: readonly Entry[], name: string): Entry[] {
  const ofIssue = entries.filter(({ issue }) => `#${issue}` === name);
  const named = entries.filter(({ id }) => id === name);
  return named.length > 0 || ofIssue.length !== 1 ? named : ofIssue;
}
