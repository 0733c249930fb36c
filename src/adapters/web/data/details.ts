import type { Criterion } from '../../../domain/contract.ts';
import type { Tier } from '../../../domain/tier.ts';
import { spentOn, type Usage } from '../../../domain/usage.ts';
import type { Ruling } from '../../../domain/verdict.ts';
import { type Run, rootOf } from '../../../engine/run.ts';
import type { GateResult } from '../../../gates/proof/results.ts';
import { proofOf } from '../../../workflows/sprint/proof/derive.ts';
import { type GatesProof, gatesProof, type Proof } from '../../../workflows/sprint/proof/proof.ts';
import { Sprint } from '../../../workflows/sprint/state.ts';
import {
  branchOf,
  type Facts,
  factsOf,
  isUnder,
  nameOf,
  type PullRequest,
  pullRequestsOf,
  type Status,
  statusOf,
  taskOf,
  titleOf,
} from './facts.ts';
import { type Asking, askingOf, type Need, needOf } from './need.ts';
import { type RoundEntry, roundsOf } from './rounds.ts';
import type { Home, RunSource } from './source.ts';
import { type ForkEntry, forksOf, type PhaseEntry, phasesOf } from './timeline.ts';

export interface Relative extends Pick<Facts, 'pullRequest' | 'outcome'> {
  id: string;
  parent?: string | undefined;
  workflow: string;
  /** `sprint S-0001`, `/dev`, `workstream docs`. */
  name: string;
  title: string;
  task: string;
  phase: string;
  tier?: Tier | undefined;
  sprint?: string | undefined;
  status: Status;
  /** With all that descend from it. */
  usage: Usage;
}

/** All that is shown of one run, with no secret and nothing that is sealed. */
export interface RunDetails extends Relative, Home, Pick<Facts, 'branch' | 'screenshots' | 'startedBy'> {
  createdAt: number;
  /** These two count all that descend from it. */
  workedMs: number;
  pullRequests: PullRequest[];
  /** The step that the phase is in, and how long it has taken so far. */
  activity?: { text: string; ms: number } | undefined;
  /** What a person is asked. */
  asking?: Asking | undefined;
  /** What this run, or one under it, waits for. */
  need?: Need | undefined;
  /** The failed round that the need is about, with its place among its run's rounds. */
  failure?: { round: RoundEntry; index: number } | undefined;
  /** Markdown: the last word of a run that has ended. */
  ending?: string | undefined;
  family: Relative[];
  phases: PhaseEntry[];
  forks: ForkEntry[];
  criteria: (Criterion & { ruling?: Ruling | undefined })[];
  gates: GateResult[];
  /** The pull request's own. Work that has no contract to prove has only the gates' part. */
  proof: Proof | GatesProof;
  rounds: RoundEntry[];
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
    name: nameOf(run),
    title: titleOf(facts) ?? run.id,
    task: taskOf(facts) ?? run.id,
    phase: run.phase,
    outcome: facts.outcome,
    tier: facts.decision?.tier,
    pullRequest: facts.pullRequest,
    sprint: facts.ids?.sprint,
    status: statusOf(family, run, isDriven),
    usage: spentOn(...branchOf(family, run)),
  };
}

/** As for the roles that write code: held-out tests are secret until the proof is shown, or no role is left to see it. */
const hasSecretsIn = (family: readonly Run[], run: Run): boolean =>
  !family.some((each) => isUnder(run, each) && factsOf(each).report) && family.some(({ status }) => status !== 'ended');

async function historyOf(
  source: RunSource,
  family: readonly Run[],
  run: Run,
): Promise<{ hasSecrets: boolean; forks: ForkEntry[]; rounds: RoundEntry[] }> {
  const hasSecrets = hasSecretsIn(family, run);
  const forks = await forksOf(source, run, hasSecrets);
  return { hasSecrets, forks, rounds: await roundsOf(source, run, forks, hasSecrets) };
}

/** `known` are the run's rounds, where they have been read already. */
async function failureOf(
  source: RunSource,
  family: readonly Run[],
  run: Run,
  known: RoundEntry[] | undefined,
): Promise<RunDetails['failure']> {
  const { escalation } = factsOf(run);
  if (!escalation) return undefined;
  const rounds = known ?? (await historyOf(source, family, run)).rounds;
  const round = rounds.at(-1);
  const isCause = round?.verdict === 'fail' && round.phase === escalation.phase && round.round === escalation.round;
  return isCause ? { round, index: rounds.length - 1 } : undefined;
}

/** A run that fails gives its reason as its report, and its parent then adds nothing. */
const endingOf = (branch: readonly Run[]): string | undefined =>
  branch
    .map(factsOf)
    .map(({ ending, outcome, report }) => (outcome === 'failed' ? report : ending?.text))
    .find(Boolean);

/** The criteria's exit codes are no secret. */
const withheld = ({ gate, passed, showsNothing, shared, evidence }: GateResult): GateResult => ({
  ...{ gate, passed, showsNothing, shared, sealed: true, summary: '', notProved: [] },
  evidence: evidence.filter(({ label }) => /^AC-\d+$/.test(label)).map((ran) => ({ ...ran, stdout: '', stderr: '' })),
});

export async function detailsOf(source: RunSource, { run, family }: Found): Promise<RunDetails> {
  const facts = factsOf(run);
  const isDriven = (await source.isDriven?.(rootOf(run.id))) ?? true;
  const { hasSecrets, forks, rounds } = await historyOf(source, family, run);
  const phases = phasesOf(source, run, rounds);
  const shown = ({ sealed, ...gate }: GateResult): GateResult => (sealed && hasSecrets ? withheld(gate) : gate);
  const gates = (facts.gates.length === 0 && facts.red ? [facts.red] : facts.gates).map(shown);
  const sprint = facts.contract && facts.decision && Sprint.safeParse(run.state).data;
  const proof = sprint
    ? proofOf({ ...sprint, gates, red: undefined, ...(hasSecrets && { history: rounds }) })
    : gatesProof({ gates, sandboxed: facts.sandboxed });
  const branch = branchOf(family, run);
  const workedMs = ({ workedMs, workingSince }: Run): number =>
    workedMs + (workingSince && isDriven ? Date.now() - workingSince : 0);
  const need = await needOf(source, family, run);
  const asker = family.find(({ id }) => id === need?.asker.id);
  return source.clean<RunDetails>({
    ...relativeOf(family, run, isDriven),
    ...source.homeOf(run),
    startedBy: family[0] && factsOf(family[0]).startedBy,
    createdAt: run.createdAt,
    workedMs: branch.reduce((sum, each) => sum + workedMs(each), 0),
    pullRequests: pullRequestsOf(branch),
    activity: run.activity && isDriven ? { text: run.activity.text, ms: Date.now() - run.activity.since } : undefined,
    branch: facts.branch,
    asking: run.status === 'waiting' ? askingOf(run) : undefined,
    need,
    failure: asker && (await failureOf(source, family, asker, asker.id === run.id ? rounds : undefined)),
    ending: endingOf(branch),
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
