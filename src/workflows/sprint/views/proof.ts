import type { Criterion } from '../../../domain/contract.ts';
import { cut, oneLine } from '../../../domain/text/text.ts';
import type { Verdict } from '../../../domain/verdict.ts';
import type { GateResult } from '../../../gates/proof/results.ts';
import { bullets, code, details, fence, table } from '../../../markdown/markdown.ts';
import { chainOf } from '../../chains/state.ts';
import { actorOf } from '../../kit/state/actors.ts';
import { blocks, evidenceBlock, exitOf, sentence } from '../../kit/views/parts.ts';
import { evidenceOn, shownCriteria } from '../evidence.ts';
import { codePhase } from '../phase-order.ts';
import type { Sprint } from '../state.ts';
import { loweredTier } from './lowered-tier.ts';

const MAX_LISTED = 20;
const MAX_COMMAND_CHARS = 200;

/** A forced drift is listed by its gate, with the reason. */
const FORCED: Partial<Record<Sprint['forced'][number], string>> = {
  contract: 'A maintainer forced the contract over the contract-reviewer’s objections.',
  dependency: 'A maintainer forced the sprint although a dependency was unfinished.',
};

function evidenceFor({ id }: Criterion, sprint: Sprint): string {
  const { ran, hasCanary, tried, read } = evidenceOn(sprint, id);
  const before =
    sprint.contractBy === 'person' ? undefined : sprint.offers.at(-1)?.onBase.find(({ label }) => label === id);
  const evidence = [
    ran && `Ran: ${exitOf(ran)}${before ? ` (before: ${exitOf(before)})` : ''}.`,
    hasCanary && 'Held-out tests pass, and fail on its canary.',
    tried && `Tried by a model: ${sentence(tried.evidence, 400)}`,
    read &&
      `A model’s reading of ${chainOf(sprint) === 'feature' ? 'the gates’ output' : 'the change'}: ${sentence(read.evidence, 400)}`,
  ];
  return evidence.filter(Boolean).join('\n');
}

function criterionRow(criterion: Criterion, sprint: Sprint): string[] {
  const { id, kind, text } = criterion;
  const statement =
    kind === 'exec' ? code(cut(oneLine(text), MAX_COMMAND_CHARS), { inTable: true }) : sentence(text, 400);
  return [`**${id}** ${statement}`, evidenceFor(criterion, sprint) || 'None.'];
}

export function itemList(sprint: Sprint): string | false {
  const { items = [], completes } = sprint.contract ?? {};
  const lines = items.map((item) => {
    const ids = shownCriteria(sprint, item);
    return `${sentence(item, 200)} (${ids.length > 0 ? ids.join(', ') : '**not proved**'})`;
  });
  return (
    items.length > 0 &&
    `${completes ? 'The Story’s items' : 'The Story’s items, which it only advances'}:\n${bullets(lines)}`
  );
}

export function criteriaTable(sprint: Sprint): string {
  const criteria = sprint.contract?.criteria ?? [];
  const long = criteria.filter(({ kind, text }) => kind === 'exec' && oneLine(text).length > MAX_COMMAND_CHARS);
  return blocks(
    table(
      ['Criterion', 'Evidence'],
      criteria.map((criterion) => criterionRow(criterion, sprint)),
    ),
    ...long.map(({ id, text }) => details(`${id} in full`, fence(text, 'sh'))),
  );
}

function some(items: readonly string[]): string {
  const more = items.length > MAX_LISTED ? ` and ${items.length - MAX_LISTED} more` : '';
  return (
    items
      .slice(0, MAX_LISTED)
      .map((item) => code(item))
      .join(', ') + more
  );
}

/** What each judge found although it gave its pass, in every workstream of a merge. `acceptance` is already joined. */
function remarksOf(sprint: Sprint): { text: string; isMinor: boolean }[] {
  const lastOfEach = (phase: string): Verdict[] => {
    const rounds = sprint.history.filter((round) => round.phase === phase);
    return [...new Map(rounds.map((round) => [round.stream, round])).values()];
  };
  const verdicts = {
    'audit-tests': lastOfEach('audit-tests'),
    'review-impl': lastOfEach('review-impl'),
    'e2e-evaluate': sprint.acceptance ? [sprint.acceptance] : [],
  };
  return Object.entries(verdicts).flatMap(([phase, given]) =>
    given
      .flatMap(({ verdict, findings }) => (verdict === 'pass' ? findings : []))
      .map(({ severity, text }) => ({
        text: `The ${actorOf(sprint, phase)} noted (${severity}): ${text}`,
        isMinor: severity === 'low',
      })),
  );
}

