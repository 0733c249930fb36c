import { z } from 'zod';
import { type Convention, namesIn } from './convention.ts';
import { valuesIn } from './values.ts';

const SCRIPTS = ['js', 'cjs', 'mjs', 'ts', 'cts', 'mts'];
export const COMMITLINT_FILES = [
  'package.json',
  '.commitlintrc',
  ...['json', 'yaml', 'yml', ...SCRIPTS].map((ending) => `.commitlintrc.${ending}`),
  ...SCRIPTS.map((ending) => `commitlint.config.${ending}`),
];

type Rules = Record<string, unknown>;

const TYPES = ['build', 'ci', 'docs', 'feat', 'fix', 'perf', 'refactor', 'revert', 'style', 'test'];
const presetWith = (types: string[], headerChars: number): Rules => ({
  'type-empty': [2, 'never'],
  'type-enum': [2, 'always', types],
  'subject-case': [2, 'never', ['sentence-case']],
  'header-max-length': [2, 'always', headerChars],
});
const CONVENTIONAL = presetWith([...TYPES, 'chore'], 100);
const ANGULAR = presetWith(TYPES, 72);

const presetOf = (text: string): Rules => {
  if (text.includes('config-angular')) return ANGULAR;
  return text.includes('config-conventional') ? CONVENTIONAL : {};
};

const Settings = z.object({ extends: z.unknown().optional(), rules: z.record(z.string(), z.unknown()).catch({}) });
/** Only a rule of level 2 refuses a message. */
const Rule = z.tuple([z.union([z.literal(2), z.string().endsWith('.Error')]), z.string()], z.unknown());

/** A script is the repository's code, which only the sandbox may run. So its rules count where they are written out. */
function rulesInScript(script: string): Rules {
  const code = script.replace(/\/\*[\s\S]*?\*\/|(?<![:'"])\/\/.*/g, '');
  const written = code.matchAll(/['"]([a-z]+(?:-[a-z]+)+)['"]\s*:\s*(\[(?:[^[\]]|\[[^[\]]*\])*\])?/g);
  const own = [...written].map(([, name, rule = '']) => [name, valuesIn(rule.replace(/\s+/g, ' '))]);
  return { ...presetOf(code), ...Object.fromEntries(own) };
}

function rulesIn(path: string, text: string): Rules | undefined {
  if (/\.[cm]?[jt]s$/.test(path)) return rulesInScript(text);
  const values = valuesIn(text);
  const { data } =
    path === 'package.json'
      ? z
          .object({ commitlint: Settings })
          .transform(({ commitlint }) => commitlint)
          .safeParse(values)
      : Settings.safeParse(values);
  return data && { ...presetOf(String(data.extends)), ...data.rules };
}

/** The case that a rule such as `subject-case` asks for. */
export function caseFor(when: string, cases: string): Convention['case'] {
  if (when === 'never') return /sentence-?case/.test(cases) ? 'lower-first' : undefined;
  if (/sentence-?case/.test(cases)) return 'upper-first';
  return /lower-?case/i.test(cases) ? 'lower' : undefined;
}

function conventionOf(rules: Rules): Convention {
  const rule = (name: string) => Rule.safeParse(rules[name]).data;
  const always = (name: string): unknown => (rule(name)?.[1] === 'always' ? rule(name)?.[2] : undefined);
  const list = (name: string) => namesIn(z.array(z.unknown()).safeParse(always(name)).data);
  const limit = (name: string) => z.int().positive().safeParse(always(name)).data;
  const [typeEmpty, scopeEmpty] = [rule('type-empty')?.[1], rule('scope-empty')?.[1]];
  const [, when = '', cases] = rule('subject-case') ?? rule('header-case') ?? [];
  const types = list('type-enum');
  return {
    form: typeEmpty === 'always' ? 'plain' : typeEmpty || types ? 'typed' : undefined,
    types,
    needsScope: scopeEmpty ? scopeEmpty === 'never' : undefined,
    scopes: list('scope-enum'),
    case: caseFor(when, String(cases)),
    maxLength: limit('header-max-length'),
    maxTextLength: limit('subject-max-length'),
    maxBodyWidth: limit('body-max-line-length'),
  };
}

/** `files` are by path. `isInCi`: a workflow runs commitlint's action, which has a preset for when none is set up. */
export function commitlintConvention(files: ReadonlyMap<string, string>, isInCi: boolean): Convention | undefined {
  const own = COMMITLINT_FILES.map((path) => files.has(path) && rulesIn(path, files.get(path) ?? '')).find(Boolean);
  const rules = own || (isInCi && CONVENTIONAL);
  return rules ? conventionOf(rules) : undefined;
}
