import { bullets, code, prose, text } from '../../markdown/markdown.ts';
import type { Gone } from '../kit/state/source.ts';
import { commandOf, type Escalation, storyName } from '../kit/state/work.ts';
import { handoffDocument } from '../kit/views/handoff.ts';
import { blocks, sentence } from '../kit/views/parts.ts';
import { commentsOf, type Shown, type WorkView } from '../kit/views/work.ts';
import { type StoryPhase, type StoryRun, storyReplies } from './state.ts';

interface Named {
  id: string;
  title: string;
}

function nothingLeft(
  { skipped, settled, request, source }: StoryRun,
  stories: readonly (Named & { isFinished: boolean; isDropped: boolean })[],
): string {
  const items = (wanted: string): string[] =>
    settled.flatMap(({ how, text: item }) => (how === wanted ? sentence(item) : []));
  const [forPeople, believed] = [items('needs_person'), items('already_met')];
  const unproved =
    believed.length > 0 && `Met already, in the view of two models. No gate proved these:\n\n${bullets(believed)}`;
  const left = stories.filter(({ isFinished }) => !isFinished);
  const dropped = stories.filter(({ isDropped }) => isDropped).map((story) => text(storyName(story)));
  if (left.length === 0 && dropped.length > 0)
    return blocks(`Nothing is left for a sprint to do. Closed without being done:\n\n${bullets(dropped)}`, unproved);
  if (left.length === 0 && !unproved) {
    return blocks(
      'All items are done. `/e2e-evaluate` tries the whole Story as its user would.',
      ...source.warnings.map((warning) => sentence(warning)),
      settled.length === 0 &&
        'To have an item done again, untick its box. If that is empty already, set the `status` of its ticket in `.agent-core/tickets/` to `open`.',
    );
  }
  if (skipped.length === 0 && forPeople.length === 0 && !unproved) {
    return `${code(request.target?.id ?? 'This Story')} is done already. Still open:\n\n${bullets(left.map((story) => text(storyName(story))))}`;
  }
  return blocks(
    'Nothing is left for a sprint to do.',
    skipped.length > 0 && `Skipped: ${skipped.map(({ id }) => code(id)).join(', ')}.`,
    forPeople.length > 0 && `Left to a person:\n\n${bullets(forPeople)}`,
    unproved,
  );
}

/** The last word of a Story's run. */
export const endings = {
  nothingLeft,
  stopped: (story: StoryRun): string => `Stopped. ${code(commandOf(story))} starts again.`,
  gone: (how: Gone): string => `The run ended, because its issue was ${how}.`,
  /** For the issue in its new repository, which has our comments but not the run. */
  transferredHere: (from: string): string =>
    `The run in ${code(from)} ended, because this issue was transferred. Its questions above no longer take replies, and any work that it pushed stays there. \`/generate\` starts afresh here.`,
  failed: (message: string, { label, request }: StoryRun): string =>
    blocks(
      `Sprintwright cannot go on with this ${request.workflow ? 'request' : 'Story'}.`,
      prose(message),
      label && `Then add the ${code(label)} label again.`,
    ),
  notContinuing: (next: Named, isSet: boolean): string =>
    `Merged. \`autoContinue\` is off, so the next sprint of ${text(storyName(next))} waits for ${code(isSet && next.id.startsWith('S-') ? `/generate ${next.id}` : '/generate')}.`,
  editedByOther: (label: string): string =>
    `The issue has been edited by someone whose write access is not confirmed, so no further sprint starts. Read it, then add the ${code(label)} label or comment \`/generate\`.`,
};

/** Between sprints there is no failed phase, ticket or branch to speak of. */
const STORY_EFFECTS: Record<string, string> = {
  '/escalate retry':
    'Read the Story again, and start its next sprint if nothing stands in the way. Add any advice after it.',
  '/escalate abort': 'End the run.',
};

const storyHandoff = (story: StoryRun, escalation: Escalation): string =>
  handoffDocument({
    command: commandOf(story),
    names: `Story ${text(story.current ? storyName(story.current) : story.source.title)}`,
    escalation,
    history: '',
    cause: '',
    state: ['No sprint is under way, so there is no ticket, branch or diff.'],
    replies: storyReplies(story, 'escalated'),
    effects: STORY_EFFECTS,
  });

function confirmation({ current, openPulls }: StoryRun): string | undefined {
  const name = current && `**${text(storyName(current))}**`;
  if (!openPulls)
    return (
      name &&
      `The next Story of this set is ${name}. Reply \`/sprint approve\` to start it, or \`/escalate skip\` to leave it.`
    );
  const pulls = openPulls.map((number) => `#${number}`).join(', ');
  const subject =
    openPulls.length > 1
      ? `The open pull requests ${pulls} already close`
      : `The open pull request ${pulls} already closes`;
  return `${subject} ${name ?? 'this issue'}, so nothing has been started. Reply \`/sprint approve\` to start all the same, or \`/escalate abort\` to leave it.`;
}

export function storyView({ run, state: story }: Shown<StoryRun, StoryPhase>): WorkView {
  const { escalation } = story;
  const question = run.phase === 'confirm' && confirmation(story);
  const handoff = run.phase === 'escalated' && escalation && storyHandoff(story, escalation);
  const ending = story.ending?.text;
  return {
    comments: commentsOf(run, {
      [`question-${run.visit}`]: question,
      [`handoff-${escalation?.number}`]: handoff,
      ending,
    }),
    checks: [],
    report: question || handoff || ending || '',
    replies: storyReplies(story, run.phase),
  };
}
