import { z } from 'zod';

/** How hard a model thinks, from least to most. */
export const Effort = z.enum(['low', 'medium', 'high', 'xhigh', 'max']);
export type Effort = z.infer<typeof Effort>;

/** High where a mistake misleads every later role or reaches a person unchecked, low where the job is to sort or sum up. */
const USUAL: Partial<Record<Effort, string[]>> = {
  high: ['planner', 'feature-planner', 'architect', 'debugger', 'reviewer', 'code-reviewer', 'security-reviewer'],
  low: ['sorter', 'classifier', 'pr-describer', 'post-mortem'],
};

/** Missing where the model's own default stands. */
export const effortFor = (configured: Record<string, Effort>, role: string): Effort | undefined =>
  configured[role] ?? configured.default ?? Effort.options.find((effort) => USUAL[effort]?.includes(role));
