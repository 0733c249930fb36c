import { preCommitChecks } from '../sources/pre-commit.ts';
import { toxChecks } from '../sources/tox.ts';
import type { Files } from '../stacks/stack.ts';
import { type Behind, folderEntered, lookBehind } from './behind.ts';
import { shown, unknownsIn } from './expressions.ts';
import { readInstall } from './installs.ts';
import { mainCause, type Outcome, refusal, sideIssue } from './outcome.ts';
import { CROSS, MAY_FAIL, NEEDS_SERVER, refusalOf } from './refusals.ts';
import { mentions } from './render.ts';
import { commandsOf, type Statement, unwrapped, wordsOf } from './statements.ts';

/** What one statement of a step is for. */
export type Effect =
  /** `state` is for the rest of its step. `prepares` is for its job's next check. */
  | { is: 'state' | 'prepares' }
  | { is: 'setup'; command: string }
  | { is: 'work'; behind: Behind }
  | { is: 'settled'; outcomes: Outcome[] };

const STATE = /^(export |unset |set |shopt |cd |pushd |popd|source |\. |ulimit |trap |[A-Za-z_]\w*=)/;
const PRINTS =
  /^((echo|printf|ls|cat|pwd|env|printenv|which|uname|whoami|id|date|df|du|free|nproc|lscpu|tree|head|tail|tee|sort|wc|true|sleep|exit 0|:)(\s|$)|\S+ (--version|-version|version|-vV|-VV|-m site|--info|env)$|git (--no-pager )?(config|log|show|rev-parse|fetch|submodule|lfs|status$|diff$)|(uv )?(pip3?|npm|pnpm|yarn|poetry|cargo|uv) (list|ls|freeze|show|info|why|tree|cache|store)\b|s?ccache |coverage (xml|html|lcov|json|combine|erase)$|deno coverage|go tool cover)/;
/** For a test runner, such as `pytest -v`, the same flag asks for more output. */
const PRINTS_VERSION =
  /^(node|npm|pnpm|yarn|bun|deno|tsc|python[\d.]*|pip3?|uv|poetry|ruby|gem|bundle|php|composer|perl|g?cc|g\+\+|clang\S*|make|rustc|rustup|cargo|(\.\/)?(mvn|gradle)w?|docker) -[vV]$/;
