import { imageDimensionsFromData } from 'image-dimensions';
import { z } from 'zod';
import type { Block } from './model/model.ts';

/** The API takes 5 MB of base64. */
export const MAX_IMAGE_BYTES = 3_750_000;

const SIGNATURES = [
  ['image/png', /^89504e47/],
  ['image/jpeg', /^ffd8ff/],
  ['image/gif', /^474946383[79]61/],
  ['image/webp', /^52494646.{8}57454250/],
] as const;

/** The API refuses a media type that does not match the bytes, so a name or header cannot be trusted for it. */
export function imageBlock(bytes: Buffer): Extract<Block, { type: 'image' }> | undefined {
  const start = bytes.toString('hex', 0, 12);
  const type = SIGNATURES.find(([, signature]) => signature.test(start))?.[0];
  return type && { type: 'image', source: { type: 'base64', media_type: type, data: bytes.toString('base64') } };
}

const MAX_PIXELS = 8000;

/** In pixels, or 0 where the bytes do not say. */
export function longestSideOf(bytes: Buffer): number {
  const size = imageBlock(bytes.subarray(0, 12)) && imageDimensionsFromData(bytes);
  return size ? Math.max(size.width, size.height) : 0;
}

/** Why the API would refuse an image, and with it every later turn. */
export function whyTooLarge(bytes: Buffer): string | undefined {
  if (bytes.length > MAX_IMAGE_BYTES) return 'is over 3.75 MB';
  return longestSideOf(bytes) > MAX_PIXELS ? `has a side of over ${MAX_PIXELS} pixels` : undefined;
}

export interface Image {
  format: string;
  bytes: Buffer;
}

const Shown = z.object({ source: z.object({ media_type: z.string(), data: z.string() }) });

/** The images that tools gave back, in order. */
export const imagesIn = (results: readonly Block[]): Image[] =>
  results
    .flatMap((block): unknown[] => (block.type === 'tool_result' && Array.isArray(block.content) ? block.content : []))
    .flatMap((part) => Shown.safeParse(part).data?.source ?? [])
    .map(({ media_type: type, data }) => ({ format: type.replace('image/', ''), bytes: Buffer.from(data, 'base64') }));
