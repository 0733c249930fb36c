import { posix } from 'node:path';
import { z } from 'zod';
import type { Tool } from '../../ports.ts';
import type { Declared } from '../declared.ts';
import { quoted } from '../stacks/kit/shell.ts';
import type { Files } from '../stacks/stack.ts';
import { jsonIn, orNotRun, textOf } from './reading.ts';
import { pinned, toolchainName } from './version-syntax.ts';

const PATHS = [
  /^\.devcontainer\/devcontainer\.json$/,
  /^\.devcontainer\.json$/,
  /^\.devcontainer\/[^/]+\/devcontainer\.json$/,
];

const Command = z.union([z.string(), z.array(z.string()).transform((words) => words.map(quoted).join(' '))]);
const Commands = z
  .union([
    Command.transform((command) => [command]),
    z.record(z.string(), Command).transform((all) => Object.values(all)),
  ])
  .default([]);
const Version = z.union([z.string(), z.number().transform(String)]);
const Feature = z.union([Version, z.object({ version: Version }).transform(({ version }) => version)]).catch('');

const Devcontainer = z.object({
  image: z.string().optional(),
  build: z.object({ dockerfile: z.string().optional(), args: z.record(z.string(), z.string()).catch({}) }).optional(),
  features: z.record(z.string(), Feature).default({}),
  onCreateCommand: Commands,
  updateContentCommand: Commands,
  postCreateCommand: Commands,
});
type Devcontainer = z.infer<typeof Devcontainer>;

async function imageOf(files: Files, path: string, { image, build }: Devcontainer): Promise<string> {
  if (image || !build?.dockerfile) return image ?? '';
  const text = (await textOf(files, posix.join(posix.dirname(path), build.dockerfile))) ?? '';
  const defaults = [...text.matchAll(/^ARG +(\w+)=["']?([\w.-]+)/gim)].map(([, name, value]) => [name, value] as const);
  const args = new Map([...defaults, ...Object.entries(build.args)]);
  const from = [...text.matchAll(/^FROM +(?:--\S+ +)?(\S+)/gim)].at(-1)?.[1] ?? '';
  return from.replace(/\$\{?(\w+)\}?/g, (_, name: string) => args.get(name) ?? '');
}

/** `ghcr.io/devcontainers/features/node:1` is `node` and `1`. */
const nameAndTag = (reference: string): string[] => posix.basename(reference.split('@')[0] ?? '').split(':');

function inImage(image: string): [name: string, version: string] {
  const [name = '', tag = ''] = nameAndTag(image);
  const numbers = tag.split('-').filter((part) => /^\d[\d.]*$/.test(part));
  // Microsoft's tags start with the image's own version, as in `1-3.12-bookworm`, which may also stand alone.
  const version = image.includes('devcontainers/') ? numbers.at(-1)?.replace(/^[0-5]$|^\d\.\d+\.\d+$/, '') : numbers[0];
  return [name.replace(/^(java|type)script-/, ''), version ?? ''];
}

/** The stack installs the project's own dependencies, so only what comes on top of those is taken. */
const INSTALLS: [RegExp, string][] = [
  [/^(?:python3? -m )?pip3? install (.+)/, 'python -m pip install --quiet $1'],
  [/^(uv pip install|go install|gem install) .+/, '$&'],
  [/^poetry install .*(--with|--extras|--all-|-E).*/, '$&'],
  [/^npm (?:install|i) (@?\w\S*(?: @?\w\S*)*)$/, 'npm install --no-save $1'],
];
const MAX_INSTALL_CHARS = 500;

function installsIn(command: string): string[] {
  const parts = command.split(/&&|[;\n]/).map((part) => part.trim().replace(/\s+/g, ' '));
  // What follows these depends on them.
  const end = parts.findIndex((part) => /^(cd|pushd|source|\.|export|if|for|while|(ba|z)?sh -\w*c) /.test(part));
  return parts.slice(0, end < 0 ? undefined : end).flatMap((part) => {
    if (part.length > MAX_INSTALL_CHARS || /[$`|&(#\\\p{Cc}]|\s[<>]|:\/\/|--system/u.test(part)) return [];
    const [pattern, replacement = ''] = INSTALLS.find(([one]) => one.test(part)) ?? [];
    const install = pattern ? part.replace(pattern, replacement).replace(/ --user\b/, '') : '';
    // A copy of the project would hide the sources from its tests.
    return install.replace(/(?<!-e|--editable) (["']?\.(?:$|[[ "']))/, ' -e $1') || [];
  });
}

/** A development container has more than the checks need, so its tools are optional. */
export async function readDevcontainer(files: Files): Promise<Partial<Declared>> {
  const [path] = PATHS.flatMap((pattern) => files.paths.filter((one) => pattern.test(one)));
  if (!path) return {};
  return orNotRun(path, async () => {
    const config = jsonIn(path, Devcontainer, (await textOf(files, path)) ?? '');
    const features = Object.entries(config.features).map(([id, version]) => [nameAndTag(id)[0], version]);
    const tools = [...features, inImage(await imageOf(files, path, config))].flatMap(
      ([key = '', version = '']): Tool[] => {
        const name = toolchainName(key);
        if (!name || !/^\d{1,4}(\.\d{1,4}){0,2}$/.test(version)) return [];
        return [{ name, version: pinned(name, version, path), source: path, isOptional: true }];
      },
    );
    const commands = [...config.onCreateCommand, ...config.updateContentCommand, ...config.postCreateCommand];
    return { tools, setup: commands.flatMap(installsIn).map((run) => ({ run, cwd: '.' })) };
  });
}
