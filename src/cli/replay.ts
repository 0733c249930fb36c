import { Problem } from '../domain/problem.ts';
import type { Bench } from '../gates/runtime/context.ts';
import { groupOf } from '../adapters/local/host.ts';
import { replayHistory } from '../replay/replay-history.ts';
import { checkSandbox } from '../workspace/sandbox/probe.ts';
import { localBuilder } from './local/builder.ts';
import { fromCaller, print, printStep } from './script.ts';
import { dataDirOf, readLocalEnvironment, sandboxOf } from './settings/settings.ts';
import { shutdownSignal } from './signals.ts';

/** True when every commit would have reached a pull request. */
export async function replay(path: string, commits: string[], withModel: boolean): Promise<boolean> {
  const env = readLocalEnvironment();
  const sandbox = sandboxOf(env);
  const signal = shutdownSignal();
  await checkSandbox(sandbox);
  const folder = fromCaller(sandbox, path);
  const builderFor = withModel ? (bench: Bench) => localBuilder(env, bench, groupOf({ root: folder })) : undefined;
  const options = { commits, dataDir: dataDirOf(env), sandbox, signal, print, onStep: printStep, builderFor };
  return replayHistory({ ...options, folder }).catch((error: unknown) => {
    throw signal.aborted ? new Problem('The replay was interrupted.') : error;
  });
}