const PREPARES = /^(mkdir|chmod|cp|mv|ln|rm|touch|cmake -E) /;
const WRITES_A_FILE = /[^2&]>>? ?(?!["']?(\$\{?GITHUB_|\/dev\/|&))[^\s>]/;
/** Local settings, which every command needs, and not only the next check. */
const WRITES_SETTINGS = /^(touch |cp (-\w+ )?\S*(\.env|example|sample|\.dist|\.ci\b|template))/;
const INSTALLER =
  /^(install|setup|bootstrap|deps|dependencies|init)([-_:](dev|deps|dependencies|ci|tools|packages|test))*$|[-_]install[-_]/;
const OTHER_SYSTEM = /\bGO(OS=(?!linux)|ARCH=(?!amd64))\w/;
const ONLY_IN_CI = /\$\{?((GITHUB|RUNNER)_(?!WORKSPACE|TEMP|OS|STEP_SUMMARY|OUTPUT|ENV|PATH|ACTIONS)\w+)/;

const onlyPrints = (command: string): boolean => [PRINTS, PRINTS_VERSION].some((sign) => sign.test(unwrapped(command)));

const settled = (...outcomes: Outcome[]): Effect => ({ is: 'settled', outcomes });

async function translated(files: Files, command: string, env: Record<string, string>): Promise<Effect | undefined> {
  const [program = '', ...args] = wordsOf(command);
  if (!/^(tox|pre-commit|prek)$/.test(program)) return undefined;
  if (args[0]?.startsWith('install') || args.includes('--notest')) return settled({ fate: 'covered' });
  const part = await (program === 'tox' ? toxChecks : preCommitChecks)(files, args, env);
  const { tools = [], setup = [], checks = [], format = [], notRun = [] } = part;
  if (checks.length + notRun.length === 0) return settled(refusal(`finds nothing for ${program} to run`));
  return settled(
    ...tools.map((tool): Outcome => ({ fate: 'tool', tool })),
    ...setup.map((step): Outcome => ({ fate: 'setup', step, command: step.run })),
    ...checks.map((check): Outcome => {
      const suite = check.kind === 'test' && /\bpytest\b/.test(check.run) ? 'pytest' : check.run;
      return { fate: 'check', check, command: check.run, suite: `${check.cwd} ${suite}`, weight: 5 };
    }),
    ...format.map((command): Outcome => ({ fate: 'formatter', command })),
    ...notRun.map((text): Outcome => ({ fate: 'note', text })),
  );
}

/** The same for `a | b`, `a || b` and a block: none of its commands may do anything else. */
function installEffect(commands: string[]): Effect | undefined {
  const [first = ''] = commands;
  const all = (/^(curl|wget) /.test(first) ? [first] : commands).map(readInstall);
  if (all.includes(undefined)) return undefined;
  const setup = all.filter((install) => typeof install === 'string');
  if (setup.length) return { is: 'setup', command: setup.join(' && ') };
  return settled(...all.flatMap((install) => (Array.isArray(install) ? install : [])));
}

/** A script that installs system packages needs root, so its list of them is taken instead. */
function installerEffect(text: string, { commands }: Behind): Effect {
  const system = commands.filter((command) => /^(sudo )?apt(-get)? /.test(command));
  const isBuilt = commands[0] === 'make install' && !commands.some((command) => readInstall(command));
  const refused = isBuilt ? sideIssue('installs what was built') : refusalOf([], commands);
  return (system.length && installEffect(system)) || (refused ? settled(refused) : { is: 'setup', command: text });
}

export async function effectOf(
  files: Files,
  { text, commands }: Statement,
  cwd: string,
  env: Record<string, string>,
): Promise<Effect> {
  const isQuiet = (command: string): boolean => onlyPrints(command) || STATE.test(command);
  const active = commands.filter((command) => !isQuiet(command) || readInstall(command));
  if (commands.every(onlyPrints) && !WRITES_A_FILE.test(text)) return settled({ fate: 'plumbing' });
  // A step of its own that only fails passes on another step's verdict.
  if (/^exit \d+$|^rm .*(lock|node_modules)/.test(text)) return settled({ fate: 'plumbing' });
  const used = Object.entries(env).flatMap(([name, value]) => (mentions(text, name) ? unknownsIn(value) : []));
  const [lacking] = [...unknownsIn(text), ...used, ...(ONLY_IN_CI.exec(text)?.slice(1, 2) ?? [])];
  const install = active.length ? installEffect(active) : undefined;
  if (install?.is === 'settled') return install;
  // The stack installs a nested package's own requirements.
  if (install && cwd !== '.' && /^(uv )?pip install( -[re] \S+)+$/.test(install.is === 'setup' ? install.command : ''))
    return settled({ fate: 'covered' });
  if (lacking) {
    const isSecret = /^secrets\.|^github\.token/.test(lacking);
    return settled(
      isSecret
        ? mainCause('needs a secret', 'step')
        : refusal(`needs ${shown(lacking)}, which only GitHub has`, 'step'),
    );
  }
  if (install) return /^(if|for|case) /.test(text) ? { is: 'setup', command: text } : install;

  const substituted = text
    .split(/\$\(|`/)
    .slice(1, 20)
    .flatMap((inner) => commandsOf(inner.split(')')[0] ?? '').slice(0, 1));
  const behind = await lookBehind(files, [...active, ...substituted], folderEntered(files, commands, cwd));
  if (INSTALLER.test(behind.script ?? '')) return installerEffect(text, behind);
  const refused = refusalOf(active.map(unwrapped), behind.commands);
  if (refused) return settled(refused);
  if (active.length === 0) {
    const isState = commands.some((command) => STATE.test(command));
    return isState ? { is: 'state' } : / ?\.env/.test(text) ? { is: 'setup', command: text } : { is: 'prepares' };
  }
  if (/\|\| (true|:|exit 0)$| --exit-zero\b/.test(text) && !active.every((command) => PREPARES.test(command)))
    return settled(MAY_FAIL);
  if (/^php -r .*\.env/.test(text)) return { is: 'setup', command: text };
  if (text.endsWith('&')) return settled(NEEDS_SERVER);
  if (OTHER_SYSTEM.test(`${text} GOOS=${env.GOOS ?? ''} GOARCH=${env.GOARCH ?? ''}`))
    return settled({ ...CROSS, stops: 'step' });
  if (active.every((command) => PREPARES.test(command)))
    return WRITES_SETTINGS.test(text) ? { is: 'setup', command: text } : { is: 'prepares' };
  const call = active.length === 1 && cwd === '.' ? await translated(files, behind.commands[0] ?? '', env) : undefined;
  return call ?? { is: 'work', behind };
}
