import { criterionId } from '../../../domain/contract.ts';
import { cutAtWord, oneLine } from '../../../domain/text/text.ts';
import { failed, passed } from '../../../domain/verdict.ts';
import { formatCanaries } from '../../../gates/format.ts';
import type { GateResult, TestPlan } from '../../../gates/proof/results.ts';
import { triesNewValue } from '../../../gates/red/new-values.ts';
import { proveRed } from '../../../gates/red/red.ts';
import { testMatcher } from '../../../gates/runtime/context.ts';
import { scanSecrets } from '../../../gates/secrets.ts';
import { mergeTrees } from '../../../workspace/git/merge.ts';
import type { Briefing } from '../../kit/agents/brief.ts';
import { describePlan, section } from '../../kit/agents/describe.ts';
import type { Changes } from '../../kit/agents/fork-role.ts';
import type { Replies } from '../../kit/agents/judgement.ts';
import { withNewerTools } from '../../kit/environment/establish.ts';
import { keptFor } from '../../kit/environment/prepare.ts';
import { record } from '../../kit/loop.ts';
import { withChanges } from '../../kit/phase.ts';
import { has, treeOf, type With } from '../../kit/state/work.ts';
import { censorFor, whyNotHeldOut } from '../held-out.ts';
import {
  escalateAtOnce,
  type Routed,
  route,
  type SprintContext,
  sprintContext,
  sprintPhase,
  toPhase,
} from '../phase.ts';
import { codePhase } from '../phase-order.ts';
import { latestReplies } from '../revision/answers.ts';
import type { NewCriteria } from '../revision/criteria.ts';
import { followMoves, standingMoves } from '../revision/their-changes.ts';
import { planFrom, tester } from '../roles/tester.ts';
import { type Agreed, isSprintPhase, type Sprint, withNewCriteria } from '../state.ts';
import { unresolved } from './conflict.ts';

const MAX_WISH_CHARS = 300;

type Tested = With<Agreed, 'testsTree'>;

/** Takes what the tester's side changed into both the work and the tests-only tree. */
export async function withTests<State extends Sprint>(
  { repository, share, gateContext }: SprintContext,
  sprint: State,
  changes: Changes,
  planFor: (paths: string[]) => TestPlan,
): Promise<State & { testsTree: string }> {
  const base = sprint.base.commit;
  const written = await withChanges({ repository, share }, sprint, changes);
  const testsTree = await share(await repository.overlay(sprint.testsTree ?? base, changes.tree, changes.kept));
  const paths = await repository.changedPaths(base, testsTree);
  const plan = followMoves(planFor(paths), standingMoves(sprint.theirChanges, sprint.followUp?.wish));
  const { formatting } = changes;
  const fitted =
    plan.kind === 'tests' && formatting
      ? { ...plan, canaries: await formatCanaries(gateContext, formatting, plan.canaries) }
      : plan;
  const tested = { ...written, testsTree, plan: fitted, draftTree: undefined };
  if (!sprint.isCodeKept) return tested;
  // The tester did not have the code, whose changes to a manifest would be lost under its own.
  const merge = await mergeTrees(repository, sprint.testsTree ?? base, treeOf(sprint), testsTree);
  return { ...tested, tree: await share(await repository.overlay(merge.tree, testsTree, merge.conflicts)) };
}

export async function withRed<State extends Agreed>(
  { gateContext, repository }: SprintContext,
  sprint: State,
): Promise<State & With<Sprint, 'red'>> {
  const testsTree = sprint.testsTree ?? (await repository.treeOf(gateContext.base));
  const { plan, baseline } = sprint;
  const red = await proveRed(gateContext, { contract: sprint.contract, plan, testsTree, baseline });
  return { ...sprint, red: { ...red, testsTree } };
}

export const redFailed = (context: SprintContext, sprint: Sprint, red: GateResult, tried = ''): Routed =>
  route(context, sprint, 'red-test', {
    ...failed(`The red gate failed. ${tried}`.trim(), [red.summary]),
    evidence: red.evidence,
  });

function taskOf({ followUp, plan, contract, isCodeKept }: Sprint): string {
  if (!followUp || !plan || isCodeKept) return 'Write the tests for this contract.';
  if (plan.kind === 'existing')
    return 'This refactoring is implemented, and gets no new tests. Resolve the conflict markers in the test files that <follow_up> names, change nothing else, and report `no_tests`.';
  const next = criterionId((followUp.criteria ?? contract?.criteria ?? []).length);
  const criteria =
    followUp.kind === 'revision'
      ? ` Give all behaviour that this revision adds or changes under \`new_criteria\`, each with a canary. Those that replace none are numbered from ${next}.`
      : '';
  return `The contract is implemented. Do the part of <follow_up> that concerns tests: new or changed behaviour, a faulty test, a test or file to move or delete, or conflict markers in a test file. A held-out file that you keep must stay under \`held_out.paths\`; if one is among the pull request’s files and should not be, give it another name. The held-out tests are still hidden from the role that writes code, so new behaviour needs visible and held-out tests, with different values.${criteria} Then report the commands and canaries for all of this sprint’s tests. They must fail on the base commit, which is HEAD~1, and need not fail here. If the tests can stay as they are, change nothing and report \`no_tests\`.`;
}

