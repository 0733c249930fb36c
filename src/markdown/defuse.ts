import { stripVTControlCharacters } from 'node:util';
import { withoutInvisible } from '../domain/text/invisible.ts';

/** GitHub and git ignore Markdown's escapes when they look for these phrases; a zero-width space stops them. */
export const BREAK = '\u200B';

const ISSUE = String.raw`(?:[\w.-]{1,100}/[\w.-]{1,100})?#\d|gh-\d|https?://`;
const CLOSING_KEYWORD = new RegExp(
  String.raw`(?<![a-z])(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=[\s:*_~\x60[(<\\]*(?:${ISSUE}))`,
  'gi',
);
const TRAILER =
  /(?<=^[^\p{L}\p{N}\n]{0,20})(?:ticket|sprint|skip-checks)(?=[ \t]*:)|(?:ticket|sprint)(?=:\s*[TS]-\d)|-by(?=[ \t]*:)/gimu;

const broken = (word: string): string => word.slice(0, 2) + BREAK + word.slice(2);

/** Without colours, control and direction-changing characters, and with LF as the only line end. */
export const printable = (text: string): string =>
  withoutInvisible(stripVTControlCharacters(text).replace(/\r\n?|[\u0085\u2028\u2029]/g, '\n'));

/** Disarms what acts even inside code, because a squash merge copies a PR's raw body into the commit. */
export const defuse = (text: string): string =>
  text
    .replace(CLOSING_KEYWORD, broken)
    .replace(TRAILER, broken)
    .replace(/<!--(?=\s*(?:sprintwright|$))/gi, broken)
    .replace(/\[(?=(?:skip[ -](?:ci|actions)|(?:ci|actions)[ -]skip|no[ -]ci)\])/gi, `[${BREAK}`);

/** An address such as `a@example.com` mentions nobody, and is left alone. */
export const withoutMentions = (text: string): string => text.replace(/(?<![A-Za-z0-9])@(?=[\w*])/g, `@${BREAK}`);
