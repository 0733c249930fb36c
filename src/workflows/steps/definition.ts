import { needsPull } from '../../domain/commands/commands.ts';
import { Problem } from '../../domain/problem.ts';
import type { Workflow } from '../../engine/workflow.ts';
import { replay } from '../../gates/proof/verify.ts';
import { proveUnplanned } from '../../gates/unplanned.ts';
import { failIn, framed, onMessageBeside } from '../kit/frame.ts';
import type { PhaseContext } from '../kit/host.ts';
import { toVersion2 } from '../kit/migrations.ts';
import { working } from '../kit/phase.ts';
import { known } from '../kit/state/work.ts';
import { ending, examining } from './phase.ts';
import { evaluate } from './phases/evaluate.ts';
import { describe, postReview, review } from './phases/read-change.ts';
import { publishTicket } from './phases/ticket.ts';
import { conclusionOf, nameOf, SingleStep } from './state.ts';
import { withChange } from './subject.ts';
import { gatesReport } from './views/gates.ts';
import { refusal } from './views/reports.ts';

const locate = working<SingleStep>(
  async (context, step) => {
    const name = nameOf(step);
    const hasChange = context.host.forge ? step.story.isPull : step.request.base !== undefined;
    const isOnChange = needsPull(name) || (name === 'e2e-evaluate' && hasChange);
    return { to: name, state: isOnChange ? await withChange(context, step) : step };
  },
  { isLightweight: true },
);

const verify = examining(async ({ gateContext }, step) => {
  const gates = step.proof
    ? await replay(gateContext, step.proof)
    : await proveUnplanned(gateContext, known(step, 'tree'));
  const state = { ...step, gates };
  return ending(state, gatesReport(state), conclusionOf(state) !== 'failure');
});

const workflow = framed<SingleStep>({
  name: 'step',
  migrations: [toVersion2],
  state: SingleStep,
  first: 'locate',
  phases: {
    locate,
    'verify-local': verify,
    'e2e-evaluate': evaluate,
    'pr-review': review,
    'post-review': postReview,
    'pr-description': describe,
    'ticket-publish': publishTicket,
  },
  onMessage: onMessageBeside,
  fail(step, phase, failure) {
    // Nothing has been paid for yet, so asking again is simpler than a Handoff Document.
    const isFree = phase === 'locate' || phase === 'ticket-publish';
    return isFree && failure.kind === 'threw' && failure.error instanceof Problem
      ? ending(step, refusal(step, failure.error.message), false)
      : failIn(step, phase, failure);
  },
});

export const stepWorkflows: Workflow<unknown, PhaseContext>[] = [workflow];
