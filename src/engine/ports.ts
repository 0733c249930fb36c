import type { Run } from './run.ts';

export interface Stored {
  revision: number;
  value: unknown;
}

export interface Store {
  read(key: string): Promise<Stored | undefined>;
  /** Compare and set. `revision` is the one that was read, or 0 for a new document. */
  write(key: string, revision: number, value: unknown): Promise<boolean>;
  keys(prefix: string): Promise<string[]>;
  /** Keeps the first bytes that are put under a name, and returns those. */
  putBlob(runId: string, name: string, bytes: Buffer): Promise<Buffer>;
  getBlob(runId: string, name: string): Promise<Buffer | undefined>;
  /** The room that a run's blobs take. */
  blobBytes(runId: string): Promise<number>;
  /** Lets a run's blobs go after `BLOB_DAYS`. */
  retireBlobs(runId: string): Promise<void>;
}

export const BLOB_DAYS = 14;

/** Every call may be repeated for the same run; the queue merges them. */
export interface Jobs {
  work(run: Pick<Run, 'id' | 'visit' | 'group'>, isLightweight: boolean): Promise<void>;
  /** The run has no work for now, which matters to a queue that ranks runs. */
  rest?(run: Pick<Run, 'id' | 'group'>): Promise<void>;
  publish(rootId: string): Promise<void>;
}
