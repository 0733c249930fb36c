import { wellFormed } from './text.ts';

const JOINING_SCRIPTS = ['Arab', 'Syrc', 'Mong', 'Nkoo', 'Deva', 'Beng', 'Guru', 'Gujr', 'Orya', 'Taml', 'Telu']
  .concat(['Knda', 'Mlym', 'Sinh', 'Tibt', 'Mymr', 'Khmr'])
  .map((script) => `\\p{scx=${script}}`)
  .join('');

/** A single joiner or selector where it changes what is drawn. Longer runs could spell out a hidden message. */
const NEEDED = [
  // The flags of England, Scotland and Wales are the only emoji made of tag characters.
  String.raw`\u{1F3F4}\u{E0067}\u{E0062}[\u{E0061}-\u{E007A}]{3}\u{E007F}`,
  String.raw`(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\uFE0F?)\u200D(?=\p{Extended_Pictographic})`,
  String.raw`(?<=\p{Extended_Pictographic})[\uFE0E\uFE0F]|(?<=[#*0-9])\uFE0F(?=\u20E3)`,
  String.raw`(?<=[${JOINING_SCRIPTS}])(?<!\p{DI})[\u200C\u200D\u180B-\u180F]`,
  String.raw`(?<=\p{Ideographic})[\uFE00-\uFE02\u{E0100}-\u{E011F}]`,
].join('|');

const INVISIBLE = new RegExp(String.raw`(${NEEDED})|\x1B\[[\d;]*m|[\p{DI}\uFFF9-\uFFFB]|(?![\t\n\r])\p{Cc}`, 'gu');

/** Unicode's own limit for safe text. Normalising a longer run of marks takes quadratic time. */
const PILED_MARKS = /([\p{M}\uFF9E\uFF9F]{30})[\p{M}\uFF9E\uFF9F]+/gu;

/** Drops terminal colours and control, zero-width, tag and direction-changing characters, and makes the rest well-formed Unicode. */
export const withoutInvisible = (text: string): string =>
  wellFormed(text).replace(INVISIBLE, '$1').replace(PILED_MARKS, '$1');
