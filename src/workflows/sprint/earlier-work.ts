import type { Role } from '../../agent/role.ts';
import { testMatcher } from '../../gates/runtime/context.ts';
import { describeFindings, describeHistory, describeVerdict, section } from '../kit/agents/describe.ts';
import { describePatch } from '../kit/agents/patch.ts';
import type { WorkContext } from '../kit/phase.ts';
import { type Round, treeOf } from '../kit/state/work.ts';
import { gather } from '../kit/trees.ts';
import { censorFor } from './held-out.ts';
import { isSprintPhase, type Sprint } from './state.ts';

const MAX_CHARS = 8000;

/** Those of the contract in hand. The history also has work that was set aside, and other workstreams'. */
const roundsInHand = ({ history }: Sprint): Round[] =>
  history
    .slice(history.findLastIndex(({ phase }) => isSprintPhase(phase, 'contract')) + 1)
    .filter(({ stream }) => !stream);

const lastOf = (sprint: Sprint, phase: string): Round | undefined =>
  roundsInHand(sprint).findLast((round) => round.phase === phase);

const PASSING_JUDGES = {
  'contract-review': 'The contract’s reviewer',
  'audit-tests': 'The test-auditor',
  'review-impl': 'The reviewer',
  'e2e-evaluate': 'The acceptance-tester',
};

/** What the planner noted, and the judges remarked while passing. `censor` is for a role that writes code. */
export function notesFor(sprint: Sprint, censor?: (text: string) => string): string {
  const remarks = Object.entries(PASSING_JUDGES).flatMap(([phase, judge]) => {
    // The auditor has read the held-out tests. What they try or lack, in whatever words, tells how to get past them.
    const round = censor && isSprintPhase(phase, 'audit-tests') ? undefined : lastOf(sprint, phase);
    const findings = round?.verdict === 'pass' ? round.findings : [];
    return findings.length > 0 ? `${judge} passed, and remarked:\n${describeFindings(findings)}` : [];
  });
  const notes = sprint.contractBy === 'person' ? undefined : sprint.offers.at(-1)?.notes;
  const text = [...(notes ? [`The planner: ${notes}`] : []), ...remarks].join('\n\n');
  return censor?.(text) ?? text;
}

/** The phase's last report and, for a role that writes code, the failures that came before the one in hand. */
export function earlierRounds(sprint: Sprint, phase: string): string {
  const { feedback, offers, notes } = sprint;
  if (isSprintPhase(phase, 'contract-review')) {
    const review = offers.at(-2)?.review;
    return review?.verdict === 'fail' ? `You sent the last proposal back. ${describeVerdict(review)}` : '';
  }
  const isCoder = isSprintPhase(phase, 'implement', 'execute');
  const isOther = isSprintPhase(
    phase,
    'red-test',
    'audit-tests',
    'verify-test',
    'review-impl',
    'e2e-evaluate',
    'qa-review',
    'code-review',
  );
  const own = (isCoder || isOther) && lastOf(sprint, phase);
  if (!own) return '';
  const cameBack = (round: Round): boolean =>
    round.verdict === 'fail' &&
    isSprintPhase(round.phase, 'verify-local', 'verify-test', 'review-impl', 'e2e-evaluate', 'qa-review');
  const isInHand = (round: Round): boolean =>
    feedback?.loop?.back === phase && round.phase === feedback.phase && round.round === feedback.round;
  const rounds = roundsInHand(sprint).filter(
    (round) => (round === own || (isCoder && cameBack(round))) && !isInHand(round),
  );
  const probes = isSprintPhase(phase, 'e2e-evaluate') && sprint.acceptance?.probes;
  return [
    describeHistory(rounds),
    isCoder && notes && `Your notes: ${notes}`,
    probes && `Your probes, to give again where they still serve: ${JSON.stringify(probes)}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** Tests are left out, since a file that was held out then may not be now. */
async function changedSince(context: WorkContext, sprint: Sprint): Promise<string | undefined> {
  const { repository, gateContext, run } = context;
  const [from, to] = [sprint.judgedTrees?.[run.phase], treeOf(sprint)];
  if (!from || !lastOf(sprint, run.phase)) return undefined;
  await gather(context, { trees: [from] });
  const isTest = await testMatcher(gateContext);
  const paths = (await repository.changedPaths(from, to)).filter((path) => !isTest(path));
  return (await describePatch(gateContext, { from, to, paths }, MAX_CHARS)) || 'Nothing, apart from any tests.';
}

/** The sections that keep a role from starting cold. A judge gets its own earlier words, and never the author's. */
export async function earlierWork(
  context: WorkContext,
  sprint: Sprint,
  role: Role,
  seesHeldOut: boolean,
): Promise<string[]> {
  const { phase } = context.run;
  const isBuilder = role.writes !== 'nothing' && sprint.contract !== undefined;
  const censor = isBuilder && !seesHeldOut ? await censorFor(context, sprint) : undefined;
  const notes = isBuilder ? section('notes', notesFor(sprint, censor), MAX_CHARS) : '';
  // The tester is also called within a judge's phase, whose rounds are not its own.
  if (isBuilder && isSprintPhase(phase, 'review-impl', 'e2e-evaluate', 'qa-review')) return [notes];
  const rounds = earlierRounds(sprint, phase);
  return [
    notes,
    section('earlier_rounds', censor?.(rounds) ?? rounds, MAX_CHARS),
    section('changed_since_your_last_round', role.hasNoCheckout ? '' : await changedSince(context, sprint)),
  ];
}
