import { rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import { execa } from 'execa';

/** Tests run the built program. Each test run compiles its own, so that two runs share only dist/bundles. */
export default async function build() {
  const outDir = resolve(`.build-${process.pid}`);
  await execa('tsc', ['--outDir', outDir, '--noCheck'], { preferLocal: true });
  await execa(process.execPath, ['scripts/bundle.mjs']);
  process.env.SPRINTWRIGHT_TEST_PROGRAM = resolve(outDir, 'cli/main.js');
  return () => rm(outDir, { recursive: true, force: true });
}
