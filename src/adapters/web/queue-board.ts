import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { HonoAdapter } from '@bull-board/hono';
import { serveStatic } from '@hono/node-server/serve-static';
import type { Hono } from 'hono';

export type Queue = ConstructorParameters<typeof BullMQAdapter>[0];

/** Only to look at: nothing would bring back an event that was deleted here. */
export function queueBoard(queues: readonly Queue[], base: string): Hono {
  // A proxy may have taken `base` off the request's path.
  const serverAdapter = new HonoAdapter((options?: { root?: string }) =>
    serveStatic({ root: options?.root, rewriteRequestPath: (path) => path.replace(/^.*?\/queues\/static/, '') }),
  ).setBasePath(`${base}/queues`);
  createBullBoard({
    queues: queues.map((queue) => new BullMQAdapter(queue, { readOnlyMode: true })),
    serverAdapter,
    options: {
      uiConfig: {
        boardTitle: 'Sprintwright',
        boardLogo: { path: `${base}/assets/logo.svg` },
        miscLinks: [{ text: 'Runs', url: `${base}/` }],
      },
    },
  });
  return serverAdapter.registerPlugin();
}
