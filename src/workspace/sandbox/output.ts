import { StringDecoder } from 'node:string_decoder';
import { z } from 'zod';

const capturedSchema = z.object({ head: z.instanceof(Buffer), tail: z.instanceof(Buffer), total: z.number() });
export type Captured = z.infer<typeof capturedSchema>;

export const rawResultSchema = z.object({
  exitCode: z.number(),
  timedOut: z.boolean(),
  outOfMemory: z.boolean(),
  stdout: capturedSchema,
  stderr: capturedSchema,
});
export type RawResult = z.infer<typeof rawResultSchema>;

export const droppedBytes = ({ head, tail, total }: Captured): number => total - head.length - tail.length;

export const bytesOf = ({ head, tail }: Captured): Buffer => Buffer.concat([head, tail]);

/** Where the middle was dropped, both cuts fall at whole characters. */
export function textOf(captured: Captured): string {
  const dropped = droppedBytes(captured);
  if (dropped === 0) return bytesOf(captured).toString();
  const tail = captured.tail.toString().replace(/^\uFFFD+/, '');
  return `${new StringDecoder().write(captured.head)}\n[${dropped} bytes of output were dropped here]\n${tail}`;
}
