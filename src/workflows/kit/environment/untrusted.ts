import { Problem } from '../../../domain/problem.ts';
import type { Workspace } from '../../../workspace/ports.ts';

/** Workers can differ, so the one that runs the code is the one to ask. */
export function requireSandbox({ sandboxed }: Workspace): void {
  if (sandboxed) return;
  throw new Problem(
    'This pull request comes from a fork, and its code is never run without a sandbox. Ask the operator to unset `SPRINTWRIGHT_SANDBOX=none`.',
  );
}

/** Checks out a stranger's code. Only the set-up of `base`, a commit of this repository, gets the operator's secrets. */
export const wary = (workspace: Workspace, base: string): Workspace => ({
  sandboxed: workspace.sandboxed,
  provide: (tools, options) => workspace.provide(tools, options),
  async checkout(request) {
    requireSandbox(workspace);
    return workspace.checkout({ ...request, base, isUntrusted: true });
  },
});
