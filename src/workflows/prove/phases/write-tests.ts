import { RoleBlocked } from '../../../agent/failure.ts';
import { whyOutOfProportion } from '../../../domain/contract.ts';
import { failed, passed } from '../../../domain/verdict.ts';
import type { Step } from '../../../engine/workflow.ts';
import { runCriteria } from '../../../gates/criteria.ts';
import { prepareEnvironment } from '../../kit/environment/prepare.ts';
import { record } from '../../kit/loop.ts';
import { withDropped } from '../../kit/phase.ts';
import { has, roundsOf } from '../../kit/state/work.ts';
import { type Routed, sprintPhase } from '../../sprint/phase.ts';
import { askForProposal, whyNotProposed, withOffer } from '../../sprint/phases/contract.ts';
import { proveTests, writeTests } from '../../sprint/phases/red-test.ts';
import { planner } from '../../sprint/roles/planner.ts';
import { tester } from '../../sprint/roles/tester.ts';
import type { Agreed } from '../../sprint/state.ts';
import { describeSignatures } from '../brief.ts';
import type { Prove } from '../state.ts';

const SITUATION =
  'Someone has already written a change for this Story. You will not see it: your checkout is the repository without it. Where this task differs from your prompt, the task holds.';

const FOR_PLANNER = `${SITUATION} Write the contract that any correct change would meet, for all of the Story’s items at once, and that a change which is wrong or only half done would not. Find the cause of the fault, or the full reach of the request: the usual mistakes are to mend only the example, to miss a second path to the same fault, and to break a neighbouring case. Hold the change to all that the Story asks for and to what works today, and to nothing else. Where the Story leaves a name, a message or a form open, accept every reasonable one, and fix none yourself. The repository’s own tests run by themselves and are its author’s to change, so give them no criterion. Nobody can answer a question, so call \`blocked\` only if no reading of the Story can be tested.`;

const FOR_TESTER = `${SITUATION} Write the tests for this contract, which will judge that change. Every correct change must pass them, however it is built, and one that mends only the example or breaks a neighbouring case must not. So include cases that work today and must go on working, as tests of their own. Give each case its own test, so that one failure hides no other. Put all your tests into new files, since the change may have edited the old ones, and leave alone an old test that the contract outdates.`;

export const prepare = sprintPhase(async (context, before: Prove) => {
  const prove = await prepareEnvironment(context, before);
  const { contract } = prove;
  if (!contract) return { to: 'contract' as const, state: prove };
  const onBase = await runCriteria(context.gateContext, contract, { tree: prove.base.commit });
  return { to: 'red-test' as const, state: { ...prove, offers: [{ contract, onBase }] } };
});

export const plan = sprintPhase(async (context, before: Prove) => {
  const { sections = [], ...task } = askForProposal(before, FOR_PLANNER);
  const result = await context.fork(planner, {
    ...task,
    sections: [describeSignatures(before), ...sections],
    objection: (given) =>
      'proposal' in given
        ? (whyNotProposed(before.story, given.proposal) ?? whyOutOfProportion(given.proposal))
        : undefined,
  });
  const { report } = result;
  if ('noContract' in report) {
    const reason = `The planner finds nothing that a test could show of it: ${report.noContract.evidence}`;
    return { to: 'conclude' as const, state: { ...before, undecided: { reason } } };
  }
  const offered = await withOffer(context, withDropped(before, result), { ...report.proposal, notes: report.notes });
  const { work } = record(offered, 'contract', passed(report.proposal.title));
  return {
    to: 'red-test' as const,
    state: { ...work, feedback: undefined, contract: offered.offers.at(-1)?.contract },
  };
});

/** No reviewer reads this contract, so a tester that finds it faulty sends it back, once. */
export const redTest = sprintPhase(
  async (context, prove: Prove & Agreed): Promise<Routed | Step<Prove, 'contract'>> => {
    // Kept tests go through the red gate again, since the base may have moved.
    if (prove.reused && !prove.feedback && has(prove, 'testsTree'))
      return proveTests(context, prove, 'The tests of an earlier run stand.');
    try {
      return await writeTests(context, prove, tester, { task: FOR_TESTER, sections: [describeSignatures(prove)] });
    } catch (error) {
      if (!(error instanceof RoleBlocked) || roundsOf(prove, 'contract') > 1) throw error;
      const { work, round } = record(
        prove,
        'red-test',
        failed('The tester finds the contract faulty.', [error.reason]),
      );
      const feedback = { ...round, evidence: [], loop: { back: 'contract', limit: 2 } };
      return { to: 'contract', state: { ...work, feedback, contract: undefined, reused: undefined } };
    }
  },
);
