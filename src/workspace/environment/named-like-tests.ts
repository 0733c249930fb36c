import { posix } from 'node:path';
import { matcher } from '../../domain/globs.ts';
import type { Repository } from '../git/repository.ts';
import { DEFAULT_TEST_PATHS } from './stacks/kit/paths.ts';
import { captured } from './stacks/stack.ts';

const MODULE = /\.(py|[cm]?[jt]sx?)$/;
const DEFINES_TEST = /^\s*(?:(?:async )?def test|(?:describe|it|test)(?:\.\w+)?\(\s*['"`])/m;
const PYTHON_IMPORT = /^[ \t]*(?:from (\.*)([\w.]*) )?import (\([^)]*|.*)/gm;
const SCRIPT_IMPORT = /\b(?:from|import|require)[\s(]*['"](\.\.?\/[^'"]+)/g;

const isTest = matcher(DEFAULT_TEST_PATHS);
const withoutEnding = (path: string): string => path.replace(MODULE, '');

/** What a file imports, as paths without their endings. Python's absolute ones start with `/`, and may be in any folder. */
function importsOf(path: string, text: string): string[] {
  const dir = posix.dirname(path);
  if (!path.endsWith('.py')) return captured(text, SCRIPT_IMPORT).map((name) => withoutEnding(posix.join(dir, name)));
  return [...text.matchAll(PYTHON_IMPORT)].flatMap(([, dots = '', from = '', names = '']) => {
    const start = dots ? posix.join(dir, '../'.repeat(dots.length - 1)) : '/';
    const members = captured(names.replace(/#.*/g, ''), /(?:^|[(,])\s*([\w.]+)/g).map((name) => `${from}.${name}`);
    return [from, ...members].map((module) => posix.join(start, module.replaceAll('.', '/')));
  });
}

/** The product's own modules with a test's name, such as `base_test.py`: other source imports them, and they define no test. */
export async function sourcesNamedLikeTests(repository: Repository, commit: string): Promise<string[]> {
  const isByName = (path: string): boolean =>
    isTest(path) && !isTest(posix.join(posix.dirname(path), `module${posix.extname(path)}`));
  const named = (await repository.listFiles(commit)).filter(
    (path) => MODULE.test(path) && isByName(path) && !/(^|\/)conftest\.py$|\.(test|spec)\.\w+$/.test(path),
  );
  const testless = [...(await repository.readTexts(commit, named))].flatMap(([path, text]) =>
    DEFINES_TEST.test(text) ? [] : path,
  );
  if (testless.length === 0) return [];
  const names = new Set(testless.map((path) => withoutEnding(posix.basename(path))));
  const users = (await repository.grep(commit, [...names].join('\n'))).filter(
    (path) => MODULE.test(path) && !isTest(path),
  );
  const imported = [...(await repository.readTexts(commit, users))].flatMap(([path, text]) => importsOf(path, text));
  return testless.filter((path) => {
    const module = withoutEnding(path);
    return imported.some((name) => (name.startsWith('/') ? `/${module}`.endsWith(name) : name === module));
  });
}
