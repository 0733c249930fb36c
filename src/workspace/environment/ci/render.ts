import { posix } from 'node:path';
import { quoted } from '../stacks/kit/shell.ts';
import { isKnown } from './expressions.ts';

/** Colours, GitHub's token, build caches, and the choice of an interpreter, which is ours. */
const LEFT_OUT =
  /COLOU?R|CCACHE|_CACHE_(DIR|FOLDER)|^(CI|TERM|PATH|GITHUB_TOKEN|GH_TOKEN|GO(MOD)?CACHE|RUSTC_WRAPPER|UV_PYTHON|UV_SYSTEM_PYTHON)$/;
const WORKSPACE = /\$GITHUB_WORKSPACE\b|\$\{GITHUB_WORKSPACE\}/g;

export const mentions = (text: string, name: string): boolean =>
  text.includes(`$${name}`) || text.includes(`\${${name}`);

/** `path` from the root. It starts with `..` or `/` when it is outside. */
export function within(cwd: string, path: string): string {
  const fromRoot = path.replace(WORKSPACE, '.');
  return /^[/~]/.test(path) ? path : posix.join(fromRoot === path ? cwd : '.', fromRoot, '.');
}

export const withRunnerVariables = (text: string, cwd: string): string =>
  text
    .replace(WORKSPACE, posix.relative(`/${cwd}`, '/') || '.')
    .replace(/\$\{?(RUNNER_TEMP|RUNNER_OS|GITHUB_STEP_SUMMARY|GITHUB_OUTPUT)\b\}?/g, (_, name) =>
      name === 'RUNNER_TEMP' ? '/tmp' : name === 'RUNNER_OS' ? 'Linux' : '/dev/null',
    );

/** One bash string that stops at the first failure, as a step does. */
export function render(
  statements: string[],
  env: Record<string, string>,
  { cwd = '.', pipefail = false } = {},
): string {
  const body = statements.join('\n');
  const root = cwd === '.' ? '"$PWD"' : `"$PWD"/${posix.relative(`/${cwd}`, '/')}`;
  const isWanted = (name: string): boolean => !LEFT_OUT.test(name) || (name !== 'PATH' && mentions(body, name));
  const variables = Object.entries(env).flatMap(([name, value]) => {
    const parts = value.split(WORKSPACE).map((part) => part && quoted(part));
    return /^[A-Za-z_]\w*$/.test(name) && isKnown(value) && isWanted(name) ? `${name}=${parts.join(root)}` : [];
  });
  const lines = [
    ...(pipefail && / \| /.test(body) ? ['set -o pipefail'] : []),
    ...(variables.length ? [`export ${variables.join(' ')}`] : []),
    ...statements.map((statement) => withRunnerVariables(statement, cwd)),
  ];
  const isChain = lines.length === 1 || !statements.some((one) => /\n|;|\|\||&$|^set \+e/.test(one));
  return isChain ? lines.join(' && ') : ['set -e', ...lines].join('\n');
}
