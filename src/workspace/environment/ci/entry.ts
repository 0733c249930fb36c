import { quoted } from '../stacks/kit/shell.ts';
import { interpolate, interpolateAll, resolve, type Scope } from './expressions.ts';
import { valuesOf } from './matrix.ts';
import { checksOf, type Outcome, type Refusal, refusal, stopsTests } from './outcome.ts';
import { MAY_FAIL, ONLY_REWRITES } from './refusals.ts';
import { type Reading, resolveSteps } from './resolve.ts';
import type { Job, Workflow } from './schema.ts';
import { readContainer, readService } from './services.ts';
import { type Draft, type JobState, readStep } from './step.ts';

export interface EntryStep {
  id: string;
  step: string;
  outcomes: Outcome[];
}

const isDraft = (outcome: Outcome): outcome is Draft => 'isGuess' in outcome;

/** The runner's label, where it is not Linux on x64. */
export const otherSystemOf = (job: Job, scope: Scope): string | undefined =>
  valuesOf(resolve(job['runs-on'], scope)).find((label) =>
    /windows|macos|\barm|arm64|aarch64|s390|ppc|gpu/i.test(label),
  );

function replace(steps: EntryStep[], old: Outcome, ...outcomes: Outcome[]): void {
  for (const step of steps)
    step.outcomes = step.outcomes.flatMap((outcome) => (outcome === old ? outcomes : [outcome]));
}

const fromRoot = ({ check: { run, cwd } }: Draft): string => (cwd === '.' ? run : `(cd ${quoted(cwd)} && ${run})`);

/** Commands that rewrite files make one check with the comparison after them, and none without. */
function joinRewrites(steps: EntryStep[]): void {
  let waiting: Draft[] = [];
  let previous: Draft | undefined;
  for (const draft of checksOf(steps).filter(isDraft)) {
    const onlyCompares = draft.compares && /^(git|if|test|\[)/.test(draft.command);
    const mayWrite = previous && previous.check.kind !== 'test' && previous.check.kind !== 'build' ? [previous] : [];
    const writers = waiting.length ? waiting : mayWrite;
    const [first] = writers;
    if (onlyCompares && first) {
      const runs = [...writers, draft].map(fromRoot);
      const run = runs.some((one) => /\n|;|\|\|/.test(one)) ? ['set -e', ...runs].join('\n') : runs.join(' && ');
      const formatters = waiting.filter(({ check }) => check.kind === 'format');
      const check = { ...first.check, run, cwd: '.' };
      for (const writer of writers) {
        const formatter: Outcome[] = formatters.includes(writer)
          ? [{ fate: 'formatter', command: fromRoot(writer) }]
          : [];
        const joined: Outcome = { fate: 'check', check, command: run, suite: run, weight: first.weight };
        replace(steps, writer, writer === first ? joined : { fate: 'covered' }, ...formatter);
      }
      replace(steps, draft, { fate: 'covered' });
      [waiting, previous] = [[], undefined];
    } else if (onlyCompares && previous?.check.kind !== 'build') {
      replace(steps, draft, refusal('looks for edits that setup or the tests made, and we put those back'));
    } else if (draft.rewrites && !draft.compares) waiting.push(draft);
    else previous = draft;
  }
  for (const draft of waiting) replace(steps, draft, ONLY_REWRITES);
}

/** An unknown command before the tests is taken to make something for them. One right after them reads their output. */
function placeGuesses(steps: EntryStep[]): void {
  const checks = checksOf(steps);
  const lastTest = checks.findLastIndex(({ check }) => check.kind === 'test');
  for (const [at, draft] of checks.entries()) {
    if (!isDraft(draft) || !draft.isGuess) continue;
    if (at < lastTest && !/check|verify|validate/.test(draft.command)) draft.check.kind = 'build';
    if (at > lastTest && lastTest >= 0 && /\bcov(er|erage)?\b|lcov/.test(draft.command))
      replace(steps, draft, refusal('reports coverage'));
  }
}

/** What becomes of each step of a job, for one entry of its matrix. */
export async function readEntry(reading: Reading, workflow: Workflow, job: Job, outer: Scope): Promise<EntryStep[]> {
  const shared = interpolateAll(workflow.env, outer);
  const scope = {
    ...outer,
    env: { ...shared, ...interpolateAll({ ...job.container?.env, ...job.env }, { ...outer, env: shared }) },
  };
  const state: JobState = { files: reading.files, env: {}, prepared: [] };
  const steps: EntryStep[] = [];
  let stop: Refusal | undefined;
  const add = (id: string, step: string, outcomes: Outcome[], mayFail = false): void => {
    const settled = outcomes.map((outcome): Outcome => {
      if (outcome.fate === 'check' && mayFail) return MAY_FAIL;
      const isTest =
        outcome.fate === 'check' && (outcome.check.kind === 'test' || (isDraft(outcome) && outcome.isGuess));
      if (stop && (isTest || (stop.stops === 'job' && !/plumbing|skipped/.test(outcome.fate)))) return stop;
      if (outcome.fate === 'not run' && stopsTests(outcome)) stop = outcome;
      return outcome;
    });
    steps.push({ id, step, outcomes: settled });
  };

  const image = interpolate(job.container?.image ?? '', scope);
  if (image) add('container', 'container', [readContainer(image)]);
  for (const [name, { image, env, ports }] of Object.entries(job.services ?? {})) {
    const service = {
      image: interpolate(image, scope),
      env: interpolateAll(env, scope),
      ports: ports.map((port) => interpolate(port, scope)),
    };
    // In a container, a service is a host of its own.
    add(`service ${name}`, `service ${name}`, readService(name, job.container ? { ...service, ports: [] } : service));
  }
  const defaults = { ...workflow.defaults?.run, ...job.defaults?.run };
  const mayFail = interpolate(job['continue-on-error'] ?? '', scope) === 'true';
  for await (const step of resolveSteps(reading, job.steps, scope, { jobEnv: state.env, defaults, mayFail })) {
    add(step.id, step.label, step.isSkipped ? [{ fate: 'skipped' }] : await readStep(state, step), step.mayFail);
  }
  joinRewrites(steps);
  placeGuesses(steps);
  return steps;
}
