import { text } from '../../markdown/markdown.ts';
import type { Escalation } from '../kit/state/escalation.ts';
import { commandOf, storyName } from '../kit/state/work.ts';
import { handoffDocument } from '../kit/views/handoff.ts';
import type { Shown } from '../kit/views/work.ts';
import { commentsOf, type WorkView } from '../kit/views/work.ts';
import type { StoryPhase, StoryRun } from './state.ts';
import { storyReplies } from './state.ts';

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

export function storyView({ run, state: story }: Shown<StoryRun, StoryPhase>): WorkView {
  const { escalation, current } = story;
  const question =
    run.phase === 'confirm' &&
    current &&
    `The next Story of this set is **${text(storyName(current))}**. Reply \`/sprint approve\` to start it, or \`/escalate skip\` to leave it.`;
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
