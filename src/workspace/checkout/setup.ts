import { setTimeout as sleep } from 'node:timers/promises';
import picomatch from 'picomatch';
import { titleOf } from '../environment/stacks/kit/shell.ts';
import type { Repository } from '../git/repository.ts';
import { GITLINK } from '../git/trees.ts';
import type { CheckoutRequest, Service, SetupStep } from '../ports.ts';
import type { Machine } from '../sandbox/machine.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { digest } from './folders.ts';
import { SetupFailure } from './setup-failure.ts';

const POLL_MS = 100;

/** A service may stay in the foreground, or start a daemon and exit with 0. */
export async function startService(sandbox: Sandbox, { name, run, ready }: Service): Promise<void> {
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

export interface SetupPlan {
  /** The commit that the steps run on. */
  commit: string;
  /** The same for all requests that may share the result. */
  key: string;
}

const SECRET_NAME = /TOKEN|PASS|SECRET|KEY|AUTH|CREDENTIAL|_PAT$/i;
const MIN_SECRET_LENGTH = 8;

const REMOVE_SECRETS = `
  rm -rf "$2/.netrc" "$2/.git-credentials" "$2/.npm/_logs"
  grep -rlF --null -D skip -f - "$1" "$2" | xargs -0 rm -f --`;

export async function planSetup(
  repository: Repository,
  machine: Machine,
  request: CheckoutRequest,
  /** Differs when other tools were provided. */
  toolsKey: string,
): Promise<SetupPlan> {
  const { base, setupAt, preparation } = request;
  const isInput = picomatch(preparation.setupInputs.filter(Boolean), { dot: true });
  const [before, after] = await Promise.all([repository.entries(base), repository.entries(setupAt)]);
  const counts = (path: string): boolean =>
    isInput(path) || [before, after].some((entries) => entries.get(path)?.mode === GITLINK);
  const recipe = [
    repository.git.dir,
    machine.fingerprint,
    toolsKey,
    preparation.setup,
    Object.entries(preparation.env).sort(),
  ];
  if (!(await repository.changedPaths(base, setupAt)).some(counts)) {
    const inputs = digest([...before].filter(([path]) => counts(path)));
    return { commit: base, key: digest([recipe, { inputs }]) };
  }
  // These install scripts are a fork's, and may read any file: no other tree may be given what they built.
  return { commit: setupAt, key: digest([recipe, { tree: await repository.treeOf(setupAt) }]) };
}

export async function runSetup(
  sandbox: Sandbox,
  steps: SetupStep[],
  withSecrets: boolean,
  onStep?: (step: string) => void,
): Promise<void> {
  const { settings, limits } = sandbox.machine;
  const secrets = secretsIn(settings.setupEnv);
  const redact = (text: string): string =>
    secrets.reduce((rest, secret) => rest.replaceAll(secret, '[redacted]'), text);
  const env = withSecrets ? settings.setupEnv : {};
  for (const { run, cwd } of steps) {
    onStep?.(`Setting up${cwd === '.' ? '' : ` ${cwd}`}: ${titleOf(run)}`);
    const result = await sandbox.run(run, { cwd, env, timeoutSeconds: limits.setupSeconds });
    if (result.exitCode === 0) continue;
    throw new SetupFailure(run, { ...result, stdout: redact(result.stdout), stderr: redact(result.stderr) });
  }
  if (secrets.length === 0) return;
  await sandbox.script(REMOVE_SECRETS, [sandbox.paths.root, sandbox.paths.home], Buffer.from(secrets.join('\n')));
}

/** A registry's address or a user name is not one: files that hold those must stay. */
function secretsIn(env: Record<string, string>): string[] {
  return Object.entries(env)
    .flatMap(([name, value]) => [
      ...(SECRET_NAME.test(name) ? value.split(/\r?\n/) : []),
      ...(value.match(/(?<=\/\/(?:[^/@\s:]*:)?)[^/@\s:]+(?=@)/g) ?? []),
    ])
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH && !secret.startsWith('-----'));
}
