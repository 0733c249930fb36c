import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { Problem } from '../../../domain/problem.ts';
import { digest, makeOwnedFolder, removeFolder } from '../../checkout/folders.ts';
import type { ProvidedTools, Tool } from '../../ports.ts';
import type { Machine } from '../../sandbox/machine.ts';
import { Sandbox } from '../../sandbox/sandbox.ts';
import type { Toolset } from '../../sandbox/settings.ts';
import { LOADABLE, OWN_PROGRAMS } from './finish.ts';
import { type Brought, Installs, LastingProblem, ToolFailure, type Watching } from './installs.ts';
import { knownTool } from './known.ts';
import { fits, loosenings, parseRange, type Range } from './versions.ts';

/** `pins` are the variables of the tools that the machine has. */
export function toolsetOf(brought: Brought[], pins: Record<string, string>): Toolset {
  const libraries = brought.filter(({ isLibrary }) => isLibrary);
  const others = brought.filter(({ isLibrary }) => !isLibrary);
  const inLibraries = (...dirs: string[]): string =>
    libraries.flatMap(({ place }) => dirs.map((dir) => join(place, dir))).join(':');
  const forLibraries = libraries.length > 0 && {
    PKG_CONFIG_PATH: inLibraries('lib/pkgconfig', 'share/pkgconfig'),
    CMAKE_PREFIX_PATH: inLibraries(''),
    LD_LIBRARY_PATH: inLibraries(LOADABLE),
  };
  const activated = brought.map(({ name, prefix, place }) =>
    knownTool(name).env?.(place, (path) => existsSync(join(prefix, path))),
  );
  return {
    mounts: Object.fromEntries(brought.map(({ place, prefix }) => [place, prefix])),
    // A library's compiler scripts call the next compiler on PATH, which may be a brought one.
    pathFirst: [...libraries, ...others].flatMap(({ name, place }) => [
      join(place, OWN_PROGRAMS),
      ...(knownTool(name).path?.(place) ?? []),
    ]),
    // What a tool depends on serves only where nothing else does: Maven's JDK on a machine with none.
    pathLast: brought.map(({ place }) => join(place, 'bin')),
    env: Object.assign({}, pins, forLibraries, ...activated),
    unset: brought.flatMap(({ name }) => knownTool(name).unset ?? []),
  };
}

export interface MachineTool {
  /** `unknown` where it does not say. */
  version: string;
  env: Record<string, string>;
}

const ASK_SECONDS = 60;
const VERSION = /(?<![\d.])\d+(\.\d+)+|^\d+$/m;

async function ask(sandbox: Sandbox, name: string): Promise<MachineTool | undefined> {
  const { ask: command, pins = {} } = knownTool(name);
  const { exitCode, stdout } = await sandbox.run(command, { timeoutSeconds: ASK_SECONDS });
  if (exitCode !== 0) return undefined;
  const env: Record<string, string> = {};
  for (const [variable, pin] of Object.entries(pins)) {
    const value = (await sandbox.run(pin, { timeoutSeconds: ASK_SECONDS })).stdout.trim();
    if (value) env[variable] = value;
  }
  return { version: VERSION.exec(stdout)?.[0] ?? 'unknown', env };
}

/** Asks in an empty sandbox, which sees less of the machine than this process does. */
async function findOnMachine(machine: Machine, dataDir: string, names: string[]): Promise<(MachineTool | undefined)[]> {
  const dir = await makeOwnedFolder(dataDir);
  try {
    const sandbox = await Sandbox.start(machine, { dir });
    return await Promise.all(names.map((name) => ask(sandbox, name))).finally(() => sandbox.stop());
  } finally {
    await removeFolder(dir);
  }
}

const MAX_TOOLS = 40;
/** It can be no option, URL, path or channel. micromamba would read a name with one of these endings as a file. */
const NAME = /^[a-z0-9_][a-z0-9_.+-]{0,63}(?<!\.conda|\.tar\.bz2|\.ya?ml|\.txt|\.json|\.lock)$/;
const REMEMBERED = { max: 1000, ttl: 3_600_000 };

