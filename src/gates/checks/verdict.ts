import { judgedTests } from '../../workspace/environment/test-results/failures.ts';
import type { TestResult } from '../../workspace/environment/test-results/runner.ts';
import { howItFailed, type Run } from '../runtime/commands.ts';
import { changedPaths, type GateContext } from '../runtime/context.ts';
import { compare, failuresOf, listOfMarks, namesOf, newFailuresIn, tallyOf } from '../runtime/tally.ts';
import { code, codes, counted } from '../runtime/words.ts';
import { standingOf } from './baseline.ts';
import { isUnder, testFilesAt, whyDead } from './dead-checks.ts';
import type { Finding } from './findings.ts';
import { listsAllFindings, newFindingsIn } from './new-findings.ts';
import type { Planned } from './plan.ts';

const MOST_FINDINGS_SHOWN = 20;

export interface CheckVerdict {
  /** `same`: it fails as on the base. `unknown`: it shows nothing either way. */
  is: 'passes' | 'same' | 'unknown' | 'worse';
  /** The fault, or what is not proved. */
  says?: string;
  /** The run as evidence: where it has new findings, with those in place of its output. */
  shown?: Run;
}

function withNewFindings(subject: string, run: Run, findings: Finding[]): CheckVerdict {
  const texts = findings.slice(0, MOST_FINDINGS_SHOWN).map(({ text }) => text);
  const which = findings.length > texts.length ? `, the first ${texts.length} of them` : '';
  return {
    is: 'worse',
    says: `${subject} ${howItFailed(run)}. It has ${counted(findings.length, 'new finding')}${which}: ${texts.map(code).join(', ')}.`,
    // Where there are no old findings to get in the way, the tool's own words say more.
    shown: findings.length < run.findings.length ? { ...run, stdout: texts.join('\n'), stderr: '' } : run,
  };
}

async function byFindings(
  context: GateContext,
  tree: string,
  { check, before }: Planned,
  run: Run,
): Promise<CheckVerdict> {
  const subject = `The check ${code(check.name)}`;
  const isWhole = before?.why === undefined && listsAllFindings(tallyOf(run), before);
  const fresh = await newFindingsIn(context, { tree, run, before, isWhole });
  if (before && !before.passed && isWhole && fresh.length > 0) {
    // A tool that shows only some of its findings may pick others each time.
    const changed = await changedPaths(context, context.base, tree);
    const hasGrown = run.findings.length > listOfMarks(before.findings ?? '').length;
    if (!hasGrown && !fresh.some(({ path }) => changed.includes(path))) {
      const files = codes(fresh.map(({ path }) => path));
      return { is: 'unknown', says: `${subject} fails on the base too, with other findings than now in ${files}.` };
    }
  }
  if (fresh.length > 0) return withNewFindings(subject, run, fresh);
  if (!before || before.passed || (isWhole && run.findings.length === 0)) {
    return { is: 'worse', says: `${subject} ${howItFailed(run)}.` };
  }
  if (isWhole) {
    return {
      is: 'same',
      says: `${subject} fails on the base too, with ${counted(run.findings.length, 'finding')}, and none is new. If a finding ends the run early, the rest was not checked.`,
    };
  }
  const lacks = run.findings.length > 0 ? 'its findings cannot all be compared' : 'names no findings';
  return { is: 'unknown', says: `${subject} fails on the base too and ${lacks}, so a new one would not be seen.` };
}

function byTests({ check, before }: Planned, run: Run): CheckVerdict {
  const subject = `The check ${code(check.name)}`;
  const is = compare(run, before);
  const broken = namesOf(newFailuresIn(run, before));
  const outcome = run.passed ? 'exits 0 although tests fail' : howItFailed(run);
  const says = {
    passes: undefined,
    same: `${subject} fails on the base too, and no other test fails now: ${codes(namesOf(failuresOf(run)))}. If that failure ends the run early, the tests after it did not run.`,
    unknown: before?.passedTests
      ? `${subject} fails on the base too, though in no test. No test that passed there fails now, but another new failure would not be seen.`
      : `${subject} fails on the base too and names no tests, so a new failure in it would not be seen.`,
    worse: `${subject} ${outcome}.${broken.length ? ` Newly failing: ${codes(broken)}.` : ''}`,
  }[is];
  return { is, says };
}

/** For a run of only some tests, of which those that are `broken` pass on the base. */
export const verdictOnPart = ({ check }: Planned, broken: TestResult[]): CheckVerdict => ({
  is: 'worse',
  says: `The check ${code(check.name)} fails. Newly failing: ${codes(namesOf(broken))}. Only the tests that the change can affect were run.`,
});

/** What a check's `run` on `tree` shows, given what it did on the base. */
export async function verdictOn(context: GateContext, tree: string, planned: Planned, run: Run): Promise<CheckVerdict> {
  const { check, before } = planned;
  const subject = `The check ${code(check.name)}`;
  const wasDead = before !== undefined && standingOf(before) === 'dead';
  const why = whyDead(context, check, run, await testFilesAt(context, tree));
  if (why && (wasDead || run.passed)) return { is: 'unknown', says: `${subject} shows nothing. ${why}` };
  // A build may run tests too.
  const hasTests = check.isTest || (judgedTests(run) && failuresOf(run).length > 0);
  if (!hasTests && !run.passed && !run.timedOut) return byFindings(context, tree, planned, run);
  if (!wasDead || run.passed) return byTests(planned, run);
  const hadTests = (await testFilesAt(context, context.base)).some((path) => isUnder(check, path));
  if (check.isTest && !hadTests) return byTests({ check }, run);
  return {
    is: 'unknown',
    says: `${subject} cannot run on the base and ${howItFailed(run)} now, so there is nothing to compare it with.`,
  };
}
