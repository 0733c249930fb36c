import type { Finding } from '../../domain/verdict.ts';
import { describeGates, describePlan } from '../kit/agents/describe.ts';
import { section } from '../kit/agents/section.ts';
import { withDropped } from '../kit/phase.ts';
import type { With } from '../kit/state/fields.ts';
import { censorFor, whyNotHeldOut } from './held-out.ts';
import { withRed, withTests } from './phases/red-test.ts';
import { testDiagnostician } from './roles/test-diagnostician.ts';
import { planFrom } from './roles/tester.ts';
import type { Agreed, Sprint } from './state.ts';
import type { SprintContext } from './work.ts';

export interface Diagnosis {
  sprint: Sprint;
  summary: string;
  findings: Finding[];
}

export async function diagnose(context: SprintContext, sprint: With<Agreed, 'plan'>): Promise<Diagnosis> {
  const { plan } = sprint;
  const result = await context.fork(testDiagnostician, {
    task: 'Find out why these gates failed.',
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

  const mended = await withTests(context, sprint, result, (paths) => {
    if (plan.kind !== 'tests') return plan;
    const {
      command = plan.command,
      held_out = plan.heldOut,
      canaries = plan.canaries,
      no_canary = plan.uncovered,
    } = report;
    return planFrom({ command, held_out, canaries, no_canary }, paths);
  });
  const unmended = withDropped(sprint, result);
  if (mended.testsTree === sprint.testsTree && JSON.stringify(mended.plan) === JSON.stringify(plan)) {
    return { sprint: unmended, summary, findings };
  }
  const proved = await withRed(context, mended);
  if (!proved.red.passed) {
    return {
      sprint: unmended,
      findings,
      summary: `${summary} Its change to the tests was discarded, since it failed the red gate.`,
    };
  }
  return {
    sprint: { ...proved, mends: [...sprint.mends, summary], attempts: [] },
    summary: `${summary} It mended the tests.`,
    findings,
  };
}
