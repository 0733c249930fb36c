import { Problem } from '../../../domain/problem.ts';
import { redact } from '../../../domain/secrets.ts';
import { wellFormed } from '../../../domain/text/text.ts';
import { fit as fitted } from '../../../markdown/fit.ts';
import { type Rewrite, withOwnLines } from '../../../markdown/own-lines.ts';

const BODY_CHARS = 65_536;
const LEAST_CHARS = 500;
const CHECK_BYTES = 65_535;

/** The one way out for text to GitHub: without secrets, and within the size limit. */
export const outgoing = async (markdown: string, limit = BODY_CHARS): Promise<string> =>
  fitted(wellFormed(await redact(markdown)), limit);

/** For a text that we may write again, and that people may edit. To fit, ours is cut and theirs never. */
export async function outgoingOver(markdown: string, rewrite: Rewrite = {}): Promise<string> {
  const earlier = rewrite.earlier && (await outgoing(rewrite.earlier));
  const whole = await outgoing(markdown);
  for (let limit = whole.length; limit >= LEAST_CHARS || limit === whole.length; ) {
    const text = withOwnLines(fitted(whole, limit), { ...rewrite, earlier });
    if (text.length <= BODY_CHARS) return text;
    // Each line that is cut shortens the mark too, so the excess says only roughly how much must go.
    limit -= Math.max(Math.ceil((text.length - BODY_CHARS) / 4), LEAST_CHARS);
  }
  throw new Problem(
    'What people added to a description or comment leaves no room for its update. Move some of it into a comment of its own.',
  );
}

/** A Check Run's limit counts bytes. */
export async function outgoingCheck(markdown: string): Promise<string> {
  let text = await outgoing(markdown, CHECK_BYTES);
  for (let limit = text.length; Buffer.byteLength(text) > CHECK_BYTES; ) {
    limit = Math.floor((limit * CHECK_BYTES) / Buffer.byteLength(text)) - 100;
    text = await outgoing(markdown, limit);
  }
  return text;
}

export const markerOf = (key: string): string => `<!-- sprintwright:${key} -->`;
