import type { RunSource } from '../../src/adapters/web/data/source.ts';
import { type Run, rootOf, runKey } from '../../src/engine/run.ts';
import type { Repository } from '../support/github/repository.ts';
import { load } from '../upgrade/fixtures.ts';

/** A test sets a few fields of states that are of several workflows. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type StoredRun = Run & { state: any };

export interface Seed {
  /** The name of a run that was frozen in a phase. */
  from: string;
  title: string;
  issue?: number;
  by?: string;
  /** Changes the family in place, and may add to it. */
  change?(family: StoredRun[]): void;
}

export const moveTo = (run: StoredRun, phase: string, status: Run['status'], state: object = {}): StoredRun =>
  Object.assign(run, {
    ...{ phase, status, visit: run.visit + 1, state: { ...run.state, ...state } },
    trail: [...run.trail, { phase, visit: run.visit + 1, at: run.enteredAt }],
  });

/** Copies frozen runs into a store. No job is queued, so no worker touches them. */
export function seeder({ engine }: RunSource) {
  const { store } = engine;
  let count = 0;
  const put = async (key: string, value: unknown) => store.write(key, (await store.read(key))?.revision ?? 0, value);

  async function change(id: string, edit: Seed['change']): Promise<void> {
    const family: StoredRun[] = await engine.family(id);
    edit(family);
    for (const run of family.toReversed()) await put(runKey(run.id), run);
  }

  async function seed(repo: Repository, { from, title, issue, by = 'maintainer', change: edit }: Seed) {
    const fixture = load(from);
    const id = `stored-${++count}`;
    const renamed = (text: string) => text.replaceAll(rootOf(fixture.run), id).replace(/^sprintwright:\w+:/, '');
    const origin = { ...fixture.origin, id: repo.id, owner: 'acme', repo: repo.name, issue: issue ?? 100 + count };
    for (const [key, value] of Object.entries(fixture.documents)) {
      if (/:(run|published|prompt)\//.test(key)) await put(renamed(key), JSON.parse(renamed(JSON.stringify(value))));
    }
    for (const [key, blobs] of Object.entries(fixture.blobs)) {
      for (const [name, bytes] of Object.entries(blobs))
        await store.putBlob(renamed(key), name, Buffer.from(bytes, 'base64'));
    }
    await change(id, (family) => {
      const shift = Date.now() - count * 600_000 - Math.max(...family.map(({ enteredAt }) => enteredAt));
      for (const run of family) {
        Object.assign(run, { origin, group: `gh-${repo.id}`, workingSince: undefined });
        Object.assign(run, { createdAt: run.createdAt + shift, enteredAt: run.enteredAt + shift });
        for (const entry of run.trail) entry.at += shift;
        (run.state.story ?? run.state.source).title = title;
      }
      family[0].state.startedBy = by;
      edit?.(family);
    });
    return id;
  }
  return { seed, change, put };
}
