import { type Handler, Hono } from 'hono';
import { etag } from 'hono/etag';
import { type Bundle, readBundle } from '../../bundles.ts';

function serve(name: Bundle, type: string): Handler {
  const headers = { 'content-type': `${type}; charset=utf-8`, 'cache-control': 'no-cache' };
  return async (c) => c.body(await readBundle(name), 200, headers);
}

export const assets = new Hono()
  .use(etag())
  .get('/style.css', serve('style.css', 'text/css'))
  .get('/logo.svg', serve('logo.svg', 'image/svg+xml'))
  .get('/live.js', serve('live.js', 'text/javascript'));
