import { quoted } from '../kit/shell.ts';
import { mentions, type Package, WORKFLOWS } from '../stack.ts';
import { declaredIn, managerOf, manifestOf } from './managers.ts';
import { commandsOf, EITHER_WAY, FORMAT_CHECK, scriptsFor } from './scripts.ts';

const MENDING_SCRIPTS = EITHER_WAY.flatMap((name) => [
  `${name}:fix`,
  `${name}:write`,
  `fix:${name}`,
  `${name}-fix`,
  name,
]);
const WRITES =
  /\b(prettier\s.{0,500}(--write|-w)\b|biome (format|check)\s.{0,500}--(write|apply)|dprint fmt|oxfmt|deno fmt)/;
const WATCHES = /--watch|\b(onchange|nodemon|chokidar)\b/;

/** The same call, on the same files, made to write. Biome's lint fixes are more than layout, so they stay off. */
const mending = (check: string): string =>
  check
    .replace(/\bdprint check\b/, 'dprint fmt')
    .replace(/\bbiome (ci|check)\b/, 'biome check --write --linter-enabled=false')
    .replace(/\bbiome format\b/, 'biome format --write')
    .replace(/ (--check|--list-different|-c|-l)(?!\S)/g, (flag) => {
      if (/\bprettier\s/.test(check)) return ' --write';
      return /\b(oxfmt|deno fmt)\s/.test(check) && flag !== ' -c' ? '' : flag;
    });

/** For a formatter that a workflow calls itself, by the package that brings it. */
const WHOLE_PACKAGE: [string, RegExp, string][] = [
  ['prettier', /\bprettier\b/, 'prettier --write --ignore-unknown .'],
  ['@biomejs/biome', /\bbiome (ci|check|format)\b/, mending('biome check .')],
  ['dprint', /\bdprint\b/, 'dprint fmt'],
  ['oxfmt', /\boxfmt\b/, 'oxfmt'],
];

/** The package's own script, else its format checks made to write, else the formatter that its workflows name. */
export async function formatCommands(pkg: Package): Promise<string[]> {
  const json = await manifestOf(pkg);
  const { scripts } = json;
  const manager = await managerOf(pkg);
  const checks = scriptsFor('format', scripts);
  const script = MENDING_SCRIPTS.find((name) => {
    const commands = commandsOf(name, scripts);
    if (!scripts[name] || commands.some((command) => FORMAT_CHECK.test(command) || WATCHES.test(command))) return false;
    return checks.length > 0 ? !checks.includes(name) : commands.some((command) => WRITES.test(command));
  });
  if (script) return [`${manager.name} run ${script}`];

  const derived = [...checks, ...scriptsFor('lint', scripts), 'check', 'test']
    .map((name) => commandsOf(name, scripts))
    .filter((commands) => !commands.some((command) => /^cd\s/.test(command)))
    .flatMap((commands) => commands.filter((command) => FORMAT_CHECK.test(command)).map(mending));
  for (const [name, pattern, command] of derived.length ? [] : WHOLE_PACKAGE) {
    if (declaredIn(json).includes(name) && (await mentions(pkg, pattern, [WORKFLOWS]))) derived.push(command);
  }
  return [...new Set(derived)].map((command) => `${manager.exec} ${quoted(command)}`);
}
