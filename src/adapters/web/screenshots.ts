import type { Handler } from 'hono';
import type { Store } from '../../engine/ports.ts';
import { runUrl } from '../../workflows/kit/views/work.ts';

/** The name is the image's SHA-256, which only those who can read the pull request know. No other blob matches. */
export const SCREENSHOT_ROUTE = '/runs/:id{[\\w.-]+}/screenshot/:name{[0-9a-f]{64}\\.(?:jpeg|png|gif|webp)}';

export const screenshotUrl = (publicUrl: string, runId: string, blob: string): string =>
  `${runUrl(publicUrl, runId)}/${blob}`;

export const imageResponse = (format: string, bytes: Buffer): Response =>
  new Response(new Uint8Array(bytes), {
    headers: { 'content-type': `image/${format}`, 'x-content-type-options': 'nosniff', 'cache-control': 'private' },
  });

export const serveScreenshot =
  (store: Store): Handler =>
  async (c) => {
    const { id = '', name = '' } = c.req.param();
    const image = await store.getBlob(id, `screenshot/${name}`);
    if (image) return imageResponse(name.replace(/.*\./, ''), image);
    return c.text('There is no such screenshot. They expire some days after their run ends.\n', 404);
  };
