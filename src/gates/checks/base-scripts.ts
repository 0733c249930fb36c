import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { stringify as stringifyToml } from 'smol-toml';
import { z } from 'zod';
import type { Check } from '../../workspace/environment/checks.ts';
import { parseManifest, scriptsIn, WithScripts, withoutBom } from '../../workspace/environment/stacks/kit/manifest.ts';
import { isManifest, isRunnerConfig } from '../../workspace/environment/stacks/kit/paths.ts';
import { captured } from '../../workspace/environment/stacks/stack.ts';
import { type GateContext, testMatcher } from '../runtime/context.ts';

type Table = Record<string, unknown>;

const Table = z.record(z.string(), z.unknown());

/** The parts of a manifest that decide how checks run. The rest, dependencies above all, stays the change's. */
const SETTINGS: Record<string, { format: 'json' | 'toml'; keys: string[] }> = {
  'package.json': { format: 'json', keys: ['scripts', 'config', 'jest', 'mocha', 'ava', 'tap', 'c8', 'nyc'] },
  'pyproject.toml': { format: 'toml', keys: ['tool.pytest', 'project.entry-points.pytest11'] },
  'Cargo.toml': {
    format: 'toml',
    keys: ['test', 'package.autotests', 'lib.test', 'lib.doctest', 'lib.harness', 'profile.test'],
  },
};

const POM_SETTINGS = [
  /<plugin>(?:(?!<\/plugin>)[\s\S])*?maven-surefire-plugin[\s\S]*?<\/plugin>/g,
  /<(skipTests|test|groups|excludedGroups|testSourceDirectory|maven\.test\.[\w.]+|surefire\.(?!version)[\w.]+)>[^<]*<\/\1>/g,
];

/** A file that a command line starts, as in `sh scripts/test.sh` or `./run-tests`. */
const STARTED_FILE = /(?:\b(?:sh|bash|node|tsx|python3?)\s+|(?:^|[&;|]\s*)(?=\.\/))([\w.][\w./-]*)/g;

export const cannotFail = (script: string): boolean => /(^|[;|]\s*)(true|:|exit 0|echo\b[^&;|]*)\s*$/.test(script);

const valueAt = (table: unknown, keys: string[]): unknown =>
  keys.reduce((value, key) => Table.safeParse(value).data?.[key], table);

function withValue(table: Table, [key = '', ...rest]: string[], value: unknown): Table {
  const { [key]: inner, ...others } = table;
  if (rest.length) return { ...others, [key]: withValue(Table.safeParse(inner).data ?? {}, rest, value) };
  return value === undefined ? others : { ...others, [key]: value };
}

/** A script that is only added changes no check, unless it is a hook of another. */
function onlyAddsScripts(from: unknown, now: unknown): boolean {
  const [old = {}, added = {}] = [from, now].map((table) => WithScripts.safeParse(table).data?.scripts);
  const names = Object.keys({ ...old, ...added }).filter(
    (name) => name.replace(/^(pre|post)/, '') in old || name in old,
  );
  return names.every((name) => old[name] === added[name]);
}

function withSettingsOf(source: string, text: string, fileName: string): string {
  if (fileName === 'pom.xml') {
    return POM_SETTINGS.reduce((pom, pattern) => {
      const originals: string[] = source.match(pattern) ?? [];
      return pom.replace(pattern, () => originals.shift() ?? '');
    }, text);
  }
  const { format, keys } = SETTINGS[fileName] ?? {};
  if (!format || !keys) return text;
  const [from, now] = [source, text].map((manifest) => parseManifest(format, Table, withoutBom(manifest)));
  if (!from || !now) return text;
  const differing = keys
    .filter((key) => key !== 'scripts' || !onlyAddsScripts(from, now))
    .map((key) => key.split('.'))
    .filter((key) => !isDeepStrictEqual(valueAt(from, key), valueAt(now, key)));
  if (differing.length === 0) return text;
  const restored = differing.reduce((table, key) => withValue(table, key, valueAt(from, key)), now);
  return format === 'json' ? JSON.stringify(restored, null, 2) : stringifyToml(restored);
}

/** The check's command, and the package scripts that it reaches by name. */
export async function scriptsBehind(
  { repository }: GateContext,
  treeish: string,
  check: Pick<Check, 'run' | 'cwd'>,
): Promise<string[]> {
  const manifest = await repository.readText(treeish, posix.join(check.cwd, 'package.json'));
  const scripts = scriptsIn(manifest && withoutBom(manifest));
  const texts = new Set([check.run]);
  for (const text of texts) {
    const words = /\b(npm|pnpm|yarn|run-[sp])\b/.test(text) ? text.split(/[\s"'&;|]+/) : [];
    for (const [name, script] of Object.entries(scripts)) {
      if (words.includes(name) || words.includes(name.replace(/^(pre|post)/, ''))) texts.add(script);
    }
  }
  return [...texts];
}

async function startedFiles(context: GateContext, treeish: string, check: Check): Promise<string[]> {
  const scripts = await scriptsBehind(context, treeish, check);
  return scripts.flatMap((text) => captured(text, STARTED_FILE)).map((path) => posix.join(check.cwd, path));
}

/** `tree` with the scripts and runner configuration that `source` has for `checks`, and the files that differ. */
export async function withScriptsOf(
  context: GateContext,
  { source, checks }: { source: string; checks: Check[] },
  tree: string,
): Promise<{ tree: string; paths: string[] }> {
  const { repository } = context;
  const isTest = await testMatcher(context);
  const changes = (await repository.changes(source, tree)).filter(({ path }) => !isTest(path));
  const testChecks = checks.filter((check) => check.isTest);
  const started = (await Promise.all(testChecks.map((check) => startedFiles(context, source, check)))).flat();
  const whole = changes.map(({ path }) => path).filter((path) => isRunnerConfig(path) || started.includes(path));

  const manifests: Record<string, string> = {};
  for (const { path, status } of changes) {
    if (status !== 'modified' || !isManifest(path) || whole.includes(path)) continue;
    const [was = '', now = ''] = await Promise.all([source, tree].map((at) => repository.readText(at, path)));
    const restored = withSettingsOf(was, now, posix.basename(path));
    if (restored !== now) manifests[path] = restored;
  }
  const paths = [...whole, ...Object.keys(manifests)];
  if (paths.length === 0) return { tree, paths };
  return { tree: await repository.withFiles(await repository.overlay(tree, source, whole), manifests), paths };
}