export function minorRemarks(sprint: Sprint): string | false {
  const remarks = remarksOf(sprint).filter(({ isMinor }) => isMinor);
  return remarks.length > 0 && details('Minor remarks', bullets(remarks.map(({ text }) => sentence(text))));
}

export function notProved(sprint: Sprint): string {
  const { gates, hunks, dropped, mends, forced, signs, sandboxed, warnings, acceptance, followUp } = sprint;
  const lines = (hunks?.hunks ?? []).map(
    ({ path, startLine, endLine }) => `${path}:${startLine}${endLine > startLine ? `-${endLine}` : ''}`,
  );
  const roles = [...new Set(dropped.map(({ role }) => role))];
  const said = [
    ...new Set([...gates.flatMap((gate) => gate.notProved), ...(hunks?.notProved ?? [])]),
    ...mends.map((mend) => `The test-diagnostician mended a test, and red was proved again: ${mend}`),
    ...signs.map((sign) => `A sign of degradation: ${sign}`),
    ...(sprint.notes?.trim() ? [`The ${actorOf(sprint, codePhase(sprint))} notes: ${sprint.notes}`] : []),
    ...remarksOf(sprint)
      .filter(({ isMinor }) => !isMinor)
      .map(({ text }) => text),
    ...warnings,
  ];
  const unshown = (sprint.contract?.criteria ?? []).filter((criterion) => !evidenceFor(criterion, sprint));
  const unmet = (sprint.contract?.items ?? []).filter((item) => shownCriteria(sprint, item).length === 0);
  const items = [
    !sandboxed &&
      '**Commands ran without a sandbox** (`SPRINTWRIGHT_SANDBOX=none`), so a role could have tampered with this proof.',
    loweredTier(sprint),
    unshown.length > 0 && `No gate has shown ${unshown.map(({ id }) => id).join(', ')}, so check that yourself.`,
    ...unmet.map(
      (item) => `No criterion with evidence shows this item, so a merge does not tick it: ${sentence(item, 200)}`,
    ),
    ...forced.flatMap((what) => FORCED[what] ?? []),
    followUp?.kind === 'push' && 'The gates ran on commits that a person pushed. No model has tried or read those.',
    sprint.contract?.metadata?.risk_layer === 'ui' &&
      sprint.screenshots.length === 0 &&
      'The risk is `ui`, but no browser was used: the acceptance-tester looked at no screenshot.',
    sprint.contract?.metadata?.risk_layer === 'ui' &&
      !acceptance?.scores &&
      'The risk is `ui`, but the acceptance-tester gave no design scores.',
    lines.length > 0 && `No test fails when these lines are undone: ${some(lines)}.`,
    ...said.map((item) => sentence(item)),
    ...roles.map((role) => {
      const paths = dropped.filter((write) => write.role === role).map(({ path }) => path);
      return `The ${role} wrote outside its allowed paths, and this was dropped: ${some(paths)}.`;
    }),
  ].filter((item) => item !== false);
  return `### Not proved\n\n${items.length > 0 ? bullets(items) : 'The gates found nothing to doubt. They do not judge design.'}`;
}

const markOf = ({ passed, showsNothing }: GateResult): string => (!passed ? '❌' : showsNothing ? '➖' : '✅');

/** For gates of which none failed. */
export function gatesTitle({ gates }: Pick<Sprint, 'gates'>): string {
  const { length } = gates.filter(({ showsNothing }) => !showsNothing);
  return length === gates.length
    ? `All ${length} gates passed`
    : `${length} of ${gates.length} gates passed, and none failed`;
}

export const gatesTable = ({ gates }: Pick<Sprint, 'gates'>): string =>
  table(
    ['Gate', 'Result'],
    gates.map((result) => [`${markOf(result)} ${result.gate}`, sentence(result.summary)]),
  );

export const gateOutput = ({ gates }: Pick<Sprint, 'gates'>): string =>
  blocks(
    ...gates
      .filter(({ evidence }) => evidence.length > 0)
      .map(({ gate, evidence }) => details(`Output of ${gate}`, blocks(...evidence.map(evidenceBlock)))),
  );
