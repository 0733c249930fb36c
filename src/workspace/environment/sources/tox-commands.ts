import { posix } from 'node:path';
import { Problem } from '../../../domain/problem.ts';
import { inCode } from '../../../domain/text/text.ts';
import { type Declared, type DeclaredCheck, joinDeclared } from '../declared.ts';
import { isInstalled, quoted } from '../stacks/kit/shell.ts';
import { groupOf, pyprojectIn } from '../stacks/python/manifests.ts';
import type { CheckKind, Files } from '../stacks/stack.ts';
import { kindOfCommand, kindOfName, rewrites } from './commands.ts';
import { preCommitChecks } from './pre-commit.ts';
import { linesOf, textOf } from './reading.ts';
import { ROOT, shellWord, type ToxEnv, WORK_DIR } from './tox-env.ts';

const PIP = 'python -m pip install --quiet';
const OTHER_VERSIONS = 'it needs other versions of the dependencies';

const REFUSED: [RegExp, string][] = [
  [/^(sphinx[\w-]*|mkdocs|pdoc3?)( |$)/, 'it builds the documentation'],
  [/^(twine|build|(flit|poetry|hatch|uv) (publish|build))( |$)/, 'it builds or publishes a release'],
  [/^(codecov|coveralls|docker|docker-compose|sudo|curl|wget|pip-audit|safety)( |$)/, 'it needs the network or Docker'],
  [/^(pip-compile|uv (lock|pip compile)|pre-commit autoupdate)( |$)/, 'it updates pinned versions'],
  [/^(!|tox( |$))/, 'only tox can run its commands'],
];
const UPLOADS = /^(codecov|coveralls)( |$)/;
/** With no test run beside them, they have nothing to judge. */
const ONLY_REPORTS = /^(coverage (?!run)|diff-cover|echo |rm |mkdir |python[\d.]* (-V|--version)|pip (list|freeze))/;
const INSTALLS = /^((uv )?pip3? install|(poetry|pdm|pipenv) (install|sync)|uv sync)( |$)/;
/** Installed among the project's dependencies, they would change those. */
const MANAGERS = /^(poetry|pdm|pipenv|uv)(?![\w-])/;

/** The command from its program on: `python -m`, `poetry run` and the program's folder are left out. */
const plain = ([program = '', ...args]: string[]): string =>
  [posix.basename(program), ...args].join(' ').replace(/^(python[\d.]*( -[A-Zb]+)* -[A-Z]*m|(poetry|pdm|uv) run) /, '');

