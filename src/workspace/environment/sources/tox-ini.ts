import { split } from 'shlex';
import { Problem } from '../../../domain/problem.ts';
import { inCode } from '../../../domain/text/text.ts';
import { quoted } from '../stacks/kit/shell.ts';
import { expandNames, type Scope, substitute, type ToxCall, type ToxConfig, type ToxEnv } from './tox-env.ts';

type Sections = Map<string, Map<string, string[]>>;

/** As Python's configparser reads it: a value goes on while its lines are indented further than its key. */
function parseIni(path: string, text: string): Sections {
  const sections: Sections = new Map();
  let section: Map<string, string[]> | undefined;
  let open: { indent: number; lines: string[] } | undefined;
  for (const [index, raw] of text.split('\n').entries()) {
    const line = raw.trim();
    if (!line || /^[#;]/.test(line)) continue;
    const indent = raw.search(/\S/);
    const [header, equals] = [line.match(/^\[([^\]]+)\]/)?.[1], line.search(/[=:]/)];
    if (open && indent > open.indent) open.lines.push(line);
    else if (header) {
      [section, open] = [new Map(), undefined];
      for (const name of expandNames(header)) sections.set(name, section);
    } else if (section && equals > 0) {
      open = { indent, lines: [line.slice(equals + 1).trim()] };
      section.set(line.slice(0, equals).trim().toLowerCase(), open.lines);
    } else {
      const cure = 'Write `key = value` under a `[section]`, and indent the lines that continue a value';
      throw new Problem(`${path}, line ${index + 1}: ${inCode(line)} is not a setting. ${cure}.`);
    }
  }
  return sections;
}

const logicalLines = (lines: string[]): string[] =>
  lines
    .map((line) => line.replace(/(^|\s)#.*/s, '').replaceAll('\\#', '#'))
    .join('\n')
    .replaceAll('\\\n', ' ')
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);

/** Keeps the lines whose condition, such as `py39,!lint-cov:`, holds for the environment. */
function forEnv(lines: string[], name: string): string[] {
  const factors = [...name.split('-'), 'linux'];
  const holds = (factor: string): boolean => factors.includes(factor.replace(/^!/, '')) !== factor.startsWith('!');
  return logicalLines(lines).flatMap((line) => {
    const [, condition, rest = ''] = line.match(/^([\w!.{}-]+(?:, ?[\w!.{}-]*)*):(?:\s+|$)(.*)$/s) ?? [];
    if (!condition || condition.split('{').length !== condition.split('}').length) return line;
    return expandNames(condition).some((one) => one.split('-').every(holds)) ? rest : [];
  });
}

function assignment(line: string): [string, string] {
  const equals = line.indexOf('=');
  if (equals < 1) throw new Problem(`its \`setenv\` has ${inCode(line)}, which is not \`NAME = value\``);
  return [line.slice(0, equals).trim(), line.slice(equals + 1).trim()];
}

function words(line: string): string[] {
  try {
    return split(line);
  } catch {
    throw new Problem(`a quote is never closed in ${inCode(line)}`);
  }
}

function iniEnv(sections: Sections, name: string, call: ToxCall): ToxEnv {
  const linesIn = (section: string, keys: string[]): string[] | undefined => {
    const lines = keys.map((key) => sections.get(section)?.get(key)).find(Boolean);
    const kept = lines && forEnv(lines, name);
    // A value of which no line applies counts as not set.
    return kept?.length === 0 && lines?.some(Boolean) ? undefined : kept;
  };
  const own = (...keys: string[]): string[] | undefined => linesIn(`testenv:${name}`, keys) ?? linesIn('testenv', keys);
  const included = (line: string, depth = 0): string[] => {
    const [, section, key = ''] = line.match(/^\{\[([^\]]+)\](\w+)\}$/) ?? [];
    if (!section || depth > 3) return [line];
    return (linesIn(section, [key]) ?? []).flatMap((one) => included(one, depth + 1));
  };
  const variables = (): Map<string, string> =>
    new Map((own('set_env', 'setenv') ?? []).flatMap((line) => included(line)).map(assignment));
  const scope: Scope = {
    ...call,
    name,
    substitutions: 0,
    joined: call.posargs.map(quoted).join(' '),
    setEnv: (key) => variables().get(key),
    setting(section, key) {
      if (!section) return own(key)?.join('\n');
      const base = section.startsWith('testenv:') ? 'testenv' : section;
      const isSet = [section, base].some((one) => sections.get(one)?.has(key));
      return isSet ? (linesIn(section, [key]) ?? linesIn(base, [key]) ?? []).join('\n') : undefined;
    },
  };
  const resolved = (lines: string[] = []): string[] =>
    lines.flatMap((line) => substitute(line, scope).split('\n')).filter((line) => line.trim());
  return {
    list: (...keys) => resolved(own(...keys)),
    commands: (key) => resolved(own(key)?.map((line) => line.replace(/ \[\](?= |$)/, ' {posargs}'))).map(words),
    variables: () => [...variables()].map(([key, value]) => [key, substitute(value, scope, [key])]),
  };
}

export function toxIni(path: string, text: string): ToxConfig {
  const sections = parseIni(path, text);
  const core = sections.get('tox') ?? sections.get('tox:tox');
  const labels = logicalLines(core?.get('labels') ?? []).filter((line) => line.indexOf('=') > 0);
  return {
    envList: expandNames(logicalLines(core?.get('env_list') ?? core?.get('envlist') ?? []).join('\n')),
    sections: [...sections.keys()].flatMap((name) => name.match(/^testenv:(.+)/)?.[1] ?? []),
    labels: Object.fromEntries(labels.map(assignment).map(([label, names]) => [label, expandNames(names)])),
    env: (name, call) => iniEnv(sections, name, call),
  };
}
