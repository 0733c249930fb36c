import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import type { CheckReport } from '../../../domain/ci-failures.ts';
import { messageOf } from '../../../domain/problem.ts';
import type { FailedCheck } from '../../../workflows/kit/host.ts';
import { type CheckRun, checksOn, isOurs } from './checks.ts';
import type { Client } from './client.ts';
import { orGone, statusOf } from './refusals.ts';

const LOG_ATTEMPTS = 4;
const PAGE = 100;

const Annotation = z.object({
  path: z.string(),
  start_line: z.int(),
  annotation_level: z.string().nullable(),
  message: z.string().nullable(),
});
const Status = z.object({ id: z.int(), state: z.string(), context: z.string(), description: z.string().nullable() });
type Status = z.infer<typeof Status>;

/** Of a check run's conclusion, or a commit status's state. */
export const isFailure = (result: string | null): boolean =>
  ['failure', 'error', 'timed_out', 'action_required'].includes(result ?? '');

/** For `.catch`: the App lacks the permission. */
function orNotPermitted(error: unknown): undefined {
  if (statusOf(error) !== 403 || !/not accessible by integration/i.test(messageOf(error))) throw error;
}

/** A job's log goes on after the failure, with the steps that clean up, and stamps each line with the time. */
export function failingPart(log: string): string {
  const lines = stripVTControlCharacters(log)
    .split(/\r?\n/)
    .map((line) => line.replace(/^\uFEFF?\d{4}-[\d-]+T[\d:.]+Z /, ''));
  const last = lines.findLastIndex((line) => line.startsWith('##[error]'));
  // An error's message can have several lines, of which only the first is marked.
  const rest = lines.slice(last + 1).findIndex((line) => !/^(\s|$|Available types:|✖|⧗)/.test(line));
  return lines
    .slice(0, last < 0 || rest < 0 ? undefined : last + 1 + rest)
    .join('\n')
    .trimEnd();
}

/** GitHub may announce a job's end before it serves the log. */
async function logOf({ octokit, repo, app }: Client, id: number): Promise<string> {
  for (let attempt = 1; ; attempt++) {
    const reply = await octokit.actions.downloadJobLogsForWorkflowRun({ ...repo, job_id: id }).catch(orGone);
    const bytes = z.union([z.string(), z.instanceof(ArrayBuffer)]).safeParse(reply?.data).data ?? '';
    const log = failingPart(typeof bytes === 'string' ? bytes : Buffer.from(bytes).toString());
    if (log || attempt === LOG_ATTEMPTS) return log;
    await sleep(app.settings.retryMs * 2 ** (attempt - 1));
  }
}

async function annotationsOf({ octokit, repo }: Client, { id, output }: CheckRun): Promise<string[]> {
  if (output.annotations_count === 0) return [];
  const reply = await octokit.checks.listAnnotations({ ...repo, check_run_id: id, per_page: PAGE }).catch(orGone);
  // GitHub Actions puts what belongs to no file on `.github`.
  return z
    .array(Annotation)
    .parse(reply?.data ?? [])
    .filter(({ annotation_level: level, message }) => level === 'failure' && message)
    .map(({ path, start_line: line, message }) => `${path === '.github' ? '' : `${path}:${line}: `}${message}`);
}

async function reportOf(client: Client, run: CheckRun): Promise<CheckReport> {
  const log = run.app?.slug === 'github-actions' && (await logOf(client, run.id).catch(orNotPermitted));
  if (log) return { text: log, isLog: true };
  const { title, summary, text } = run.output;
  return {
    text: [title, summary, text, ...(await annotationsOf(client, run))].filter(Boolean).join('\n'),
    isLog: false,
  };
}

/** The latest of each context. An App that was registered without the `statuses` permission sees none. */
async function statusesOn({ octokit, repo }: Client, ref: string): Promise<Status[]> {
  const statuses: Status[] = [];
  for (let page = 1; statuses.length === (page - 1) * PAGE; page++) {
    const request = { ...repo, ref, per_page: PAGE, page };
    const reply = await octokit.repos.getCombinedStatusForRef(request).catch(orNotPermitted).catch(orGone);
    statuses.push(...z.array(Status).parse(reply?.data.statuses ?? []));
  }
  return statuses;
}

export async function failedChecks(client: Client, commit: string): Promise<FailedCheck[]> {
  const runs = (await checksOn(client, commit)).filter((run) => !isOurs(client, run) && isFailure(run.conclusion));
  const statuses = (await statusesOn(client, commit)).filter(({ state }) => isFailure(state));
  return [
    ...runs.map((run) => ({
      id: `check-${run.id}`,
      name: run.name,
      needsAction: run.conclusion === 'action_required',
      report: () => client.persist(() => reportOf(client, run)),
    })),
    ...statuses.map(({ id, context, description }) => ({
      id: `status-${id}`,
      name: context,
      needsAction: false,
      report: async () => ({ text: description ?? '', isLog: false }),
    })),
  ];
}
