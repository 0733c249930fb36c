import { Problem } from '../../../domain/problem.ts';
import { type Files, WORKFLOWS } from '../stacks/stack.ts';
import { readJobs, toolchainsOf } from './job.ts';
import {
  type CheckOutcome,
  checksOf,
  type JobFate,
  mainCause,
  type Outcome,
  outcomesOf,
  refusal,
  stopsTests,
} from './outcome.ts';
import type { Reading } from './resolve.ts';
import { readYaml, type Trigger, Workflow } from './schema.ts';

const AGENT_SETUP = /\/copilot-setup-steps\.ya?ml$/;
const PULL_REQUEST = ['pull_request', 'pull_request_target', 'merge_group'];

export interface Fates {
  /** The job with the main tests comes first. */
  jobs: JobFate[];
  mainTest?: CheckOutcome;
  /** A sentence for each workflow that cannot be read. */
  unreadable: string[];
}

function startsOnChange(event: string, trigger: Trigger | undefined): boolean {
  if (!trigger) return false;
  if (event === 'push') return !trigger.tags || Boolean(trigger.branches ?? trigger['branches-ignore']);
  return trigger.types?.some((type) => /opened|synchronize|ready_for_review|checks_requested/.test(type)) ?? true;
}

function pathsOf({ paths, 'paths-ignore': ignored }: Trigger): string[] | undefined {
  const globs = paths ?? (ignored && ['**', ...ignored.map((glob) => `!${glob}`)]);
  // GitHub's `**.js` reaches into folders.
  return globs?.map((glob) => glob.replace(/\*\*(?=[^/*])/g, '**/*'));
}

async function jobsOn(reading: Reading, workflows: Map<string, Workflow>, events: string[]): Promise<JobFate[]> {
  const all: JobFate[] = [];
  for (const [path, workflow] of workflows) {
    const event = events.find((name) => startsOnChange(name, workflow.on[name]));
    if (!event) continue;
    const scope = { event, matrix: {}, inputs: {}, env: {} };
    const jobs = await readJobs(reading, { path, workflow, scope, callers: [] });
    const paths = pathsOf(workflow.on[event] ?? {});
    if (paths) for (const { check } of checksOf(jobs.flatMap(({ steps }) => steps))) check.paths ??= paths;
    all.push(...jobs);
  }
  return all;
}

function change({ steps }: JobFate, to: (outcome: Outcome) => Outcome): void {
  for (const step of steps) step.outcomes = step.outcomes.map(to);
}

const testsOf = ({ steps }: JobFate): CheckOutcome[] => checksOf(steps).filter(({ check }) => check.kind === 'test');

const isAside = ({ workflow, job }: JobFate, { command }: CheckOutcome): boolean =>
  /e2e|integration|legacy|compat|example|smoke|browser|\bdoc/i.test(`${workflow} ${job} ${command}`);

/** Lower for the tests that a contributor would run first. */
function rankOf(job: JobFate, test: CheckOutcome): number {
  const { cwd, paths = ['**'] } = test.check;
  const isNarrow = cwd !== '.' || paths[0] !== '**';
  const isUsual = /^(tests?|main|build|ci|unit)$/i.test(job.job);
  return test.weight + Number(isAside(job, test)) * 50 + Number(isNarrow) * 25 - Number(isUsual) / 2;
}

function mainOf(jobs: JobFate[]): { job: JobFate; test: CheckOutcome } | undefined {
  const tests = jobs.flatMap((job) => testsOf(job).map((test) => ({ job, test, rank: rankOf(job, test) })));
  return tests.sort((a, b) => a.rank - b.rank)[0];
}

/** A service runs beside every command, so it must be for a main suite that no job runs without one. */
function refuseOtherServices(jobs: JobFate[]): void {
  const servicesOf = ({ steps }: JobFate): string[] =>
    outcomesOf(steps).flatMap((one) => (one.fate === 'service' ? [one.service.run] : []));
  const without = jobs.filter((job) => servicesOf(job).length === 0).flatMap(testsOf);
  const isWorthIt = (job: JobFate, test: CheckOutcome): boolean =>
    without.length === 0 || (!isAside(job, test) && !without.some(({ suite }) => suite === test.suite));
  const served = mainOf(
    jobs.filter((job) => servicesOf(job).length && testsOf(job).some((test) => isWorthIt(job, test))),
  );
  const offered = served ? servicesOf(served.job) : [];
  const reason = mainCause('needs a service that the main tests do not');
  for (const job of jobs.filter((one) => servicesOf(one).some((run) => !offered.includes(run)))) {
    change(job, (outcome) =>
      outcome.fate === 'service' || (outcome.fate === 'check' && outcome.check.kind === 'test') ? reason : outcome,
    );
  }
}

/** Keeps one check of each suite: the main test, the plainest of other tests, or the first. */
function removeRepeats(jobs: JobFate[], mainTest: CheckOutcome | undefined): void {
  const kept = new Map<string, CheckOutcome>();
  for (const one of jobs.flatMap(({ steps }) => checksOf(steps))) {
    const rival = kept.get(one.suite);
    if (!rival || one === mainTest || (rival !== mainTest && one.check.kind === 'test' && one.weight < rival.weight))
      kept.set(one.suite, one);
  }
  const [main] = jobs;
  const versionsOf = (job?: JobFate): string[] =>
    toolchainsOf(job?.steps ?? []).map(({ name, version }) => `${name} ${version}`);
  for (const job of jobs) {
    const isOtherVersion = versionsOf(job).some((version) => !versionsOf(main).includes(version));
    const hasTests = testsOf(job).some((test) => kept.get(test.suite) === test);
    change(job, (outcome) => {
      if (outcome.fate !== 'check') return outcome;
      const winner = kept.get(outcome.suite) ?? outcome;
      if (outcome.followsTests && !hasTests) return refusal('reads the coverage of tests that are not run');
      if (winner === outcome) return outcome;
      const { paths } = outcome.check;
      if (!paths) delete winner.check.paths;
      else if (winner.check.paths && String(paths) !== String(winner.check.paths)) {
        winner.check.paths = [...new Set([...winner.check.paths, ...paths])].filter((glob) => !glob.startsWith('!'));
      }
      const isTest = outcome.check.kind === 'test';
      if (isTest && isOtherVersion && winner.command === outcome.command)
        return mainCause('repeats the tests on other versions');
      const isSame =
        winner.check.run === outcome.check.run || (!isTest && !/^\S+ (cargo|go|dotnet) /.test(outcome.suite));
      return isSame ? { fate: 'covered' } : mainCause(`repeats ${isTest ? 'the tests' : 'a check'} with other options`);
    });
  }
}

/** Nothing is installed for a job that has no check left. */
function dropIdle(job: JobFate): void {
  if (checksOf(job.steps).length) return;
  const refusals = outcomesOf(job.steps).filter((outcome) => outcome.fate === 'not run');
  const cause =
    refusals.find(stopsTests) ??
    refusals.find(({ explains }) => explains === 'well') ??
    refusals.findLast(({ explains }) => explains !== 'nothing');
  if (cause && !outcomesOf(job.steps).some(({ fate }) => fate === 'note')) job.reason ??= `it ${cause.reason}`;
  change(job, (outcome) =>
    /setup|tool|service|formatter/.test(outcome.fate) ? (cause ?? { fate: 'covered' }) : outcome,
  );
}

/** What becomes of each step of the repository's pull-request CI. */
export async function readFates(files: Files): Promise<Fates> {
  const [workflows, agentSetup] = [new Map<string, Workflow>(), new Map<string, Workflow>()];
  const unreadable: string[] = [];
  for (const path of files.paths.filter((one) => WORKFLOWS.test(one)).sort()) {
    try {
      const workflow = await readYaml(files, path, Workflow);
      if (workflow && AGENT_SETUP.test(path)) agentSetup.set(path, { ...workflow, on: { pull_request: {} } });
      else if (workflow) workflows.set(path, workflow);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      unreadable.push(error.message);
    }
  }

  const reading: Reading = { files, steps: 0 };
  const found = await jobsOn(reading, workflows, PULL_REQUEST);
  if (!found.some(({ steps }) => checksOf(steps).length)) {
    const others = [...workflows].filter(([path]) => !found.some(({ workflow }) => workflow === path));
    found.push(...(await jobsOn(reading, new Map(others), ['push'])));
  }
  refuseOtherServices(found);
  const main = mainOf(found);
  const jobs = [...new Set([...(main ? [main.job] : []), ...found])];
  removeRepeats(jobs, main?.test);
  jobs.forEach(dropIdle);

  const setup = await jobsOn(reading, agentSetup, PULL_REQUEST);
  for (const job of setup) {
    change(job, (outcome) => (/setup|tool|covered|plumbing/.test(outcome.fate) ? outcome : { fate: 'skipped' }));
    jobs.push({ workflow: job.workflow, job: job.job, steps: job.steps });
  }
  return { jobs, mainTest: main?.test, unreadable };
}
