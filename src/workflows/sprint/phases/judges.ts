import { browser } from '../../../agent/tools/browser.ts';
import { type Contract, mustBeRuled } from '../../../domain/contract.ts';
import { failed } from '../../../domain/verdict.ts';
import { isUnexplained, type Probe } from '../../../gates/probes.ts';
import { describePlan, section } from '../../kit/agents/describe.ts';
import { withSign } from '../../kit/loop.ts';
import { withDropped } from '../../kit/phase.ts';
import { treeOf, type With } from '../../kit/state/work.ts';
import { visibleTree } from '../held-out.ts';
import { route, type SprintContext, sprintPhase } from '../phase.ts';
import { describeComparison, keepScreenshots, proberFor } from '../probes.ts';
import { type Acceptance, acceptanceTester } from '../roles/acceptance-tester.ts';
import { reviewer } from '../roles/reviewer.ts';
import { testAuditor } from '../roles/test-auditor.ts';
import type { Agreed, Sprint } from '../state.ts';
import { routeJudged } from './fault.ts';

const PASS_MARK = 5;

export const doubts = ({ gates }: Sprint): string =>
  section('not_proved_by_the_gates', gates.flatMap(({ notProved }) => notProved).join('\n'));

export const auditTests = sprintPhase(async (context, sprint: With<Sprint, 'plan'>) => {
  const result = await context.fork(testAuditor, {
    task: 'Audit the tests that were written for this contract.',
    seesHeldOut: true,
    withStory: 'alone',
    withDiff: true,
    sections: [section('tests', describePlan(sprint.plan))],
  });
  return route(context, withDropped(sprint, result), 'audit-tests', result.report);
});

export const reviewImpl = sprintPhase(async (context, sprint: Agreed) => {
  const result = await context.fork(reviewer, {
    task: 'Review this change.',
    withDiff: true,
    sections: [doubts(sprint)],
  });
  return routeJudged(context, withDropped(sprint, result), 'review-impl', result.report);
});

const rulingOn = ({ criteria }: Acceptance, id: string): Acceptance['criteria'] =>
  criteria.filter((ruling) => ruling.id.toUpperCase() === id);

const skippedBy = (report: Acceptance, contract: Contract): string[] =>
  report.verdict === 'pass'
    ? mustBeRuled(contract).flatMap(({ id }) => (rulingOn(report, id).length === 0 ? id : []))
    : [];

/** No change to the code mends a missing ruling, so the judge is asked for it, once, before a round is lost. */
function reminderOf(contract: Contract): (report: Acceptance) => string | undefined {
  let hasReminded = false;
  return (report) => {
    const skipped = skippedBy(report, contract);
    if (hasReminded || skipped.length === 0) return undefined;
    hasReminded = true;
    return `There is no ruling on ${skipped.join(', ')}. Try each, and report again with every criterion.`;
  };
}

/** Why a pass is no pass. */
function shortfallsOf(report: Acceptance, contract: Contract): string[] {
  const criteria = [
    ...skippedBy(report, contract).map((id) => `The acceptance-tester gave no evidence for ${id}.`),
    ...contract.criteria.flatMap(({ id }) =>
      rulingOn(report, id).flatMap(({ verdict, evidence }) =>
        verdict === 'fail' ? `${id} is not met: ${evidence}` : [],
      ),
    ),
  ];
  if (contract.metadata?.risk_layer !== 'ui') return criteria;
  const scores = Object.entries(report.scores ?? {}).flatMap(([name, score]) => {
    const counts = contract.newDesign || name === 'craft' || name === 'function';
    return counts && score < PASS_MARK ? `The score for ${name} is ${score}, and must reach ${PASS_MARK}.` : [];
  });
  return [...criteria, ...scores];
}

/** Has the acceptance-tester try the work, and runs its probes: on `probed`, where that is not the work. */
export async function tryAsUser<State extends Agreed>(
  context: SprintContext,
  sprint: State,
  task: string,
  probed?: string,
): Promise<State & With<Sprint, 'acceptance' | 'probes'>> {
  const { contract } = sprint;
  const isUi = contract.metadata?.risk_layer === 'ui';
  const prober = proberFor(context, probed ?? (await visibleTree(context.repository, sprint)));
  const result = await context.fork(acceptanceTester, {
    task,
    extraTools: [prober.tool, ...(isUi ? [browser] : [])],
    withStory: 'alone',
    withDiff: true,
    sections: [doubts(sprint)],
    objection: reminderOf(contract),
  });
  const { report } = result;
  const tree = treeOf(sprint);
  return {
    ...withDropped(sprint, result),
    acceptance: report,
    rulingsTree: tree,
    screenshots: await keepScreenshots(context, isUi ? result.images : []),
    probes: { base: sprint.base.commit, tree, results: await prober.run(contract, report.probes) },
  };
}

export const unexplainedIn = (probes: Probe[]): string[] =>
  probes
    .filter(isUnexplained)
    .map((probe) => `This should not have changed, and no criterion explains it. ${describeComparison(probe)}`);

export const e2eEvaluate = sprintPhase(async (context, before: Agreed) => {
  const sprint = await tryAsUser(context, before, 'Try this change as its user would, and rule on every criterion.');
  const { contract, acceptance: report } = sprint;
  const [skipped] = skippedBy(report, contract);
  const state = withSign(sprint, skipped && `The acceptance-tester skipped ${skipped}.`);
  const shortfalls = [...shortfallsOf(report, contract), ...unexplainedIn(sprint.probes.results)];
  const { findings } = failed(report.summary, shortfalls);
  const isOverruled = report.verdict === 'pass' && findings.length > 0;
  const isSeen = report.criteria.some(({ verdict }) => verdict === 'fail') || sprint.probes.results.some(isUnexplained);
  return routeJudged(context, state, 'e2e-evaluate', {
    ...report,
    // What was seen to go wrong is the code's fault, and no test shows a low score or a missing ruling.
    mend: isSeen ? (report.mend === 'code' ? 'code' : undefined) : isOverruled ? 'code' : report.mend,
    ...(isOverruled && { verdict: 'fail', summary: 'The acceptance-tester’s pass does not count.' }),
    findings: [...findings, ...report.findings],
  });
});
