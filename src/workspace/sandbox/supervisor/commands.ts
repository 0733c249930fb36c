import { type StdioOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { constants } from 'node:os';
import { messageOf } from '../../../domain/problem.ts';
import type { RawResult } from '../output.ts';
import { capture } from './capture.ts';
import { attempt, config } from './config.ts';
import { endProcesses, MARK } from './processes.ts';

export interface Command {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  input?: Buffer;
  timeoutMs: number;
  outputBytes: number;
  isService?: boolean;
}

export const running = new Set<{ outOfMemory: boolean }>();
/** The mark of each process group that may still live, by its leader. */
const leaders = new Map<number, string>();
let commandCount = 0;

export async function run({ argv, cwd, env, input, timeoutMs, outputBytes, isService }: Command): Promise<RawResult> {
  const [stdout, stderr] = [capture(outputBytes), capture(outputBytes)];
  const mark = `${config.id}.${isService ? 'service' : 'command'}.${++commandCount}.`;
  const state = { exitCode: 126, timedOut: false, outOfMemory: false };
  let timer: NodeJS.Timeout | undefined;
  try {
    if (!attempt(() => fs.statSync(cwd).isDirectory())) throw new Error(`there is no folder ${cwd}`);
    const [program = '', ...args] = argv;
    const stdio: StdioOptions = [input ? 'pipe' : 'ignore', stdout.writer, stderr.writer];
    const child = spawn(program, args, { cwd, env: { ...env, [MARK]: mark }, stdio, detached: true });
    const { pid } = child;
    child.stdin?.on('error', () => {}).end(input);
    if (pid) leaders.set(pid, mark);
    running.add(state);
    timer = setTimeout(() => {
      state.timedOut = true;
      endProcesses(mark, pid);
    }, timeoutMs);
    const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
    state.exitCode = state.timedOut ? 124 : (code ?? 128 + constants.signals[signal]);
    if (pid && !attempt(() => process.kill(-pid, 0))) leaders.delete(pid);
  } catch (error) {
    fs.writeSync(stderr.writer, `Cannot start the command: ${messageOf(error)}\n`);
  }
  clearTimeout(timer);
  running.delete(state);
  for (const { writer } of [stdout, stderr]) fs.closeSync(writer);
  return { ...state, stdout: stdout.finish(), stderr: stderr.finish() };
}

function endMarked(start: string): void {
  endProcesses(start);
  for (const [leader, mark] of leaders) if (mark.startsWith(start)) attempt(() => process.kill(-leader, 'SIGKILL'));
}

export const endCommands = (): void => endMarked(`${config.id}.command.`);

/** With no sandbox, no namespace ends the services for us. */
export const endAll = (): void => endMarked(`${config.id}.`);
