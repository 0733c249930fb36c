import { z } from 'zod';
import type { Engine } from '../../engine/engine.ts';
import type { Store } from '../../engine/ports.ts';
import { wasDropped } from '../../engine/retention.ts';
import { update } from '../../engine/update.ts';
import { groupOf, type RepoRef } from './repo-ref.ts';

/** The id of the request behind each of a series' runs, oldest first. */
const Requests = z.array(z.string()).default([]);
export const Pulls = z
  .array(
    z.object({ number: z.int(), run: z.string(), branch: z.string(), base: z.string(), issue: z.int().optional() }),
  )
  .default([]);
export type OurPull = z.infer<typeof Pulls>[number];

const REMEMBERED_REQUESTS = 100;

/** Runs that follow one another. An issue has a series for its main runs, and one for each single step. */
interface RunSeries {
  place: RepoRef;
  issue: number;
  step?: string | undefined;
}

const nameOf = ({ issue, step }: RunSeries): string => (step ? `${issue}-${step.replace(' ', '-')}` : `${issue}`);
const requestsKey = (series: RunSeries): string => `issue/${groupOf(series.place)}/${nameOf(series)}`;
const heardKey = (place: RepoRef, issue: number): string => `heard/${groupOf(place)}/${issue}`;
const pullsKey = (place: RepoRef): string => `pulls/${groupOf(place)}`;
const runId = (series: RunSeries, count: number): string => `${groupOf(series.place)}-${nameOf(series)}-${count}`;

export async function latestRun(store: Store, series: RunSeries): Promise<string | undefined> {
  const { length } = Requests.parse((await store.read(requestsKey(series)))?.value);
  return length > 0 ? runId(series, length) : undefined;
}

/**
 * The run that a request belongs to. A series has one at a time, so `isOwn` is false while another request's is going.
 * A run that is claimed but not stored yet counts as going: whichever request stores it first has it.
 */
export async function claimRun(
  engine: Pick<Engine, 'read' | 'family' | 'store'>,
  series: RunSeries,
  request: string,
): Promise<{ id: string; isOwn: boolean }> {
  const requests = await update(engine.store, requestsKey(series), Requests, async (earlier) => {
    if (earlier.includes(request)) return earlier;
    const last = runId(series, earlier.length);
    const family = await engine.family(last);
    const hasEnded = family[0] ? family[0].status === 'ended' : await wasDropped(engine.store, last);
    const wasAnswered = family.some(({ heard }) => heard.includes(request));
    return earlier.length === 0 || (hasEnded && !wasAnswered) ? [...earlier, request] : earlier;
  });
  const count = requests.indexOf(request) + 1;
  return { id: runId(series, count || requests.length), isOwn: count > 0 };
}

/** The requests of an issue that were carried out. A repeat of one must not reach a later run. */
export const wasHandled = async (store: Store, place: RepoRef, issue: number, request: string): Promise<boolean> =>
  Requests.parse((await store.read(heardKey(place, issue)))?.value).includes(request);

/** A merge asks once for its issue to be closed. */
export const mergeRequest = (pull: number | undefined): string => `merge-${pull}`;

export async function markHandled(store: Store, place: RepoRef, issue: number, request: string): Promise<void> {
  await update(store, heardKey(place, issue), Requests, (heard) => [...heard, request].slice(-REMEMBERED_REQUESTS));
}

export const ourPulls = async (store: Store, place: RepoRef): Promise<OurPull[]> =>
  Pulls.parse((await store.read(pullsKey(place)))?.value);

export async function rememberPull(store: Store, place: RepoRef, pull: OurPull): Promise<void> {
  // A run has one pull request at a time.
  await update(store, pullsKey(place), Pulls, (pulls) => [...pulls.filter(({ run }) => run !== pull.run), pull]);
}

export async function rememberBase(store: Store, place: RepoRef, number: number, base: string): Promise<void> {
  await update(store, pullsKey(place), Pulls, (pulls) => {
    const index = pulls.findIndex((pull) => pull.number === number && pull.base !== base);
    return index < 0 ? pulls : pulls.map((pull, at) => (at === index ? { ...pull, base } : pull));
  });
}

export async function forgetPull(store: Store, place: RepoRef, run: string): Promise<void> {
  await update(store, pullsKey(place), Pulls, (pulls) => pulls.filter((pull) => pull.run !== run));
}
