import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { Hono } from 'hono';
import { etag } from 'hono/etag';
import { BASE_STYLES } from './base-styles.ts';
import { LIVE_SCRIPT } from './live-script.ts';
import { RUN_STYLES } from './run-styles.ts';

const LOGO = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#4741d6"/>
<path d="M5 9h4M4 13h3M10 13l3 3 7-8" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/></svg>`;
const MORPH = createRequire(import.meta.url).resolve('idiomorph/dist/idiomorph.esm.js');

const as = (type: string): Record<string, string> => ({
  'content-type': `${type}; charset=utf-8`,
  'cache-control': 'no-cache',
});

/** They are modules, since the build copies no other kind of file. */
export const assets = new Hono()
  .use(etag())
  .get('/style.css', (c) => c.body(BASE_STYLES + RUN_STYLES, 200, as('text/css')))
  .get('/logo.svg', (c) => c.body(LOGO, 200, as('image/svg+xml')))
  .get('/live.js', (c) => c.body(LIVE_SCRIPT, 200, as('text/javascript')))
  .get('/idiomorph.js', async (c) => c.body(await readFile(MORPH, 'utf8'), 200, as('text/javascript')));
