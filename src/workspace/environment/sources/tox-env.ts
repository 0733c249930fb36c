import { Problem } from '../../../domain/problem.ts';
import { inCode } from '../../../domain/text/text.ts';
import { quoted } from '../stacks/kit/shell.ts';

/** One environment's settings, with factors and substitutions applied. Its methods throw a `Problem` with a reason. */
export interface ToxEnv {
  /** A setting's lines or items, under the first of its spellings that is set. */
  list(...keys: string[]): string[];
  commands(key: string): string[][];
  variables(): [name: string, value: string][];
}

/** What tox was started with. */
export interface ToxCall {
  posargs: string[];
  env: Record<string, string>;
}

export interface ToxConfig {
  envList: string[];
  /** Environments with a section of their own. */
  sections: string[];
  labels: Record<string, string[]>;
  env(name: string, call: ToxCall): ToxEnv;
}

/** Stands in a value for a variable that only the shell knows. */
const variable = (name: string): string => `\uE000${name}\uE000`;
export const ROOT = variable('ROOT');
export const WORK_DIR = `${variable('HOME')}/.tox`;

/** A word for a shell in `cwd`. */
export function shellWord(word: string, cwd = '.'): string {
  const root = `"$PWD${cwd === '.' ? '' : '/..'.repeat(cwd.split('/').length)}"`;
  const parts = word.split('\uE000').map((part, index) => {
    if (index % 2 === 0) return part && quoted(part);
    return part === 'ROOT' ? root : `"$${part}"`;
  });
  return parts.join('') || "''";
}

const MAX_NAMES = 2000;
const MAX_SUBSTITUTIONS = 500;
const MAX_CHARS = 100_000;

/** `py{39,310}-a, lint` is three names. `3{9-11}` is a range. */
export function expandNames(text: string): string[] {
  const names: string[] = [];
  const pending = (text.match(/(?:\{[^{}]*\}|[^,\n{}])+/g) ?? []).reverse();
  for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
    if (names.length + pending.length > MAX_NAMES || name.length > 500) {
      throw new Problem(`A list in tox's settings has more than ${MAX_NAMES} names, or a very long one. Shorten it.`);
    }
    const [, before, choices, after] = name.match(/^([^{]*)\{([^}]*)\}(.*)$/s) ?? [];
    if (choices === undefined) names.push(name.trim());
    else
      pending.push(
        ...choices
          .split(',')
          .flatMap(numbersIn)
          .map((one) => `${before}${one}${after}`)
          .reverse(),
      );
  }
  return names.filter(Boolean);
}

function numbersIn(choice: string): string[] {
  const [, from, to] = choice.trim().match(/^(\d{1,3})-(\d{1,3})$/) ?? [];
  if (!from) return [choice.trim()];
  const [first, last] = [Number(from), Number(to)];
  return Array.from({ length: Math.abs(last - first) + 1 }, (_, step) => `${first + Math.sign(last - first) * step}`);
}

export interface Scope extends ToxCall {
  name: string;
  /** `posargs` as one value. */
  joined: string;
  /** How many have been made so far. */
  substitutions: number;
  /** A variable that the environment sets, before substitution. */
  setEnv(name: string): string | undefined;
  /** `{[section]key}`, or with no section `{key}`, before substitution. */
  setting(section: string | undefined, key: string): string | undefined;
}

function builtIn(key: string, name: string): string | undefined {
  const dir = `${WORK_DIR}/${name}`;
  const values = new Map<string, string>([
    ['toxinidir', ROOT],
    ['toxroot', ROOT],
    ['envname', name],
    ['envpython', 'python'],
    ['basepython', 'python'],
    ['envbindir', `${ROOT}/.venv/bin`],
    ['homedir', variable('HOME')],
    ...['toxworkdir', 'workdir', 'tempdir'].map((one): [string, string] => [one, WORK_DIR]),
    ...['envdir', 'envtmpdir', 'envlogdir'].map((one): [string, string] => [one, dir]),
    ['/', '/'],
  ]);
  return values.get(key.replaceAll('_', ''));
}

/** The index of the `}` that closes the `{` at `start`, or -1. */
function closing(text: string, start: number): number {
  for (let at = start, depth = 0; at < text.length; at++) {
    if (text[at] === '\\') at++;
    else if (text[at] === '{') depth++;
    else if (text[at] === '}' && --depth === 0) return at;
  }
  return -1;
}

/** Applies tox's `{…}` substitutions. `inside` names the variables whose values are being worked out. */
export function substitute(text: string, scope: Scope, inside: string[] = []): string {
  const again = (value: string, ...names: string[]): string => substitute(value, scope, [...inside, ...names]);
  const lookUp = (body: string): string => {
    const [key = '', ...rest] = body.split(':');
    if (body === ':') return ':';
    if (key === 'posargs') return scope.posargs.length ? scope.joined : again(rest.join(':'));
    if (key === 'tty') return again(rest.slice(1).join(':'));
    if (key === 'env') {
      const [name = '', ...fallback] = rest;
      const own = inside.includes(name) ? undefined : scope.setEnv(name);
      if (own !== undefined) return again(own, name);
      if (name === 'PATH' || name === 'HOME') return variable(name);
      return Object.hasOwn(scope.env, name) ? String(scope.env[name]) : again(fallback.join(':'));
    }
    const [, section, setting = body] = body.match(/^\[([^\]]+)\](.+)$/) ?? [];
    const value = (section ? undefined : builtIn(body, scope.name)) ?? scope.setting(section, setting);
    if (value !== undefined) return again(value);
    throw new Problem(`it uses ${inCode(`{${body}}`)}, which has no value outside tox`);
  };

  let result = '';
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (char === '\\' && /[{}[\]:]/.test(text.charAt(at + 1))) result += text[++at];
    else if (char !== '{') result += char;
    else {
      const end = closing(text, at);
      if (end < 0) throw new Problem('it has a `{` that is never closed');
      if (++scope.substitutions > MAX_SUBSTITUTIONS || result.length > MAX_CHARS)
        throw new Problem('its substitutions never end');
      result += lookUp(text.slice(at + 1, end));
      at = end;
    }
  }
  return result;
}
