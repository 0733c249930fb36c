import { promisify } from 'node:util';
import { brotliCompress, brotliDecompressSync, constants } from 'node:zlib';
import { z } from 'zod';

const QUICK = 5;
/** It saves a tenth and takes twenty times as long, which is worth it for a small archive that is seldom written. */
const THOROUGH = 10;
const LARGEST_THOROUGH = 256 * 1024;
/** No JSON starts with it. */
const MARK = 0;

const Index = z.array(z.tuple([z.string(), z.int()]));

export const isPacked = (bytes: Buffer): boolean => bytes[0] === MARK;

export async function pack(bytes: Buffer, quality = QUICK): Promise<Buffer> {
  const params = { [constants.BROTLI_PARAM_QUALITY]: quality };
  return Buffer.concat([Buffer.of(MARK), await promisify(brotliCompress)(bytes, { params })]);
}

export const unpack = (bytes: Buffer): Buffer => (isPacked(bytes) ? brotliDecompressSync(bytes.subarray(1)) : bytes);

/** A line with each name and length, and then the bytes. Together, what the blobs repeat is kept once. */
export function packAll(blobs: ReadonlyMap<string, Buffer>): Promise<Buffer> {
  const sorted = [...blobs].sort(([a], [b]) => (a < b ? -1 : 1));
  const index = JSON.stringify(sorted.map(([name, bytes]) => [name, bytes.length]));
  const all = Buffer.concat([Buffer.from(`${index}\n`), ...sorted.map(([, bytes]) => bytes)]);
  return pack(all, all.length > LARGEST_THOROUGH ? QUICK : THOROUGH);
}

export function unpackAll(packed: Buffer): Map<string, Buffer> {
  const bytes = unpack(packed);
  const blobs = new Map<string, Buffer>();
  let start = bytes.indexOf('\n') + 1;
  for (const [name, length] of Index.parse(JSON.parse(bytes.toString('utf8', 0, start)))) {
    blobs.set(name, bytes.subarray(start, start + length));
    start += length;
  }
  return blobs;
}
