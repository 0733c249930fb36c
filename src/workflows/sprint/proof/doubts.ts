import { cut } from '../../../domain/text/text.ts';
import type { Verdict } from '../../../domain/verdict.ts';
import { placeOf } from '../../../gates/mutants/candidates.ts';
import { isUnexplained } from '../../../gates/probes.ts';
import { codes } from '../../../gates/runtime/words.ts';
import { coderOf, phasesLeftOut, type TierPhase } from '../phase-order.ts';
import { acceptanceTester } from '../roles/acceptance-tester.ts';
import { reviewer } from '../roles/reviewer.ts';
import { testAuditor } from '../roles/test-auditor.ts';
import type { Sprint, SprintPhase } from '../state.ts';
import { currentProbes } from './criteria.ts';
import type { Proof } from './proof.ts';

/** A forced drift is listed by its gate, with the reason. */
const FORCED: Partial<Record<Sprint['forced'][number], string>> = {
  contract: 'A maintainer forced the contract over the contract-reviewer’s objections.',
  dependency: 'A maintainer forced the sprint although a dependency was unfinished.',
};

/** What each judge found although it gave its pass, in every workstream of a merge. `acceptance` is already joined. */
export function remarksOf(sprint: Sprint, { minor }: { minor: boolean }): string[] {
  const lastOfEach = (phase: SprintPhase): Verdict[] => {
    const rounds = sprint.history.filter((round) => round.phase === phase);
    return [...new Map(rounds.map((round) => [round.stream, round])).values()];
  };
  const verdicts = {
    [testAuditor.name]: lastOfEach('audit-tests'),
    [reviewer.name]: lastOfEach('review-impl'),
    [acceptanceTester.name]: sprint.acceptance ? [sprint.acceptance] : [],
  };
  return Object.entries(verdicts).flatMap(([role, given]) =>
    given
      .flatMap(({ verdict, findings }) => (verdict === 'pass' ? findings : []))
      .filter(({ severity }) => (severity === 'low') === minor)
      .map(({ severity, text }) => `The ${role} noted (${severity}): ${text}`),
  );
}

/** What work that went through all its phases still lacks. */
export function gapsIn(sprint: Sprint, proof: Pick<Proof, 'items' | 'criteria' | 'untested'>): string[] {
  const { contract, screenshots, acceptance, hunks } = sprint;
  const unshown = proof.criteria.flatMap(({ id, status }) => (status === 'not-proved' ? id : []));
  const lines = proof.untested.map(placeOf);
  const changed = currentProbes(sprint).filter(isUnexplained);
  const isUi = contract?.metadata?.risk_layer === 'ui';
  return [
    unshown.length > 0 && `No gate has shown ${unshown.join(', ')}, so check that yourself.`,
    ...proof.items.map(({ text, status }) => {
      const why =
        status === 'failed' ? 'A criterion of this item is not met' : 'No criterion with evidence shows this item';
      return status !== 'proved' && `${why}, so a merge does not tick it: ${cut(text, 200)}`;
    }),
    isUi && screenshots.length === 0 && 'The risk is `ui`, but no browser was used: no model looked at a screenshot.',
    isUi && !acceptance?.scores && 'The risk is `ui`, but no model gave design scores.',
    changed.length > 0 &&
      `These probes should give what they give on the base, and do not: ${codes(changed.map(({ command }) => command))}.`,
    lines.length > 0 && `No test fails on a mutant of these lines: ${codes(lines)}.`,
    ...(hunks?.notProved ?? []),
  ].filter((gap) => gap !== false);
}

/** What happened on the way that a reviewer should know of. */
export function incidentsIn(sprint: Sprint): string[] {
  const { dropped, mends, forced, signs, warnings, notes, followUp } = sprint;
  // A push that comes with a request was taken up by `resume`, and goes through the judges.
  const isUnjudged = followUp?.kind === 'push' && !followUp.request;
  return [
    ...forced.flatMap((what) => FORCED[what] ?? []),
    ...(isUnjudged ? ['The gates ran on commits that a person pushed. No model has tried or read those.'] : []),
    ...mends.map((mend) => `The test-diagnostician mended a test, and red was proved again: ${mend}`),
    ...(sprint.setAside ?? []).map((text) => `A model found that nobody asked for this, so it does not block: ${text}`),
    ...signs.map((sign) => `A sign of degradation: ${sign}`),
    ...(notes?.trim() ? [`The ${coderOf(sprint).name} notes: ${notes}`] : []),
    ...remarksOf(sprint, { minor: false }),
    ...warnings,
    ...(sprint.conversation?.warnings ?? []),
    ...[...new Set(dropped.map(({ role }) => role))].map((role) => {
      const paths = dropped.filter((write) => write.role === role).map(({ path }) => path);
      return `The ${role} wrote outside its allowed paths, and this was dropped: ${codes(paths)}.`;
    }),
  ];
}

/** Only the phases that check a change. */
const NAMES: Partial<Record<TierPhase, string>> = {
  'red-test': 'no separate tester or held-out tests',
  'audit-tests': 'no test audit',
  'review-impl': 'no code review',
  'e2e-evaluate': 'no acceptance test',
};

/** What a change did not get, when it ran below its tier. */
export function loweredTier(sprint: Sprint): string | false {
  const { decision } = sprint;
  const missing = phasesLeftOut(sprint).flatMap((phase) => NAMES[phase] ?? []);
  if (!decision || missing.length === 0) return false;
  // A chore of `/dev`, or a merge of its workstreams, can be below its tier with neither.
  const isCold = decision.coldStart && sprint.config.coldStart === 'force';
  const cause = decision.forced ? '`--force-tier` ran it' : isCold ? '`coldStart: force` ran it' : 'it ran';
  const what = new Intl.ListFormat('en-GB').format(missing);
  return `Its contract makes this change ${decision.classified} (${decision.reason}), but ${cause} as ${decision.tier}, so it got ${what}.`;
}
