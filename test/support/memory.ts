import type { Jobs, Store } from '../../src/engine/ports.ts';

/** A store and a queue for the engine's own tests. `beforeCall` may delay any call, or end its process by throwing. */
export function memory(beforeCall: (call: string) => unknown = () => {}) {
  const documents = new Map<string, { revision: number; json: string }>();
  const queued = new Map<string, { id: string; visit: number }>();
  /** Every value that a document has had, oldest first. */
  const history: { key: string; value: unknown }[] = [];
  const [published, retired] = [new Set<string>(), new Set<string>()];
  const noBlobs = () => Promise.reject(new Error('The engine keeps no blobs of its own'));

  const store: Store = {
    async read(key) {
      await beforeCall('read');
      const stored = documents.get(key);
      return stored && { revision: stored.revision, value: JSON.parse(stored.json) };
    },
    async write(key, revision, value) {
      await beforeCall('write');
      if ((documents.get(key)?.revision ?? 0) !== revision) return false;
      documents.set(key, { revision: revision + 1, json: JSON.stringify(value) });
      history.push({ key, value });
      return true;
    },
    keys: async (prefix) => [...documents.keys()].filter((key) => key.startsWith(prefix)),
    putBlob: noBlobs,
    getBlob: noBlobs,
    blobBytes: noBlobs,
    retireBlobs: async (id) => void retired.add(id),
  };
  const jobs: Jobs = {
    async work({ id, visit }) {
      await beforeCall('work');
      queued.set(`${id}/${visit}`, { id, visit });
    },
    async publish(id) {
      await beforeCall('publish');
      published.add(id);
    },
  };
  return { store, jobs, queued, history, published, retired };
}
