import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs';
import type { Writable } from 'node:stream';
import { type BirpcReturn, createBirpc } from 'birpc';
import { z } from 'zod';
import { Problem } from '../../domain/problem.ts';
import type { Operations } from './supervisor/main.ts';

export type Operation = keyof Operations;
export type RequestOf<Name extends Operation> = Parameters<Operations[Name]>[0];

/** A reply in birpc's form: id, result and error. It has no request, so a sandbox can call nothing of ours. */
const replySchema = z.object({
  t: z.literal('s'),
  i: z.string(),
  r: z.unknown().optional(),
  e: z.object({ code: z.string(), message: z.string() }).optional(),
});

/** The descriptors on which bubblewrap reads its arguments, names the first process inside, and reads its filter. */
export const ARGUMENTS_FD = 4;
export const INFO_FD = 5;
export const FILTER_FD = 6;

export interface Launch {
  argv: string[];
  bubblewrap?: {
    /** Passed on a descriptor, so that the host's paths do not show in the process list inside. */
    arguments: string[];
    /** Not a pipe: if we had died, writing to one would kill bubblewrap and leave its child waiting for ever. */
    infoFile: string;
    filter: Buffer;
  };
}

export class SupervisorError extends Problem {
  readonly code: string;

  constructor({ code, message }: { code: string; message: string }) {
    super(`The sandbox met an error: ${message}. If it names a file, remove that or add it to .gitignore.`);
    this.code = code;
  }
}

/** Starts, calls and stops the supervisor of one sandbox. */
export class SupervisorClient {
  private readonly child: ChildProcess;
  private readonly exited: Promise<unknown>;
  private readonly rpc: BirpcReturn<Record<Operation, (request: unknown) => unknown>, object>;
  private stderr = '';
  private readonly infoFile: string | undefined;
  private ended: unknown;

  constructor({ argv: [program = '', ...args], bubblewrap }: Launch) {
    this.infoFile = bubblewrap?.infoFile;
    const info = bubblewrap && openSync(bubblewrap.infoFile, 'w', 0o600);
    // The environment is empty from the start: one that bubblewrap only clears still shows in /proc/1/environ.
    this.child = spawn(program, args, {
      env: {},
      cwd: '/',
      detached: true,
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'pipe', 'ipc', ...(info ? (['pipe', info, 'pipe'] as const) : [])],
    });
    const pipes: unknown[] = this.child.stdio;
    if (bubblewrap && info) {
      closeSync(info);
      const send = (fd: number, data: string | Buffer): unknown =>
        (pipes[fd] as Writable | undefined)?.on('error', () => {}).end(data);
      send(FILTER_FD, bubblewrap.filter);
      send(ARGUMENTS_FD, `${bubblewrap.arguments.join('\0')}\0`);
    }
    this.child.stderr?.on('data', (chunk) => {
      this.stderr = `${this.stderr}${chunk}`.slice(-2000);
    });
    this.rpc = createBirpc(
      {},
      {
        on: (receive) => {
          this.child.on('message', (message) => {
            const reply = replySchema.safeParse(message).data;
            if (reply) receive({ ...reply, e: reply.e && new SupervisorError(reply.e) });
          });
        },
        post: (request) => this.child.send(request, () => {}),
        // Each call has a deadline of its own.
        timeout: -1,
      },
    );
    this.child.on('error', (error) => this.fail(new Problem(`The sandbox did not start: ${error.message}`)));
    this.child.stderr?.on('close', () => this.fail(new Problem(`The sandbox ended: ${this.cause()}`)));
    this.exited = new Promise((resolve) => this.child.on('exit', resolve).on('error', resolve));
  }

  /** A supervisor that does not answer in time has been stopped from inside, so the sandbox is ended. */
  async call<Name extends Operation, T>(
    operation: Name,
    request: RequestOf<Name>,
    schema: z.ZodType<T>,
    deadlineMs: number,
  ): Promise<T> {
    if (this.ended) throw this.ended;
    const timer = setTimeout(
      () => this.stop(new Problem('The sandbox stopped answering, so it was ended.')),
      deadlineMs,
    );
    try {
      return schema.parse(await this.rpc.$call<Operation>(operation, request));
    } finally {
      clearTimeout(timer);
    }
  }

  /** Returns when every process inside is gone. Calls in flight reject with `reason`. */
  async stop(reason: unknown): Promise<void> {
    const isRunning = !this.ended && this.child.exitCode === null && this.child.signalCode === null;
    const info = isRunning && this.infoFile && existsSync(this.infoFile) ? readFileSync(this.infoFile, 'utf8') : '';
    const first = Number(/"child-pid": *(\d+)/.exec(info)?.[1]);
    this.fail(reason);
    if (this.child.connected) this.child.disconnect();
    // The kernel ends a PID namespace with its first process, and only then tells bubblewrap.
    if (first) killIfAlive(first);
    const timer = setTimeout(() => this.child.kill('SIGKILL'), 10_000);
    await this.exited;
    clearTimeout(timer);
  }

  private cause(): string {
    return this.stderr.trim() || 'a command killed every process in it. End processes by their ids.';
  }

  private fail(reason: unknown): void {
    this.ended ??= reason;
    this.rpc.$rejectPendingCalls(({ reject }) => reject(this.ended));
  }
}

function killIfAlive(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}
