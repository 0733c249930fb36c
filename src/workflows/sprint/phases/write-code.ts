import type { Role } from '../../../agent/role.ts';
import { criterionOf } from '../../../agent/tools/criterion.ts';
import { passed } from '../../../domain/verdict.ts';
import type { Briefing } from '../../kit/agents/brief.ts';
import { section } from '../../kit/agents/describe.ts';
import { modelFor } from '../../kit/agents/fork-role.ts';
import type { WorkReport } from '../../kit/agents/judgement.ts';
import { describePatch, ROOM_FOR_TESTS } from '../../kit/agents/patch.ts';
import { record, withSign } from '../../kit/loop.ts';
import { type Task, type Working, withChanges } from '../../kit/phase.ts';
import { treeOf } from '../../kit/state/work.ts';
import { visibleTree } from '../held-out.ts';
import { type Routed, route, type SprintContext, sprintPhase, toPhase } from '../phase.ts';
import { codePhase } from '../phase-order.ts';
import { latestReplies } from '../revision/answers.ts';
import { isOnlyAnswered, withoutTester } from '../revision/follow-up.ts';
import type { CodeReport } from '../roles/ticket-executor.ts';
import { type Agreed, type FollowUp, type Sprint, withNewCriteria } from '../state.ts';

async function signOfStaleness({ repository }: SprintContext, sprint: Sprint, role: Role): Promise<string | false> {
  const untouched = await repository.treeOf(sprint.testsTree ?? sprint.base.commit);
  if (sprint.tree === untouched)
    return sprint.contract?.type !== 'test' && `The ${role.name} claimed to be done with nothing changed.`;
  return (
    sprint.attempts.includes(treeOf(sprint)) && `A round of the ${role.name} gave the same diff as an earlier one.`
  );
}

async function visibleTests({ repository, gateContext }: SprintContext, sprint: Sprint): Promise<string[]> {
  const { plan, base } = sprint;
  if (plan?.kind !== 'tests') return [];
  const paths = plan.paths.filter((path) => !plan.heldOut.paths.includes(path));
  const to = await visibleTree(repository, sprint);
  const diff = await describePatch(gateContext, { from: base.commit, to, paths }, ROOM_FOR_TESTS);
  return [section('visible_tests', `Run them with: ${plan.command}\n\n${diff}`, 20_000)];
}

function taskOf({ followUp, onHead }: Sprint): string {
  const onTheirs = onHead ? ' Answer each review comment in <request> under `replies`.' : '';
  if (!followUp) return `Make the change that this contract asks for.${onTheirs}`;
  const answer =
    followUp.threads.length > 0 ? ' Answer each review comment under `replies`, about that comment alone.' : '';
  const question =
    followUp.kind === 'revision'
      ? ' A question gets an answer from the code, and no change. If nothing is asked but questions, change no file.'
      : '';
  const tester = followUp.isCoderFirst
    ? ' No tester has seen this request. If it adds or changes behaviour, or needs a change to a test, change nothing and report `needs_tester: true` at once: you are called again after the tester. Otherwise report `needs_tester: false`.'
    : '';
  return `The contract is implemented. Do what <follow_up> asks, within the contract.${question}${answer}${tester} Your summary covers this revision alone, and its first sentence, of at most 60 characters, becomes the commit’s subject.`;
}

export const askForCode = async (
  context: SprintContext,
  sprint: Agreed,
  ...more: string[]
): Promise<Briefing & Pick<Task<unknown>, 'extraTools'>> => ({
  extraTools: [criterionOf(sprint.contract)],
  task: taskOf(sprint),
  withStory: 'alone',
  sections: [...(await visibleTests(context, sprint)), ...more],
});

/** A revision that only answers leaves the contract and the proof as they are. */
function onlyAnswered(sprint: Sprint, followUp: FollowUp, summary: string): Routed {
  const { work } = record(sprint, codePhase(sprint), passed(summary));
  const contract = work.contract && { ...work.contract, criteria: followUp.criteria ?? work.contract.criteria };
  return toPhase('inspect', { ...work, contract, followUp: { ...followUp, isOnlyAnswered: true } });
}

/** Ends a round of the role that writes code, whose files `given` already has. */
export async function handIn(context: SprintContext, given: Sprint, role: Role, report: WorkReport): Promise<Routed> {
  const { summary, notes } = report;
  const written = await withoutTester(context, given, report);
  if (!written) return toPhase('red-test', given);
  const followUp = written.followUp && {
    ...written.followUp,
    summary,
    answer: report.answer?.trim() || written.followUp.answer,
    replies: latestReplies(written.followUp.replies, report.replies),
  };
  if (followUp && isOnlyAnswered(written)) return onlyAnswered(written, followUp, summary);
  const sprint: Sprint = {
    ...withSign(written, await signOfStaleness(context, written, role)),
    attempts: [...written.attempts, treeOf(written)],
    notes: followUp ? (notes ?? written.notes) : notes,
    model: modelFor(context, written.config, role),
    ...(followUp
      ? { followUp }
      : { summary, replies: report.replies && latestReplies(written.replies ?? [], report.replies) }),
  };
  return route(context, sprint, codePhase(sprint), passed(summary));
}

export const writeCode = (role: Role<CodeReport>): Working<Agreed, Routed> =>
  sprintPhase(async (context, sprint: Agreed) => {
    const result = await context.fork(role, await askForCode(context, sprint));
    const written = withNewCriteria(await withChanges(context, sprint, result), result.report.new_criteria);
    return handIn(context, written, role, result.report);
  });
