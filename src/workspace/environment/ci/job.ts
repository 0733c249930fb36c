import { Problem } from '../../../domain/problem.ts';
import { type EntryStep, otherSystemOf, readEntry } from './entry.ts';
import { holds, resolve, type Scope, shown, unknown } from './expressions.ts';
import { type Entry, expand, isNotable, isUnusual, plainestFirst, valuesOf, weightOf } from './matrix.ts';
import { checksOf, type JobFate, type Outcome, outcomesOf, refusal, stopsTests } from './outcome.ts';
import { purposeOf } from './refusals.ts';
import { count, labelOf, MAX_DEPTH, type Reading, readCounted } from './resolve.ts';
import { defaultsOf, type Job, Workflow } from './schema.ts';
import { alternatives } from './tools.ts';

/** Entries that are looked at, and of those, how many may add checks. */
const [MAX_READ, MAX_RUN] = [32, 8];

interface ReadEntry {
  entry: Entry;
  steps: EntryStep[];
}

export const toolchainsOf = (steps: Pick<EntryStep, 'outcomes'>[]) =>
  outcomesOf(steps).flatMap((outcome) => (outcome.fate === 'tool' && outcome.isToolchain ? [outcome.tool] : []));

const suitesOf = ({ steps }: ReadEntry): string[] => checksOf(steps).map(({ suite }) => suite);
const isStopped = ({ steps }: ReadEntry): boolean => outcomesOf(steps).some(stopsTests);

/** The plainest entry's steps, with the checks that only other entries have. */
function merge(plainest: ReadEntry, others: ReadEntry[]): ReadEntry[] {
  const taken = [plainest];
  for (const other of others) {
    const known = taken.flatMap(suitesOf);
    const isNew = (outcome: Outcome): boolean => outcome.fate === 'check' && !known.includes(outcome.suite);
    if (taken.length === MAX_RUN || isUnusual(other.entry) || !outcomesOf(other.steps).some(isNew)) continue;
    taken.push(other);
    for (const step of other.steps) {
      const own = plainest.steps.find(({ id }) => id === step.id);
      if (!own) plainest.steps.push(step);
      else if (own.outcomes[0]?.fate === 'skipped') own.outcomes = step.outcomes;
      else if (step.outcomes.some(isNew))
        own.outcomes.push(...step.outcomes.filter((one) => one.fate !== 'check' || isNew(one)));
    }
  }
  return taken;
}

/** Any version will do that CI runs the same suites on, with no more options. */
function widenVersions(plainest: ReadEntry, all: ReadEntry[]): void {
  const suites = suitesOf(plainest);
  const alike = all.filter(
    (other) =>
      weightOf(other.entry) === weightOf(plainest.entry) && suitesOf(other).some((suite) => suites.includes(suite)),
  );
  const tools = [plainest, ...alike].flatMap(({ steps }) => toolchainsOf(steps).map((tool) => ({ ...tool })));
  for (const tool of toolchainsOf(plainest.steps)) {
    tool.version = alternatives(tools.filter(({ name }) => name === tool.name).map(({ version }) => version));
  }
}

function otherEntries(entries: Entry[], taken: Entry[]): string | undefined {
  if (entries.length <= taken.length) return undefined;
  const run = taken.flatMap(valuesOf);
  const values = [...new Set(entries.flatMap(valuesOf))].filter((value) => !run.includes(value) && isNotable(value));
  const such = values.length ? `, such as ${values.slice(0, 4).join(', ')}` : '';
  return `${entries.length - taken.length} of its ${entries.length} matrix entries are not run${such}`;
}

export interface Call {
  path: string;
  workflow: Workflow;
  scope: Scope;
  /** The jobs that led to this reusable workflow. */
  callers: string[];
}

