import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fail, ROOT, say, succeeds } from './steps.mjs';

/** Written last, so that a build that was cut short is done again. */
const STAMP = join(ROOT, 'dist/.built');

const STEPS = [
  [join(ROOT, 'node_modules/.bin/tsc'), '--noCheck'],
  [process.execPath, 'scripts/bundle.mjs'],
];

function isCurrent() {
  if (!existsSync(STAMP)) return false;
  const builtAt = statSync(STAMP).mtimeMs;
  const sources = readdirSync(join(ROOT, 'src'), { recursive: true }).map((name) => join('src', name));
  return [...sources, 'tsconfig.json', 'scripts/bundle.mjs', 'package-lock.json'].every(
    (path) => statSync(join(ROOT, path)).mtimeMs <= builtAt,
  );
}

/** `afresh` also drops what was built from files that have since been removed. */
export function ensureBuild({ afresh }) {
  if (afresh) rmSync(join(ROOT, 'dist'), { recursive: true, force: true });
  if (isCurrent()) return;
  say('Building src into dist.');
  if (!STEPS.every(succeeds)) fail('The build failed. Its message is above.');
  writeFileSync(STAMP, '');
}
