import { MAINTAINER, timestamp } from './hub.ts';
import { complete } from './openapi.ts';
import { invalid } from './refusal.ts';
import type { Repository } from './repository.ts';
import { appJson, htmlUrl } from './shapes.ts';

export interface CheckFields {
  name?: string;
  status?: string;
  conclusion?: string | null;
  external_id?: string;
  details_url?: string;
  started_at?: string;
  completed_at?: string;
  output?: { title?: string; summary?: string; text?: string; annotations?: object[] };
}

/** Its fields have the API's names. */
export interface CheckRun extends CheckFields {
  id: number;
  head_sha: string;
  output: { title?: string; summary?: string; text?: string };
  annotations: object[];
  /** Only a GitHub Actions job has one. */
  log?: string;
}

const ACTIONS = { id: 15368, slug: 'github-actions', name: 'GitHub Actions' };
const MAX_OUTPUT_BYTES = 65_535;

export function checkRunJson(repository: Repository, { annotations, log, ...run }: CheckRun) {
  const pulls = repository.pulls.filter(({ state, headSha }) => state === 'open' && headSha === run.head_sha);
  const side = (ref: string, sha: string) => ({ ref, sha, repo: { id: repository.id, name: repository.name } });
  const isJob = log !== undefined;
  const page = `${htmlUrl(repository)}/${isJob ? `actions/runs/${run.id}/job` : 'runs'}/${run.id}`;
  return complete('check-run', {
    details_url: page,
    ...run,
    html_url: page,
    app: { ...appJson(repository.hub), ...(isJob && ACTIONS) },
    output: { ...run.output, annotations_count: annotations.length },
    check_suite: { id: run.id, head_sha: run.head_sha, head_branch: pulls[0]?.head ?? null },
    pull_requests: pulls.map((pull) => ({
      id: pull.id,
      number: pull.number,
      head: side(pull.head, pull.headSha),
      base: side(pull.base, pull.baseSha),
    })),
  });
}

async function announce(repository: Repository, run: CheckRun, action: string): Promise<void> {
  const json = checkRunJson(repository, run);
  const sender = `${json.app.slug}[bot]`;
  const { status, conclusion } = run;
  const suite = { ...json.check_suite, status, conclusion, app: json.app, pull_requests: json.pull_requests };
  const deliveries = [repository.emit('check_run', sender, { action, check_run: json })];
  if (action === 'completed') {
    deliveries.push(repository.emit('check_suite', sender, { action, check_suite: complete('check-suite', suite) }));
  }
  await Promise.all(deliveries);
}

function apply(run: CheckRun, { output: { annotations = [], ...output } = {}, ...fields }: CheckFields): void {
  for (const field of ['summary', 'text'] as const) {
    // The documentation says characters, but GitHub counts bytes too.
    if (Buffer.byteLength(output[field] ?? '') > MAX_OUTPUT_BYTES) {
      throw invalid('CheckRun', { field, message: `${field} exceeds a maximum bytesize of ${MAX_OUTPUT_BYTES}` });
    }
  }
  for (const { start_line: line, message } of annotations as { start_line: number; message: string }[]) {
    if (line < 1 || Buffer.byteLength(message) > 64 * 1024)
      throw invalid('CheckRun', { field: 'annotations', code: 'invalid' });
  }
  if (fields.status === 'completed' && !fields.conclusion) {
    throw invalid('CheckRun', { field: 'conclusion', code: 'missing_field' });
  }
  Object.assign(run, fields.conclusion ? { completed_at: timestamp(), ...fields, status: 'completed' } : fields);
  Object.assign(run.output, output);
  run.annotations.push(...annotations);
}

export function addCheckRun(repository: Repository, fields: CheckFields & { head_sha: string }, log?: string) {
  const start = { status: 'queued', conclusion: null, started_at: timestamp(), output: {}, annotations: [] };
  const run: CheckRun = { id: repository.hub.nextId(), head_sha: fields.head_sha, ...start, log };
  apply(run, fields);
  repository.checkRuns.push(run);
  const actions = run.conclusion ? ['created', 'completed'] : ['created'];
  return { run, delivered: Promise.all(actions.map((action) => announce(repository, run, action))) };
}

export function updateCheckRun(repository: Repository, run: CheckRun, fields: CheckFields): void {
  // GitHub answers 200, and leaves a completed run completed.
  apply(
    run,
    run.conclusion ? { ...fields, status: 'completed', conclusion: fields.conclusion ?? run.conclusion } : fields,
  );
  if (fields.conclusion) void announce(repository, run, 'completed');
}

/** A person presses “Re-run” on one check, or “Re-run all checks” on its suite. The check run itself stays as it is. */
export function rerequest(repository: Repository, run: CheckRun, event: 'check_run' | 'check_suite' = 'check_run') {
  const json = checkRunJson(repository, run);
  const at = [`--points-at=${run.head_sha}`, '--format=%(refname:lstrip=2)', 'refs/heads'];
  const [branch = null] = repository.git.lines(['for-each-ref', ...at]);
  const suite = { ...json.check_suite, head_branch: branch, app: json.app, pull_requests: json.pull_requests };
  const subject = event === 'check_run' ? { ...json, check_suite: suite } : complete('check-suite', suite);
  return repository.emit(event, MAINTAINER, { action: 'rerequested', [event]: subject });
}
