import { createHash } from 'node:crypto';
import { imageBlock, whyTooLarge } from '../../../agent/image.ts';
import { messageOf } from '../../../domain/problem.ts';

const MAX_IMAGES = 5;
const FETCH_MS = 20_000;
const SOURCE = /<img\b(?![^>]*\sclass="emoji")[^>]*?\ssrc="([^"]+)"/g;

/** GitHub serves attachments, and proxies all other images, from its own hosts. No other host is ever asked. */
function isGitHubs(url: URL, apiUrl: string): boolean {
  const api = new URL(apiUrl);
  if (url.origin === api.origin) return true;
  const domain = api.hostname === 'api.github.com' ? 'githubusercontent.com' : api.hostname;
  return url.protocol === 'https:' && url.hostname.endsWith(`.${domain}`);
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

/** The images of a rendered issue. Its URLs are signed, so they are fetched with no token. */
export async function imagesIn(
  html: string,
  apiUrl: string,
  keep: (name: string, bytes: Buffer) => Promise<unknown>,
): Promise<{ images: string[]; warnings: string[] }> {
  const sources = [...new Set([...html.matchAll(SOURCE)].map(([, source = '']) => source.replaceAll('&amp;', '&')))];
  const images: string[] = [];
  const warnings = sources.length > MAX_IMAGES ? [`Only the first ${MAX_IMAGES} of the issue’s images were read.`] : [];
  for (const [index, source] of sources.slice(0, MAX_IMAGES).entries()) {
    try {
      const bytes = await download(new URL(source), apiUrl);
      const name = `image/${createHash('sha256').update(bytes).digest('hex')}`;
      await keep(name, bytes);
      images.push(name);
    } catch (error) {
      warnings.push(`Image ${index + 1} of the issue was skipped: ${messageOf(error)}.`);
    }
  }
  return { images, warnings };
}
