import type { Declared, DeclaredCheck } from '../declared.ts';
import { CHECK_KINDS, type CheckKind, type Files } from '../stacks/stack.ts';
import { kindOfCommand, kindOfName, rewrites } from './commands.ts';
import { orNotRun, textOf } from './reading.ts';

/** In the order in which make looks. */
const NAMES = ['GNUmakefile', 'makefile', 'Makefile'];
const MAX_INCLUDES = 20;
/** Of one rule. */
const MAX_TARGETS = 50;
const MAX_RECIPE_CHARS = 100_000;
/** What variables may add to one piece of text. */
const MAX_EXPANSION_CHARS = 2000;

interface Rule {
  needs: string[];
  recipe: string[];
}

interface Makefile {
  rules: Map<string, Rule>;
  variables: Map<string, string>;
}

const wordsOf = (text: string): string[] => text.split(/\s+/).filter(Boolean);

/** Both branches of a condition are read, so a recipe has all that it could run. */
function parse(text: string): Makefile {
  const makefile: Makefile = { rules: new Map(), variables: new Map() };
  const define = (name: string, value: string): unknown =>
    makefile.variables.set(
      name,
      makefile.variables.has(name) ? `${makefile.variables.get(name)} ${value}` : value.trim(),
    );
  let current: Rule[] = [];
  let defining: string | undefined;
  for (const raw of text.replaceAll('\\\n', ' ').split('\n')) {
    const line = raw.replace(/(^|\s)#.*/s, '').trim();
    const [, variable, value = ''] = line.match(/^(?:(?:export|override)\s+)?([\w.-]+)\s*[:?+!]{0,3}=(.*)/s) ?? [];
    const [, targets, needs = '', inline] = line.match(/^([^:=]+)::?([^;=]*)(?:;(.*))?$/s) ?? [];
    if (defining && line === 'endef') defining = undefined;
    else if (defining) define(defining, line);
    else if (raw.startsWith('\t')) for (const { recipe } of current) recipe.push(line.replace(/^[@+-]+/, ''));
    else if (line.startsWith('define ')) defining = wordsOf(line)[1];
    else if (variable) define(variable, value);
    else if (targets && !/^(if|else)/.test(line)) {
      current = wordsOf(expanded(targets, makefile))
        .slice(0, MAX_TARGETS)
        .map((target) => {
          const rule = makefile.rules.get(target) ?? { needs: [], recipe: [] };
          makefile.rules.set(target, rule);
          rule.needs.push(needs);
          if (inline) rule.recipe.push(inline);
          return rule;
        });
    }
  }
  return makefile;
}

function expanded(text: string, { variables }: Makefile): string {
  let result = text;
  for (let depth = 0; depth < 5; depth++) {
    let room = MAX_EXPANSION_CHARS;
    result = result.replace(/\$[({](?:call )?([\w.-]+)[,)}]/g, (whole, name: string) => {
      const value = (name === 'MAKE' ? 'make' : variables.get(name))?.slice(0, room);
      room -= value?.length ?? 0;
      return value ?? whole;
    });
  }
  return result;
}

/** The targets that `make <target>` builds, and all their commands but those that only print. */
function reach(target: string, makefile: Makefile): { targets: Set<string>; commands: string } {
  const targets = new Set([target]);
  let commands = '';
  for (const name of targets) {
    const { needs = [], recipe = [] } = makefile.rules.get(name) ?? {};
    const lines = recipe
      .filter((line) => !/^\$\((info|warning) /.test(line))
      .map((line) => line.replace(/\b(echo|printf) +("[^"]*"|'[^']*'|[^;&|]*)/g, ''));
    const own = lines.map((line) => expanded(line, makefile)).join('\n');
    const called = own.match(/\bmake [^;&|\n]*/g) ?? [];
    for (const word of wordsOf([expanded(needs.join(' '), makefile), ...called].join(' '))) {
      if (makefile.rules.has(word)) targets.add(word);
    }
    commands += `${own}\n`;
    if (commands.length > MAX_RECIPE_CHARS) break;
  }
  return { targets, commands: commands.trim() };
}

/** A sandbox has no Docker or root, and only registries for a network. tox and pre-commit are read from their own files. */
const CANNOT_RUN = [
  /\b(docker|podman|sudo|kubectl|vagrant|curl|wget|brew|apt|apt-get|tox|nox|pre-commit)\b/,
  /\b(watch|watchexec|nodemon|entr|ptw|looponfail)\b/,
  /\b((pip3?|go|cargo|gem|npm|pnpm|yarn|bundle|composer|poetry) install|go get|npm (ci|i)|git (clone|submodule))\b/,
  /\b(rustup (toolchain|component|install)|-m venv|virtualenv)\b/,
];

const MENDING = /^(fmt|format)$/;

/** A kind's own name comes first. `check` may mean anything, so it comes last. */
const rank = (name: string): number => (name === 'check' ? 2 : Number(kindOfName(name) !== name));

async function withIncludes(files: Files, path: string): Promise<string> {
  const text = (await textOf(files, path)) ?? '';
  const named = [...text.matchAll(/^[-s]?include +(.+)/gm)].flatMap(([, list = '']) => wordsOf(list));
  const included = named.slice(0, MAX_INCLUDES).map((one) => textOf(files, one.replace(/^\.\//, '')));
  return [...(await Promise.all(included)), text].join('\n');
}

/** The root Makefile's conventional targets: at most one check of each kind. */
export async function makeChecks(files: Files): Promise<Partial<Declared>> {
  const path = NAMES.find((name) => files.paths.includes(name));
  if (!path) return {};
  return orNotRun(path, async () => {
    const makefile = parse(await withIncludes(files, path));
    const runnable = [...makefile.rules.keys()]
      .filter((name) => name === 'check' || (kindOfName(name) && name === name.toLowerCase()))
      .sort((a, b) => rank(a) - rank(b))
      .map((name) => ({ name, ...reach(name, makefile) }))
      .filter(({ commands }) => commands && !CANNOT_RUN.some((pattern) => pattern.test(commands)));

    const chosen = new Map<CheckKind, string>();
    const format: string[] = [];
    for (const { name, targets, commands } of runnable) {
      // Some `fmt` targets only look. One that calls a script is taken at its word.
      const looks = kindOfCommand(commands) === 'format' && !rewrites(commands);
      const kind = kindOfName(name) ?? kindOfCommand(commands) ?? 'test';
      const repeats = name === 'check' && [...chosen.values()].some((other) => targets.has(other));
      if (MENDING.test(name) && !looks) format.push(`make ${name}`);
      else if (!rewrites(commands) && !repeats && !chosen.has(kind)) chosen.set(kind, name);
    }
    const checks = CHECK_KINDS.flatMap((kind): DeclaredCheck[] => {
      const name = chosen.get(kind);
      return name ? [{ kind, hint: 'make', run: `make ${name}`, cwd: '.' }] : [];
    });
    const tools = checks.length + format.length ? [{ name: 'make', version: '*', source: path, isOptional: true }] : [];
    return { tools, checks, format: format.slice(0, 1) };
  });
}
