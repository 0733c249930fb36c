import { parseArgs } from 'node:util';
import { z } from 'zod';
import { Problem } from '../../../domain/problem.ts';
import { inCode } from '../../../domain/text/text.ts';
import { type Declared, joinDeclared } from '../declared.ts';
import type { CheckKind, Files } from '../stacks/stack.ts';
import { kindOfName } from './commands.ts';
import { orNotRun, textOf, tomlIn } from './reading.ts';
import { translateEnv } from './tox-commands.ts';
import { expandNames, type ToxCall, type ToxConfig } from './tox-env.ts';
import { toxIni } from './tox-ini.ts';
import { ToxToml, toxToml } from './tox-toml.ts';

/** In the order in which tox looks. */
const CONFIGS = ['tox.ini', 'setup.cfg', 'pyproject.toml', 'tox.toml'];
const Pyproject = z.object({ tool: z.object({ tox: ToxToml.optional() }).optional() });

async function configIn(files: Files, path: string): Promise<ToxConfig | undefined> {
  const text = await textOf(files, path);
  if (text === undefined) return undefined;
  if (path.endsWith('.toml')) {
    const isShared = path === 'pyproject.toml';
    if (isShared && !/^[ \t]*\[+ ?tool\.tox\b/m.test(text)) return undefined;
    const config = isShared ? tomlIn(path, Pyproject, text).tool?.tox : tomlIn(path, ToxToml, text);
    return config?.legacy_tox_ini ? toxIni(path, config.legacy_tox_ini) : config && toxToml(config);
  }
  // Either file may hold only other programs' settings.
  const section = path === 'setup.cfg' ? /^[ \t]*\[tox:tox\]/m : /^[ \t]*\[(tox\]|testenv)/m;
  return section.test(text) ? toxIni(path, text) : undefined;
}

const PYTHON = /^(py|cpython|python)?(\d[\d.]*)?$/;
const BY_FACTOR: [RegExp, string][] = [
  [/^(pypy[\d.]*|graalpy[\d.]*|jython|py2[\d.]*|(py)?3[\d.]+t)$/, 'it needs another interpreter'],
  [
    /^(min|minimal|minimum|mindeps|minversions?|lowest|oldest|dev|devel|devdeps|nightly|upstream|\w*(main|master))$/,
    'it needs other versions of the dependencies',
  ],
  [/^(docs?|doctests?|sphinx|linkcheck)$/, 'it builds the documentation'],
  [/^(release|publish|upload|build|package|packaging|dist)$/, 'it builds or publishes a release'],
];

const factorsOf = (name: string): string[] => name.split('-');

/** For the commands whose program says nothing. */
function kindOf(name: string): CheckKind {
  const kinds = [name, ...factorsOf(name)].flatMap((word) => kindOfName(word) ?? []);
  const isTest = factorsOf(name).some((factor) => PYTHON.test(factor));
  return kinds[0] ?? (isTest ? 'test' : 'lint');
}

const LIST = { type: 'string', multiple: true } as const;
const OPTIONS = {
  env: { ...LIST, short: 'e' },
  factor: { ...LIST, short: 'f' },
  label: { ...LIST, short: 'm' },
  override: { ...LIST, short: 'x' },
  conf: { type: 'string', short: 'c' },
} as const;
const Options = z.object({
  env: z.array(z.string()).catch([]),
  factor: z.array(z.string()).catch([]),
  label: z.array(z.string()).catch([]),
  override: z.array(z.string()).catch([]),
  conf: z.string().optional().catch(undefined),
  notest: z.boolean().catch(false),
});

function namesFor(config: ToxConfig, options: z.infer<typeof Options>, call: ToxCall): string[] {
  const all = [...new Set([...config.envList, ...config.sections])].filter((name) => !name.startsWith('.'));
  const named = expandNames(options.env.join() || (call.env.TOXENV ?? ''));
  if (named.length) return named.includes('ALL') ? all : named;
  if (options.label.length + options.factor.length === 0) return config.envList.length ? config.envList : ['py'];
  const hasLabel = (name: string, label: string): boolean =>
    config.labels[label]?.includes(name) ||
    config
      .env(name, call)
      .list('labels')
      .join()
      .split(/[\s,]+/)
      .includes(label);
  const hasFactors = (name: string, wanted: string): boolean =>
    factorsOf(wanted).every((factor) => factorsOf(name).includes(factor));
  return all.filter(
    (name) =>
      options.label.some((label) => hasLabel(name, label)) ||
      expandNames(options.factor.join()).some((wanted) => hasFactors(name, wanted)),
  );
}

async function translate(files: Files, config: ToxConfig, names: string[], call: ToxCall): Promise<Declared> {
  const parts: Declared[] = [];
  const refused = new Map<string, string[]>();
  // The tests run once: in the plainest environment, and of those the last, which is usually the newest.
  const tests = names
    .filter((name) => kindOf(name) === 'test')
    .reverse()
    .sort((a, b) => factorsOf(a).length - factorsOf(b).length);
  for (const name of new Set([...tests, ...names])) {
    try {
      const reason = BY_FACTOR.find(([pattern]) => factorsOf(name).some((factor) => pattern.test(factor)))?.[1];
      if (reason) throw new Problem(reason);
      const hasTests = (part: Declared): boolean => part.checks.some(({ kind }) => kind === 'test');
      const once = new Problem('the tests run in one environment only');
      if (tests.includes(name) && parts.some(hasTests)) throw once;
      const part = await translateEnv(files, name, config.env(name, call), kindOf(name));
      if (hasTests(part) && parts.some(hasTests)) throw once;
      parts.push(part);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      refused.set(error.message, [...(refused.get(error.message) ?? []), name]);
    }
  }
  const notRun = [...refused].map(([reason, envs]) => {
    const listed = names.filter((name) => envs.includes(name));
    const more = listed.length > 8 ? ` and ${listed.length - 8} more` : '';
    return `${inCode(`tox -e ${listed.slice(0, 8).join()}`)}${more} is not run: ${reason}.`;
  });
  return joinDeclared(...parts, { notRun });
}

/** What `tox <args>` would run, translated for the project's own virtual environment. */
export const toxChecks = (
  files: Files,
  args: string[] = [],
  env: Record<string, string> = {},
): Promise<Partial<Declared>> =>
  orNotRun("tox's configuration", async () => {
    const end = args.includes('--') ? args.indexOf('--') : args.length;
    const { values, positionals } = parseArgs({ args: args.slice(0, end), options: OPTIONS, strict: false });
    const options = Options.parse(values);
    const path = options.conf?.replace(/^\.\//, '');
    if (/^(l|list|c|config|d|devenv|depends)$/.test(positionals[0] ?? '') || values.version || options.notest)
      return {};
    if (path?.includes('/') || options.override.length || /^(e|exec)$/.test(positionals[0] ?? '')) {
      return { notRun: [`${inCode(['tox', ...args].join(' '))} is not run: it changes tox's settings.`] };
    }
    for (const candidate of path ? [path] : CONFIGS) {
      const config = await configIn(files, candidate);
      const call = { posargs: args.slice(end + 1), env };
      if (config) return translate(files, config, namesFor(config, options, call), call);
    }
    return {};
  });
