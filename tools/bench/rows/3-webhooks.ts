import { fork } from 'node:child_process';
import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { Queues } from '../../../src/adapters/redis/queues.ts';
import type { Cluster } from '../../../test/support/cluster/cluster.ts';
import { cleanEnv } from '../../../test/support/program.ts';
import { envFor } from '../../../test/support/stage.ts';
import { medians, millisecondsOf, type Row, ratio, result } from '../row.ts';
import { openStory, withCluster } from '../sprint.ts';

const CONNECTIONS = 50;
const EACH = 80;
const BURST = CONNECTIONS * EACH;

/** Over bare sockets, since an HTTP client costs as much as the servers and would hide their difference. */
async function perSecond(address: string, body: Buffer, secret: string): Promise<number> {
  const { hostname, port, pathname } = new URL(address);
  const head = [
    `POST ${pathname} HTTP/1.1`,
    `host: ${hostname}`,
    'content-type: application/json',
    `content-length: ${body.length}`,
    'x-github-event: issues',
    `x-hub-signature-256: sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
  ].join('\r\n');
  const send = async (): Promise<void> => {
    const socket = connect(Number(port), hostname);
    for (let sent = 0; sent < EACH; sent++) {
      socket.write(Buffer.concat([Buffer.from(`${head}\r\nx-github-delivery: ${randomUUID()}\r\n\r\n`), body]));
      const [reply] = await once(socket, 'data', { signal: AbortSignal.timeout(60_000) });
      if (!String(reply).startsWith('HTTP/1.1 200')) throw new Error(`A webhook was answered with ${reply}`);
    }
    socket.destroy();
  };
  return (BURST * 1000) / (await millisecondsOf(() => Promise.all(Array.from({ length: CONNECTIONS }, send))));
}

async function compare(cluster: Cluster, emptyUrl: string) {
  const { github, front, redis } = cluster;
  await (await openStory(cluster)).label('generate');
  const body = Buffer.from(JSON.stringify(github.deliveries.at(-1)?.payload));
  const events = (await Queues.open(redis.client)).all().find(({ name }) => name === 'events');
  let lost = 0;
  const sides = {
    baseline: () => perSecond(emptyUrl, body, github.app.webhookSecret),
    async ours() {
      await events?.drain();
      const rate = await perSecond(front.url ?? '', body, github.app.webhookSecret);
      lost += BURST - ((await events?.count()) ?? 0);
      return rate;
    },
  };
  // Warms both up.
  await medians(sides, 1);
  const rates = { ...(await medians(sides)), unit: 'a second', beside: 'Probot with an empty handler' };
  return [
    ratio('Webhooks taken and stored', rates, { atLeast: 0.5 }),
    result('Webhooks lost', lost, '', { atMost: 0 }),
  ];
}

export const row: Row = {
  name: 'webhooks',
  run: () =>
    withCluster({}, async (cluster) => {
      const env = { ...cleanEnv(), ...envFor(cluster.github, cluster.model.url, cluster.dir) };
      const probot = fork(new URL('../empty-probot.mjs', import.meta.url), { env, execArgv: [] });
      try {
        const [url] = await once(probot, 'message', { signal: AbortSignal.timeout(60_000) });
        return await compare(cluster, url);
      } finally {
        probot.kill();
      }
    }),
};
