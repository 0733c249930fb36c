import { z } from 'zod';

/** How a repository wants titles and the first lines of commits. What is unset is free. */
export const Convention = z.object({
  /** `feat(api): Text`, `api: Text`, `[api] Text` or `Text`. Unset: the first. */
  form: z.enum(['typed', 'area', 'bracket', 'plain']).optional(),
  types: z.array(z.string()).optional(),
  needsScope: z.boolean().optional(),
  scopes: z.array(z.string()).optional(),
  /** Of the text after the prefix. */
  case: z.enum(['lower-first', 'lower', 'upper-first']).optional(),
  /** A regular expression that all of that text must match. */
  pattern: z.string().optional(),
  maxLength: z.int().positive().optional(),
  maxTextLength: z.int().positive().optional(),
  maxBodyWidth: z.int().positive().optional(),
});
export type Convention = z.infer<typeof Convention>;

const LISTS = ['types', 'scopes'] as const;
const LIMITS = ['maxLength', 'maxTextLength', 'maxBodyWidth'] as const;

function both(earlier: Convention, later: Convention = {}): Convention {
  const set = Object.entries(later).filter(([, value]) => value !== undefined);
  const result = Convention.parse({ ...earlier, ...Object.fromEntries(set) });
  for (const key of LISTS) {
    const common = later[key]?.filter((name) => earlier[key]?.includes(name));
    if (common?.length) result[key] = common;
  }
  for (const key of LIMITS) {
    if (earlier[key] && later[key]) result[key] = Math.min(earlier[key], later[key]);
  }
  return result;
}

/** Meets all of them where it can. Where they disagree, the later one holds. */
export const combined = (...conventions: (Convention | undefined)[]): Convention =>
  conventions.reduce<Convention>(both, {});

/** The types or scopes of a list that can be written as they are. Some tools also take patterns there. */
export function namesIn(list: readonly unknown[] | undefined): string[] | undefined {
  const names = list?.map((name) => String(name).trim()).filter((name) => /^@?\w[\w./-]{0,39}$/.test(name));
  return names?.length ? names : undefined;
}
