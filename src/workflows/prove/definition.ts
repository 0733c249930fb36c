import type { Message, Run } from '../../engine/run.ts';
import type { MessageResult, Step } from '../../engine/workflow.ts';
import { answerCommands, commonPhases } from '../kit/common-phases.ts';
import { defineWorkflow } from '../kit/define.ts';
import { bodyOf, causeOf, isNote } from '../kit/messages.ts';
import type { Working } from '../kit/phase.ts';
import type { Escalation, With } from '../kit/state/work.ts';
import type { Table } from '../kit/table.ts';
import { sentence } from '../kit/views/parts.ts';
import { TIER_PHASES } from '../sprint/definition.ts';
import { acceptanceTester } from '../sprint/roles/acceptance-tester.ts';
import { implementer } from '../sprint/roles/implementer.ts';
import { planner } from '../sprint/roles/planner.ts';
import { PROVABLE } from '../sprint/state.ts';
import { conclude, ending } from './phases/conclude.ts';
import { evaluate, mend, mutate, verify } from './phases/judge.ts';
import { locate } from './phases/locate.ts';
import { plan, prepare, redTest } from './phases/write-tests.ts';
import { isProvePhase, OWN_FIELDS, Prove } from './state.ts';
import { proveView } from './view.ts';

const JUDGED = [...PROVABLE, 'head', 'theirs', 'onHead'] as const;

/** It never waits for a person: the tests are kept, so to ask again is as cheap as a reply to a Handoff Document. */
function giveUp(prove: Prove, { kind, reason }: Pick<Escalation, 'kind' | 'reason'>): Step<Prove, 'ended'> {
  // The head has its result already, and only the reply was not carried out.
  if (prove.headProof) return ending({ ...prove, done: prove.request.action && sentence(reason, 2000) });
  const found = prove.feedback?.findings.map(({ text }) => text) ?? [];
  const why = kind === 'rounds' ? ['No tests could be written that pass the red gate.', ...found].join(' ') : reason;
  return ending({ ...prove, undecided: { reason: why, isUnfinished: kind !== 'rounds' && kind !== 'blocked' } });
}

const handOff: Working<With<Prove, 'escalation'>, Step<Prove, 'ended'>> = {
  kind: 'work',
  isLightweight: true,
  perform: async (_context, { escalation, ...prove }) => giveUp({ ...prove, escalation: undefined }, escalation),
};

function onMessage(
  prove: Prove,
  message: Message,
  run: Run,
  table: Table,
): MessageResult<Prove, 'conclude' | 'leave' | 'ended'> {
  // The last phase looks whether the head has moved, so it begins again to see a push.
  if (bodyOf(message).name === 'pull-request')
    return isProvePhase(run.phase, 'conclude') ? { step: { to: 'conclude', state: prove } } : {};
  if (isNote(message) && prove.testsTree)
    return { answer: 'The tests are written already. To have them written anew, put your words after `/prove`.' };
  return answerCommands(prove, message, run, table);
}

const { leave, ended } = commonPhases<Prove>();

/** `/prove`: tests that were written without sight of a pull request, and the gates on its head. */
export const proveWorkflow = defineWorkflow({
  name: 'prove',
  state: Prove,
  keeps: OWN_FIELDS,
  migrations: [],
  isStep: true,
  commands: {
    prove: {
      usage: '[add-tests | fix | what it should do]',
      does: 'Checks any pull request against tests written without sight of it',
      mayTake: ['add-tests', 'fix'],
      change: 'needed',
    },
  },
  view: proveView,
  onMessage,
  fail: (prove, _phase, failure) => giveUp(prove, causeOf(failure)),
  first: 'locate',
  phases: {
    locate: { run: locate, to: ['prepare', 'conclude'] },
    prepare: { run: prepare, to: ['contract', 'red-test'] },
    contract: { run: plan, role: planner, to: ['red-test', 'conclude'] },
    'red-test': { ...TIER_PHASES['red-test'], run: redTest, next: 'verify-test', to: ['contract'] },
    'verify-test': { run: verify, actor: 'the gates', needs: JUDGED, to: ['e2e-evaluate', 'implement', 'conclude'] },
    'e2e-evaluate': {
      run: evaluate,
      role: acceptanceTester,
      needs: JUDGED,
      to: ['untested-hunks', 'implement', 'conclude'],
    },
    'untested-hunks': { run: mutate, needs: JUDGED, to: ['conclude'] },
    implement: { run: mend, role: implementer, needs: JUDGED, to: ['verify-test'] },
    conclude: { run: conclude, to: ['locate', 'ended'] },
    'hand-off': { run: handOff, needs: ['escalation'], to: ['ended'] },
    leave,
    ended,
  },
});
