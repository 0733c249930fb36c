import { Problem } from '../../domain/problem.ts';
import type { Message, Run } from '../../engine/run.ts';
import type { MessageResult } from '../../engine/workflow.ts';
import { prose } from '../../markdown/markdown.ts';
import { waitFor } from '../kit/asking.ts';
import { commonPhases, failIn, messageHandler } from '../kit/common-phases.ts';
import { defineWorkflow } from '../kit/define.ts';
import { isStop } from '../kit/messages.ts';
import { around } from '../kit/phase.ts';
import { requireFields } from '../kit/state/work.ts';
import type { Table } from '../kit/table.ts';
import { answers } from '../kit/views/answers.ts';
import { workStatus } from '../kit/views/progress.ts';
import { CONTRACT_PHASES, TIER_PHASES } from '../sprint/definition.ts';
import { lightweightPhase } from '../sprint/phase.ts';
import { contractReview, proposing } from '../sprint/phases/contract.ts';
import { salvageIfCutShort } from '../sprint/phases/hand-off.ts';
import { untestedHunks } from '../sprint/phases/mutate.ts';
import { tier } from '../sprint/phases/prepare.ts';
import { EFFECTS } from '../sprint/replies.ts';
import { PROVABLE, RECORDABLE, type Sprint } from '../sprint/state.ts';
import { answer } from './phases/answer.ts';
import { append, resume } from './phases/append.ts';
import { locate, prepare } from './phases/locate.ts';
import { askIn, Revise, reviseReplies } from './state.ts';
import { reviseView } from './view.ts';

const TASK =
  'The <story> is someone’s open pull request, and your checkout is its head. Propose the smallest contract that does what <request> asks, as one more commit on it, and nothing else that the pull request could use. An example in the request must hold as it is written. If the request only asks a question, or is met already, report `no_contract` as `already_met`, with your answer as the evidence.';

const askPerson = { ...CONTRACT_PHASES.approval, run: waitFor(reviseReplies, EFFECTS) } as const;

/** A request that needs no contract is still answered in its threads. */
const reviewContract = around(contractReview, async (context, revise: Sprint) => {
  const step = await contractReview.perform(context, revise);
  return step.to === 'ended' ? { ...step, to: 'answer' as const } : { ...step, to: step.to };
});

function onMessage(
  revise: Revise,
  message: Message,
  run: Run,
  table: Table,
): MessageResult<Revise, 'answer' | 'leave' | 'ended'> {
  const isAnswering = run.phase === 'answer';
  // The last phase hands on what has been asked meanwhile, so it begins again to see this.
  if (askIn(message))
    return { answer: answers.queued(), keep: true, ...(isAnswering && { step: { to: 'answer', state: revise } }) };
  if (isAnswering && isStop(message)) return {};
  return messageHandler<Revise>(workStatus, reviseReplies)(revise, message, run, table);
}

/** `/revise` on a person's pull request: a sprint on its head. Unfinished work is never pushed there. */
export const reviseWorkflow = defineWorkflow({
  name: 'revise',
  state: Revise,
  keeps: ['threads'],
  migrations: [],
  isStep: true,
  commands: { revise: { usage: '[advice]', does: 'Reworks a pull request, ours or a person’s', change: 'needed' } },
  view: reviseView,
  onMessage,
  fail(revise, phase, failure) {
    // Nothing has been paid for yet, so asking again is simpler than a Handoff Document.
    return phase === 'locate' && failure.kind === 'threw' && failure.error instanceof Problem
      ? { to: 'ended', state: { ...revise, outcome: 'failed', report: prose(failure.error.message) } }
      : failIn(revise, phase, failure);
  },
  first: 'locate',
  phases: {
    ...commonPhases<Revise>(),
    locate: { run: locate, to: ['prepare'] },
    ...CONTRACT_PHASES,
    prepare: { run: prepare, to: ['contract', 'tier'] },
    contract: { ...CONTRACT_PHASES.contract, run: proposing(TASK) },
    'contract-review': { ...CONTRACT_PHASES['contract-review'], run: reviewContract, to: ['contract', 'answer'] },
    tier: { ...CONTRACT_PHASES.tier, run: tier({ pushes: false }) },
    approval: askPerson,
    ...TIER_PHASES,
    'untested-hunks': { run: untestedHunks, needs: PROVABLE, to: ['ship'] },
    ship: { run: append, needs: [...PROVABLE, ...RECORDABLE, 'onHead'], to: ['answer', 'resume'] },
    resume: { run: resume, needs: ['onHead'], to: ['answer'] },
    answer: { run: answer, needs: ['onHead'], to: ['ended'] },
    'hand-off': {
      run: lightweightPhase(async (context, revise) => ({
        to: 'escalated',
        state: await salvageIfCutShort(context, requireFields(revise, ['escalation'])),
      })),
      to: ['escalated'],
    },
    escalated: askPerson,
  },
});
