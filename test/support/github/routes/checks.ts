import { randomUUID } from 'node:crypto';
import { addCheckRun, type CheckFields, type CheckRun, checkRunJson, updateCheckRun } from '../check-run.ts';
import { complete } from '../openapi.ts';
import { found, Refusal } from '../refusal.ts';
import { created, ok, page, type RepositoryCall, route } from '../route.ts';
import { repositoryJson } from '../shapes.ts';

const runOf = ({ repository, params }: RepositoryCall): CheckRun =>
  found(repository.checkRuns.find(({ id }) => id === Number(params.check_run_id ?? params.job_id)));

function commitOf({ repository }: RepositoryCall, ref = ''): string {
  const commit = repository.git.resolve(ref);
  if (!commit) throw new Refusal(422, `No commit found for SHA: ${ref}`);
  return commit;
}

function listForRef(call: RepositoryCall) {
  const { check_name: name, status, filter = 'latest', app_id: appId } = call.query;
  const commit = commitOf(call, call.params.ref);
  const newestFirst = call.repository.checkRuns.filter((run) => run.head_sha === commit).reverse();
  const runs = newestFirst
    .filter((run) => filter === 'all' || run === newestFirst.find((each) => each.name === run.name))
    .map((run) => checkRunJson(call.repository, run))
    .filter((run) => (!name || run.name === name) && (!status || run.status === status))
    .filter((run) => !appId || run.app.id === Number(appId));
  return page(call, runs, (run) => run, 'check_runs');
}

function combinedStatus(call: RepositoryCall) {
  const sha = commitOf(call, call.params.ref);
  const all = call.repository.statuses.filter((status) => status.sha === sha);
  const latest = [...new Map(all.map((status) => [status.context, status])).values()];
  const states = latest.map(({ state }) => state.replace('error', 'failure'));
  const state = ['failure', 'pending'].find((worst) => states.includes(worst)) ?? states[0] ?? 'pending';
  const repository = complete('minimal-repository', repositoryJson(call.repository));
  const answer = page(call, latest, (status) => status, 'statuses');
  return { ...answer, body: { ...(answer.body as object), state, sha, repository, commit_url: '', url: '' } };
}

export const checkRoutes = [
  route<CheckFields & { head_sha: string }>('POST /check-runs', ['checks:write'], (call) => {
    const { run } = addCheckRun(call.repository, { ...call.body, head_sha: commitOf(call, call.body.head_sha) });
    return created(checkRunJson(call.repository, run));
  }),
  route('GET /check-runs/{check_run_id}', ['checks:read'], (call) => ok(checkRunJson(call.repository, runOf(call)))),
  route<CheckFields>('PATCH /check-runs/{check_run_id}', ['checks:write'], (call) => {
    const run = runOf(call);
    if (run.log !== undefined) throw new Refusal(403, 'This check run belongs to another GitHub App');
    updateCheckRun(call.repository, run, call.body);
    return ok(checkRunJson(call.repository, run));
  }),
  route('GET /check-runs/{check_run_id}/annotations', ['checks:read'], (call) =>
    page(call, runOf(call).annotations, (annotation) => complete('check-annotation', annotation)),
  ),
  route('GET /commits/{ref}/check-runs', ['checks:read'], listForRef),
  route('GET /commits/{ref}/status', ['statuses:read'], combinedStatus),
  route('GET /actions/jobs/{job_id}/logs', ['actions:read'], (call) => {
    const path = `/job-logs/${randomUUID()}.txt`;
    call.hub.downloads.set(path, Buffer.from(found(runOf(call).log)));
    return { status: 302, headers: { location: call.hub.url + path } };
  }),
];
