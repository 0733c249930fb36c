import { readFile } from 'node:fs/promises';

export type Bundle = 'supervisor.cjs' | 'browser-driver.cjs' | 'live.js' | 'style.css' | 'setup.css' | 'logo.svg';

/** What scripts/bundle.mjs made. The path is the same from `src` as from `dist`. */
export const readBundle = (name: Bundle): Promise<string> =>
  readFile(new URL(`../dist/bundles/${name}`, import.meta.url), 'utf8');
