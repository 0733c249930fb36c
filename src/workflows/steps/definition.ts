import { Problem } from '../../domain/problem.ts';
import { codeReviewer } from '../chains/roles/code-reviewer.ts';
import { answerCommands, commonPhases, failIn } from '../kit/common-phases.ts';
import { defineWorkflow } from '../kit/define.ts';
import { causeOf } from '../kit/messages.ts';
import { toVersion2 } from '../kit/migrations.ts';
import type { CommandRow } from '../kit/table.ts';
import { acceptanceTester } from '../sprint/roles/acceptance-tester.ts';
import { ending } from './phase.ts';
import { answer } from './phases/answer.ts';
import { evaluate } from './phases/evaluate.ts';
import { locate } from './phases/locate.ts';
import { describe, postReview, review, verify } from './phases/read-change.ts';
import { publishTicket } from './phases/ticket.ts';
import { answerer } from './roles/answerer.ts';
import { prDescriber } from './roles/pr-describer.ts';
import { nameOf, SingleStep, type StepName } from './state.ts';
import { refusal, unanswered } from './views/reports.ts';
import { stepView } from './views/step.ts';

export const stepWorkflow = defineWorkflow({
  name: 'step',
  state: SingleStep,
  migrations: [toVersion2],
  isStep: true,
  commands: {
    'verify-local': { does: 'Runs the gates on a pull request', change: 'needed' },
    'e2e-evaluate': { does: 'Tries the whole Story as its user would', change: 'optional', reads: 'sub-issues too' },
    'pr-review': { does: 'Reviews a pull request', change: 'needed' },
    'pr-description': { does: 'Proposes a description for a pull request', change: 'needed' },
    'ticket-publish': { usage: 'T-0001', does: 'Files a ticket as an issue', takes: 'ticket', evenIfClosed: true },
    ask: {
      usage: 'QUESTION',
      does: 'Answers a question, and changes nothing',
      change: 'optional',
      evenIfClosed: true,
      isQuestion: true,
    },
  } satisfies Record<StepName, CommandRow>,
  view: stepView,
  onMessage: answerCommands,
  fail(step, phase, failure) {
    // Nobody could reply to a question's Handoff Document, and asking again is as simple.
    if (nameOf(step) === 'ask') return ending(step, unanswered(causeOf(failure).reason), false);
    // A merge queue does not wait for a person.
    if (step.request.mergeGroup) return ending(step, refusal(step, causeOf(failure).reason), false);
    // Nothing has been paid for yet, so asking again is simpler than a Handoff Document.
    const isFree = phase === 'locate' || phase === 'ticket-publish';
    return isFree && failure.kind === 'threw' && failure.error instanceof Problem
      ? ending(step, refusal(step, failure.error.message), false)
      : failIn(step, phase, failure);
  },
  first: 'locate',
  phases: {
    locate: {
      run: locate,
      to: ['verify-local', 'e2e-evaluate', 'pr-review', 'pr-description', 'ticket-publish', 'ask'],
    },
    'verify-local': { run: verify, actor: 'the gates', needs: ['tree'], to: ['ended'] },
    'e2e-evaluate': { run: evaluate, role: acceptanceTester, to: ['ended'] },
    'pr-review': { run: review, role: codeReviewer, to: ['post-review'] },
    'post-review': { run: postReview, needs: ['review', 'head'], to: ['ended'] },
    'pr-description': { run: describe, role: prDescriber, to: ['ended'] },
    'ticket-publish': { run: publishTicket, to: ['ended'] },
    ask: { run: answer, role: answerer, to: ['ended'] },
    ...commonPhases<SingleStep>(),
  },
});
