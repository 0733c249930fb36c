import { posix } from 'node:path';
import { z } from 'zod';
import { parseManifest, withoutBom } from '../stacks/kit/manifest.ts';
import type { Files } from '../stacks/stack.ts';
import { commandsOf, unwrapped, wordsOf } from './statements.ts';

const MAX_SCRIPTS = 20;
const MAX_LENGTH = 64 * 1024;

const Scripts = z.object({ scripts: z.record(z.string(), z.union([z.string(), z.array(z.string())]).catch('')) });
const TAKES_A_VALUE = /^(--(prefix|cwd|dir|filter|workspace|directory)|-[CFw])$/;

/** What a command runs through package scripts, Makefile targets and the repository's shell scripts. */
export interface Behind {
  /** The command itself, then all that it calls, each without its launcher. */
  commands: string[];
  /** The script or target that it names. */
  script?: string;
  /** A script among them takes another way on GitHub. */
  asksForGitHub: boolean;
}

export const isFolder = (files: Files, dir: string): boolean =>
  dir === '.' || files.paths.some((path) => path.startsWith(`${dir}/`));

export const joined = (cwd: string, path: string): string => posix.join(cwd, path, '.');

/** The folder of `(cd site && npm test)`. */
export function folderEntered(files: Files, [first = '']: string[], cwd: string): string {
  const dir = joined(cwd, wordsOf(first)[1] ?? '.');
  return first.startsWith('cd ') && isFolder(files, dir) ? dir : cwd;
}

/** The folder that a package manager or make works in. */
export function folderOf(files: Files, command: string, cwd: string): string {
  const words = wordsOf(command).flatMap((word) => (word.startsWith('--') ? word.split('=') : word));
  const value = words.find(
    (_, at) => TAKES_A_VALUE.test(words[at - 1] ?? '') || `${words[0]}${words[1]}${at}` === 'yarnworkspace2',
  );
  if (!value || !/^(npm|pnpm|yarn|bun|make|uv|poetry|go) /.test(command)) return cwd;
  if (isFolder(files, joined(cwd, value))) return joined(cwd, value);
  const manifest = files.paths.find((path) => path.endsWith(`/${posix.basename(value)}/package.json`));
  return manifest ? posix.dirname(manifest) : cwd;
}

function recipeOf(makefile: string, target: string): string | undefined {
  const lines = makefile.split('\n');
  const start = lines.findIndex((line) => line.startsWith(`${target}:`));
  if (start < 0) return undefined;
  const end = lines.findIndex((line, at) => at > start && /^[^\t#]/.test(line));
  const recipe = lines.slice(start + 1, end < 0 ? undefined : end).map((line) => line.replace(/^\t[@-]*/, ''));
  const needed = wordsOf(lines[start]?.slice(target.length + 1).split('#')[0] ?? '');
  return [...needed.map((name) => `make ${name}`), ...recipe].join('\n');
}

async function scriptOf(
  files: Files,
  command: string,
  cwd: string,
): Promise<{ name: string; text: string } | undefined> {
  const read = async (path: string): Promise<string> =>
    files.paths.includes(joined(cwd, path))
      ? withoutBom((await files.read(joined(cwd, path))) ?? '').replaceAll('\r', '')
      : '';
  const words = wordsOf(command);
  const [program = '', ...rest] = words.filter(
    (word, at) => !word.startsWith('-') && !TAKES_A_VALUE.test(words[at - 1] ?? ''),
  );
  if (/^(npm|pnpm|yarn|bun|composer|run-[sp]|npm-run-all)$/.test(program) && !command.startsWith('bun test')) {
    const name = rest.find((word) => !/^run(-script)?$/.test(word))?.replace(/^t$/, 'test') ?? '';
    const manifest = await read(program === 'composer' ? 'composer.json' : 'package.json');
    const scripts = Object.entries(parseManifest('json', Scripts, manifest)?.scripts ?? {});
    const names = /^(run-|npm-)/.test(program) ? rest : [name, `pre${name}`, `post${name}`];
    const called = scripts.filter(([key]) =>
      names.some((one) => (one.endsWith('*') ? key.startsWith(one.split('*')[0] ?? '') : key === one)),
    );
    return called.length ? { name, text: called.flatMap(([, text]) => text).join('\n') } : undefined;
  }
  if (program === 'make') {
    const name = rest.find((word) => /^[a-z][^=]*$/i.test(word)) ?? 'all';
    return { name, text: recipeOf(await read('Makefile'), name) ?? '' };
  }
  const path = /^(ba)?sh$/.test(program) ? (rest[0] ?? '') : program;
  const text = /\/|\.sh$/.test(path) && !/(gradlew|mvnw)$/.test(path) ? await read(path) : '';
  const isShell = path.endsWith('.sh') || /^#![^\n]{0,40}\b(ba|z)?sh\b/.test(text);
  return text && isShell ? { name: posix.parse(path).name, text } : undefined;
}

export async function lookBehind(files: Files, commands: string[], cwd: string): Promise<Behind> {
  const behind: Behind = { commands: [], asksForGitHub: false };
  const queue = commands.map((command) => ({ command, dir: cwd }));
  let scripts = 0;
  for (const { command, dir } of queue) {
    const plain = unwrapped(command);
    const folder = folderOf(files, plain, dir);
    const script = scripts < MAX_SCRIPTS ? await scriptOf(files, plain, folder) : undefined;
    // `yarn jest` starts a program where there is no such script.
    behind.commands.push(
      script
        ? plain
        : plain.replace(/^(yarn|pnpm|bun)( run)? (?!(test|add|install|publish|up|upgrade|update|remove|link)\b|-)/, ''),
    );
    if (!script) continue;
    scripts++;
    behind.script ??= script.name;
    behind.asksForGitHub ||= script.text.includes('GITHUB_ACTIONS');
    for (const inner of commandsOf(script.text.slice(0, MAX_LENGTH))) queue.push({ command: inner, dir: folder });
  }
  return behind;
}
