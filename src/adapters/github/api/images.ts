import { createHash } from 'node:crypto';
import { imageBlock, whyTooLarge } from '../../../agent/image.ts';
import { messageOf } from '../../../domain/problem.ts';
import { webUrlOf } from './addresses.ts';

export const MAX_IMAGES = 5;
const FETCH_MS = 20_000;
const SOURCE = /<img\b(?![^>]*\sclass="emoji")[^>]*?\ssrc="([^"]+)"/g;

/** GitHub serves attachments, and proxies all other images, from its own hosts. No other host is ever asked. */
export function isGitHubs(url: URL, apiUrl: string): boolean {
  const web = new URL(webUrlOf(apiUrl));
  const isCom = web.hostname === 'github.com';
  // Only github.com keeps what people upload apart from its own pages.
  if (url.origin === new URL(apiUrl).origin || (!isCom && url.origin === web.origin)) return true;
  return url.protocol === 'https:' && url.hostname.endsWith(isCom ? '.githubusercontent.com' : `.${web.hostname}`);
}

async function download(url: URL, apiUrl: string): Promise<Buffer> {
  if (!isGitHubs(url, apiUrl)) throw new Error('GitHub does not host it');
  const response = await fetch(url, { redirect: 'error', signal: AbortSignal.timeout(FETCH_MS) });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  // GitHub itself refuses images over 10 MB, which bounds what is read here.
  const bytes = Buffer.from(await response.arrayBuffer());
  const excess = whyTooLarge(bytes);
  if (excess) throw new Error(`it ${excess}`);
  if (!imageBlock(bytes)) throw new Error('it is not a PNG, JPEG, GIF or WebP image');
  return bytes;
}

export const imageSources = (html: string): string[] => [
  ...new Set([...html.matchAll(SOURCE)].map(([, source = '']) => source.replaceAll('&amp;', '&'))),
];

/** The images of a rendered text. Its URLs are signed, so they are fetched with no token. */
export async function imagesIn(
  html: string,
  apiUrl: string,
  keep: (name: string, bytes: Buffer) => Promise<unknown>,
  { of = 'the issue', max = MAX_IMAGES } = {},
): Promise<{ images: string[]; warnings: string[] }> {
  const sources = imageSources(html);
  const images: string[] = [];
  const warnings = sources.length > max ? [`Only ${max} of the ${sources.length} images of ${of} were read.`] : [];
  for (const [index, source] of sources.slice(0, max).entries()) {
    try {
      const bytes = await download(new URL(source), apiUrl);
      const name = `image/${createHash('sha256').update(bytes).digest('hex')}`;
      await keep(name, bytes);
      images.push(name);
    } catch (error) {
      warnings.push(`Image ${index + 1} of ${of} was skipped: ${messageOf(error)}.`);
    }
  }
  return { images, warnings };
}
