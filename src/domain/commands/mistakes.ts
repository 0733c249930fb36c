import { Problem } from '../problem.ts';
import { nearest } from '../text/nearest.ts';
import { inCode } from '../text/text.ts';

export const withHyphens = (text: string): string => text.replace(/[\p{Pd}−ー_]/gu, '-');

export const unknown = (what: string, typed: string, known: readonly string[]): Problem =>
  new Problem(`${inCode(typed)} is not ${what}. Did you mean ${inCode(nearest(typed, known) ?? '')}?`);
