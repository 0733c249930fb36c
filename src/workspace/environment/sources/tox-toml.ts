import { z } from 'zod';
import { Problem } from '../../../domain/problem.ts';
import { type Scope, substitute, type ToxCall, type ToxConfig, type ToxEnv } from './tox-env.ts';

const Settings = z.record(z.string(), z.unknown());
const Names = z.array(z.string());

export const ToxToml = z.object({
  legacy_tox_ini: z.string().optional(),
  env_list: Names.optional(),
  envlist: Names.optional(),
  labels: z.record(z.string(), Names).default({}),
  env_run_base: Settings.default({}),
  env: z.record(z.string(), Settings).default({}),
});
type ToxToml = z.infer<typeof ToxToml>;

const Replacement = z.discriminatedUnion('replace', [
  z.object({ replace: z.literal('posargs'), default: z.array(z.unknown()).default([]) }),
  z.object({ replace: z.literal('env'), name: z.string(), default: z.string().default('') }),
  z.object({ replace: z.literal('ref'), of: Names.optional(), env: z.string().optional(), key: z.string().optional() }),
]);

const isTable = (value: unknown): value is Record<string, unknown> => Settings.safeParse(value).success;
const MAX_REPLACEMENTS = 1000;

function tomlEnv(config: ToxToml, name: string, call: ToxCall): ToxEnv {
  const settingOf = (env: string, key: string): unknown => config.env[env]?.[key] ?? config.env_run_base[key];
  const own = (...keys: string[]): unknown => keys.map((key) => settingOf(name, key)).find((one) => one !== undefined);
  let replacements = 0;

  function replaced(value: unknown): unknown {
    if (Array.isArray(value)) {
      return value.flatMap((item) => (isTable(item) && item.extend ? replaced(item) : [replaced(item)]));
    }
    if (!isTable(value)) return value;
    if (!('replace' in value))
      return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, replaced(one)]));
    const { data } = Replacement.safeParse(value);
    if (!data || ++replacements > MAX_REPLACEMENTS) throw new Problem('it has a `replace` that only tox can work out');
    if (data.replace === 'posargs') return call.posargs.length ? call.posargs : replaced(data.default);
    if (data.replace === 'env') return `{env:${data.name}:${data.default}}`;
    if (!data.of) return replaced(settingOf(data.env ?? name, data.key ?? ''));
    const path = data.of[0] === 'tool' ? data.of.slice(2) : data.of;
    return replaced(path.reduce<unknown>((table, key) => (isTable(table) ? table[key] : undefined), config));
  }

  const text = (value: unknown): string => {
    if (typeof value === 'object' || value === undefined)
      throw new Problem('it has a value that only tox can work out');
    return String(value);
  };
  const items = (value: unknown): unknown[] => [value ?? []].flat(2);
  const variables = (): Map<string, string> => {
    const pairs = items(replaced(own('set_env', 'setenv'))).flatMap((table) =>
      isTable(table) ? Object.entries(table) : [],
    );
    if (pairs.some(([key]) => key === 'file')) throw new Problem('it reads its variables from a file');
    return new Map(pairs.map(([key, value]) => [key, text(value)]));
  };
  const scope: Scope = {
    ...call,
    name,
    substitutions: 0,
    joined: call.posargs.join(' '),
    setEnv: (key) => variables().get(key),
    setting: (section, key) => (section || own(key) === undefined ? undefined : text(own(key))),
  };
  const strings = (value: unknown): string[] =>
    items(value).flatMap((item) => (item === '{posargs}' ? call.posargs : substitute(text(item), scope)));
  return {
    list: (...keys) => strings(replaced(own(...keys))),
    commands: (key) => [replaced(own(key)) ?? []].flat().map(strings),
    variables: () => [...variables()].map(([key, value]) => [key, substitute(value, scope, [key])]),
  };
}

export const toxToml = (config: ToxToml): ToxConfig => ({
  envList: config.env_list ?? config.envlist ?? [],
  sections: Object.keys(config.env),
  labels: config.labels,
  env: (name, call) => tomlEnv(config, name, call),
});
