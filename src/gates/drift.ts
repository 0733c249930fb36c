import type { Contract } from '../domain/contract.ts';
import { matcher } from '../domain/globs.ts';
import { classify, higherTier, RiskLayer, type Tier, type TierMetadata } from '../domain/tier.ts';
import { isDoc, isLockFile } from '../workspace/environment/stacks/kit/paths.ts';
import { listMoves } from '../workspace/git/diffs.ts';
import type { Claim } from './proof/claim.ts';
import type { GateResult } from './proof/results.ts';
import { changedPaths, type GateContext, testMatcher } from './runtime/context.ts';
import { runGate, Unmet } from './runtime/run-gate.ts';
import { code, codes, counted } from './runtime/words.ts';

const isRecord = matcher(['.agent-core', '.crucible']);

/** The old names of files that moved to a place that `counts`. */
async function movedAway({ repository, base }: GateContext, tree: string, counts: string[]): Promise<Set<string>> {
  const moves = await listMoves(repository.git, base, tree);
  return new Set(moves.flatMap(({ from, to }) => (counts.includes(to) ? from : [])));
}

interface Drift {
  /** The contract's, with the number of files that really changed. */
  measured: TierMetadata;
  /** The changed files that are not documents. */
  sources: string[];
  tier: Tier;
  reason: string;
  /** Whether `riskPaths` alone, whatever the size, takes the change above `allowed`. */
  hasNewRisk(allowed: Tier): boolean;
}

export async function readDrift(context: GateContext, contract: Contract, tree: string): Promise<Drift> {
  const isTest = await testMatcher(context);
  const changed = await changedPaths(context, context.base, tree);
  const paths = changed.filter((path) => !isTest(path) && !isLockFile(path) && !isRecord(path));
  const surface = paths.length - (await movedAway(context, tree, paths)).size;
  const measured: TierMetadata = { verifiability: 'manual', risk_layer: 'logic', ...contract.metadata, surface };
  // A page about authentication is not authentication.
  const sources = paths.filter((path) => !isDoc(path));
  const risks = RiskLayer.options.flatMap((risk) => {
    const hits = sources.filter(matcher(context.config.riskPaths[risk] ?? []));
    const reason = `\`riskPaths\` gives ${codes(hits)} the risk ${code(risk)}`;
    return hits.length ? [{ tier: classify({ ...measured, risk_layer: risk, surface: 0 }).tier, reason }] : [];
  });
  // A risk is named before a size of the same tier, since only the risk needs a person.
  const highest = [...risks, classify(measured)].reduce((most, reading) => (reading.tier > most.tier ? reading : most));
  return { ...highest, measured, sources, hasNewRisk: (allowed) => risks.some(({ tier }) => tier > allowed) };
}

export function proveDrift(context: GateContext, claim: Claim): Promise<GateResult> {
  return runGate(context, 'drift', async (gate) => {
    const { measured, sources, tier, reason } = await readDrift(context, claim.contract, claim.tree);
    if (measured.risk_layer === 'doc' && sources.length > 0) {
      gate.doubt(`The contract's risk is \`doc\`, but files that are not documents changed: ${codes(sources)}.`);
    }

    const allowed = higherTier(claim.classified, claim.tier);
    const change = `The change, ${counted(measured.surface, 'file')} apart from tests,`;
    if (tier <= claim.tier) return `${change} stays within ${claim.tier}.`;
    if (tier <= allowed) return `${change} is ${tier}, which its contract allows. It ran as ${claim.tier}.`;
    const finding = `The change is ${tier}, above the ${allowed} that its contract allows: ${reason}.`;
    if (!claim.driftWaived) throw new Unmet(finding);
    gate.doubt(`${finding} A person let it go on with \`/escalate force\`.`);
    return gate.withoutTick(`${finding} A person waived this.`);
  });
}
