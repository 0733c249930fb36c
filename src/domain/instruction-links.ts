import { blockByLine, LINE_BREAK } from './text/markdown-blocks.ts';

/** A file this short that names another says little but "read that". */
const POINTER_CHARS = 500;

const IMPORT = /(?<=^|[\s(*_])@((?:\\ |[^\s`])+)/g;
const LINK = /\]\(\s*<([^<>\n]+)>/g;

/** A name may end a sentence, or point at a heading. */
function spellingsOf(word: string): string[] {
  const name = word.replaceAll('\\ ', ' ');
  return [
    name,
    name
      .replace(/#.*/, '')
      .replace(/[.,;:!?)*_]{1,8}$/, '')
      .replaceAll('%20', ' '),
  ];
}

/** The paths that an instruction file may mean to bring in. Most that name no file are a person's or a package's name. */
export function pathsNamedIn(text: string): string[] {
  const blocks = blockByLine(text);
  const prose = text
    .split(LINE_BREAK)
    .filter((_, line) => !['fence', 'code'].includes(blocks[line]?.kind ?? ''))
    .map((line) => line.replace(/`[^`]*`/g, ''))
    .join('\n');
  const imported = [...prose.matchAll(IMPORT)].flatMap(([, word = '']) => spellingsOf(word));
  if (text.length > POINTER_CHARS) return imported;
  const words = [...[...text.matchAll(LINK)].map(([, path = '']) => path), ...text.split(/[\s()[\]<>`"'*]+/)];
  const mentioned = words.flatMap(spellingsOf).filter((name) => /\.md[cx]?$/i.test(name));
  // Where symlinks are off, as on Windows, git writes one as a file that holds its target.
  return [...imported, ...mentioned, text.trim()];
}
