import { spentOn, type Usage } from '../../../domain/usage.ts';
import type { Run } from '../../../engine/run.ts';
import type { Hunk } from '../../../gates/proof/results.ts';
import { code, prose, text } from '../../../markdown/markdown.ts';
import type { Gone } from '../state/source.ts';
import { commandOf, isPhase, type Question, storyName, type Work, workReplies } from '../state/work.ts';
import type { Table } from '../table.ts';
import { workHandoff } from './handoff.ts';
import { blocks, cost, warningsOf } from './parts.ts';
import { activityLine, standing } from './progress.ts';

export interface CommentView {
  key: string;
  body: string;
  /** The id of the message that it answers. */
  answers?: string | undefined;
  /** The issue or pull request that it goes on, if it answers no message. Unset: the run's own. */
  on?: number;
  /** More edits are on their way, so this one can wait to be merged with them. */
  isLive?: boolean;
  /** An earlier run may have written it, and it is then edited. */
  isShared?: boolean;
  /** The run whose page it links to. Unset: a progress comment's own. */
  pageOf?: string;
}

/** What people see of one workflow's run. */
export interface WorkView {
  comments: CommentView[];
  checks: CheckView[];
  /** What a person would see last, and the commands that would answer it. */
  report: string;
  replies: string[];
}

/** What a workflow's view is given. */
export interface Shown<State, Phase extends string = string> {
  run: Run<Phase>;
  state: State;
  table: Table;
  descendants: Run[];
}

export function commentsOf(run: Run, bodies: Record<string, string | false | undefined>): CommentView[] {
  return Object.entries(bodies).flatMap(([name, body]) =>
    body ? { key: `${run.id}/${name}`, body, isLive: name === 'progress' && run.status === 'working' } : [],
  );
}

export const questionComment = ({ text: question, recommended }: Question): string =>
  blocks(
    '## Question',
    prose(question),
    recommended && `**Recommended**\n\n${prose(recommended)}`,
    `Reply with your answer, in plain words or after \`/sprint answer\`.${recommended ? ' `/sprint approve` takes the recommendation.' : ''}`,
  );

/** What a workflow has to show of its own. All of it is Markdown. */
export interface Account {
  /** The middle of the progress comment. */
  progress: string;
  /** What it has so far, a line each, for a Handoff Document. */
  state: string[];
  /** In place of the plain question. */
  question?: string | undefined;
  checks?: CheckView[];
}

/** The progress comment, question, Handoff Document and last word of work that is no sprint. */
export function workView({ run, state: work, table }: Shown<Work>, account: Account): WorkView {
  const { escalation, pullRequest, outcome } = work;
  const usage = spentOn(run);
  const replies = workReplies(work, run.phase, table);
  const progress = blocks(
    `## ${commandOf(work)}`,
    text(storyName(work.story)),
    account.progress,
    activityLine(run),
    warningsOf(work),
    standing(work, run),
    pullRequest && `Pull request #${pullRequest.number}`,
  );
  const question =
    isPhase(run.phase, 'question') && work.question && (account.question ?? questionComment(work.question));
  const handoff =
    isPhase(run.phase, 'escalated') &&
    escalation &&
    workHandoff(work, escalation, usage, { state: account.state, replies });
  const isAnswer = outcome === 'answered' || outcome === 'failed';
  const ending = run.status === 'ended' && (isAnswer ? work.report : workEnding(work, usage));
  return {
    comments: commentsOf(run, {
      progress,
      [`question-${run.visit}`]: question,
      [`handoff-${escalation?.number}`]: handoff,
      ending,
    }),
    checks: account.checks ?? [],
    report: question || handoff || ending || work.report || progress,
    replies,
  };
}

const howItEnded = (it: string, gone: Gone | undefined): Partial<Record<NonNullable<Work['outcome']>, string>> => ({
  stopped: `${it} was stopped${gone ? `, because its issue was ${gone}` : ''}.`,
  aborted: `${it} was aborted${it === 'The sprint' ? ', and its ticket is open again' : ''}.`,
  skipped: 'The Story was skipped.',
  closed: 'The pull request was closed without a merge, so its ticket is open again and the Story stops.',
});

export function workEnding(work: Work, usage: Usage): string | undefined {
  const { outcome, pushed, branch, notPushed, request } = work;
  const how = outcome && howItEnded(request.workflow ? code(commandOf(work)) : 'The sprint', work.gone)[outcome];
  const where = pushed && branch ? ` Its work is on ${code(branch)}.` : '';
  return (
    how &&
    blocks(
      `${how}${where} It cost ${cost(usage)}.`,
      notPushed && blocks('The latest work was not pushed.', prose(notPushed)),
    )
  );
}

export interface CheckView {
  /** Unset: `Sprintwright`. */
  name?: string;
  head: string;
  /** Null while it runs. */
  conclusion: 'success' | 'neutral' | 'failure' | 'cancelled' | null;
  title: string;
  summary: string;
  text: string;
  untested: Hunk[];
}

export const runUrl = (publicUrl: string, runId: string): string => `${publicUrl.replace(/\/$/, '')}/runs/${runId}`;

/** A run's progress comment ends with a link to its page. */
export function withPageLink(comment: CommentView, publicUrl: string | undefined): CommentView {
  const runId = comment.pageOf ?? /^([^/]+)\/progress$/.exec(comment.key)?.[1];
  if (!runId || !publicUrl) return comment;
  return { ...comment, body: blocks(comment.body, `[Transcripts, diff and evidence](${runUrl(publicUrl, runId)})`) };
}
