import { randomUUID } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { constants } from 'node:os';
import { join, posix } from 'node:path';
import { z } from 'zod';
import { readBundle } from '../../bundles.ts';
import { Problem } from '../../domain/problem.ts';
import type { CommandResult, RunOptions } from '../ports.ts';
import { bubblewrapLaunch, type Folders, GIVEN, HISTORY, SCRATCH } from './bubblewrap.ts';
import { type DiskUse, type DiskWatch, type Excess, watchDisk } from './disk-watch.ts';
import { commandEnv, type Machine } from './machine.ts';
import { PROXY_SOCKET, startProxy } from './network/proxy.ts';
import { bytesOf, droppedBytes, type RawResult, rawResultSchema, textOf } from './output.ts';
import { HOME, MIB, mebibytes, PROXY_PORT, WORKSPACE } from './settings.ts';
import type { Command } from './supervisor/commands.ts';
import { type Operation, type RequestOf, SupervisorClient } from './supervisor-client.ts';

/** Paths as commands see them. */
type SandboxPaths = typeof INSIDE;

export interface SandboxOptions extends Folders {
  /** With no sandbox there are no layers, so checkouts share the package caches in this folder instead. */
  sharedHome?: string;
  /** The size of a setup result that was copied into `dir`, which is not the sandbox's own writing. */
  copied?: DiskUse;
  env?: Record<string, string>;
  /** Aborting stops the sandbox. */
  signal?: AbortSignal;
}

const INSIDE = { root: WORKSPACE, home: HOME, given: GIVEN, history: HISTORY, scratch: SCRATCH, tmp: '/tmp' };

const GRACE_MS = 30_000;
const OWN_WORK_MS = 600_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1 - GRACE_MS;
const MAX_COMMAND_BYTES = 128_000;
const MAX_REFUSED_HOSTS = 50;
const FILE_TOO_LARGE = /File size limit exceeded|File too large|EFBIG|SIGXFSZ/i;
const CANNOT_RENAME = /cross-device link|\bEXDEV\b/i;

function pathsOf(machine: Machine, { dir, history = '', sharedHome }: SandboxOptions): SandboxPaths {
  if (machine.view) return INSIDE;
  const [root, given, tmp] = [join(dir, 'work'), join(dir, 'given'), join(dir, 'tmp')];
  return { root, home: sharedHome ?? join(dir, 'home'), given, history, scratch: dir, tmp };
}

/** `path` relative to `/workspace`, which it may also begin with. */
export function relativeToWorkspace(path: string): string {
  const relative = posix.relative(WORKSPACE, posix.resolve(WORKSPACE, path));
  if (`${relative}/`.startsWith('../') || path.includes('\0')) {
    throw new Problem(`${JSON.stringify(path)} is outside ${WORKSPACE}. Give a path inside it.`);
  }
  return relative;
}

/** A running sandbox. Its processes live until `stop`. */
export class Sandbox {
  readonly machine: Machine;
  readonly dir: string;
  readonly paths: SandboxPaths;
  private readonly supervisor: SupervisorClient;
  private readonly env: Record<string, string>;
  private readonly refusals = new Set<Set<string>>();
  private readonly signal: AbortSignal | undefined;
  private readonly stopOnAbort = (): void => void this.stop(this.signal?.reason);
  private stopProxy?: () => Promise<void>;
  private disk?: DiskWatch;
  /** One for each time that the disk limit ended the commands. */
  private readonly diskNotes: string[] = [];

  private constructor(machine: Machine, supervisor: SupervisorClient, options: SandboxOptions) {
    this.machine = machine;
    this.supervisor = supervisor;
    this.dir = options.dir;
    this.signal = options.signal;
    this.paths = pathsOf(machine, options);
    this.env = commandEnv(machine, this.paths, options);
  }

  static async start(machine: Machine, options: SandboxOptions): Promise<Sandbox> {
    const { view, allowList, homeFiles } = machine;
    const { hostEnv } = machine.settings;
    const given = join(options.dir, 'given');
    const paths = pathsOf(machine, options);
    for (const dir of view ? [given] : [given, paths.root, paths.tmp]) await mkdir(dir, { recursive: true });
    await writeFile(join(given, 'supervisor.cjs'), await readBundle('supervisor.cjs'));
    const launch = view
      ? await bubblewrapLaunch(machine, view, options)
      : { argv: [process.execPath, join(given, 'supervisor.cjs')] };
    const sandbox = new Sandbox(machine, new SupervisorClient(launch), options);
    try {
      const onRefusal = (host: string): void => sandbox.noteRefusal(host);
      if (view) sandbox.stopProxy = await startProxy({ dir: given, allowList, hostEnv, onRefusal });
      const proxy = view && {
        port: PROXY_PORT,
        socket: `${GIVEN}/${PROXY_SOCKET}`,
        forwards: allowList.loopbackTargets,
      };
      const { memoryBytes } = machine.limits;
      const config = { ...paths, id: randomUUID(), path: machine.env.PATH, homeFiles, memoryBytes, proxy };
      await sandbox.call('start', config, z.undefined());
      const onExcess = (excess: Excess): Promise<void> => sandbox.meet(excess);
      if (view) sandbox.disk = watchDisk(options, machine.limits, onExcess);
      options.signal?.throwIfAborted();
      options.signal?.addEventListener('abort', sandbox.stopOnAbort);
      return sandbox;
    } catch (error) {
      await sandbox.stop();
      throw error;
    }
  }

