import { z } from 'zod';

/** One piece of a conversation. */
export const Remark = z.object({
  /** Of a comment on the issue or pull request itself. */
  id: z.int().optional(),
  /** Empty where nobody wrote it. */
  author: z.string(),
  body: z.string(),
  /**
   * Unset: the words of a maintainer, or those that a maintainer authorised. `data` is what they pointed to, and a
   * `gap` stands for what was left out.
   */
  kind: z.enum(['ours', 'data', 'code', 'gap']).optional(),
  /** Unset: `Comment by` its author. */
  heading: z.string().optional(),
  /** The file that `code` is from. */
  path: z.string().optional(),
});
export type Remark = z.infer<typeof Remark>;

/** What roles may know of all that was said in one place. It is bounded. */
export const Conversation = z.object({
  comments: z.array(Remark),
  /** Names of blobs of the Story's run. */
  images: z.array(z.string()),
  /** What was left out, in sentences that people must be shown. */
  warnings: z.array(z.string()),
});
export type Conversation = z.infer<typeof Conversation>;

export const NO_CONVERSATION: Conversation = { comments: [], images: [], warnings: [] };

export interface Where {
  /** An issue or a pull request. */
  number: number;
  /** The first comment of the review thread that matters most, which is the last to be left out. */
  thread?: number | undefined;
  /** The last comment that the reader has already. */
  after?: number | undefined;
  /** Issues that the reader has already, so that a reference to one is not followed. */
  known?: number[] | undefined;
}
