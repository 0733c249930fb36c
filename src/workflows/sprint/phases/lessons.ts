import { ForkFailure } from '../../../agent/failure.ts';
import { gotchaHash } from '../../../domain/records/gotchas.ts';
import { passed } from '../../../domain/verdict.ts';
import { describeHistory, section } from '../../kit/agents/describe.ts';
import { withDropped } from '../../kit/phase.ts';
import { RECORDS } from '../../kit/shipping/records.ts';
import { treeOf } from '../../kit/state/work.ts';
import { route, type SprintContext, sprintPhase } from '../phase.ts';
import { isRevision } from '../phase-order.ts';
import { postMortem } from '../roles/post-mortem.ts';
import type { Sprint } from '../state.ts';

/** What the revision changed in the work that the maintainer saw. */
async function correctionOf({ repository }: SprintContext, sprint: Sprint): Promise<string | undefined> {
  const { pushed } = sprint;
  if (!isRevision(sprint) || !pushed || !(await repository.has(pushed))) return undefined;
  const paths = (await repository.changedPaths(pushed, treeOf(sprint))).filter(
    (path) => !path.startsWith(`${RECORDS}/`) && !sprint.unshipped?.includes(path),
  );
  return paths.length > 0 ? repository.diff(pushed, treeOf(sprint), paths) : undefined;
}

/** A revision's lessons join the sprint's, and ship with the revised commit. */
export const drawLessons = sprintPhase(async (context, sprint) => {
  const { lessons: earlier = [], cited: citedEarlier = [] } = sprint.lessons ?? {};
  const forked = context.fork(postMortem, {
    task: isRevision(sprint) ? 'Draw the lessons of what a maintainer had to correct.' : 'Draw this sprint’s lessons.',
    seesHeldOut: true,
    withDiff: true,
    sections: [
      section('history', describeHistory(sprint.history)),
      section('correction', await correctionOf(context, sprint)),
      section('lessons_already_drawn', earlier.map(({ event, action }) => `${event}: ${action}`).join('\n')),
    ],
  });
  const result = await forked.catch((error: unknown) => {
    if (error instanceof ForkFailure && isRevision(sprint)) return error;
    throw error;
  });
  // Someone is waiting for the revision, which is proved with or without a lesson.
  if (result instanceof ForkFailure) {
    const warnings = [...new Set([...sprint.warnings, `No lesson was drawn from a revision. ${result.message}`])];
    return { to: 'untested-hunks', state: { ...sprint, warnings } };
  }
  const { summary, lessons, cited } = result.report;
  const byHash = new Map([...earlier, ...lessons].map((lesson) => [gotchaHash(lesson.event, lesson.action), lesson]));
  const drawn = { lessons: [...byHash.values()], cited: [...new Set([...citedEarlier, ...cited])] };
  return route(context, { ...withDropped(sprint, result), lessons: drawn }, 'post-mortem', passed(summary));
});