async function readSteps(reading: Reading, { workflow, scope }: Call, job: Job, entries: Entry[] | undefined) {
  const scopeOf = (entry: Entry): Scope => ({ ...scope, matrix: entries ? entry : unknown('matrix') });
  const linux = (entries ?? [{}]).filter((entry) => !otherSystemOf(job, scopeOf(entry))).sort(plainestFirst);
  const read: ReadEntry[] = [];
  for (const entry of linux.slice(0, MAX_READ))
    read.push({ entry, steps: await readEntry(reading, workflow, job, scopeOf(entry)) });
  const usable = read.filter((one) => !isStopped(one));
  const plainest = usable.find(({ entry }) => !isUnusual(entry)) ?? usable[0] ?? read[0];
  if (!plainest) throw new Problem(`it runs on ${otherSystemOf(job, scopeOf(entries?.[0] ?? {}))}`);
  widenVersions(plainest, usable);
  const taken = merge(plainest, usable).map(({ entry }) => entry);
  const others = entries
    ? otherEntries(entries, taken)
    : 'its matrix is computed by another job, and is run once without it';
  return { steps: plainest.steps, otherEntries: others };
}

async function readCalled(reading: Reading, call: Call, id: string, job: Job, entries: Entry[]): Promise<JobFate[]> {
  const path = job.uses?.replace(/^\.\//, '') ?? '';
  if (path === job.uses) throw new Problem(`it calls ${path.split('@')[0]}, a workflow of another repository`);
  if (call.callers.length >= MAX_DEPTH) throw new Problem(`its workflows are nested over ${MAX_DEPTH} deep`);
  const workflow = await readCounted(reading, path, Workflow);
  if (!workflow) throw new Problem(`it calls ${path}, which does not exist`);
  const isElsewhere = (entry: Entry): number => Number(/windows|macos|arm/i.test(valuesOf(entry).join()));
  const [matrix = {}] = entries.toSorted((a, b) => isElsewhere(a) - isElsewhere(b) || plainestFirst(a, b));
  const given = Object.entries({ ...defaultsOf(workflow.on.workflow_call?.inputs), ...job.with });
  const inputs = Object.fromEntries(given.map(([name, value]) => [name, resolve(value, { ...call.scope, matrix })]));
  const jobs = await readJobs(reading, {
    ...call,
    workflow,
    scope: { ...call.scope, inputs },
    callers: [...call.callers, id],
  });
  return jobs.map((called, at) =>
    at ? called : { ...called, otherEntries: called.otherEntries ?? otherEntries(entries, [matrix]) },
  );
}

async function readJob(reading: Reading, call: Call, id: string, job: Job): Promise<JobFate[]> {
  const place = { workflow: call.path, job: [...call.callers, id].join(' / ') };
  const each = (outcome: Outcome) =>
    (job.uses ? [job.uses] : job.steps.map(labelOf)).map((step) => ({ ...place, step, outcomes: [outcome] }));
  if (!holds(job.if, call.scope)) return [{ ...place, steps: each({ fate: 'skipped' }) }];
  try {
    count(reading);
    const purpose = purposeOf(call.path, `${id} ${job.name?.split('${{')[0] ?? ''}`);
    if (purpose) throw new Problem(`it ${purpose}`);
    const entries = expand(resolve(job.strategy.matrix, call.scope));
    if (job.uses) return await readCalled(reading, call, id, job, entries ?? [{}]);
    const { steps, otherEntries } = await readSteps(reading, call, job, entries);
    return [{ ...place, otherEntries, steps: steps.map(({ step, outcomes }) => ({ ...place, step, outcomes })) }];
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const reason = shown(error.message).replace(/\.$/, '');
    return [{ ...place, reason, steps: each(refusal(reason.replace(/^it /, ''))) }];
  }
}

export async function readJobs(reading: Reading, call: Call): Promise<JobFate[]> {
  const fates: JobFate[] = [];
  for (const [id, job] of Object.entries(call.workflow.jobs)) fates.push(...(await readJob(reading, call, id, job)));
  return fates;
}
