import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { Socket } from 'node:net';
import path from 'node:path';
import type { Captured } from '../output.ts';
import { attempt, config } from './config.ts';

const { O_NONBLOCK, O_RDONLY, O_WRONLY } = fs.constants;
const sparePipes: { reader: number; writer: number }[] = [];
let pipeCount = 0;

/** Named pipes, because Node's own are sockets, on which "> /dev/stderr" fails. Making them costs a process. */
export function makePipes(): void {
  const fifos = Array.from({ length: 24 }, () => path.join(config.scratch, `pipe.${++pipeCount}`));
  execFileSync('mkfifo', fifos, { cwd: '/', env: { PATH: config.path } });
  for (const fifo of fifos) {
    sparePipes.push({ reader: fs.openSync(fifo, O_RDONLY | O_NONBLOCK), writer: fs.openSync(fifo, O_WRONLY) });
    fs.unlinkSync(fifo);
  }
}

/** Keeps the start and the end of what is written to `writer`, `limit` bytes in all. */
export function capture(limit: number): { writer: number; finish(): Captured } {
  const pipe = sparePipes.pop();
  if (!pipe) {
    makePipes();
    return capture(limit);
  }
  const half = Math.ceil(limit / 2);
  const head: Buffer[] = [];
  const tail: Buffer[] = [];
  let total = 0;
  let tailBytes = 0;
  const keep = (chunk: Buffer): void => {
    const room = Math.max(0, half - total);
    total += chunk.length;
    if (room > 0) head.push(chunk.subarray(0, room));
    if (room >= chunk.length) return;
    tail.push(chunk.subarray(room));
    tailBytes += chunk.length - room;
    while (tail[0] && tailBytes - tail[0].length >= half) tailBytes -= tail.shift()?.length ?? 0;
  };
  const stream = new Socket({ fd: pipe.reader, writable: false }).on('data', keep).on('error', () => {});
  // Does not wait for the end: a background job may hold the pipe. What it writes later is read and dropped.
  const finish = (): Captured => {
    for (let reads = 0; reads < 32 && !stream.destroyed; reads++) {
      const buffer = Buffer.allocUnsafe(65536);
      const count = attempt(() => fs.readSync(pipe.reader, buffer));
      if (!count) break;
      keep(buffer.subarray(0, count));
    }
    stream.off('data', keep).resume();
    return { head: Buffer.concat(head), tail: Buffer.concat(tail).subarray(-half), total };
  };
  return { writer: pipe.writer, finish };
}
