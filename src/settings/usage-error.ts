import { Problem } from '../domain/problem.ts';

/** The command line itself is wrong: exit code 2. */
export class UsageError extends Problem {}

export const EXIT = { done: 0, working: 0, stopped: 0, failed: 1, usage: 2, waiting: 3 } as const;
