import { z } from 'zod';
import { CHECK_NAME, ourChecksOn } from '../../../adapters/github/api/checks.ts';
import { type Delivery, hasArrived, lastDeliveries } from '../../../adapters/github/api/deliveries.ts';
import { readPull } from '../../../adapters/github/api/pulls.ts';
import { Checkup, checkupKey } from '../../../adapters/github/inbound/checkup.ts';
import { Problem } from '../../../domain/problem.ts';
import { spentOn } from '../../../domain/usage.ts';
import { counted } from '../../../gates/runtime/words.ts';
import type { Check } from '../finding.ts';
import type { Progress, Subject } from './subject.ts';

// No line here quotes the repository, a command's output or the model.

export interface Step {
  /** What was seen, or nothing while that is still to come. */
  look(progress: Progress, subject: Subject): Promise<Awaited<ReturnType<Check>> | undefined>;
  /** For a step that takes seconds when all is well. */
  limitMs?: number;
  /** Where to look when it does not come. */
  cure: string;
}

const SHORT_MS = 120_000;
const WORKER_LOG = 'Look at the worker’s log.';
const Commit = z.object({ verification: z.object({ verified: z.boolean(), reason: z.string() }) });

const short = (commit: string): string => commit.slice(0, 7);

/** GitHub's list does not name the issue, so ours is among those that were not there before. */
export const labelDeliveries = async ({ app, client }: Pick<Subject, 'app' | 'client'>): Promise<Delivery[]> =>
  (await client.persist(() => lastDeliveries(app, 100))).filter(
    ({ event, action, repository_id: id }) => event === 'issues' && action === 'labeled' && id === client.place.id,
  );

const webhook = (earlier: Delivery[]): Step => ({
  async look(_, subject) {
    const { store, client, issue } = subject;
    const { heard } = Checkup.parse((await store.read(checkupKey(client.place, issue)))?.value);
    if (heard) return `The label’s webhook reached a worker, as delivery ${heard}.`;
    const fresh = (await labelDeliveries(subject)).filter(({ guid }) => !earlier.some((old) => old.guid === guid));
    const [last] = fresh;
    if (!last || fresh.some(hasArrived)) return undefined;
    const cure =
      last.status_code === 400
        ? 'Make WEBHOOK_SECRET the same as the App’s webhook secret.'
        : 'Start `sprintwright serve` where the App’s webhook URL leads.';
    throw new Problem(`GitHub could not deliver the label’s webhook (${last.status}). ${cure}`);
  },
  limitMs: SHORT_MS,
  cure: 'GitHub lists no failed delivery. Check that `serve` and a worker run, with the same Redis as this command.',
});

const LATER: Record<string, Step> = {
  Token: {
    look: async ({ family: [story] }) =>
      story && `The worker read the issue with an installation token, and started run ${story.id}.`,
    limitMs: SHORT_MS,
    cure: 'Run `sprintwright doctor` where the worker runs.',
  },
  Fetch: {
    look: async ({ sprint }) => sprint && `The worker fetched the base, at ${short(sprint.base.commit)}.`,
    cure: 'Check that the repository has a commit and a valid configuration, and that the worker’s git reaches GitHub.',
  },
  Environment: {
    async look({ sprint }) {
      if (!sprint?.baseline) return undefined;
      if (sprint.sandboxed) return 'It was set up on the base, in a sandbox.';
      return { warning: 'It was set up on the base, with no sandbox. Unset SPRINTWRIGHT_SANDBOX.' };
    },
    cure: '`sprintwright init`, in a clone of the repository, shows what is found and what fails.',
  },
  Model: {
    look: async ({ family, sprint }) =>
      sprint?.summary && `${counted(spentOn(...family).calls, 'call')} agreed on a contract and wrote the change.`,
    cure: '`sprintwright doctor`, where the worker runs, tries the model’s key and address.',
  },
  Cache: {
    async look({ family }) {
      const { cache_read_tokens: read, cache_write_tokens: written, input_tokens: rest } = spentOn(...family);
      const seen = `Of ${read + written + rest} input tokens, ${read} were read from the prompt cache and ${written} written to it.`;
      return read > 0 ? seen : { warning: `${seen} Sprints cost more so. Check that the model’s server caches.` };
    },
    cure: WORKER_LOG,
  },
  Gates: {
    async look({ sprint }) {
      const round = sprint?.history.findLast(({ phase }) => phase === 'verify-local');
      return round?.verdict === 'pass' ? `They passed, in round ${round.round}.` : undefined;
    },
    cure: 'The repository’s checks may refuse the new file.',
  },
  'Signed commit': {
    async look({ sprint }, { client }) {
      const commit = sprint?.pushed;
      if (!commit) return undefined;
      const { data } = await client.persist(() => client.octokit.git.getCommit({ ...client.repo, commit_sha: commit }));
      const { verified, reason } = Commit.parse(data).verification;
      if (verified) return `GitHub shows ${short(commit)} as verified.`;
      const cure = 'Set SPRINTWRIGHT_SIGNING_KEY to a key that GitHub knows.';
      return { warning: `GitHub does not verify ${short(commit)} (${reason}). ${cure}` };
    },
    cure: 'Check the App’s `contents` permission, and the repository’s rules for branches and commits.',
  },
  'Pull request': {
    async look({ sprint }, { client }) {
      const number = sprint?.pullRequest?.number;
      if (!number) return undefined;
      const { state, head } = await client.persist(() => readPull(client, number));
      return `GitHub shows #${number} as ${state}, with the head ${short(head.sha)}.`;
    },
    cure: 'Check the App’s `pull_requests` permission.',
  },
  'Check Run': {
    async look({ sprint }, { client }) {
      const head = sprint?.pushed ?? '';
      const runs = await client.persist(() => ourChecksOn(client, head));
      const conclusion = runs.find(({ name }) => name === CHECK_NAME)?.conclusion;
      if (conclusion === 'success') return `GitHub shows it on ${short(head)}, as a success.`;
      if (conclusion) throw new Problem(`It ended as ${conclusion} on ${short(head)}. Its page says why.`);
      return undefined;
    },
    limitMs: SHORT_MS,
    cure: `Check the App’s \`checks\` permission. ${WORKER_LOG}`,
  },
};

/** In the order in which they happen. `earlier` are the label webhooks from before ours. */
export const stepsAfter = (earlier: Delivery[]): Record<string, Step> => ({ Webhook: webhook(earlier), ...LATER });
