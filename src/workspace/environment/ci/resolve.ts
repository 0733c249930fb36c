import { posix } from 'node:path';
import type { z } from 'zod';
import { Problem } from '../../../domain/problem.ts';
import type { Files } from '../stacks/stack.ts';
import { holds, interpolate, interpolateAll, type Scope, shown } from './expressions.ts';
import { Action, defaultsOf, type Job, readYaml, type Step } from './schema.ts';

export const MAX_DEPTH = 4;
const MAX_STEPS = 20_000;

/** What one reading of a repository's workflows shares. */
export interface Reading {
  files: Files;
  /** Steps so far. Actions, reusable workflows and matrices multiply each other. */
  steps: number;
}

/** A long step counts as several. */
export function count(reading: Reading, ...parts: unknown[]): void {
  reading.steps += 1 + Math.floor(JSON.stringify(parts).length / 1024);
  if (reading.steps > MAX_STEPS) throw new Problem(`the workflows expand to over ${MAX_STEPS} steps`);
}

/** A step of one matrix entry, with its expressions evaluated. */
export interface ResolvedStep {
  /** The same in each entry. */
  id: string;
  label: string;
  name: string;
  isSkipped: boolean;
  mayFail: boolean;
  /** The action's name in lower case, and what follows its `@`. */
  action?: { name: string; ref: string };
  inputs: Record<string, string>;
  run: string;
  shell: string;
  cwd: string;
  env: Record<string, string>;
  ownEnv: Record<string, string>;
}

type RunDefaults = NonNullable<Job['defaults']>['run'];

export function labelOf(step: Step): string {
  const label = (step.name || step.uses?.split('@')[0] || step.run || 'an empty step').trim().split('\n')[0] ?? '';
  return label.length > 60 ? `${label.slice(0, 59)}…` : label;
}

/** Reads a file that steps or jobs may call many times. */
export async function readCounted<T>(
  reading: Reading,
  path: string | undefined,
  schema: z.ZodType<T>,
): Promise<T | undefined> {
  if (!path || !reading.files.paths.includes(path)) return undefined;
  reading.steps += ((await reading.files.read(path))?.length ?? 0) / 256;
  count(reading);
  return readYaml(reading.files, path, schema);
}

async function localAction(reading: Reading, uses: string | undefined) {
  if (!uses?.startsWith('./')) return undefined;
  const [yml, yaml] = ['action.yml', 'action.yaml'].map((name) => posix.join(uses, name));
  return (await readCounted(reading, yml, Action)) ?? readCounted(reading, yaml, Action);
}

/**
 * Yields the steps in order, those of local composite actions among them. `jobEnv` is read anew for each,
 * since a step may add to it.
 */
export async function* resolveSteps(
  reading: Reading,
  steps: Step[],
  outer: Scope,
  within: { jobEnv: Record<string, string>; defaults?: RunDefaults; ids?: number[]; mayFail?: boolean },
): AsyncGenerator<ResolvedStep> {
  const { jobEnv, defaults, ids = [] } = within;
  for (const [at, step] of steps.entries()) {
    count(reading, step, outer, jobEnv);
    const inherited = { ...outer.env, ...jobEnv };
    const ownEnv = interpolateAll(step.env, { ...outer, env: inherited });
    const scope = { ...outer, env: { ...inherited, ...ownEnv } };
    const isSkipped = !holds(step.if, scope);
    const mayFail = within.mayFail || interpolate(step['continue-on-error'] ?? '', scope) === 'true';
    const inputs = interpolateAll(step.with, scope);
    const local = isSkipped ? undefined : await localAction(reading, step.uses);
    if (local?.runs.steps) {
      if (ids.length >= MAX_DEPTH) throw new Problem(`its actions are nested over ${MAX_DEPTH} deep`);
      const inner = {
        ...scope,
        inputs: { ...interpolateAll(defaultsOf(local.inputs), scope), ...inputs },
        actionPath: step.uses,
      };
      yield* resolveSteps(reading, local.runs.steps, inner, { jobEnv, ids: [...ids, at], mayFail });
      continue;
    }
    const [name, ref = ''] = step.uses?.split('@') ?? [];
    const run = interpolate(step.run ?? '', scope);
    const title = shown(interpolate(step.name ?? '', scope));
    yield {
      id: [...ids, at].join('.'),
      label: labelOf({ ...step, name: title, run: shown(run) }),
      name: title,
      isSkipped,
      mayFail,
      action: name ? { name: name.toLowerCase(), ref } : undefined,
      inputs,
      run,
      shell: interpolate(step.shell ?? defaults?.shell ?? '', scope),
      cwd: interpolate(step['working-directory'] ?? (name ? '' : defaults?.['working-directory']) ?? '', scope),
      env: scope.env,
      ownEnv,
    };
  }
}