async function installs(files: Files, env: ToxEnv): Promise<string[]> {
  const deps = linesOf(env.list('deps').join('\n'));
  if (
    deps.some((dep) => /\bgit\+|:\/\/(github|gitlab)\.com|^--pre$/.test(dep)) ||
    /lowest/.test(env.list('uv_resolution').join())
  ) {
    throw new Problem(OTHER_VERSIONS);
  }
  const names = (key: string): string[] => env.list(key).flatMap((line) => line.split(/[\s,]+/).filter(Boolean));
  const [extras, groups] = [names('extras'), names('dependency_groups')];
  if (env.list('runner').includes('uv-venv-lock-runner')) {
    const flags = [...extras.map((one) => `--extra ${quoted(one)}`), ...groups.map((one) => `--group ${quoted(one)}`)];
    return flags.length ? [`uv sync --frozen --inexact ${flags.join(' ')}`] : [];
  }
  const programs = env.commands('commands').flatMap(([program, verb]) => (verb === 'run' ? program : []));
  const pyproject = groups.length ? pyprojectIn(await textOf(files, 'pyproject.toml')) : undefined;
  const wanted = [
    ...deps.filter((dep) => !MANAGERS.test(dep)),
    ...(pyproject ? groups.flatMap((group) => groupOf(pyproject, group)) : []),
    ...(extras.length ? [`.[${extras.join(',')}]`] : []),
  ]
    .filter((dep) => !/^pre[-_]commit/.test(dep))
    // The project itself stays editable, or the tests would run on a copy of the base.
    .map((dep) => dep.replace(ROOT, '.').replace(/^\.(?=$|\[)/, '-e .'))
    .flatMap((dep) => (dep.startsWith('-') ? dep.split(/\s+/) : dep));
  return [
    ...deps.flatMap((dep) => {
      const manager = dep.match(MANAGERS)?.[1];
      return manager && programs.includes(manager) ? `${isInstalled(manager)} || ${PIP} ${shellWord(dep)}` : [];
    }),
    ...(wanted.length ? [`${PIP} ${wanted.map((word) => shellWord(word)).join(' ')}`] : []),
  ];
}

function folderOf(env: ToxEnv): string {
  const [dir = '.'] = env.list('change_dir', 'changedir');
  const cwd = posix.join(dir.replace(ROOT, '.'), '.');
  if (!/^[\w.][\w./ -]*$/.test(cwd) || cwd.startsWith('..')) throw new Problem('it runs outside the repository');
  return cwd.replace(/\/$/, '');
}

/** One environment, to be run in the project's own. Throws a `Problem` with the reason when that would not be true to it. */
export async function translateEnv(files: Files, name: string, env: ToxEnv, kind: CheckKind): Promise<Declared> {
  const [platform] = env.list('platform');
  if (platform && !/linux|\.\*|^\^?\(*\?!/.test(platform)) throw new Problem('it is for another system');
  const cwd = folderOf(env);
  const variables = env.variables();
  const odd = variables.find(([key]) => !/^[a-z_]\w*$/i.test(key));
  if (odd) throw new Problem(`a shell cannot set its variable ${inCode(odd[0])}`);
  const line = (words: string[]): string => words.map((word) => shellWord(word, cwd)).join(' ');
  const script = (commands: string[]): string => {
    const exports = variables.map(([key, value]) => `${key}=${line([value])}`).join(' ');
    const body = [...(exports ? [`export ${exports}`] : []), ...commands].join(' && ');
    return body.includes(line([WORK_DIR])) ? `mkdir -p ${line([`${WORK_DIR}/${name}`])} && ${body}` : body;
  };

  const result = joinDeclared({ setup: (await installs(files, env)).map((run) => ({ run, cwd: '.' })) });
  const hooks: Partial<Declared>[] = [];
  // Commands that are no check by themselves, such as `coverage report`, stay together and in order.
  const together: string[] = [];
  const shared: DeclaredCheck = { kind, hint: name, run: '', cwd };
  for (const [first = '', ...args] of ['commands_pre', 'commands', 'commands_post'].flatMap(env.commands)) {
    const words = [first.replace(/^-/, ''), ...args].filter((word, index) => word || index > 0);
    const [command, run] = [plain(words), line(words)];
    const refusal = REFUSED.find(([pattern]) => pattern.test(command))?.[1];
    const own = command.startsWith('make ') ? kindOfName(words.at(-1) ?? '') : kindOfCommand(command);
    if (words.length === 0) continue;
    if (UPLOADS.test(command)) result.notRun.push(`${inCode(command)} in tox is not run: it uploads results.`);
    else if (refusal) throw new Problem(refusal);
    else if (INSTALLS.test(command)) {
      if (kind === 'test' && /==|:\/\/|--pre\b|lowest/.test(command)) throw new Problem(OTHER_VERSIONS);
      // The stack installs the project. Doing it again could remove packages, or put a copy in place of the sources.
      const isProject = !/pip3? /.test(command) || words.some((word) => /^\.(\[|$)/.test(word.replace(ROOT, '.')));
      if (!isProject) result.setup.push({ run: script([run]), cwd });
    } else if (/^pre[-_]commit( |$)/.test(command)) {
      const rest = words.includes('run') ? words.slice(words.indexOf('run')) : undefined;
      if (rest) hooks.push(await preCommitChecks(files, rest, Object.fromEntries(variables)));
    } else if (rewrites(command)) {
      if (cwd === '.') result.format.push(script([run]));
    } else if (own && own !== 'test' && !first.startsWith('-')) {
      const hint = command.startsWith('make ') ? (words.at(-1) ?? name) : (command.split(' ')[0] ?? name);
      // Without Node, pyright downloads one from nodejs.org.
      if (hint === 'pyright') result.tools.push({ name: 'nodejs', version: '*', source: 'tox', isOptional: true });
      result.checks.push({ kind: own, hint, run: script([run]), cwd });
      const mending = line(words.filter((word) => !/^(--check(-only)?|--diff|-c)$/.test(word)));
      if (own === 'format' && cwd === '.' && rewrites(mending)) result.format.push(script([mending]));
    } else if (first.startsWith('-')) together.push(`{ ${run} || true; }`);
    else {
      together.push(run);
      if (ONLY_REPORTS.test(command)) continue;
      if (own === 'test') shared.kind = own;
      if (!result.checks.includes(shared)) result.checks.push(shared);
    }
  }
  shared.run = script(together);
  const whole = joinDeclared(result, ...hooks);
  if (whole.checks.length + whole.format.length + whole.notRun.length === 0)
    throw new Problem('it checks nothing by itself');
  return whole;
}
