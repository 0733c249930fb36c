import type { Criterion } from '../../../domain/contract.ts';
import type { Tier } from '../../../domain/tier.ts';
import { spentOn, type Usage } from '../../../domain/usage.ts';
import type { Ruling } from '../../../domain/verdict.ts';
import { type Run, rootOf } from '../../../engine/run.ts';
import type { GateResult } from '../../../gates/proof/results.ts';
import { proofOf } from '../../../workflows/sprint/proof/derive.ts';
import { type GatesProof, gatesProof, type Proof } from '../../../workflows/sprint/proof/proof.ts';
import { Sprint } from '../../../workflows/sprint/state.ts';
import { branchOf, type Facts, factsOf, isUnder, type Status, statusOf, titleOf } from './facts.ts';
import type { Home, RunSource } from './source.ts';
import { type ForkEntry, forksOf, type PhaseEntry, phasesOf } from './timeline.ts';

export interface Relative {
  id: string;
  parent?: string | undefined;
  workflow: string;
  title: string;
  sprint?: string | undefined;
  status: Status;
  /** With all that descend from it. */
  usage: Usage;
}

/** All that is shown of one run, with no secret and nothing that is sealed. */
export interface RunDetails extends Relative, Home, Pick<Facts, 'pullRequest' | 'branch' | 'screenshots' | 'outcome'> {
  phase: string;
  tier?: Tier | undefined;
  createdAt: number;
  workedMs: number;
  /** The step that the phase is in, and how long it has taken so far. */
  activity?: { text: string; ms: number } | undefined;
  /** What a person is asked. */
  asking?: { title: string; text: string } | undefined;
  family: Relative[];
  phases: PhaseEntry[];
  forks: ForkEntry[];
  criteria: (Criterion & { ruling?: Ruling | undefined })[];
  gates: GateResult[];
  /** The pull request's own. Work that has no contract to prove has only the gates' part. */
  proof: Proof | GatesProof;
  rounds: (Facts['history'][number] & { sealed?: boolean })[];
}

export interface Found {
  run: Run;
  family: Run[];
}

export async function findRun({ engine }: RunSource, id: string): Promise<Found | undefined> {
  const family = /^[\w-][\w.-]{0,99}$/.test(id) ? await engine.family(rootOf(id)) : [];
  const run = family.find((each) => each.id === id);
  return run && { run, family };
}

function relativeOf(family: readonly Run[], run: Run, isDriven: boolean): Relative {
  const facts = factsOf(run);
  return {
    id: run.id,
    parent: run.parent,
    workflow: run.workflow,
    title: titleOf(facts) ?? run.id,
    sprint: facts.ids?.sprint,
    status: statusOf(family, run, isDriven),
    usage: spentOn(...branchOf(family, run)),
  };
}

function askingOf({ escalation, question }: Facts): RunDetails['asking'] {
  if (escalation) return { title: `Escalated in ${escalation.phase}`, text: escalation.reason };
  return question && { title: 'A question for you', text: question.text };
}

/** The criteria's exit codes are no secret. */
const withheld = ({ gate, passed, showsNothing, shared, evidence }: GateResult): GateResult => ({
  ...{ gate, passed, showsNothing, shared, sealed: true, summary: '', notProved: [] },
  evidence: evidence.filter(({ label }) => /^AC-\d+$/.test(label)).map((ran) => ({ ...ran, stdout: '', stderr: '' })),
});

export async function detailsOf(source: RunSource, { run, family }: Found): Promise<RunDetails> {
  const facts = factsOf(run);
  const isDriven = (await source.isDriven?.(rootOf(run.id))) ?? true;
  // As for the roles that write code: held-out tests are secret until the proof is shown, or no role is left to see it.
  const hasShipped = family.some((each) => isUnder(run, each) && factsOf(each).report);
  const hasSecrets = !hasShipped && family.some(({ status }) => status !== 'ended');
  const forks = await forksOf(source, run, hasSecrets);
  const phases = phasesOf(source, run, facts.history);
  const isOpen = (name: string): boolean => {
    const visits = phases.filter(({ phase }) => phase === name).map(({ visit }) => visit);
    return visits.length > 0 && !forks.some(({ visit, isSealed }) => isSealed && visits.includes(visit));
  };
  const shown = ({ sealed, ...gate }: GateResult): GateResult => (sealed && hasSecrets ? withheld(gate) : gate);
  const gates = (facts.gates.length === 0 && facts.red ? [facts.red] : facts.gates).map(shown);
  const rounds = facts.history.map((round) =>
    hasSecrets && !isOpen(round.phase) ? { ...round, summary: '', findings: [], sealed: true } : round,
  );
  const sprint = facts.contract && facts.decision && Sprint.safeParse(run.state).data;
  const proof = sprint
    ? proofOf({ ...sprint, gates, red: undefined, ...(hasSecrets && { history: rounds }) })
    : gatesProof({ gates, sandboxed: facts.sandboxed });
  return source.clean<RunDetails>({
    ...relativeOf(family, run, isDriven),
    ...source.homeOf(run),
    phase: run.phase,
    outcome: facts.outcome,
    tier: facts.decision?.tier,
    createdAt: run.createdAt,
    workedMs: run.workedMs + (run.workingSince && isDriven ? Date.now() - run.workingSince : 0),
    activity: run.activity && isDriven ? { text: run.activity.text, ms: Date.now() - run.activity.since } : undefined,
    branch: facts.branch,
    pullRequest: facts.pullRequest,
    asking: run.status === 'waiting' ? askingOf(facts) : undefined,
    family: family.map((each) => relativeOf(family, each, isDriven)),
    phases,
    forks: forks.map((fork) => ({ ...fork, isLive: fork.isLive && isDriven })),
    criteria: (facts.contract?.criteria ?? []).map((criterion) => ({
      ...criterion,
      ruling: facts.acceptance?.criteria.find(({ id }) => id.toUpperCase() === criterion.id),
    })),
    gates,
    // A recorded proof has been published, so only what was withheld just now counts as sealed.
    proof: {
      ...proof,
      gates: proof.gates.map(({ sealed, ...gate }) => (sealed && !gate.summary ? { ...gate, sealed } : gate)),
    },
    rounds,
    screenshots: facts.screenshots,
  });
}
