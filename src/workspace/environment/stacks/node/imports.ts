import { isBuiltin } from 'node:module';
import { posix } from 'node:path';
import type { Package } from '../stack.ts';
import { declaredIn, manifestOf } from './managers.ts';

const MOST_FILES = 150;
const IMPORT = /\b(?:from|import|require)\s{0,9}\(?\s{0,9}['"]([^'"\n]{1,300})['"]/g;
const COMMENT_LINE = /^[ \t]*(\/\/|\/?\*).*/gm;
/** Ways to reach a build's output that an import does not show. */
const HIDDEN_USE =
  /['"`/](dist|build|out)['"`/]|child_process|\bexeca\b|\bWorker\(|\bBun\.(spawn|\$)|\b(require|import)\((?!\s{0,9}['"])|['"](node:)?fs(\/promises)?['"]/;
const RUNNER_CONFIG = /^((vitest|vite|jest)\.(config|workspace)\.\w+|bunfig\.toml)$/;
const REDIRECTS = /globalSetup|moduleNameMapper|\balias\b|\bpreload\b/;
const ENDINGS = ['ts', 'tsx', 'js', 'jsx', 'mts', 'mjs', 'cts', 'cjs', 'json'];

function resolved(pkg: Package, from: string, specifier: string): string | undefined {
  const path = posix.join(posix.dirname(from), specifier);
  const stem = path.replace(/\.[cm]?jsx?$/, '');
  return [path, ...ENDINGS.flatMap((end) => [`${stem}.${end}`, posix.join(path, `index.${end}`)])].find(pkg.has);
}

/** True only when all that `tests` import, however deep, is tracked source or an installed package. */
export async function runsFromSource(pkg: Package, tests: string[]): Promise<boolean> {
  const json = await manifestOf(pkg);
  const { root } = pkg;
  const local = await Promise.all([root, ...root.members].map(manifestOf));
  const installed = new Set([...declaredIn(json), ...declaredIn(await manifestOf(root))]);
  for (const { name } of local) installed.delete(name);
  const configs = ['package.json', ...pkg.paths.filter((path) => RUNNER_CONFIG.test(path))];
  if ((await Promise.all(configs.map(pkg.read))).some((text = '') => REDIRECTS.test(text))) return false;
  // A build that compiles an addon or generates code feeds the sources themselves.
  if ('prebuild' in json.scripts || /gyp|napi|wasm|prisma|codegen|generate/.test(json.scripts.build ?? ''))
    return false;

  const reached = new Set(tests);
  for (const path of reached) {
    const text = (await pkg.read(path))?.replace(COMMENT_LINE, '') ?? '';
    if (reached.size > MOST_FILES || HIDDEN_USE.test(text)) return false;
    for (const [, specifier = ''] of text.matchAll(IMPORT)) {
      const name = specifier.match(/^(@[^/]+\/)?[^/]+/)?.[0] ?? '';
      if (isBuiltin(specifier) || specifier.startsWith('bun:') || installed.has(name)) continue;
      const file = specifier.startsWith('.') ? resolved(pkg, path, specifier) : undefined;
      if (!file) return false;
      reached.add(file);
    }
  }
  return true;
}
