import { z } from 'zod';
import { formatId } from '../records/ids.ts';
import { halfWidth } from '../text/text.ts';
import { withHyphens } from './mistakes.ts';

export const Target = z.object({ kind: z.enum(['story', 'ticket']), id: z.string() });
export type Target = z.infer<typeof Target>;

/** The Story or ticket that a word names. */
export function targetIn(word: string): Target | undefined {
  const [, kind, digits = '', suffix = ''] =
    /^[[`]?([ST])-(\d{1,12})([a-z]?)[\]`]?[.,]?$/i.exec(withHyphens(halfWidth(word))) ?? [];
  if (kind?.toUpperCase() === 'S') return { kind: 'story', id: `S-${digits}${suffix.toLowerCase()}` };
  return kind && !suffix ? { kind: 'ticket', id: formatId('T', Number(digits)) } : undefined;
}
