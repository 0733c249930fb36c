import { z } from 'zod';

export const KeptRun = z.object({
  /** Of the command, those before it, and their environment. */
  key: z.string(),
  tree: z.string(),
  /** The documents that it may have read. */
  read: z.array(z.string()),
  /** Of the tree, without what the other documents say. */
  files: z.string(),
  /** The other checks that failed in its checkout. */
  failedBeside: z.array(z.string()),
  /** The run as gzipped JSON, in base64. */
  run: z.string(),
});
export type KeptRun = z.infer<typeof KeptRun>;

/** One repository's long runs of its test checks. */
export interface KeptRuns {
  all(): Promise<KeptRun[]>;
  keep(run: KeptRun): Promise<void>;
}
