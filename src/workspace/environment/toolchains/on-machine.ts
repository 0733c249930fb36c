import { makeOwnedFolder, removeFolder } from '../../checkout/folders.ts';
import type { Machine } from '../../sandbox/machine.ts';
import { Sandbox } from '../../sandbox/sandbox.ts';
import { knownTool } from './known.ts';

export interface MachineTool {
  /** `unknown` where it does not say. */
  version: string;
  env: Record<string, string>;
}

const ASK_SECONDS = 60;
const VERSION = /(?<![\d.])\d+(\.\d+)+|^\d+$/m;

async function ask(sandbox: Sandbox, name: string): Promise<MachineTool | undefined> {
  const { ask: command, pins = {} } = knownTool(name);
  const { exitCode, stdout } = await sandbox.run(command, { timeoutSeconds: ASK_SECONDS });
  if (exitCode !== 0) return undefined;
  const env: Record<string, string> = {};
  for (const [variable, pin] of Object.entries(pins)) {
    const value = (await sandbox.run(pin, { timeoutSeconds: ASK_SECONDS })).stdout.trim();
    if (value) env[variable] = value;
  }
  return { version: VERSION.exec(stdout)?.[0] ?? 'unknown', env };
}

/** Asks in an empty sandbox, which sees less of the machine than this process does. */
export async function findOnMachine(
  machine: Machine,
  dataDir: string,
  names: string[],
): Promise<(MachineTool | undefined)[]> {
  const dir = await makeOwnedFolder(dataDir);
  try {
    const sandbox = await Sandbox.start(machine, { dir });
    return await Promise.all(names.map((name) => ask(sandbox, name))).finally(() => sandbox.stop());
  } finally {
    await removeFolder(dir);
  }
}
