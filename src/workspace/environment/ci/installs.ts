import { type Outcome, refusal } from './outcome.ts';
import { CHANGES_STATE } from './refusals.ts';
import { wordsOf } from './statements.ts';
import { packageTools, programTool, toolchain } from './tools.ts';

const COVERED: Outcome[] = [{ fate: 'covered' }];

const BY_THE_STACK =
  /^(npm (ci|clean-install)|yarn( --(frozen|immutable|pure|ignore|prefer|non-)\S*)*$|(poetry|pdm|pipenv|uv) (install|sync|config|env use|venv|python)|go (mod download|get( -\w)* \.\/\.\.\.)|cargo fetch|python[\d.]* setup\.py (install|develop)|(\.\/)?mvnw?( -\S+)* dependency:(go-offline|resolve)|(\.\/)?gradlew? dependencies$|bundle( install| config|$)|gem (update --system|install bundler)|composer (install|update|config)|dotnet restore|(dart|flutter) pub get|corepack |(python[\d.]* -m )?(venv|virtualenv) |(source|\.) (\S*activate"?|"?\$\S*VENV\S*)$|(npm|pnpm|yarn) (config|set) |rustup (component|set|show|self|target))/;

/** The package managers themselves. */
const MANAGER = /^(pip|setuptools|wheel|virtualenv|npm|pnpm|yarn|corepack)\b(?![-_])/;
const PYTHON_MANAGER = /^(uv|poetry|pdm|pipenv)\b(?![-_])/;

const ownPackages = (flags: string): Outcome[] => [
  { fate: 'covered', nodeScripts: / --ignore-scripts( |$)/.test(flags) ? 'ignored' : 'run' },
];

const operandsOf = (args: string): string[] => wordsOf(args).filter((word) => !word.startsWith('-'));

function pipInstall(program: string, args: string): Outcome[] | string {
  const names = operandsOf(args);
  if (names.every((name) => MANAGER.test(name) || PYTHON_MANAGER.test(name))) {
    return [...COVERED, ...names.flatMap((name) => programTool(PYTHON_MANAGER.exec(name)?.[0] ?? '') ?? [])];
  }
  if (/\.whl|\bdist\/|--pre\b/.test(args)) return [CHANGES_STATE];
  if (/git\+|https?:/.test(args)) return [refusal('downloads from the web')];
  // A copy of the project in the venv would hide the change from its tests.
  const editable = args.replace(/(?<! -e| --editable) (["']?\.(?:\[|["']?(?: |$)))/g, ' -e $1');
  // A runner's pip is recent, and the one that comes with Python may not know groups.
  const upgrade = program === 'pip' && / --group\b/.test(args) ? "pip install --quiet 'pip>=25.1' && " : '';
  return `${upgrade}${program} install${editable.replace(/ --(system|user|break-system-packages)\b/g, '')}`;
}

function nodeInstall(manager: string, args: string): Outcome[] | string {
  const names = operandsOf(
    args.replace(/ (--(prefix|filter|cwd|dir|workspace|loglevel|omit|include|network-timeout)|-[CFw]) \S+/g, ''),
  );
  const isGlobal = / (-g|--global)\b/.test(args);
  if (isGlobal && names.every((name) => MANAGER.test(name))) return COVERED;
  if (names.length === 0) return ownPackages(args);
  if (isGlobal) return `npm install --global --prefix "$HOME/.local" ${names.join(' ')}`;
  return manager === 'npm' && names.every((name) => /^@?\w[\w/-]*$/.test(name))
    ? `npm install --no-save ${names.join(' ')}`
    : [CHANGES_STATE];
}

/** What a command that installs comes to: outcomes, or a command for `setup`. Undefined for any other command. */
export function readInstall(given: string): Outcome[] | string | undefined {
  const command = given.replace(/^npx (?:-y |--yes )?(npm|pnpm|yarn)(?:@\S+)?/, '$1');
  if (BY_THE_STACK.test(command)) return /^(npm (ci|clean)|yarn( -|$))/.test(command) ? ownPackages(command) : COVERED;
  const after = (pattern: RegExp): string | undefined => {
    const start = pattern.exec(command)?.[0];
    return start === undefined ? undefined : command.slice(start.length);
  };

  const apt = after(/^(sudo( -\S+| \w+=\S+)* )?apt(-get)?(?= )/);
  if (apt !== undefined) return operandsOf(apt)[0] === 'install' ? packageTools(operandsOf(apt).slice(1)) : COVERED;
  const pip = after(/^(sudo )?((python[\d.]* -(I?m) )?(pip3?|pipx)|uv pip|uv tool) install(?= )/);
  if (pip !== undefined)
    return command.startsWith('uv tool') ? command : pipInstall(command.startsWith('uv') ? 'uv pip' : 'pip', pip);
  const node = after(
    /^(sudo )?(npm|pnpm|yarn|bun)( (--prefix|--cwd|--dir|--filter|-C) \S+)? (install|i|add(?= -g))(?= |$)/,
  );
  if (node !== undefined) return nodeInstall(wordsOf(command)[0] ?? '', node);
  const global = after(/^yarn global add(?= )/);
  if (global !== undefined) return nodeInstall('npm', ` -g${global}`);
  const cargo = after(/^cargo b?install(?= (?!.*--path))/);
  if (cargo !== undefined) return packageTools(operandsOf(cargo).map((name) => name.split('@')[0] ?? ''));
  const rust = after(/^rustup (toolchain install|install|update|default|override set)/);
  if (rust !== undefined) return [toolchain('rust', operandsOf(rust)[0] ?? '')];
  if (/^go install (-\S+ )*\w+\.\w/.test(command)) return `GOBIN="$HOME/.local/bin" ${command}`;
  if (/^(gem install|dotnet tool (restore|install)) ?/.test(command)) return command;

  const installer = /^(curl|wget) /.test(command)
    ? /\b(poetry|uv|pdm|golangci-lint|actionlint|rustup|pnpm)\b/.exec(command)
    : null;
  return installer ? [...COVERED, ...[programTool(installer[0]) ?? []].flat()] : undefined;
}
