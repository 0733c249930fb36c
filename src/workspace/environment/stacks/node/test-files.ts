import { posix } from 'node:path';
import { quoted } from '../kit/shell.ts';
import type { Folder } from '../stack.ts';
import { reachedBy, type Scripts, scriptFor } from './scripts.ts';

/** A call of a runner that takes test files, with the variables before it but no coverage tool around it. */
const RUNNER_CALL =
  /^\s*(?:cross-env )?((?:\w+=(?:"[^"]*"|'[^']*'|\S*) +)*)(?:(?:nyc|c8|npx) .*?)?(?<!\S)((?:(?:vitest|jest|mocha|ava|tap|tape|bun test)(?!\S)|(?:node|tsx) (?:.* )?--test(?!\S)).*)$/;
const TAKES_A_PATH =
  /^(-[rcR]|--(require|import|(experimental-)?loader|config|file|dir|root|rootDir|ignore|exclude|preload|project))$/;
const WORD = /(?:"[^"]*"|'[^']*'|\S)+/g;
const TEST_FILE = /\.[cm]?[jt]sx?$/;
const NOT_A_TEST = /(^|\/)_*(fixtures?|support|helpers?|mocks?|snapshots?|setup)_*[/.]|\.(d|test-d)\.[cm]?ts$/;

export const testsAmong = (files: string[]): string[] =>
  files.filter((file) => TEST_FILE.test(file) && !NOT_A_TEST.test(file));

/** The runner as the `test` script calls it, on `tests` in place of those that the script names. */
export function runnerCallFor(folder: Folder, scripts: Scripts, tests: string[]): string | undefined {
  const commands = reachedBy(scriptFor('test', scripts) ?? '', scripts).flatMap((text) => text.split(/[&;|]+/));
  const [, variables, call] = commands.map((command) => command.match(RUNNER_CALL)).find(Boolean) ?? [];
  if (!call || tests.length === 0) return undefined;

  const namesFiles = (word: string): boolean => {
    const path = posix.join(word.replace(/["']/g, ''), '.');
    return /^[^-].*[*{]|^\*/.test(path) || folder.paths.some((other) => `${other}/`.startsWith(`${path}/`));
  };
  const isBun = call.startsWith('bun test');
  const words = [...(call.slice(isBun ? 'bun test'.length : 0).match(WORD) ?? [])];
  const kept = words.filter(
    (word, at) => !word.startsWith('--coverage') && (TAKES_A_PATH.test(words[at - 1] ?? '') || !namesFiles(word)),
  );
  // Bun takes a path without `./` for a part of a name.
  const paths = tests.map((test) => quoted(isBun ? `./${test}` : test));
  return `${variables}${[...(isBun ? ['bun test'] : []), ...kept, ...paths].join(' ')}`;
}
