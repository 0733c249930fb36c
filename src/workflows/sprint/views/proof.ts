import { cut } from '../../../domain/text/text.ts';
import { placeOf } from '../../../gates/mutants/candidates.ts';
import type { Hunk } from '../../../gates/proof/results.ts';
import { counted } from '../../../gates/runtime/words.ts';
import { bullets, code, details, fence, table } from '../../../markdown/markdown.ts';
import { blocks, evidenceBlock, sentence } from '../../kit/views/parts.ts';
import type { CheckView } from '../../kit/views/work.ts';
import { proofOf } from '../proof/derive.ts';
import type { ClaimStatus, GatesProof, Proof } from '../proof/proof.ts';
import type { Sprint } from '../state.ts';
import { probeList } from './probes.ts';

const MAX_COMMAND_CHARS = 2000;
const MAX_LINES = 5;
const MARKS: Record<ClaimStatus, string> = { proved: '✅', 'not-proved': '➖', failed: '❌' };
/** For a terminal. */
export const GATE_WORDS: Record<ClaimStatus, string> = { proved: 'pass', 'not-proved': 'none', failed: 'FAIL' };

export const wordsFor = (status: ClaimStatus): string => status.replace('-', ' ');

const having = (claims: readonly { status: ClaimStatus }[], wanted: ClaimStatus): number =>
  claims.filter(({ status }) => status === wanted).length;

/** For gates of which none failed. */
export function gatesTitle({ gates }: Pick<Proof, 'gates'>): string {
  const length = having(gates, 'proved');
  return length === gates.length
    ? `All ${length} gates passed`
    : `${length} of ${gates.length} gates passed, and none failed`;
}

/** Plain text, which names the commit so that it stays true when another is pushed. */
export function headline(proof: Proof, unpushed = 'The work so far'): string {
  const { head, status, criteria, notProved } = proof;
  const subject = head ? `Commit ${head.slice(0, 7)}` : unpushed;
  if (status === 'proved') {
    const left = notProved.length > 0 ? ` Read the ${counted(notProved.length, 'point')} under “Not proved”.` : '';
    const judged = criteria.flatMap(({ id, status, isSeenByCode }) => (status === 'proved' && !isSeenByCode ? id : []));
    const only = judged.length > 0 ? ` (${judged.join(', ')} only by a model’s word)` : '';
    return `${subject}: ${having(criteria, 'proved')} of ${criteria.length} criteria proved${only}. ${gatesTitle(proof)}.${left}`;
  }
  const failed = [
    ...criteria.flatMap(({ id, status }) => (status === 'failed' ? id : [])),
    ...proof.gates.flatMap(({ gate, status }) => (status === 'failed' ? `the ${gate} gate` : [])),
  ];
  return `${subject} is not proved.${failed.length > 0 ? ` Failed: ${failed.join(', ')}.` : ''}`;
}

/** The criteria that show an item, and those that fall short. */
export function shownBy(item: Proof['items'][number], { criteria }: Proof): string {
  if (item.status !== 'proved') return wordsFor(item.status);
  return criteria
    .filter(({ id }) => item.criteria.includes(id))
    .map(({ id, status }) => (status === 'proved' ? id : `${id} ${wordsFor(status)}`))
    .join(', ');
}

export const itemsTitle = ({ completes }: Proof): string =>
  `The Story’s items${completes ? '' : ', which it only advances'}`;

function criterionEntry({ id, kind, text, says, status, evidence }: Proof['criteria'][number]): string {
  return [
    `${MARKS[status]} **${id}** ${sentence(says, 400)}`,
    ...(evidence.length > 0 ? evidence.map((seen) => sentence(seen)) : ['No evidence.']),
    ...(kind === 'exec' ? [details('Command', fence(cut(text, MAX_COMMAND_CHARS), 'sh'))] : []),
  ].join('\n');
}

