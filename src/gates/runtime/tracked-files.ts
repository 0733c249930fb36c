import { quoted } from '../../workspace/environment/stacks/kit/shell.ts';
import type { Checkout } from '../../workspace/ports.ts';

/** Keeps a command line under the system's limit. */
const PATHS_A_COMMAND = 200;

async function differing(checkout: Checkout): Promise<string[]> {
  const { stdout } = await checkout.run(
    'git diff HEAD --name-only -z --no-renames --ignore-submodules --diff-filter=a',
  );
  return stdout.split('\0').filter(Boolean);
}

/** Returns a function that puts back the tracked files which have changed since this call. */
export async function keepTrackedFiles(checkout: Checkout): Promise<() => Promise<void>> {
  // An LFS file differs from its pointer from the start.
  const already = new Set(await differing(checkout));
  return async () => {
    const paths = (await differing(checkout)).filter((path) => !already.has(path)).map(quoted);
    for (let at = 0; at < paths.length; at += PATHS_A_COMMAND) {
      const some = paths.slice(at, at + PATHS_A_COMMAND).join(' ');
      await checkout.run(`git -c core.hooksPath=/dev/null --literal-pathspecs checkout -q HEAD -- ${some}`);
    }
  };
}
