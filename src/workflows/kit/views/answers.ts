import type { Run } from '../../../engine/run.ts';
import { code, prose } from '../../../markdown/markdown.ts';
import { blocks } from './parts.ts';

interface Now {
  status: string;
  replies: string[];
}

const ACCEPTED: Record<string, string> = {
  '/sprint approve': 'Approved.',
  '/escalate retry': 'Retrying.',
  '/escalate resume': 'Resuming from the branch’s head.',
  '/escalate renegotiate': 'Negotiating a new contract.',
  '/escalate edit': 'Going on with your contract.',
  '/escalate force': 'Going on. The pull request will say that this was forced.',
  '/escalate skip': 'Skipping this Story.',
  '/escalate abort': 'Aborting.',
  '/revise': 'Revising.',
};

const options = ({ replies }: Now): string | false =>
  replies.length > 0 && `What applies now: ${replies.map((reply) => code(reply)).join(', ')}.`;

/** Short replies to a person's command. */
export const answers = {
  accepted: (word: string): string => `${code(word)}: ${ACCEPTED[word] ?? 'Accepted.'}`,
  queued: (): string => 'This will be taken up when the work in hand is done.',
  noted: (): string => 'Noted. The roles that work on the request from now on will get it.',
  problem: (message: string): string => prose(message),
  status: (now: Now): string => blocks(now.status, options(now)),
  tooEarly: (word: string): string =>
    `${code(word)} was written before the present question, so it does not answer it. Send it again if it still applies.`,
  doesNotApply: (word: string, now: Now): string =>
    blocks(`${code(word)} does not apply now. ${now.status}`, options(now)),
  alreadyRunning: (run: Run, now: Now): string =>
    blocks(
      `This conversation already has a run, ${code(run.id)}. ${now.status} \`/sprint stop\` ends it.`,
      options(now),
    ),
  nothingRunning: (word: string): string =>
    `${code(word)} does not apply: nothing is running here. \`/sprint help\` lists the commands.`,
  goingOn: (commands: string[]): string =>
    `Still going: ${commands.map((name) => `${code(name)}, which ${code(`/sprint stop ${name.slice(1)}`)} ends`).join('; ')}.`,
  stopIsOlder: (): string =>
    '`/sprint stop` was written before this run was asked for. Send it again if it still applies.',
  onlyOnOpenPulls: (): string => '`/revise` works only on an open pull request.',
  onlyOnIssues: (word: string): string =>
    `${code(word)} starts new work, so write it on an issue. On a pull request there are \`/prove\`, \`/pr-review\`, \`/pr-description\`, \`/verify-local\`, \`/e2e-evaluate\` and \`/revise\`.`,
  hasOwnBase: (word: string): string =>
    `On a pull request, ${code(word)} does not take \`--base\`: it uses the pull request’s own. Leave it out.`,
  onlyOnPulls: (word: string): string => `${code(word)} works on a pull request, not on an issue. Write it there.`,
  issueIsClosed: (word: string): string => `This issue is closed. Reopen it, and send ${code(word)} again.`,
  pullIsClosed: (word: string): string => `This pull request is closed, and ${code(word)} works only on an open one.`,
  refused: (): string =>
    'Only people with write access to this repository can start or steer Sprintwright. Ask a maintainer.',
};
