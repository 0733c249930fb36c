import type { Cluster } from '../../../test/support/cluster/cluster.ts';
import type { ModelRequest } from '../../../test/support/model/request.ts';
import { type PeerSample, withPeer } from '../peer/peer.ts';
import { median, ROUNDS } from '../row.ts';
import { withCluster } from '../sprint.ts';
import { nextSprint, sampleRepository } from './sprints.ts';

interface Round {
  ours: ModelRequest[];
  peer: PeerSample;
}

export const PEER = 'Claude Code';

async function takeTurns(cluster: Cluster, peer: () => Promise<PeerSample>): Promise<Round[]> {
  await cluster.startWorker();
  const repository = sampleRepository(cluster);
  const rounds: Round[] = [];
  for (let round = 0; round <= ROUNDS; round++)
    rounds.push({ peer: await peer(), ours: await nextSprint(cluster, repository) });
  // The first round warms both up.
  return rounds.slice(1);
}

let measured: Promise<Round[]> | undefined;

/** The median of one figure over sprints and runs of the peer, which are made once for all the rows that read them. */
export async function medianOf(figure: (round: Round) => number): Promise<number> {
  measured ??= withPeer((peer) => withCluster({}, (cluster) => takeTurns(cluster, peer)));
  return median((await measured).map(figure));
}
