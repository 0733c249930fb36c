import type { Contract } from '../../../domain/contract.ts';
import type { Finding, Ruling } from '../../../domain/verdict.ts';
import { testsIn } from '../../../gates/proof/claim.ts';
import type { TestPlan } from '../../../gates/proof/results.ts';
import { brokenByChange } from '../../../gates/worked-before.ts';
import { describeGates, describePlan, section } from '../../kit/agents/describe.ts';
import { withDropped } from '../../kit/phase.ts';
import { treeOf, type With } from '../../kit/state/work.ts';
import { censorFor, whyNotHeldOut } from '../held-out.ts';
import type { SprintContext } from '../phase.ts';
import { type Diagnosed, testDiagnostician } from '../roles/test-diagnostician.ts';
import { planFrom } from '../roles/tester.ts';
import type { Agreed, Sprint } from '../state.ts';
import { withRed, withTests } from './red-test.ts';

type Planned = With<Agreed, 'plan'>;

interface Diagnosis<State> {
  sprint: State;
  isMended: boolean;
  /** These two are fit for the role that writes code. */
  summary: string;
  findings: Finding[];
  /** The criteria that it finds not met, in its own words. */
  unmet: Ruling[];
}

interface Asked {
  task: string;
  label?: string | undefined;
  /** Set where the change is someone else's: its paths. No person agreed that contract, so a criterion may go too. */
  theirs?: string[];
}

function planAfter(plan: TestPlan, report: Diagnosed, paths: string[], gone: string[]): TestPlan {
  if (plan.kind !== 'tests') return plan;
  const { command = plan.command, held_out = plan.heldOut, canaries = plan.canaries } = report;
  const stays = ({ criterion }: { criterion: string }): boolean => !gone.includes(criterion);
  const no_canary = (report.no_canary ?? plan.uncovered).filter(stays);
  return planFrom({ command, held_out, canaries: canaries.filter(stays), no_canary }, paths);
}

/** A criterion that held on the base stays, and so does the last one. */
function criteriaSetAside({ contract, offers }: Planned, { set_aside: aside = [] }: Diagnosed): string[] {
  const held = offers.at(-1)?.onBase.flatMap(({ label, exitCode }) => (exitCode === 0 ? label : [])) ?? [];
  const ids = contract.criteria
    .map(({ id }) => id)
    .filter((id) => aside.some(({ criterion }) => criterion?.toUpperCase() === id) && !held.includes(id));
  return ids.length < contract.criteria.length ? ids : [];
}

const without = (contract: Contract, gone: string[]): Contract => ({
  ...contract,
  criteria: contract.criteria.filter(({ id }) => !gone.includes(id)),
});

/** What worked before is never a remote case. */
async function dropsRegression(context: SprintContext, before: Planned, mended: Sprint): Promise<boolean> {
  const { repository, gateContext } = context;
  const textOf = async (sprint: Sprint): Promise<string> =>
    [...(await repository.readTexts(treeOf(sprint), testsIn(sprint.plan)?.paths ?? [])).values()].join('\n');
  const [was, is] = [await textOf(before), await textOf(mended)];
  const trees = { tree: treeOf(before), testsTree: before.testsTree ?? gateContext.base };
  const broken = await brokenByChange(gateContext, { ...trees, plan: before.plan });
  return broken.some((name) => was.includes(name) && !is.includes(name));
}

/** Finds out which side is wrong, and takes a mend of the tests that still passes the red gate. */
export async function diagnose<State extends Planned>(
  context: SprintContext,
  sprint: State,
  { theirs, ...asked }: Asked,
): Promise<Diagnosis<State>> {
  const { plan } = sprint;
  const result = await context.fork(testDiagnostician, {
    ...asked,
    withStory: 'alone',
    seesHeldOut: true,
    withDiff: true,
    objection: ({ held_out }) => whyNotHeldOut(sprint, held_out?.paths),
    sections: [
      section('tests', describePlan(plan)),
      section('gates', describeGates(sprint.gates)),
      // This is how an implementer disputes a test.
      section('implementer_says', [sprint.followUp?.summary ?? sprint.summary, sprint.notes].join('\n\n')),
    ],
  });
  const { report } = result;
  const hidden = plan.kind === 'tests' ? [...plan.heldOut.paths, ...(report.held_out?.paths ?? [])] : [];
  const censor = await censorFor(context, sprint, hidden, result.tree);
  const summary = censor(report.summary);
  const findings = report.findings.map(({ severity, text, path, line }) => ({
    severity,
    text: censor(text),
    ...(path && !hidden.some((secret) => path.endsWith(secret)) && { path, line }),
  }));
  const unmet = (report.unmet ?? []).map((ruling) => ({ ...ruling, verdict: 'fail' as const }));
  const unmended = { sprint: withDropped(sprint, result), isMended: false, summary, findings, unmet };
  const discarded = (why: string): Diagnosis<State> => ({
    ...unmended,
    summary: `${summary} Its change to the tests was discarded, since it ${why}.`,
  });

  const gone = theirs ? criteriaSetAside(sprint, report) : [];
  const kept = result.kept.filter((path) => !theirs?.includes(path) || testsIn(plan)?.paths.includes(path));
  const narrowed = { ...sprint, contract: without(sprint.contract, gone) };
  const mended = await withTests(context, narrowed, { ...result, kept }, (paths) =>
    planAfter(plan, report, paths, gone),
  );
  const isSame = mended.testsTree === sprint.testsTree && JSON.stringify(mended.plan) === JSON.stringify(plan);
  if (isSame && gone.length === 0) return unmended;
  const aside = (report.set_aside ?? []).map(({ text }) => (theirs ? text : censor(text)));
  if (aside.length > 0 && (await dropsRegression(context, sprint, mended)))
    return discarded('set aside a test that passes on the base');
  const proved = await withRed(context, mended);
  if (!proved.red.passed) return discarded('failed the red gate');
  const setAside = [...(sprint.setAside ?? []), ...aside];
  return {
    ...unmended,
    sprint: { ...proved, mends: [...sprint.mends, summary], setAside, attempts: [] },
    isMended: true,
    summary: `${summary} It mended the tests.`,
  };
}
