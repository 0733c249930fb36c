import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { totalUsage, Usage } from '../../src/domain/usage.ts';
import type { Run } from '../../src/engine/run.ts';
import { counted } from '../../src/gates/runtime/words.ts';
import { readLines, type Task } from './tasks.ts';

type ByRole = Record<string, Usage>;

const Finished = z.object({
  ending: z.string(),
  tests: z.string(),
  seconds: z.number(),
  roles: z.record(z.string(), Usage),
});

function summed(parts: [role: string, usage: Partial<Usage>][]): ByRole {
  const roles: ByRole = {};
  for (const [role, usage] of parts) roles[role] = totalUsage([roles[role] ?? {}, usage]);
  return roles;
}

/** A fork's key is its visit, its role, and perhaps a label. */
export const usageByRole = (runs: Run[]): ByRole =>
  summed(
    runs.flatMap(({ tallies }) =>
      Object.entries(tallies).map(([key, usage]): [string, Partial<Usage>] => [key.replace(/^\d+-|~.*/g, ''), usage]),
    ),
  );

/** Input counts whether or not it came from the cache. */
export function describeUsage(usage: Usage): string {
  const read = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens;
  return `${counted(usage.calls, 'model call')} · tokens: ${read} in, ${usage.output_tokens} out`;
}

/** Of all the tasks that have ended, so that a trial which was interrupted is counted whole. */
export async function totalsOf(tasks: Task[], folder: string): Promise<string[]> {
  const paths = tasks.map(({ instance_id }) => join(folder, instance_id, 'result.json')).filter(existsSync);
  const results = (await Promise.all(paths.map((path) => readLines(path, Finished)))).flat();
  const roles = summed(results.flatMap((result) => Object.entries(result.roles)));
  const passes = results.filter(({ ending, tests }) => ending === 'PR' && tests === 'pass').length;
  const seconds = results.reduce((sum, result) => sum + result.seconds, 0);
  return [
    `A PR on which the task’s tests pass: ${passes} of ${counted(results.length, 'task')}.`,
    `In all: ${describeUsage(totalUsage(Object.values(roles)))} · ${seconds} s`,
    ...Object.entries(roles).map(([role, usage]) => `  ${role}: ${describeUsage(usage)}`),
  ];
}
