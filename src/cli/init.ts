import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { FileStore } from '../adapters/local/file-store.ts';
import { groupOf, type Origin, originAt } from '../adapters/local/host.ts';
import { CONFIG_PATH, parseConfig } from '../domain/config/config.ts';
import { configText } from '../domain/config/config-text.ts';
import { Problem } from '../domain/problem.ts';
import { DeadTests, runsTests } from '../gates/checks/baseline.ts';
import { summarise } from '../gates/proof/environment-summary.ts';
import type { GateContext } from '../gates/runtime/context.ts';
import { shutdownSignal } from '../server/signals.ts';
import { type Environment, makeDataDir, readLocalEnvironment, sandboxOf } from '../settings/settings.ts';
import { establishEnvironment, tried } from '../workflows/kit/environment/establish.ts';
import { keptIn } from '../workflows/kit/environment/kept.ts';
import { isBare } from '../workspace/git/clone-kinds.ts';
import { Mirrors } from '../workspace/git/mirrors.ts';
import { checkSandbox } from '../workspace/sandbox/probe.ts';
import { localBuilder } from './local/builder.ts';
import { harmless, printStep } from './script.ts';

export interface InitFlags {
  write?: boolean;
  model: boolean;
  json?: boolean;
}

const NO_TESTS = `No command that runs tests was found. Give one named \`test\` under \`checks\` in ${CONFIG_PATH}.`;

/** The files are the last commit's. The configuration is the one on disk, so that a person can try it before committing. */
async function contextOf(env: Environment, origin: Origin, configured: string | undefined): Promise<GateContext> {
  const config = parseConfig(configured);
  const settings = sandboxOf(env);
  const mirrors = new Mirrors({ dataDir: await makeDataDir(env), settings });
  await checkSandbox(settings);
  const { repository, workspace } = await mirrors.open(groupOf(origin), { url: origin.root });
  await repository.fetch();
  const base = await repository.resolve('origin/HEAD');
  if (!base) throw new Problem('This repository has no commit yet. Commit your files, and run this again.');
  return { repository, workspace, config, base, signal: shutdownSignal(), onStep: printStep };
}

/** True when the repository's tests can run. */
export async function init({ write, model, json }: InitFlags): Promise<boolean> {
  const env = readLocalEnvironment();
  const origin = await originAt(process.cwd());
  if (await isBare(origin.root))
    throw new Problem(
      `${origin.root} is a bare repository, with no ${CONFIG_PATH} on disk. Run this in a clone of it.`,
    );
  const path = join(origin.root, CONFIG_PATH);
  const existing = existsSync(path) ? await readFile(path, 'utf8') : undefined;
  const gateContext = await contextOf(env, origin, existing);
  const kept = keptIn(new FileStore(join(await makeDataDir(env), 'runs')), groupOf(origin));
  const builder = model ? localBuilder(env, gateContext, groupOf(origin)) : undefined;
  const found = await tried(gateContext, establishEnvironment(gateContext, { kept, builder }));

  const isProved = !(found instanceof Problem);
  const summary = isProved
    ? await summarise({ ...gateContext, recipe: found.recipe }, found.baseline)
    : await summarise(gateContext, found instanceof DeadTests ? found.baseline : undefined);
  const error = isProved ? (runsTests(found.baseline) ? undefined : NO_TESTS) : found.message;
  const text = configText(summary, existing);
  console.log(json ? JSON.stringify({ ...summary, error }, null, 2) : harmless(text.trimEnd()));
  if (error) console.error(harmless(`${error}${write ? '\nNothing was written.' : ''}`));
  if (error || !write) return !error;

  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text);
  console.error(text === existing ? `${CONFIG_PATH} lacks nothing.` : `Wrote ${CONFIG_PATH}. Commit it to use it.`);
  return true;
}
