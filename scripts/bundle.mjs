// Bundles what runs outside our own process, in a sandbox or a browser. src/bundles.ts reads the results.
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const FOR_SANDBOXES = {
  entryPoints: {
    supervisor: 'src/workspace/sandbox/supervisor/main.ts',
    'browser-driver': 'src/agent/tools/browser-driver.ts',
  },
  platform: 'node',
  target: 'node20',
  outExtension: { '.js': '.cjs' },
};

const FOR_PAGES = {
  entryPoints: ['live.ts', 'style.css', 'setup.css', 'logo.svg'].map((name) => `src/adapters/web/assets/${name}`),
  format: 'esm',
  loader: { '.svg': 'copy' },
};

const absWorkingDir = fileURLToPath(new URL('..', import.meta.url));
for (const options of [FOR_SANDBOXES, FOR_PAGES]) {
  const { outputFiles } = await build({
    ...options,
    absWorkingDir,
    outdir: 'dist/bundles',
    bundle: true,
    write: false,
  });
  // By renaming, since a server or another test run may be reading them.
  for (const { path, contents } of outputFiles) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(`${path}.${process.pid}`, contents);
    await rename(`${path}.${process.pid}`, path);
  }
}
