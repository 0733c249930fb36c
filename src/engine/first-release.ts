import { brotliDecompressSync } from 'node:zlib';
import { z } from 'zod';
import type { Store } from './ports.ts';

// Reads the forms in which release 0.1.0 saved space. Nothing writes them now.

/** The field of a run's blobs in Redis that holds those which were packed. They outrank one of the same name beside it. */
export const ARCHIVE = '#archive';

const Index = z.array(z.tuple([z.string(), z.int()]));
const Fields = z.looseObject({ prompt: z.string().optional() });

/** A packed value is a zero byte, with which no JSON starts, and then Brotli. */
export const unpacked = (bytes: Buffer): Buffer => (bytes[0] === 0 ? brotliDecompressSync(bytes.subarray(1)) : bytes);

/** An archive is a packed line with each name and length, and then the bytes. */
export function archived(archive: Buffer, wanted: string): Buffer | undefined {
  const bytes = unpacked(archive);
  let start = bytes.indexOf('\n') + 1;
  for (const [name, length] of Index.parse(JSON.parse(bytes.toString('utf8', 0, start)))) {
    if (name === wanted) return Buffer.from(bytes.subarray(start, start + length));
    start += length;
  }
  return undefined;
}

/** A fork's opening named a document that held its system prompt and tools. */
export async function withPrompt(store: Store, opening: Buffer): Promise<Buffer> {
  const { prompt, ...own } = Fields.parse(JSON.parse(opening.toString()));
  if (!prompt) return opening;
  const stored = await store.read(prompt);
  if (!stored) throw new Error(`The store no longer has ${prompt}`);
  return Buffer.from(JSON.stringify({ ...own, ...Fields.parse(stored.value) }));
}
