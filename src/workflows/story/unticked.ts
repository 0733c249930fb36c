import { Problem } from '../../domain/problem.ts';
import { ticketPath } from '../../domain/records/ticket.ts';
import { readStories, type Story, splitStoryFile } from '../../domain/story/story.ts';
import type { Repository } from '../../workspace/git/repository.ts';

const MAX_VERSIONS = 30;

function storiesIn(text: string | undefined): Story[] {
  try {
    return text === undefined ? [] : readStories(splitStoryFile(text)).stories;
  } catch (error) {
    if (error instanceof Problem) return [];
    throw error;
  }
}

/** For a Story's id and an item's text: the tickets that were there when a person last unticked it. */
export type Unticks = (id: string | null, text: string, ticket: string) => boolean;

/** We never tick a file, so there an empty box overrules a ticket only if the file's history shows it ticked. */
export async function unticksIn(repository: Repository, base: string, path: string): Promise<Unticks> {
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
