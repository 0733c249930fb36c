import { appendFile, mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { Problem } from '../../domain/problem.ts';
import { cut } from '../../domain/text/text.ts';
import type { Hunk } from '../../gates/proof/results.ts';
import { UsageError } from '../../settings/usage-error.ts';
import { survivorOf } from '../../workflows/sprint/views/proof.ts';
import { HostGit } from '../../workspace/git/host-git.ts';

/** A step's summary may have 1 MiB, and a character up to three bytes. */
const MAX_SUMMARY_CHARS = 300_000;

const Variables = z.object({
  GITHUB_EVENT_PATH: z.string(),
  GITHUB_WORKSPACE: z.string(),
  GITHUB_STEP_SUMMARY: z.string(),
  GITHUB_OUTPUT: z.string().optional(),
  GITHUB_REPOSITORY: z.string(),
  GITHUB_ACTOR: z.string().optional(),
  GITHUB_API_URL: z.string().default('https://api.github.com'),
  GITHUB_TOKEN: z.string().optional(),
});

const Side = z.object({ sha: z.string().regex(/^[0-9a-f]{40}$/), repo: z.object({ id: z.int() }).nullish() });
const Pull = z.object({ title: z.string(), body: z.string().nullish(), head: Side, base: Side });

/** The step of a GitHub Actions job that we run in. */
export interface Job {
  variables: z.infer<typeof Variables>;
  pull: z.infer<typeof Pull>;
}

export async function readJob(): Promise<Job> {
  const { data: variables, error } = Variables.safeParse(process.env);
  if (!variables)
    throw new UsageError(`${error.issues[0]?.path.join()} is not set. This command is for a step of GitHub Actions.`);
  const event: unknown = JSON.parse(await readFile(variables.GITHUB_EVENT_PATH, 'utf8'));
  const pull = z.object({ pull_request: Pull }).safeParse(event).data?.pull_request;
  if (!pull) throw new UsageError('This job has no pull request. Run the workflow `on: pull_request`.');
  return { variables, pull };
}

export const BASE_BRANCH = 'base';

/** Makes `folder` a repository at the pull request's own head, whatever the job has checked out. It has no files. */
export async function cloneInto(folder: string, { variables, pull }: Job): Promise<void> {
  const git = new HostGit(join(folder, '.git'));
  await mkdir(git.dir);
  await git.run(['init', '--quiet', '--template=', '--initial-branch=head']);
  await git.run(['config', 'core.bare', 'false']);
  const refs = [`${pull.head.sha}:refs/heads/head`, `${pull.base.sha}:refs/heads/${BASE_BRANCH}`];
  const fetch = ['fetch', '--quiet', '--no-tags', '--update-head-ok', variables.GITHUB_WORKSPACE, ...refs];
  await git.run(fetch, { answers: 'any' });
  if ((await git.line(['for-each-ref', 'refs/heads'])).split('\n').length === refs.length) return;
  throw new Problem('The job lacks the pull request’s commits. Run actions/checkout first, with `fetch-depth: 0`.');
}

const escaped = (text: string, special: RegExp): string => text.replace(special, encodeURIComponent);

function annotate(level: string, message: string, properties: Record<string, string | number>): void {
  const pairs = Object.entries(properties).map(([name, value]) => `${name}=${escaped(String(value), /[%\r\n:,]/g)}`);
  console.log(`::${level} ${pairs.join(',')}::${escaped(message, /[%\r\n]/g)}`);
}

export interface JobResult {
  verdict: 'proved' | 'failed' | 'none';
  /** Markdown. */
  summary: string;
  /** Plain text. */
  remarks: string[];
  untested: Hunk[];
}

export async function reportTo({ variables }: Job, { verdict, summary, remarks, untested }: JobResult): Promise<void> {
  await appendFile(variables.GITHUB_STEP_SUMMARY, `${cut(summary, MAX_SUMMARY_CHARS)}\n`);
  if (variables.GITHUB_OUTPUT) await appendFile(variables.GITHUB_OUTPUT, `verdict=${verdict}\n`);
  for (const remark of remarks) annotate(verdict === 'failed' ? 'error' : 'notice', remark, { title: 'Sprintwright' });
  for (const hunk of untested) {
    const { path: file, startLine: line, endLine } = hunk;
    annotate('notice', survivorOf(hunk), { file, line, endLine, title: 'Not proved' });
  }
}
