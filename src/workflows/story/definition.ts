import { Problem } from '../../domain/problem.ts';
import type { Message, Run } from '../../engine/run.ts';
import type { Failure, MessageResult, Step } from '../../engine/workflow.ts';
import { type Reply, waitForPerson } from '../kit/asking.ts';
import { defineWorkflow } from '../kit/define.ts';
import { bodyOf, causeOf, goneBy, onCommand } from '../kit/messages.ts';
import { toVersion2 } from '../kit/migrations.ts';
import { answers } from '../kit/views/answers.ts';
import { storyStatus } from '../kit/views/progress.ts';
import { askIn } from '../revise/state.ts';
import { advance, afterSprint, skip } from './phases/advance.ts';
import { ask, end, read } from './phases/read.ts';
import { type StoryPhase, StoryRun, storyReplies } from './state.ts';
import { endings, storyView } from './view.ts';

function act(story: StoryRun, { word, text }: Reply): MessageResult<StoryRun, 'read' | 'advance' | 'ended'> {
  if (word === '/escalate skip') return { step: skip(story) };
  if (word === '/escalate abort') return { step: end(story, 'stopped', endings.stopped(story)) };
  const forced = word === '/escalate force' && story.current ? [...story.forced, story.current.id] : story.forced;
  const advice = text ? [...story.advice, text] : story.advice;
  const isConfirmed = story.isConfirmed || story.current !== undefined;
  const knownPulls = story.openPulls ? [...(story.knownPulls ?? []), ...story.openPulls] : story.knownPulls;
  const state = {
    ...story,
    knownPulls,
    openPulls: undefined,
    forced,
    advice,
    isConfirmed,
    signs: [],
    followsMerge: false,
    escalation: undefined,
  };
  return { step: { to: word === '/escalate retry' ? 'advance' : 'read', state } };
}

function onMessage(story: StoryRun, message: Message, run: Run): MessageResult<StoryRun, 'ended'> {
  const body = bodyOf(message);
  if (body.name === 'pull-request') return {};
  if (body.name === 'issue-closed' && body.gone) return { step: end(story, 'stopped', endings.gone(body.gone)) };
  // Our own merge closes the issue. If work does remain, the next sprint is told of the closing and stops.
  if (body.name === 'issue-closed' && story.followsMerge && run.status === 'working') {
    return { keep: true };
  }
  if (
    body.name === 'issue-closed' ||
    body.name === 'uninstalled' ||
    (body.name === 'sprint' && body.action === 'stop')
  ) {
    return { step: end(story, 'stopped', endings.stopped(story)) };
  }
  if (story.request.asks && askIn(message)) return { answer: answers.queued(), keep: true };
  return onCommand(body, run, { status: storyStatus(run), replies: storyReplies(story, run.phase) }, message.at);
}

/** A Story that cannot be read ends the run, since mending its text needs a new go-ahead anyway. */
function fail(story: StoryRun, phase: StoryPhase, failure: Failure): Step<StoryRun, StoryPhase> {
  const gone = goneBy(failure);
  if (gone) return end(story, 'stopped', endings.gone(gone));
  if (story.request.askedIn || story.request.mergeGroup)
    return end(story, 'failed', endings.failed(causeOf(failure).reason, story));
  return phase === 'read' && failure.kind === 'threw' && failure.error instanceof Problem
    ? end(story, 'failed', endings.failed(failure.error.message, story))
    : ask(story, causeOf(failure), phase);
}

const askPerson = waitForPerson(storyReplies, act);

/** The root of every family of runs. Its children are the sprints of `/generate`, or the one run of another command. */
export const storyWorkflow = defineWorkflow({
  name: 'story',
  state: StoryRun,
  migrations: [toVersion2],
  view: storyView,
  onMessage,
  fail,
  first: 'read',
  phases: {
    read: { run: read, to: ['sprint', 'confirm', 'escalated', 'ended'] },
    confirm: { run: askPerson, to: ['read', 'advance', 'ended'] },
    escalated: { run: askPerson, to: ['read', 'advance', 'ended'] },
    sprint: { run: afterSprint, to: ['read', 'advance', 'ended'] },
    advance: { run: advance, to: ['read', 'ended'] },
    ended: { run: { kind: 'end' } },
  },
});
