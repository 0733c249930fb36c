import type { CheckKind } from './stack.ts';

export type Scripts = Record<string, string>;

const CANDIDATES: Record<CheckKind, string[]> = {
  build: ['build'],
  typecheck: ['typecheck', 'type-check', 'check-types', 'check:types'],
  lint: ['lint', 'lint:check', 'lint:ci'],
  format: [],
  test: ['test', 'test:ci', 'test:run', 'test:unit'],
};

const PLACEHOLDER = /^echo\b[^&;|]*\bno tests?\b[^&;|]*((&&|;)\s*exit \d+)?\s*$/i;
const UNFIT = [
  /\s--(fix|write|apply|apply-unsafe|watch|watchAll|update|updateSnapshot|(test-)?update-snapshots)(=true)?(?![\w=-]| false)/,
  /\b(tsc|mocha|vitest|ava|tap|rollup|webpack|babel|prettier)\s([^&;|]*\s)?-w\b/,
  /\b(jest|vitest|ava)\s([^&;|]*\s)?-u\b/,
  /\b(vitest (watch|dev)|tsx watch|nodemon|cypress open|gts fix)\b/,
];

/** The text of a script, of its hooks, and of every script that they name. */
export function reachedBy(name: string, scripts: Scripts, seen = new Set<string>()): string[] {
  if (seen.has(name)) return [];
  seen.add(name);
  const texts = [`pre${name}`, name, `post${name}`].flatMap((hook) => scripts[hook] ?? []);
  const words = texts
    .flatMap((text) => text.split(/[&;|]+/))
    .filter((command) => /\b(npm|pnpm|yarn|run-[sp]|concurrently|--run)\b/.test(command))
    .flatMap((command) => command.split(/[\s"']+/))
    .map((word) => word.replace(/^(npm|pnpm|yarn):/, ''));
  const isNamed = (other: string) =>
    words.some((word) => word === other || (/.\*$/.test(word) && other.startsWith(word.replace(/\*+$/, ''))));
  return [
    ...texts,
    ...Object.keys(scripts)
      .filter(isNamed)
      .flatMap((other) => reachedBy(other, scripts, seen)),
  ];
}

const watchesOrRewrites = (name: string, scripts: Scripts): boolean =>
  reachedBy(name, scripts).some((text) => UNFIT.some((pattern) => pattern.test(text)));

const candidatesFor = (kind: CheckKind, scripts: Scripts): string[] =>
  CANDIDATES[kind].filter((name) => scripts[name]?.trim() && !PLACEHOLDER.test(scripts[name]));

/** A script that watches never ends, and one that rewrites files passes on code that was not committed. */
export const scriptFor = (kind: CheckKind, scripts: Scripts): string | undefined =>
  candidatesFor(kind, scripts).find((name) => !watchesOrRewrites(name, scripts));

/** The script that would have been this check, when no other can stand in for it. */
export const refusedScriptFor = (kind: CheckKind, scripts: Scripts): string | undefined =>
  scriptFor(kind, scripts) ? undefined : candidatesFor(kind, scripts)[0];

/** Flags that make the runner name its passing tests. They reach only a script's last command. */
export function namingFlags(script: string): string | undefined {
  const last = script.split(/[&;|]+/).at(-1) ?? '';
  if (/--reporter|--verbose|\s--\s|>/.test(last) || /^\s*(npm|pnpm|yarn|turbo|nx|lerna)\s/.test(last)) return undefined;
  if (/(^|\s)vitest(\s|$)/.test(last)) return '--reporter=verbose';
  if (/(^|[\s/])(jest(\.js)?|react-scripts test)(\s|$)/.test(last)) return '--verbose';
  return /(^|\s)ava(\s|$)/.test(last) && !/--tap/.test(last) ? '--tap' : undefined;
}