/** The verdict, and the chain from the Story's items to the evidence. */
export function claimList(proof: Proof, unpushed?: string): string {
  const items = proof.items.map((item) => {
    const shown = shownBy(item, proof);
    return `${sentence(item.text, 200)} (${item.status === 'proved' ? shown : `**${shown}**`})`;
  });
  return blocks(
    `**${headline(proof, unpushed)}**`,
    proof.reason && sentence(proof.reason),
    // Markdown goes on after a fold only past a blank line.
    proof.criteria.map((criterion) => bullets([criterionEntry(criterion)])).join('\n\n'),
    items.length > 0 && `${itemsTitle(proof)}:\n${bullets(items)}`,
    proof.scores,
  );
}

export const survivorOf = ({ says = 'it is undone' }: Hunk): string => `No test fails when ${says}.`;

/** Where a reviewer's time is best spent. The search put the riskiest first. */
export function linesToRead({ untested }: Pick<Proof, 'untested'>): string | false {
  const lines = untested
    .slice(0, MAX_LINES)
    .map((hunk) => `${code(placeOf(hunk))}: ${sentence(survivorOf(hunk), 300)}`);
  const rest = untested.length > MAX_LINES ? [`and ${untested.length - MAX_LINES} more, marked in the diff`] : [];
  return lines.length > 0 && `**Read these lines first.** Nothing proves them.\n${bullets([...lines, ...rest])}`;
}

export const NO_DOUBTS = 'The gates found nothing to doubt. They do not judge design.';

export function notProvedList({ notProved, status }: GatesProof & Partial<Proof>): string | false {
  if (notProved.length === 0) return status === 'proved' && `### Not proved\n\n${NO_DOUBTS}`;
  return `### Not proved\n\n${bullets(notProved.map((doubt) => sentence(doubt, 1000)))}`;
}

export const minorRemarks = ({ minorRemarks: remarks }: Proof): string | false =>
  remarks.length > 0 && details('Minor remarks', bullets(remarks.map((remark) => sentence(remark))));

export const gatesTable = ({ gates }: Pick<Proof, 'gates'>): string =>
  gates.length === 0
    ? 'No gate has run on it.'
    : table(
        ['Gate', 'Result'],
        gates.map(({ status, gate, summary }) => [`${MARKS[status]} ${gate}`, sentence(summary)]),
      );

export const replayLine = ({ digest }: Proof): string | undefined =>
  digest &&
  `Replay it in a checkout of this branch with \`sprintwright verify\`, which needs no model. The proof’s digest is ${code(digest)}.`;

export const gateOutput = (gates: Proof['gates']): string =>
  blocks(
    ...gates
      .filter(({ evidence }) => evidence.length > 0)
      .map(({ gate, evidence }) => details(`Output of ${gate}`, blocks(...evidence.map(evidenceBlock)))),
  );

export function checkRunOf(sprint: Sprint, hasEnded: boolean): CheckView | undefined {
  const { checkRun } = sprint;
  if (!checkRun) return undefined;
  const { head } = checkRun;
  const conclusion = checkRun.conclusion ?? (hasEnded ? 'cancelled' : null);
  const bare = { head, conclusion, text: '', untested: [] };
  if (conclusion === null)
    return { ...bare, title: 'The gates are running', summary: 'This commit is not proved yet.' };
  if (conclusion === 'cancelled')
    return { ...bare, title: 'Stopped', summary: 'The run ended before this commit was proved.' };
  const proof = proofOf(sprint);
  const hasPassed = conclusion === 'success';
  return {
    ...bare,
    title: hasPassed ? gatesTitle(proof) : 'Not proved',
    summary: blocks(replayLine(proof), claimList(proof), notProvedList(proof), gatesTable(proof), proof.mutants),
    text: blocks(
      gateOutput(proof.gates.filter(({ status }) => hasPassed || status === 'failed')),
      probeList(proof.probes),
    ),
    untested: proof.untested,
  };
}
