import type { Run } from '../engine/run.ts';
import { workflowOf } from './all.ts';
import { stepNamed } from './commands.ts';
import { isPhase, Work } from './kit/state/work.ts';
import type { CommentView, WorkView } from './kit/views/work.ts';
import { StoryRun } from './story/state.ts';

export interface LabelView {
  name: string;
  isOn: boolean;
  /** Unset: the run's own issue. */
  issue?: number;
}

/** All that people see of a run. It is a pure function of the stored runs, and a publisher makes it so. */
export interface View extends WorkView {
  labels: LabelView[];
}

export const ESCALATED_LABEL = 'sprint:escalated';
export const SKIPPED_LABEL = 'sprint:skipped';

/** Each run that got a note has an answer to it. */
const answersOf = (family: readonly Run[]): CommentView[] =>
  [...new Map(family.flatMap(({ answers }) => answers.map(({ to, text: body }) => [to, body] as const)))].map(
    ([to, body]) => ({ key: `answer/${to}`, body, answers: to }),
  );

/** `family` is a Story's run, followed by all that descend from it. */
export function view(family: readonly Run[]): View {
  const [root] = family;
  const own = root && workflowOf(root).view(root, []);
  if (!root || !own) return { comments: [], labels: [], checks: [], report: '', replies: [] };
  const story = StoryRun.parse(root.state);
  const children = family.filter(({ parent }) => parent === root.id);
  const below = ({ id }: Run): Run[] => family.filter((run) => run.id.startsWith(`${id}.`));
  const sprints = children.flatMap((run) => workflowOf(run).view(run, below(run)) ?? []);
  const last = sprints.at(-1);
  const hasNoContract = children.length > 0 && Work.parse(children.at(-1)?.state).outcome === 'no-contract';
  return {
    comments: [...answersOf(family), ...sprints.flatMap(({ comments }) => comments), ...own.comments],
    // A step runs beside the issue's own run, whose labels these are.
    labels: stepNamed(story.request.workflow?.name)
      ? []
      : [
          ...story.skipped.map(({ issue }) => ({ name: SKIPPED_LABEL, isOn: true, issue: issue ?? undefined })),
          { name: ESCALATED_LABEL, isOn: family.some(({ phase }) => isPhase(phase, 'escalated')) },
          ...(story.label && root.status === 'ended' ? [{ name: story.label, isOn: false }] : []),
        ],
    checks: sprints.flatMap(({ checks }) => checks),
    // Why no contract was needed belongs with the ending that follows from it.
    report: hasNoContract ? [last?.report, own.report].filter(Boolean).join('\n\n') : own.report || last?.report || '',
    replies: [...own.replies, ...(last?.replies ?? [])],
  };
}
