import { ForkFailure } from '../../../agent/failure.ts';
import { passed, type Verdict } from '../../../domain/verdict.ts';
import { testsIn } from '../../../gates/proof/claim.ts';
import { testMatcher } from '../../../gates/runtime/context.ts';
import { scanSecrets } from '../../../gates/secrets.ts';
import { describePlan, describeVerdict, section } from '../../kit/agents/describe.ts';
import type { Mend } from '../../kit/agents/judgement.ts';
import { type Result, record } from '../../kit/loop.ts';
import { treeOf } from '../../kit/state/work.ts';
import { whyNotHeldOut } from '../held-out.ts';
import { type Routed, route, type SprintContext, toPhase } from '../phase.ts';
import { verifyPhase } from '../phase-order.ts';
import { planFrom, tester } from '../roles/tester.ts';
import type { Agreed, SprintPhase } from '../state.ts';
import { withRed, withTests } from './red-test.ts';

const TASK =
  'The contract is implemented, your checkout has the code, and a judge found the faults in <findings>. For each that a test can show, add one case to the visible tests, and mend any test that the judge rightly faults. Take expected values from the contract and the Story, never from what the code returns. Add nothing else, and do not mend the code. Your commands must fail on the base commit, which is HEAD~1. If the commands and canaries stay as they are, report `no_tests` with what you did.';

/** One more round of the tester, on finished code. Undefined when it leaves no better tests, which stops nothing. */
export async function withMoreTests<State extends Agreed>(
  context: SprintContext,
  before: State,
  phase: SprintPhase,
  { task, about }: { task: string; about: string },
): Promise<State | undefined> {
  const plan = testsIn(before.plan);
  if (!plan) return undefined;
  const result = await context
    .fork(tester, {
      task,
      withStory: 'alone',
      seesHeldOut: true,
      sections: [section('your_earlier_report', describePlan(plan)), about],
      objection: (given) => ('tests' in given ? whyNotHeldOut(before, given.tests.held_out.paths) : undefined),
    })
    .catch((error: unknown) => {
      if (!(error instanceof ForkFailure)) throw error;
    });
  if (!result || result.kept.length === 0) return undefined;
  const { report } = result;
  const written = await withTests(context, before, result, (paths) =>
    'tests' in report ? planFrom(report.tests, paths) : { ...plan, paths },
  );
  if (!(await scanSecrets(context.gateContext, written.testsTree)).passed) return undefined;
  const sprint = await withRed(context, written);
  return sprint.red.passed ? record(sprint, phase, passed(report.summary)).work : undefined;
}

async function isAllInTests({ gateContext }: SprintContext, { findings }: Verdict): Promise<boolean> {
  const isTest = await testMatcher(gateContext);
  const serious = findings.filter(({ severity }) => severity === 'high' || severity === 'critical');
  return serious.length > 0 && serious.every(({ path }) => path && isTest(path));
}

/** Routes a judge's verdict on the code. A fault gets its test first, since the role that mends it may write none. */
export async function routeJudged(
  context: SprintContext,
  before: Agreed,
  phase: SprintPhase,
  { mend, ...result }: Result & { mend?: Mend },
): Promise<Routed> {
  const sprint = { ...before, judgedTrees: { ...before.judgedTrees, [phase]: treeOf(before) } };
  const untested = route(context, sprint, phase, result);
  if (result.verdict === 'pass' || untested.to === 'hand-off' || mend === 'code') return untested;
  const about = section('findings', describeVerdict(result));
  const tested = await withMoreTests(context, sprint, 'red-test', { task: TASK, about });
  if (!tested) return untested;
  const step = route(context, tested, phase, result);
  // If a new test fails after all, the gates call the role that writes code.
  const isOnlyTests = mend === 'tests' || (await isAllInTests(context, result));
  return isOnlyTests ? toPhase(verifyPhase(tested), step.state) : step;
}
