import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { z } from 'zod';
import { removeFolder } from '../../../src/workspace/checkout/folders.ts';
import { SOURCES } from '../ten-calls/sample.ts';

const PACKAGE = '@anthropic-ai/claude-code';
const VERSION = '2.1.358';

export const PeerSample = z.object({ firstRequestBytes: z.number(), peakBytes: z.number() });
export type PeerSample = z.infer<typeof PeerSample>;

async function runOnce(folder: string, program: string): Promise<PeerSample> {
  const dir = await mkdtemp(join(folder, 'run-'));
  const [work, home] = [join(dir, 'work'), join(dir, 'home')];
  await mkdir(home);
  for (const [path, text] of Object.entries(SOURCES)) {
    await mkdir(dirname(join(work, path)), { recursive: true });
    await writeFile(join(work, path), text);
  }
  const commit = 'git init -q; git add .; git -c user.name=Bench -c user.email=bench@noreply.invalid commit -qm Start';
  await execa('sh', ['-ec', commit], { cwd: work });
  // A network namespace that has nothing but its own loopback.
  const isolated = ['--dev-bind', '/', '/', '--unshare-net', '--unshare-pid', '--proc', '/proc', '--die-with-parent'];
  const inside = [process.execPath, '--import=tsx', join(import.meta.dirname, 'play.ts'), program, work, home];
  return PeerSample.parse(JSON.parse((await execa('bwrap', [...isolated, ...inside])).stdout));
}

/** Installs Claude Code into a temporary folder. `run` has it make the ten calls. */
export async function withPeer<T>(use: (run: () => Promise<PeerSample>) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'peer-'));
  try {
    const flags = ['--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', '--prefer-offline'];
    await execa('npm', ['install', ...flags, `${PACKAGE}@${VERSION}`]);
    const program = join(folder, 'node_modules', `${PACKAGE}-linux-${process.arch}`, 'claude');
    return await use(() => runOnce(folder, program));
  } finally {
    await removeFolder(folder);
  }
}
