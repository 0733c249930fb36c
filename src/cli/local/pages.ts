import { once } from 'node:events';
import { Queues } from '../../adapters/redis/queues.ts';
import { loopbackSite } from '../../adapters/web/loopback.ts';
import { messageOf } from '../../domain/problem.ts';
import { startServer } from '../../server/http-server.ts';
import { withRuns } from '../../server/run-sources.ts';
import { shutdownSignal } from '../../server/signals.ts';

const onError = (error: unknown): void => console.error(messageOf(error));

/** Returns after SIGTERM or SIGINT. */
export function servePages({ app, port = 0 }: { app?: boolean; port?: number }): Promise<void> {
  const stopped = once(shutdownSignal(), 'abort');
  return withRuns({ app }, async (source, redis) => {
    const queues = redis && (await Queues.open(redis)).all();
    const { base, pages } = loopbackSite({ source, queues, onError });
    const server = await startServer({ host: '127.0.0.1', port, chosenBy: '--port', handlers: [pages], onError });
    console.log(`${server.origin}${base}/`);
    console.error('Open that address. It holds a secret, and works until you press Ctrl-C.');
    await stopped;
    await server.close();
  });
}
