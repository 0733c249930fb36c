import { quoted, REPORTS } from '../kit/shell.ts';
import type { DetectedCheck } from '../stack.ts';
import type { PackageManager } from './managers.ts';
import { reachedBy, type Scripts } from './scripts.ts';

interface Context {
  scripts: Scripts;
  manager: PackageManager;
}
type FlagsOf = (command: string) => string | undefined;

const DEEPEST_CALL = 3;
const LONGEST_COMMAND = 1000;
const BUN_REPORT = `${REPORTS}/bun.xml`;

const STRING = /"(?:[^"\\]|\\[\s\S])*"|'[^']*'/g;
const COMMAND = new RegExp(String.raw`(?:${STRING.source}|\\[\s\S]|[^;&\n"'\\])+`, 'g');
const SCRIPT_CALL = /^((?:cross-env +)?(?:\w+=\S* +)*)(npm|pnpm|yarn|bun) +(run(?:-script)? +)?(\w[\w:.-]*)( .*)?$/;
const RUNNER = /(?:^|[\s/])(vitest|jest|react-scripts test|ava|bun test)(?:\.m?js)?(?=\s|$)(.*)/;
const OTHER_RUNNER = /(^|\s)(mocha|tap|tape|uvu|(node|tsx) --test|(deno|playwright) test)(\s|$)/;
/** Only at the start, since `tap` is also the name of other runners' reporters. */
const NODE_TAP = /^(?:\w+=\S* +)*(?:(?:npx|c8|nyc) +)?tap(?=\s|$)/;
/** Before a runner's name, these make it an argument. */
const NOT_A_LAUNCHER =
  /(^|\s)(echo|export|install|add|i|turbo|nx|lerna|run-[sp]|npm-run-all|concurrently|npm run)(\s|$)/;
const CHANGES_FOLDER = /(^|[\s;&(])(cd|pushd)\s/;

const unquoted = (text: string): string => text.replace(STRING, '""');
const commandsIn = (text: string): string[] =>
  (text.match(COMMAND) ?? []).map((command) => command.trim()).filter(Boolean);
/** What is added to its end reaches its program. */
const isPlain = (command: string): boolean => command.length <= LONGEST_COMMAND && !/[|<>()#`]/.test(unquoted(command));

function runnerIn(command: string): { name: string; args: string } | undefined {
  const text = unquoted(command);
  const match = text.match(RUNNER);
  const [, name = '', args = ''] = match ?? [];
  return match && !NOT_A_LAUNCHER.test(text.slice(0, match.index)) && !/\s--(\s|$)/.test(args)
    ? { name, args }
    : undefined;
}

const verboseFlags: FlagsOf = (command) => {
  if (NODE_TAP.test(command)) return /(--reporter|-R)[= ]?tap\b/.test(command) ? undefined : '--reporter=tap';
  const { name, args = '' } = runnerIn(command) ?? {};
  if (!name || name === 'bun test') return undefined;
  if (name === 'vitest') return /--reporter[= ](verbose|tap)/.test(args) ? undefined : '--reporter=verbose';
  if (name === 'ava') return /--tap|\s-t\b/.test(args) ? undefined : '--tap';
  return /--verbose/.test(args) ? undefined : '--verbose';
};

const reportFlags: FlagsOf = (command) =>
  runnerIn(command)?.name === 'bun test' && !command.includes('--reporter')
    ? `--reporter=junit --reporter-outfile=${BUN_REPORT}`
    : undefined;

function scriptCallIn(command: string, scripts: Scripts) {
  const [, variables = '', program, run, name = '', args = ''] = command.match(SCRIPT_CALL) ?? [];
  const isBuiltIn = !run && (program === 'npm' ? name !== 'test' : program === 'bun' && name === 'test');
  const text = Object.hasOwn(scripts, name) && !isBuiltIn ? scripts[name] : undefined;
  return text === undefined ? undefined : { variables, program, name, args, text };
}

/** What to add to `command` for its runner to get the flags. A manager passes them to a script's last command. */
function suffixFor(command: string, scripts: Scripts, flagsOf: FlagsOf, depth = 0): string | undefined {
  if (!isPlain(command) || depth > DEEPEST_CALL) return undefined;
  const call = scriptCallIn(command, scripts);
  if (!call) return flagsOf(command);
  const [own = '', passed] = call.args.split(/ --(?: |$)/);
  if (/ (-[wrFC]|--(workspaces?|ws|filter|recursive|prefix|cwd|dir))\b/.test(own)) return undefined;
  const last = `${commandsIn(call.text).at(-1)} ${call.program === 'npm' ? (passed ?? '') : call.args}`;
  const suffix = suffixFor(last.trim(), scripts, flagsOf, depth + 1);
  if (call.program === 'npm') return suffix && passed === undefined ? `-- ${suffix}` : suffix;
  // The other managers differ, by release, on whether they pass a `--` on.
  return suffix?.startsWith('-- ') ? undefined : suffix;
}

/** A script is written out where flags cannot reach its runner, and only if that runs just what the manager would. */
function named(command: string, context: Context, depth = 0): string {
  const { scripts, manager } = context;
  const suffix = suffixFor(command, scripts, verboseFlags);
  const extended = suffix ? `${command} ${suffix}` : command;
  const call = depth < DEEPEST_CALL && isPlain(command) ? scriptCallIn(command, scripts) : undefined;
  if (!call || call.args || `pre${call.name}` in scripts || `post${call.name}` in scripts) return extended;
  const { text, variables } = call;
  const isChain = isPlain(text) && !/[;&\n]/.test(unquoted(text).replaceAll('&&', ''));
  if (!isChain || /npm_|INIT_CWD/.test(text) || CHANGES_FOLDER.test(text)) return extended;
  const before = commandsIn(text);
  const after = before.map((inner) => named(inner, context, depth + 1));
  const isUnreached = after.some((inner, at) => inner !== before[at] && !(suffix && at === before.length - 1));
  return isUnreached ? `${variables}${manager.exec} ${quoted(after.join(' && '))}` : extended;
}

/** One report file holds one run, so it is asked for only where `bun test` runs once and no other runner does. */
function runsOneRunner(run: string, scripts: Scripts): boolean {
  const texts = commandsIn(run).flatMap((command) => {
    const call = scriptCallIn(command, scripts);
    return call ? reachedBy(call.name, scripts) : command;
  });
  return texts.flatMap(commandsIn).filter((command) => runnerIn(command) || OTHER_RUNNER.test(command)).length === 1;
}

/** `run`, with each test named where there is a sound way to. Undefined for what is not this package's command. */
export function withTestNames(run: string, context: Context): Pick<DetectedCheck, 'run' | 'report'> | undefined {
  if (CHANGES_FOLDER.test(run) || run.includes('<<')) return undefined;
  const rewritten = (change: (command: string) => string): string =>
    run.replace(COMMAND, (text) => text.replace(text.trim(), change));
  const reporting = rewritten((command) =>
    [command, suffixFor(command, context.scripts, reportFlags)].filter(Boolean).join(' '),
  );
  if (reporting !== run && runsOneRunner(run, context.scripts)) {
    return { run: `mkdir -p ${REPORTS}; ${reporting}`, report: BUN_REPORT };
  }
  const verbose = rewritten((command) => named(command, context));
  const isNode = (command: string) => SCRIPT_CALL.test(command) || runnerIn(command) || OTHER_RUNNER.test(command);
  return commandsIn(run).some(isNode) || verbose !== run ? { run: verbose } : undefined;
}