/** Finds each tool on the machine, or else installs it. */
export class ToolProvider {
  private readonly machine: Machine;
  private readonly dataDir: string;
  private installs: Installs | undefined;
  private readonly onMachine = new Map<string, Promise<MachineTool | undefined>>();
  /** By request: why an optional tool could not be had, and where the machine's is the nearest to be had. */
  private readonly failures = new LRUCache<string, ToolFailure>(REMEMBERED);
  private readonly nearEnough = new LRUCache<string, true>(REMEMBERED);

  constructor(machine: Machine, dataDir: string) {
    this.machine = machine;
    this.dataDir = dataDir;
  }

  async provide(tools: Tool[], watching: Watching = {}): Promise<ProvidedTools & { toolset: Toolset }> {
    if (tools.length > MAX_TOOLS) {
      throw new Problem(
        `${tools.length} tools are asked for, and the limit is ${MAX_TOOLS}. List fewer under \`tools\`.`,
      );
    }
    // Nothing is installed for a list that cannot be met as it is written.
    for (const tool of tools) if (!tool.isOptional) rangeOf(tool);
    this.askMachine(tools.map(({ name }) => name).filter((name) => NAME.test(name) && !this.onMachine.has(name)));
    const { used, missing }: ProvidedTools = { used: [], missing: [] };
    const brought: Brought[] = [];
    const pins: Record<string, string> = {};
    for (const tool of tools) {
      try {
        const found = await this.obtain(tool, watching);
        used.push({ name: tool.name, version: found.version, from: 'place' in found ? 'conda-forge' : 'machine' });
        if ('place' in found) brought.push(found);
        else Object.assign(pins, found.env);
      } catch (error) {
        if (!(error instanceof ToolFailure && tool.isOptional)) throw error;
        missing.push({ tool, reason: error.message });
      }
    }
    return { used, missing, toolset: toolsetOf(brought, pins) };
  }

  private askMachine(names: string[]): void {
    if (names.length === 0) return;
    const answers = findOnMachine(this.machine, this.dataDir, names);
    for (const [index, name] of names.entries()) {
      const answer = answers.then((all) => all[index]);
      answer.catch(() => this.onMachine.delete(name));
      this.onMachine.set(name, answer);
    }
  }

  private async obtain(tool: Tool, watching: Watching): Promise<MachineTool | Brought> {
    const range = rangeOf(tool);
    const request = digest([tool.name, tool.version, tool.source]);
    const own = await this.onMachine.get(tool.name);
    watching.signal?.throwIfAborted();
    if (own && (fits(range, own.version) || this.nearEnough.has(request))) return own;
    const earlier = tool.isOptional && this.failures.get(request);
    if (earlier) throw earlier;
    const { machine, dataDir } = this;
    this.installs ??= new Installs(machine, machine.settings.toolchainsDir ?? join(dataDir, 'toolchains'));
    try {
      const brought = await this.installs.obtain(tool.name, range, own?.version, watching);
      if (!brought) this.nearEnough.set(request, true);
      return brought ?? (own as MachineTool);
    } catch (error) {
      if (!(error instanceof Problem) || watching.signal?.aborted) throw error;
      if (own && loosenings(range, knownTool(tool.name).lineLength).some((near) => fits(near, own.version))) {
        watching.onStep?.(
          `Using this machine's ${tool.name} ${own.version}, since ${tool.version} cannot be installed`,
        );
        this.nearEnough.set(request, true);
        return own;
      }
      const failure = new ToolFailure(tool, error.message, own ? `version ${own.version}` : 'none');
      if (tool.isOptional && error instanceof LastingProblem) this.failures.set(request, failure);
      throw failure;
    }
  }
}

function rangeOf(tool: Tool): Range {
  if (!NAME.test(tool.name)) {
    throw new ToolFailure(tool, "That is not a package's name. Give its name on conda-forge, such as nodejs.");
  }
  const range = parseRange(tool.version);
  if (range) return range;
  throw new ToolFailure(tool, "That is not a version. Write one such as '22', '>=3.12,<4' or '*' under `tools`.");
}
