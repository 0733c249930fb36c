import { CONFIG_PATH, type Config, parseConfig } from '../../../domain/config/config.ts';
import { Problem } from '../../../domain/problem.ts';
import { readSprintRecord, type SprintRecord } from '../../../domain/records/sprint-record.ts';
import { readTicket, type Ticket, ticketFrom } from '../../../domain/records/ticket.ts';
import type { Run } from '../../../engine/run.ts';
import type { Repository } from '../../../workspace/git/repository.ts';
import type { Pushable } from '../state/work.ts';

export const RECORDS = '.agent-core';

export interface Found<Record> {
  records: Record[];
  /** One for each file that cannot be read. */
  warnings: string[];
}

export async function recordsIn<Record>(
  repository: Repository,
  commit: string,
  folder: string,
  read: (text: string, path: string) => Record,
): Promise<Found<Record>> {
  const paths = (await repository.listFiles(commit, folder)).filter((path) => path.endsWith('.json'));
  const found: Found<Record> = { records: [], warnings: [] };
  for (const [path, text] of await repository.readTexts(commit, paths)) {
    try {
      found.records.push(read(text, path));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      found.warnings.push(error.message);
    }
  }
  return found;
}

export const ticketsAt = (repository: Repository, commit: string): Promise<Found<Ticket>> =>
  recordsIn(repository, commit, `${RECORDS}/tickets`, readTicket);

export const sprintsAt = (repository: Repository, commit: string): Promise<Found<SprintRecord>> =>
  recordsIn(repository, commit, `${RECORDS}/sprints`, readSprintRecord);

export const configAt = async (repository: Repository, commit: string): Promise<Config> =>
  parseConfig(await repository.readText(commit, CONFIG_PATH));

/** The tree with our records as the base has them, which is the form in which it is proved. */
export async function withoutRecords(repository: Repository, base: string, treeish: string): Promise<string> {
  const changed = await repository.changedPaths(base, treeish);
  return repository.overlay(
    treeish,
    base,
    changed.filter((path) => path.startsWith(`${RECORDS}/`)),
  );
}

export const timestamp = (ms: number): string => new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');

export function ticketOf(
  run: Run,
  work: Pushable,
  own: Pick<Parameters<typeof ticketFrom>[0], 'status' | 'gotchaEntries' | 'stored'>,
): Ticket {
  const { story } = work;
  return ticketFrom({
    id: work.ids.ticket,
    storyId: story.id,
    contract: work.contract,
    branch: work.branch,
    createdAt: timestamp(run.createdAt),
    updatedAt: timestamp(run.enteredAt),
    storyIssueNumber: story.issue,
    storyKeys: story.keys,
    specReference: story.specReference,
    ...own,
  });
}
