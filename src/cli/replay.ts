import { groupOf } from '../adapters/local/host.ts';
import { Problem } from '../domain/problem.ts';
import type { GateContext } from '../gates/runtime/context.ts';
import { replayHistory } from '../replay/replay-history.ts';
import { shutdownSignal } from '../server/signals.ts';
import { dataDirOf, readLocalEnvironment, sandboxOf } from '../settings/settings.ts';
import { checkSandbox } from '../workspace/sandbox/probe.ts';
import { localBuilder } from './local/builder.ts';
import { fromCaller, print, printStep } from './script.ts';

/** True when every commit would have reached a pull request. */
export async function replay(path: string, commits: string[], withModel: boolean): Promise<boolean> {
  const env = readLocalEnvironment();
  const sandbox = sandboxOf(env);
  const signal = shutdownSignal();
  await checkSandbox(sandbox);
  const folder = fromCaller(sandbox, path);
  const builderFor = withModel
    ? (gateContext: GateContext) => localBuilder(env, gateContext, groupOf({ root: folder }))
    : undefined;
  const options = { commits, dataDir: dataDirOf(env), sandbox, signal, print, onStep: printStep, builderFor };
  return replayHistory({ ...options, folder }).catch((error: unknown) => {
    throw signal.aborted ? new Problem('The replay was interrupted.') : error;
  });
}
