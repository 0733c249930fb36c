import { spentOn } from '../../../domain/usage.ts';
import { askerOf, asWhole } from '../../../engine/family.ts';
import type { Run } from '../../../engine/run.ts';
import { counted } from '../../../gates/runtime/words.ts';
import { bullets, code, table } from '../../../markdown/markdown.ts';
import { roundsOf, workReplies } from '../../kit/state/work.ts';
import { workHandoff } from '../../kit/views/handoff.ts';
import { blocks, dotted, sentence } from '../../kit/views/parts.ts';
import { activityLine, storyStatus } from '../../kit/views/progress.ts';
import { commentsOf, questionComment, type Shown, type WorkView, workView } from '../../kit/views/work.ts';
import { sprintReplies } from '../../sprint/state.ts';
import { contractComment } from '../../sprint/views/contract.ts';
import { alsoWhereAsked, sprintHandoff } from '../../sprint/views/handoff.ts';
import { checkRunOf } from '../../sprint/views/proof.ts';
import { Dev, type DevPhase, isDevPhase, isTop, successId } from '../state.ts';
import { KIND_NAMES, resultReport } from './reports.ts';

const MAX_ROWS = 50;

const WORKSTREAM_EFFECTS = {
  '/escalate skip': 'Go on without this workstream and those that wait for it.',
  '/escalate abort': 'End every workstream. What they have changed is pushed to a branch.',
};

export const workstreamStatus = ({ dev }: Dev, run: Run): string =>
  `Workstream ${code(dev.name ?? '')}: ${storyStatus(run)} The progress comment shows them all.`;

export const workstreamSkipped = ({ dev }: Dev): string => `Going on without the workstream ${code(dev.name ?? '')}.`;

function stateOf(run: Run, { outcome, dev }: Dev, asker: Run | undefined): string {
  if (run.status === 'joining') return 'split';
  if (run.status === 'waiting') return run === asker ? '💬 asking' : '💬 has a question for later';
  if (run.status === 'working') return activityLine(run) ?? `⏳ ${run.phase}`;
  if (outcome === 'no-contract') return 'no change needed';
  return outcome !== 'answered' ? (outcome ?? '') : dev.results.some(({ hollow }) => hollow) ? '❌ hollow' : '✅ done';
}

function workstreamRows(runs: readonly Run[], asker: Run | undefined): string[][] {
  const row = (name: string, { kind, task }: Pick<Dev['dev'], 'kind' | 'task'>, state: string): string[] => [
    code(name, { inTable: true }),
    kind ? KIND_NAMES[kind] : '',
    sentence(task ?? '', 120),
    state,
  ];
  const states = runs.map((run) => ({ run, work: Dev.parse(run.state) }));
  const begun = states.flatMap(({ run, work }) =>
    work.dev.name ? [row(work.dev.name, work.dev, stateOf(run, work, asker))] : [],
  );
  const toCome = states.flatMap(({ run, work: { dev } }) =>
    dev.parts
      .filter(({ status }) => status === 'pending')
      .map((part) =>
        row(dev.name ? `${dev.name}/${part.id}` : part.id, part, run.status === 'ended' ? 'not run' : 'to come'),
      ),
  );
  return [...begun, ...toCome];
}

function progressOf(run: Run, work: Dev, rows: string[][]): string {
  const { kind, goal, criteria, review } = work.dev;
  const rounds = roundsOf(work, 'goal-review');
  return blocks(
    kind && goal && `**${KIND_NAMES[kind]}:** ${sentence(goal)}`,
    bullets(criteria.map((text, index) => `**${successId(index)}** ${sentence(text)}`)),
    rows.length > 0 && table(['Workstream', 'Kind', 'Task', 'State'], rows.slice(-MAX_ROWS)),
    rows.length > MAX_ROWS && `${counted(rows.length - MAX_ROWS, 'earlier workstream')} not shown.`,
    dotted(review && `Goal after round ${rounds}: ${review.ruling}`, run.status === 'working' && `⏳ ${run.phase}`),
  );
}

/** The one question that the tree puts, whichever of its runs has it. */
function askedBy(run: Run, whole: Run): Record<string, string | undefined> {
  const work = Dev.parse(run.state);
  const { escalation, question, contract, offers, dev } = work;
  const usage = spentOn(whole);
  const from = !isTop(work) && `From the workstream ${code(dev.name ?? '')}.`;
  if (isDevPhase(run.phase, 'question') && question)
    return { [`question-${run.visit}`]: blocks(questionComment(question), from) };
  if (isDevPhase(run.phase, 'approval'))
    return { [`contract-${run.visit}`]: blocks(contractComment(work, true), from) };
  if (!isDevPhase(run.phase, 'escalated') || !escalation) return {};
  const effects = from ? WORKSTREAM_EFFECTS : {};
  const handoff =
    contract || offers.length > 0
      ? sprintHandoff(work, escalation, usage, effects)
      : workHandoff(work, escalation, usage, {
          state: ['Diff: no changes'],
          replies: workReplies(work, run.phase),
          effects,
        });
  return { [`handoff-${escalation.number}`]: blocks(handoff, from) };
}

/** Only the top talks, so this is all that people see of a tree. */
export function devView(shown: Shown<Dev, DevPhase>): WorkView {
  const { run, state: work } = shown;
  const runs = [run, ...shown.descendants];
  const asker = askerOf(runs);
  const isWorking = runs.some(({ status }) => status === 'working');
  const whole = asWhole(run, runs);
  // The question is shown below, in the form that its run calls for.
  const standing = isWorking ? { status: 'working' as const } : asker && { status: asker.status, phase: asker.phase };
  const unasked = { ...work, question: undefined, escalation: undefined };
  const progress = progressOf(run, work, workstreamRows(runs, asker));
  const own = workView({ ...shown, run: { ...whole, ...standing }, state: unasked }, { progress, state: [] });

  const notices = runs.flatMap((each) =>
    commentsOf(
      each,
      Object.fromEntries(Dev.parse(each.state).dev.notices.map((body, index) => [`notice-${index}`, body])),
    ),
  );
  const isRuled =
    work.dev.review?.ruling === 'ACHIEVED' || (asker === run && isDevPhase(work.escalation?.phase, 'goal-review'));
  const result = commentsOf(run, {
    [`result-${roundsOf(work, 'goal-review')}`]: isRuled && work.outcome !== 'answered' && resultReport(work),
  });
  const asked = asker ? commentsOf(asker, askedBy(asker, whole)) : [];
  const [first, ...ending] = own.comments;
  const check = checkRunOf(work, run.status === 'ended');
  return {
    comments: [...(first ? [first] : []), ...notices, ...result, ...alsoWhereAsked(work, asked), ...ending],
    checks: check ? [check] : [],
    report: blocks(...[...notices, ...result].map(({ body }) => body), asked[0]?.body ?? own.report),
    replies: asker ? sprintReplies(Dev.parse(asker.state), asker.phase) : [],
  };
}
