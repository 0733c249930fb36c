import { setTimeout as sleep } from 'node:timers/promises';
import type { Service } from '../ports.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { SetupFailure } from './setup-failure.ts';

const POLL_MS = 100;

/** In order, since one may need another. A service may stay in the foreground, or start a daemon and exit with 0. */
export async function startServices(sandbox: Sandbox, services: Service[]): Promise<void> {
  for (const service of services) await startService(sandbox, service);
}

async function startService(sandbox: Sandbox, { name, run, ready }: Service): Promise<void> {
  const deadline = Date.now() + sandbox.machine.limits.serviceSeconds * 1000;
  let failure: SetupFailure | undefined;
  sandbox.run(run, { timeoutSeconds: Number.POSITIVE_INFINITY, isService: true }).then(
    (result) => {
      if (result.exitCode !== 0) failure = new SetupFailure(run, result, name);
    },
    // It rejects when the checkout closes, which is how a service is meant to end.
    () => {},
  );
  for (;;) {
    const result = await sandbox.run(ready, { timeoutSeconds: Math.max(1, (deadline - Date.now()) / 1000) });
    if (result.exitCode === 0) return;
    if (failure) throw failure;
    if (Date.now() > deadline) throw new SetupFailure(ready, { ...result, timedOut: true }, name);
    await sleep(POLL_MS);
  }
}
