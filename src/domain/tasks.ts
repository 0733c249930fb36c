import { posix } from 'node:path';
import { z } from 'zod';
import { filled } from './text/filled.ts';

const Place = filled
  .transform((given) => posix.normalize(given.replace(/^\/workspace\/?|\/\*\*(\/\*)?$/g, '')).replace(/\/$/, ''))
  .refine((path) => !path.includes('*'), 'must be a file or a folder, with no wildcard')
  .refine((path) => !/^(\/|\.\.(\/|$))/.test(path), 'must be inside the repository');

/** One generator's share of a plan. */
export const PlanTask = z.object({
  id: z.string().regex(/^[\w-]{1,30}$/, 'must be a short name of letters, digits, - and _'),
  task: filled.describe('What to build, with the names and signatures that other tasks rely on'),
  paths: z.array(Place).min(1).describe('The files and folders that it may change'),
  depends_on: z.array(z.string()).default([]).describe('Ids of the tasks whose work it needs'),
});
export type PlanTask = z.infer<typeof PlanTask>;

const isWithin = (path: string, place: string): boolean =>
  place === '.' || path === place || path.startsWith(`${place}/`);

export const mayChange = ({ paths }: PlanTask, path: string): boolean => paths.some((place) => isWithin(path, place));

export const readyTasks = (tasks: readonly PlanTask[], done: readonly string[]): PlanTask[] =>
  tasks.filter(({ id, depends_on }) => !done.includes(id) && depends_on.every((other) => done.includes(other)));

function sharedPlace(one: PlanTask, other: PlanTask): string | undefined {
  return one.paths.find((path) => mayChange(other, path)) ?? other.paths.find((path) => mayChange(one, path));
}

/** Why these tasks cannot be run, as a cause and a cure for the planner. */
export function faultOfTasks(tasks: readonly PlanTask[]): string | undefined {
  const ids = tasks.map(({ id }) => id);
  const twice = ids.find((id, index) => ids.indexOf(id) !== index);
  if (twice) return `Two tasks have the id \`${twice}\`. Give each its own.`;
  const unknown = tasks.flatMap(({ depends_on }) => depends_on).find((id) => !ids.includes(id));
  if (unknown) return `\`depends_on\` names \`${unknown}\`, which is no task. The tasks are ${ids.join(', ')}.`;

  /** All that each task waits for, at any remove. */
  const earlier = new Map<string, string[]>();
  for (let ready = readyTasks(tasks, []); ready.length > 0; ready = readyTasks(tasks, [...earlier.keys()])) {
    for (const { id, depends_on } of ready)
      earlier.set(id, [...new Set(depends_on.flatMap((other) => [other, ...(earlier.get(other) ?? [])]))]);
  }
  const stuck = ids.filter((id) => !earlier.has(id));
  if (stuck.length > 0) return `These tasks wait in a cycle: ${stuck.join(', ')}. Remove a dependency, or join them.`;

  const waitsFor = (one: PlanTask, other: PlanTask): boolean => earlier.get(one.id)?.includes(other.id) === true;
  for (const [index, one] of tasks.entries()) {
    for (const other of tasks.slice(index + 1)) {
      const place = !waitsFor(one, other) && !waitsFor(other, one) && sharedPlace(one, other);
      if (place)
        return `The tasks \`${one.id}\` and \`${other.id}\` would run at once, and both may change \`${place}\`. Give it to one of them, or make one depend on the other.`;
    }
  }
  return undefined;
}
