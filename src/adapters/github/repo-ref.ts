import { z } from 'zod';

export const RepoRef = z.object({
  installation: z.int(),
  id: z.int(),
  owner: z.string(),
  repo: z.string(),
  cloneUrl: z.string(),
});
export type RepoRef = z.infer<typeof RepoRef>;

/** A run's `origin` on GitHub. */
export const Origin = RepoRef.extend({ issue: z.int() });
export type Origin = z.infer<typeof Origin>;

export const groupOf = ({ id }: Pick<RepoRef, 'id'>): string => `gh-${id}`;

/** A deleted account is null. */
export const Account = z.object({ login: z.string(), type: z.string().optional() });
export type Account = z.infer<typeof Account>;
