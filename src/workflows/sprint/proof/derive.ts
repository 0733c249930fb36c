import { treeOf } from '../../kit/state/work.ts';
import type { Sprint } from '../state.ts';
import { areRulingsCurrent, claimsOf, currentGates, currentProbes } from './criteria.ts';
import { gapsIn, incidentsIn, loweredTier, remarksOf } from './doubts.ts';
import { gatesProof, type Proof } from './proof.ts';

interface Standing extends Pick<Proof, 'head' | 'reason'> {
  /** It went through all its phases, and the head has the record of that. */
  isShipped: boolean;
}

/** The only place where a claim about the work in hand is made. */
export function deriveProof(sprint: Sprint, { isShipped, head, reason }: Standing): Proof {
  const { red, sandboxed } = sprint;
  const results = sprint.gates.length === 0 && red ? [red] : currentGates(sprint);
  const { gates, notProved } = gatesProof({ gates: results, sandboxed });
  const { criteria, completes, ...claims } = claimsOf(sprint);
  // Unfinished work meets no item, whatever some of its criteria show.
  const items = claims.items.map((item) =>
    !isShipped && item.status === 'proved' ? { ...item, status: 'not-proved' as const } : item,
  );
  const untested = isShipped ? (sprint.hunks?.hunks ?? []) : [];
  const hasFailed = [...gates, ...criteria].some(({ status }) => status === 'failed');
  const isTried = areRulingsCurrent(sprint);
  const scores = Object.entries(sprint.acceptance?.scores ?? {}).map(
    ([name, score]) => `${name.replace('_', ' ')} ${score}`,
  );
  const lowered = loweredTier(sprint);
  const gaps = isShipped ? gapsIn(sprint, { items, criteria, untested }) : [];
  return {
    status: hasFailed ? 'failed' : isShipped ? 'proved' : 'not-proved',
    ...{ head, tree: treeOf(sprint), reason, digest: isShipped ? sprint.digest : undefined },
    ...{ completes, items, criteria, gates, untested },
    mutants: isShipped ? sprint.hunks?.summary : undefined,
    probes: currentProbes(sprint),
    notProved: [...new Set([...(lowered ? [lowered] : []), ...gaps, ...notProved, ...incidentsIn(sprint)])],
    minorRemarks: remarksOf(sprint, { minor: true }),
    scores: isTried && scores.length > 0 ? `A model’s scores out of 10: ${scores.join(', ')}.` : undefined,
    screenshots: isTried ? sprint.screenshots : [],
  };
}

/** What was recorded for the branch's head. Before there is one, and in older runs, it is that of the work in hand. */
export function proofOf(sprint: Sprint): Proof {
  const { headProof, report, followUp, checkRun, pushed, escalation } = sprint;
  if (headProof) return headProof;
  const isShipped = report !== undefined && !followUp && (checkRun?.conclusion ?? 'success') === 'success';
  const head = checkRun?.conclusion ? checkRun.head : isShipped ? pushed : undefined;
  return deriveProof(sprint, { isShipped, head, reason: isShipped ? undefined : escalation?.reason });
}