  call<Name extends Operation, T>(operation: Name, request: RequestOf<Name>, schema: z.ZodType<T>): Promise<T> {
    return this.supervisor.call(operation, request, schema, OWN_WORK_MS);
  }

  /** Runs a command in bash, under the limits. A service outlasts the first breach of the disk limit. */
  async run(command: string, options: RunOptions & { isService?: boolean } = {}): Promise<CommandResult> {
    const { limits } = this.machine;
    if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
      throw new Problem(`A command may have ${MAX_COMMAND_BYTES} bytes. Write this one to a file, and run that.`);
    }
    const request = {
      argv: [...this.limiters(), this.machine.program('bash'), '-c', command],
      cwd: join(this.paths.root, relativeToWorkspace(options.cwd ?? '.')),
      env: { ...this.env, ...options.env },
      outputBytes: options.outputBytes ?? limits.outputBytes,
      isService: options.isService,
    };
    const earlierNotes = this.diskNotes.length;
    const refused = new Set<string>();
    this.refusals.add(refused);
    const started = performance.now();
    const timeoutMs = (options.timeoutSeconds ?? limits.commandSeconds) * 1000;
    const raw = await this.execute(request, timeoutMs).finally(() => this.refusals.delete(refused));
    const durationMs = Math.round(performance.now() - started);
    const [stdout, stderr] = [textOf(raw.stdout), textOf(raw.stderr)];
    return {
      exitCode: raw.exitCode,
      timedOut: raw.timedOut,
      stdout,
      stderr: stderr + (await this.limitsMet(raw, stderr + stdout, earlierNotes)),
      durationMs,
      truncated: droppedBytes(raw.stdout) + droppedBytes(raw.stderr) > 0,
      refusedHosts: [...refused],
    };
  }

  /** Runs a script of ours, untouched by the repository's environment or the home folder's git settings. */
  async script(script: string, args: string[] = [], input?: Buffer): Promise<Buffer> {
    const env = { PATH: this.machine.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', LC_ALL: 'C' };
    const argv = ['/bin/sh', '-ec', script, 'sh', ...args];
    const earlierNotes = this.diskNotes.length;
    const raw = await this.execute({ argv, cwd: this.paths.root, env, input, outputBytes: 256 * MIB }, OWN_WORK_MS);
    if (raw.exitCode === 0) return bytesOf(raw.stdout);
    throw new Problem(`Cannot work on the checkout's files: ${this.diskNotes[earlierNotes] ?? textOf(raw.stderr)}`);
  }

  async stop(reason: unknown = new Error('The checkout is closed')): Promise<void> {
    this.signal?.removeEventListener('abort', this.stopOnAbort);
    this.disk?.stop();
    const { stopProxy } = this;
    this.stopProxy = undefined;
    await this.supervisor.stop(reason);
    await stopProxy?.();
  }

  private execute(request: Omit<Command, 'timeoutMs'>, wantedMs: number): Promise<RawResult> {
    const timeoutMs = Math.max(1, Math.min(wantedMs, LONGEST_TIMER_MS));
    return this.supervisor.call('run', { ...request, timeoutMs }, rawResultSchema, timeoutMs + GRACE_MS);
  }

  private limiters(): string[] {
    const { view, limits, program } = this.machine;
    if (!view) return [];
    const caps = [`--fsize=${limits.fileBytes}`, `--nproc=${limits.processes}`, `--data=${limits.memoryBytes}`];
    return [program('setpriv'), '--inh-caps=-all', '--ambient-caps=-all', program('prlimit'), '--core=0', ...caps];
  }

  private async meet({ message, variable, isFinal }: Excess): Promise<void> {
    const cure = `The operator can raise the limit with ${variable}.`;
    if (isFinal) return this.stop(new Problem(`${message}, and kept growing, so the sandbox was ended. ${cure}`));
    this.diskNotes.push(`${message}, so its commands were ended. Remove files before you write more. ${cure}`);
    await this.call('endCommands', undefined, z.undefined());
  }

  private noteRefusal(host: string): void {
    for (const refused of this.refusals) if (refused.size < MAX_REFUSED_HOSTS) refused.add(host);
  }

  private async limitsMet({ exitCode, outOfMemory }: RawResult, output: string, earlierNotes: number): Promise<string> {
    const { fileBytes, memoryBytes } = this.machine.limits;
    const notes = outOfMemory ? [`The sandbox's memory limit of ${mebibytes(memoryBytes)} ended a process.`] : [];
    await this.disk?.settle();
    // A background job may pass the limit while no command runs, so each is told until there is room again.
    if (this.diskNotes.length > earlierNotes || this.disk?.isOver()) notes.push(...this.diskNotes.slice(-1));
    if (this.machine.view && exitCode !== 0 && CANNOT_RENAME.test(output)) {
      notes.push(
        'In the sandbox, a folder in which setup left files can be moved with `mv`, but not renamed in place.',
      );
    }
    if (this.machine.view && (exitCode === 128 + constants.signals.SIGXFSZ || FILE_TOO_LARGE.test(output))) {
      const { root, home, tmp } = this.paths;
      const found = await this.script(`find "$@" -type f -size ${fileBytes}c | head`, [root, home, tmp]);
      for (const file of found.toString().split('\n').filter(Boolean)) {
        notes.push(`${file} was stopped at the sandbox's limit of ${mebibytes(fileBytes)} for a file.`);
      }
    }
    return notes.map((note) => `\n${note}`).join('');
  }
}
