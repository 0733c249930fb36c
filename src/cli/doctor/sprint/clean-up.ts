import { z } from 'zod';
import { orGone } from '../../../adapters/github/api/refusals.ts';
import { Checkup, checkupKey } from '../../../adapters/github/inbound/checkup.ts';
import { Event } from '../../../adapters/github/inbound/events.ts';
import { WorkJob } from '../../../adapters/redis/queues.ts';
import { messageOf, Problem } from '../../../domain/problem.ts';
import { rootOf } from '../../../engine/run.ts';
import { update } from '../../../engine/update.ts';
import type { Sprint } from '../../../workflows/sprint/state.ts';
import { poll, progressOf, type Subject } from './subject.ts';

const LIMIT_MS = 90_000;
const Pulls = z.array(z.object({ number: z.int(), state: z.string(), merged_at: z.string().nullable() }));
const Ref = z.object({ object: z.object({ sha: z.string() }) });
const Commit = z.object({ author: z.object({ email: z.string() }) });

/** A phase that was stopped may still be writing to GitHub, and an event in hand may still start the run. */
async function isInHand({ queues, client, issue }: Subject, run: string | undefined): Promise<boolean> {
  const jobs = (await Promise.all(queues.all().map((queue) => queue.getActive()))).flat();
  return jobs.some((job) => {
    const [work, event] = [WorkJob.safeParse(job?.data).data, Event.safeParse(job?.data).data];
    if (work) return rootOf(work.id) === run;
    return event?.kind === 'labeled' && event.place.id === client.place.id && event.issue.number === issue;
  });
}

/** Not by webhook, since that may be what is broken. */
async function stopRun(subject: Subject): Promise<string[]> {
  const { store, engine, client, issue } = subject;
  const hasStopped = await poll(async () => {
    await update(store, checkupKey(client.place, issue), Checkup.optional(), (kept) => kept && { ...kept, until: 0 });
    const wasInHand = await isInHand(subject, undefined);
    const id = (await progressOf(subject)).family[0]?.id;
    const stop = { id: `checkup-end-${Date.now()}`, at: Date.now(), from: 'doctor', body: { name: 'issue-closed' } };
    return !wasInHand && !(id && ((await engine.deliver(id, stop)) || (await isInHand(subject, id))));
  }, AbortSignal.timeout(LIMIT_MS));
  if (!hasStopped) throw new Problem('it had not ended in time, so check that Redis and a worker are up');
  return [];
}

/** By its branch, since a run that was stopped may not have noted it. */
async function closePulls({ client: { octokit, repo } }: Subject, { branch }: Sprint): Promise<string[]> {
  const reply = await octokit.pulls.list({ ...repo, head: `${repo.owner}:${branch}`, state: 'all' });
  const pulls = Pulls.parse(reply.data);
  for (const { number, state } of pulls) {
    if (state === 'open') await octokit.pulls.update({ ...repo, pull_number: number, state: 'closed' });
  }
  return pulls.map(({ number, merged_at: merged }) =>
    merged ? `Somebody else merged pull request #${number}, so revert it.` : `Pull request #${number} is closed.`,
  );
}

async function deleteBranch({ app, client, signerEmail }: Subject, { branch, pushed }: Sprint): Promise<string[]> {
  const { git } = client.octokit;
  const ref = { ...client.repo, ref: `heads/${branch}` };
  const found = await git.getRef(ref).catch(orGone);
  if (!found) return pushed ? ['The branch is deleted.'] : [];
  const { author } = Commit.parse(
    (await git.getCommit({ ...client.repo, commit_sha: Ref.parse(found.data).object.sha })).data,
  );
  if (Ref.parse(found.data).object.sha !== pushed && author.email !== (signerEmail ?? (await app.author(client)).email))
    throw new Problem('somebody else has pushed to it');
  await git.deleteRef(ref);
  return ['The branch is deleted.'];
}

async function closeIssue({ client: { octokit, repo }, issue }: Subject): Promise<string[]> {
  await octokit.issues
    .update({ ...repo, issue_number: issue, state: 'closed', state_reason: 'not_planned' })
    .catch(orGone);
  return [`Issue #${issue} is closed.`];
}

/** Does each part whatever became of the others, and can be repeated. Says what was done, or throws what is left. */
export async function cleanUp(subject: Subject): Promise<string> {
  const { client, store, issue } = subject;
  const lines: string[] = [];
  let isClean = true;
  const attempt = async (what: string, act: () => Promise<string[]>): Promise<void> => {
    const said = await act().catch((error: unknown) => {
      isClean = false;
      return [`Could not ${what}: ${messageOf(error)}.`];
    });
    lines.push(...said);
  };
  const onGitHub = (what: string, act: () => Promise<string[]>): Promise<void> =>
    attempt(what, () => client.persist(act, AbortSignal.timeout(LIMIT_MS)));

  await attempt('stop the run', () => stopRun(subject));
  await attempt('find the branch', async () => {
    const { sprint } = await progressOf(subject);
    if (!sprint?.branch) return [];
    await onGitHub('close the pull request', () => closePulls(subject, sprint));
    await onGitHub('delete the branch', () => deleteBranch(subject, sprint));
    return [];
  });
  await onGitHub(`close issue #${issue}`, () => closeIssue(subject));
  if (!isClean) throw new Problem([...lines, 'The next `doctor --sprint` there tries again.'].join('\n'));
  await store.remove(checkupKey(client.place, issue));
  return lines.join(' ');
}

/** The issues of earlier check-ups that were killed, or could not clean up. */
export async function leftBehind({ store, client }: Omit<Subject, 'issue'>): Promise<number[]> {
  const prefix = checkupKey(client.place, '');
  const issues: number[] = [];
  for (const key of await store.keys(prefix)) {
    const { until = Infinity } = Checkup.optional().parse((await store.read(key))?.value) ?? {};
    if (until < Date.now()) issues.push(Number(key.slice(prefix.length)));
  }
  return issues;
}
