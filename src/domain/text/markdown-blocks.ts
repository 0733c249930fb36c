import MarkdownIt, { type Token } from 'markdown-it';

export interface Block {
  kind: 'paragraph' | 'heading' | 'header' | 'row' | 'fence' | 'code' | 'html' | 'definition' | 'rule';
  /** Its lines, counted from 0. `end` is the first line after it. */
  start: number;
  end: number;
  quoted: boolean;
  /** Of a heading, 1 to 6. */
  rank: number;
  /** Of a fence. */
  language: string;
  content: string;
}

const KINDS: Record<string, Block['kind']> = {
  paragraph_open: 'paragraph',
  heading_open: 'heading',
  tr_open: 'row',
  fence: 'fence',
  code_block: 'code',
  html_block: 'html',
  reference_definition: 'definition',
  hr: 'rule',
};

// markdown-it rather than micromark, which takes minutes over some inputs that fit in an issue.
const parser = new MarkdownIt({ html: true, maxNesting: 40 });

export const LINE_BREAK = /\r\n?|\n/g;

/** The blocks that hold text, in order. Lines nested absurdly deep belong to none. */
export function blocksOf(markdown: string): Block[] {
  const tokens: Token[] = [];
  parser.block.parse(markdown.replace(/^\uFEFF/, '').replace(LINE_BREAK, '\n'), parser, {}, tokens);
  let quotes = 0;
  return tokens.flatMap(({ type, map, tag, info, content, nesting }, index): Block[] => {
    if (tag === 'blockquote') quotes += nesting;
    const kind = tokens[index - 1]?.type === 'thead_open' ? 'header' : KINDS[type];
    if (!kind || !map) return [];
    const rank = kind === 'heading' ? Number(tag.slice(1)) : 0;
    return [
      { kind, start: map[0], end: map[1], quoted: quotes > 0, rank, language: info.trim().toLowerCase(), content },
    ];
  });
}

/** For each line, the block that it is in. */
export function blockByLine(markdown: string): (Block | undefined)[] {
  const byLine: Block[] = [];
  for (const block of blocksOf(markdown)) {
    for (let line = block.start; line < block.end; line++) byLine[line] = block;
  }
  return byLine;
}