/** Where the tests changed and their author does not say what for, the maintainer's words are the criterion. */
async function withRevisedContract(
  context: SprintContext,
  before: Sprint,
  written: Tested,
  given: NewCriteria,
): Promise<Tested> {
  const { wish, criteria } = written.followUp ?? {};
  if (given) {
    const censor = await censorFor(context, written);
    return withNewCriteria(
      written,
      given.map((one) => ({ ...one, assert: censor(one.assert) })),
    );
  }
  if (!wish || criteria) return written;
  const { repository } = context;
  const [was, is] = [before.testsTree ?? before.base.commit, written.testsTree];
  const paths = await repository.changedPaths(was, is);
  // Tests that only moved or went ask for no new behaviour.
  if (!triesNewValue(await repository.readTexts(is, paths), await repository.readTexts(was, paths))) return written;
  return withNewCriteria(written, [{ assert: `As a maintainer asked: ${cutAtWord(oneLine(wish), MAX_WISH_CHARS)}` }]);
}

/** Its replies are posted, so they may not show the held-out tests. */
async function withTesterHeard(context: SprintContext, sprint: Tested, given: Replies = []): Promise<Tested> {
  const { followUp } = sprint;
  if (followUp?.kind !== 'revision') return sprint;
  const censor = await censorFor(context, sprint);
  const replies = given.map(({ comment, text }) => ({ comment, text: censor(text) }));
  const testerReplies = latestReplies(followUp.testerReplies ?? [], replies);
  return { ...sprint, followUp: { ...followUp, isCoderFirst: false, testerReplies } };
}

async function judged(context: SprintContext, written: Agreed, summary: string): Promise<Routed> {
  let sprint = await withRed(context, written);
  const newer = sprint.red.wasSkipped && (await withNewerTools(context.gateContext, keptFor(context, sprint)));
  if (newer) sprint = await withRed(sprintContext(context, { ...written, ...newer }), { ...written, ...newer });
  return sprint.red.passed
    ? route(context, sprint, 'red-test', passed(summary))
    : redFailed(context, sprint, sprint.red, `The tester said: ${summary}`);
}

const secretsIn = (context: SprintContext, sprint: With<Sprint, 'testsTree'>): Promise<GateResult> =>
  scanSecrets(context.gateContext, sprint.testsTree);

export async function proveTests(context: SprintContext, written: Tested, summary: string): Promise<Routed> {
  const secrets = await secretsIn(context, written);
  if (!secrets.passed) return escalateAtOnce(context, written, 'red-test', 'secrets', failed(secrets.summary));
  return judged(context, written, summary);
}

export async function writeTests(
  context: SprintContext,
  before: Agreed,
  role = tester,
  { task, sections = [] }: Briefing = { task: taskOf(before) },
): Promise<Routed> {
  const { feedback } = before;
  // Tests that were stopped by a dummy credential alone need no rewriting once the base allows it.
  if (
    isSprintPhase(feedback?.phase, 'red-test') &&
    feedback?.alarm &&
    has(before, 'testsTree') &&
    (await secretsIn(context, before)).passed
  ) {
    return judged(context, before, 'The tests stand, now that `secretsAllowedIn` covers them.');
  }
  const earlier = before.plan ? [section('your_earlier_report', describePlan(before.plan))] : [];
  const result = await context.fork(role, {
    task,
    withStory: 'alone',
    seesHeldOut: true,
    draft: before.draftTree,
    sections: [...sections, ...earlier],
    objection: (given) => ('tests' in given ? whyNotHeldOut(before, given.tests.held_out.paths) : undefined),
  });
  const { report } = result;
  const standing = before.followUp && !before.isCodeKept ? before.plan : undefined;
  const tested = await withTests(context, before, result, (paths) => {
    if (before.plan?.kind === 'existing') return before.plan;
    if ('tests' in report) return planFrom(report.tests, paths);
    return standing?.kind === 'tests' ? { ...standing, paths } : { kind: 'none', reason: report.noTests };
  });
  const revised = await withRevisedContract(context, before, tested, report.newCriteria);
  const written = await withTesterHeard(context, revised, report.replies);
  // The role that writes code may not change these, so no later round could.
  const marked = (await unresolved(context, written)).filter(await testMatcher(context.gateContext));
  if (marked.length > 0)
    return route(context, written, 'red-test', failed(`Conflict markers are left in ${marked.join(', ')}.`));
  if (standing && written.testsTree === before.red?.testsTree && 'noTests' in report) {
    return toPhase(codePhase(before), record(written, 'red-test', passed(report.summary)).work);
  }
  return proveTests(context, written, report.summary);
}

export const redTest = sprintPhase(writeTests);
