import { spentOn } from '../../domain/usage.ts';
import type { Run } from '../../engine/run.ts';
import { code, details, fence, prose } from '../../markdown/markdown.ts';
import { blocks, cost, evidenceBlock, findingList, sentence, warningsOf } from '../kit/views/parts.ts';
import { activityLine } from '../kit/views/progress.ts';
import { type CheckView, commentsOf, type Shown, type WorkView } from '../kit/views/work.ts';
import { isExactInComment } from '../revise/offer.ts';
import type { Proof } from '../sprint/proof/proof.ts';
import { probeList } from '../sprint/views/probes.ts';
import { claimList, gateOutput, gatesTable, linesToRead, minorRemarks, notProvedList } from '../sprint/views/proof.ts';
import { isMending, type Prove } from './state.ts';

export const PROVE_CHECK = 'Sprintwright /prove';

type Conclusion = NonNullable<CheckView['conclusion']>;

const TITLES: Record<Conclusion, string> = {
  success: 'Proved',
  failure: 'A fault was found',
  neutral: 'No verdict',
  cancelled: 'Not finished',
};

export function conclusionOf({ undecided, headProof }: Prove): Conclusion {
  if (undecided) return undecided.isUnfinished ? 'cancelled' : 'neutral';
  if (!headProof) return 'cancelled';
  return headProof.status === 'proved' ? 'success' : 'failure';
}

const MAX_COMMANDS = 3;
const MAX_FINDINGS = 3;

function howToRun(patch: string | undefined): string | false {
  if (!patch) return false;
  if (!isExactInComment(patch)) return 'The tests do not fit here. `/prove add-tests` puts them on the branch.';
  return details(
    'The tests that fail. Apply them with `git apply`, and run the commands under “What fails”',
    fence(patch, 'diff'),
  );
}

/** What fails, with the commands that show it. */
function failureOf(prove: Prove, { gates }: Proof): string {
  const failed = gates.filter(({ status }) => status === 'failed');
  const shown = failed.map(({ gate, summary, evidence }) => {
    const runs = gate === 'probes' ? evidence : evidence.filter(({ exitCode, timedOut }) => exitCode !== 0 || timedOut);
    const output = runs.length > 0 && details('Output', blocks(...runs.slice(-2 * MAX_COMMANDS).map(evidenceBlock)));
    // A criterion's command is folded under it.
    const commands = gate === 'criteria' ? [] : [...new Set(runs.map(({ command }) => command))].slice(0, MAX_COMMANDS);
    return blocks(sentence(summary, 1000), ...commands.map((command) => fence(command, 'sh')), output);
  });
  const first = prove.history.find(({ phase, verdict }) => verdict === 'fail' && phase !== 'red-test');
  const placed = first?.findings.filter(({ path }) => path) ?? [];
  return blocks(
    '### What fails',
    placed.length > 0 && `A model’s reading of the cause:\n\n${findingList(placed.slice(0, MAX_FINDINGS))}`,
    ...shown,
  );
}

function methodOf({ origin, signatures, reused, mends }: Prove): string {
  const names = signatures.length > 0 ? ', and the signatures that the change adds' : '';
  const when = reused ? ' They were kept from an earlier run.' : '';
  const mended = mends.length > 0 ? ' A model that had seen the change then mended them, as listed above.' : '';
  return `The criteria and the tests were written from ${origin} and the base${names}, without sight of its code.${when}${mended}`;
}

/** The result, with no heading. */
function resultOf(prove: Prove): string {
  const { headProof: proof, undecided, head, screenshotLinks } = prove;
  const subject = head ? `Commit ${head.slice(0, 7)}` : 'The change';
  const unjudged = `${subject} is neither proved nor found faulty.`;
  if (!proof) return blocks(unjudged, prose(undecided?.reason ?? 'The run was stopped.'));
  return blocks(
    undecided && prose(undecided.reason),
    linesToRead(proof),
    proof.status === 'failed' && blocks(failureOf(prove, proof), '### Criteria'),
    claimList(proof),
    probeList(proof.probes, (blob) => screenshotLinks?.[blob]),
    notProvedList(proof),
    minorRemarks(proof),
    '### Proof',
    methodOf(prove),
    gatesTable(proof),
    proof.mutants,
  );
}

function repliesOf({ headProof, plan, pull, request }: Prove): string | false {
  const replies = [
    plan?.kind === 'tests' && !request.action && '`/prove add-tests` adds the tests to the branch.',
    headProof?.status === 'failed' && request.action !== 'fix' && '`/prove fix` has the fault mended.',
  ];
  return Boolean(headProof && pull) && replies.filter(Boolean).join(' ');
}

function checksOf(prove: Prove, run: Run): CheckView[] {
  const { head, headProof, replaced } = prove;
  const bare = { name: PROVE_CHECK, text: '', untested: [] };
  const earlier = replaced.map(
    (old): CheckView => ({
      ...{ ...bare, head: old, conclusion: 'neutral' },
      ...{ title: 'Replaced', summary: 'A later commit carries the result.' },
    }),
  );
  if (!head) return earlier;
  const conclusion = run.status === 'ended' ? conclusionOf(prove) : null;
  const own: CheckView = conclusion
    ? {
        ...{ ...bare, head, conclusion, title: TITLES[conclusion], summary: resultOf(prove) },
        ...(headProof && { text: gateOutput(headProof.gates), untested: headProof.untested }),
      }
    : { ...bare, head, conclusion, title: 'It is being proved', summary: 'There is no result yet.' };
  return [...earlier.filter((check) => check.head !== head), own];
}

export function proveView({ run, state: prove, table }: Shown<Prove>): WorkView {
  const isLive = run.status !== 'ended';
  const { head, done } = prove;
  const actor = table.actorOf(prove, run.phase);
  const progress = blocks(
    `## /prove: ${isMending(prove) ? 'mending' : 'at work on'} ${head?.slice(0, 7) ?? 'the head'}`,
    `There is no result yet. It is in ${code(run.phase)}${actor ? ` (${actor})` : ''}.`,
    activityLine(run),
    warningsOf(prove),
  );
  const body = isLive
    ? progress
    : blocks(
        `## /prove: ${TITLES[conclusionOf(prove)]}`,
        resultOf(prove),
        repliesOf(prove),
        `It cost ${cost(spentOn(run))}.`,
        // Last, since a comment that is too long is cut from its end.
        howToRun(prove.failingTests),
      );
  // A pull request has one such comment, however often it is pushed to.
  const comment = { key: 'prove', body, isLive, isShared: true, pageOf: run.id };
  return {
    comments: [comment, ...commentsOf(run, { done })],
    checks: checksOf(prove, run),
    report: blocks(body, done),
    replies: [],
  };
}
