import { posix } from 'node:path';
import { quoted } from '../kit/shell.ts';
import type { CheckKind, Folder } from '../stack.ts';

export type Scripts = Record<string, string>;

/** These names do not say whether the script checks or writes. */
export const EITHER_WAY = ['format', 'fmt', 'prettier'];

const CANDIDATES: Record<CheckKind, string[]> = {
  build: ['build'],
  typecheck: ['typecheck', 'type-check', 'check-types', 'check:types', 'check:type', 'types:check', 'test:types'],
  lint: ['lint', 'lint:check', 'lint:ci', 'check:lint'],
  format: [
    ...EITHER_WAY.flatMap((name) => [`${name}:check`, `check:${name}`, `${name}-check`, `check-${name}`]),
    ...EITHER_WAY,
  ],
  test: ['test', 'test:ci', 'test:run', 'test:unit'],
};

const PLACEHOLDER = /^echo\b[^&;|]*\bno tests?\b[^&;|]*((&&|;)\s*exit \d+)?\s*$/i;
const UNFIT = [
  /\s--(fix|write|apply|apply-unsafe|watch|watchAll|update|updateSnapshot|(test-)?update-snapshots)(=true)?(?![\w=-]| false)/,
  /\b(tsc|mocha|vitest|ava|tap|rollup|webpack|babel|prettier)\s([^&;|]*\s)?-w\b/,
  /\b(jest|vitest|ava)\s([^&;|]*\s)?-u\b/,
  /\b(vitest (watch|dev)|tsx watch|nodemon|cypress open|gts fix|dprint fmt)\b/,
  /(^|\s)(oxfmt|deno fmt)(?!\S)(?![^&;|]{0,500}--(check|list-different))/,
];
/** Parts of `lint` that mend, or that need a commit or a person. */
const NOT_A_LINT_CHECK = /fix|write|watch|staged|commit|changed|inspect/;

/** A formatter's call that writes nothing. */
export const FORMAT_CHECK =
  /^(?!.*\s(--write|--fix|--apply|-w)\b).{0,200}\b(prettier(?= ).{0,500} (--check|--list-different|-c|-l)(?!\S)|biome (ci|check|format)\b|dprint check|(oxfmt|deno fmt)(?= ).{0,500}--(check|list-different))/;

/** The text of a script, of its hooks, and of every script that they name. */
export function reachedBy(name: string, scripts: Scripts, seen = new Set<string>()): string[] {
  if (seen.has(name)) return [];
  seen.add(name);
  const texts = [`pre${name}`, name, `post${name}`].flatMap((hook) => scripts[hook] ?? []);
  const words = texts
    .flatMap((text) => text.split(/[&;|]+/))
    .filter((command) => /\b(npm|pnpm|yarn|bun|run-[sp]|concurrently|--run)\b/.test(command))
    // Bun's own runner, and no call of the script of that name.
    .flatMap((command) => command.replace(/\bbun test(?!\S)/, '').split(/[\s"']+/))
    .map((word) => word.replace(/^(npm|pnpm|yarn|bun):/, ''));
  const isNamed = (other: string) =>
    words.some((word) => word === other || (/.\*$/.test(word) && other.startsWith(word.replace(/\*+$/, ''))));
  return [
    ...texts,
    ...Object.keys(scripts)
      .filter(isNamed)
      .flatMap((other) => reachedBy(other, scripts, seen)),
  ];
}

/** Each command that a script runs. */
export const commandsOf = (name: string, scripts: Scripts): string[] =>
  reachedBy(name, scripts)
    .flatMap((text) => text.match(/(?:"[^"]*"|'[^']*'|[^&;|])+/g) ?? [])
    .map((command) => command.trim());

const watchesOrRewrites = (name: string, scripts: Scripts): boolean =>
  reachedBy(name, scripts).some((text) => UNFIT.some((pattern) => pattern.test(text)));

const candidatesFor = (kind: CheckKind, scripts: Scripts): string[] =>
  CANDIDATES[kind]
    .filter((name) => scripts[name]?.trim() && !PLACEHOLDER.test(scripts[name]))
    .filter((name) => !EITHER_WAY.includes(name) || commandsOf(name, scripts).some((text) => FORMAT_CHECK.test(text)));

/** A script that watches never ends, and one that rewrites files passes on code that was not committed. */
export const scriptFor = (kind: CheckKind, scripts: Scripts): string | undefined =>
  candidatesFor(kind, scripts).find((name) => !watchesOrRewrites(name, scripts));

const COMPILES = /\b(tsc|tsup|tshy|babel|rollup|webpack|esbuild|swc|unbuild|microbundle|node-gyp|cmake-js)(?!\S)/;

/** Setup's result is reused, so what an install hook compiles is the base's until that runs again. */
const compilingHooks = (scripts: Scripts): string[] =>
  [scripts.install ? 'install' : 'postinstall', 'prepare'].filter(
    (name) => scripts[name] && reachedBy(name, scripts).some((text) => COMPILES.test(text)),
  );

/** One script, or for a linter without one, each `lint:*` that no other of them runs. */
export function scriptsFor(kind: CheckKind, scripts: Scripts): string[] {
  const script = scriptFor(kind, scripts);
  if (!script && kind === 'build') return compilingHooks(scripts);
  if (script || kind !== 'lint') return script ? [script] : [];
  const parts = Object.keys(scripts).filter(
    (name) => /^lint:[\w:.-]+$/.test(name) && !NOT_A_LINT_CHECK.test(name) && !watchesOrRewrites(name, scripts),
  );
  const seen = new Set<string>();
  return parts.filter((name) => reachedBy(name, scripts, seen).length > 0);
}

/** The script that would have been this check, when no other can stand in for it. */
export const refusedScriptFor = (kind: CheckKind, scripts: Scripts): string | undefined =>
  scriptsFor(kind, scripts).length > 0 ? undefined : candidatesFor(kind, scripts)[0];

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
