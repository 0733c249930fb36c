import MarkdownIt, { type StateInline } from 'markdown-it';
import { withoutInvisible } from './invisible.ts';
import { type Block, blocksOf, LINE_BREAK } from './markdown-blocks.ts';
import { oneLine } from './text.ts';

type Range = readonly [start: number, end: number];

const TAG = /<[a-z][a-z0-9-]*(?:\s+[a-z_:][\w.:-]*(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'=<>`]+))?){1,30}\s*\/?>/iy;
const ATTRIBUTE = /(?<!\s)\s+([\w.:-]+)\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'=<>`]+)/g;
const SHOWN_ATTRIBUTES = ['href', 'src', 'alt', 'width', 'height'];
const MASK = '\0';

/** Finds the parts of HTML that a browser does not draw. */
class HiddenHtml {
  readonly ranges: Range[] = [];
  readonly #text: string;
  readonly #missingClosers = new Set<string>();

  constructor(text: string) {
    this.#text = text;
  }

  /** Notes what the `<` at `start` hides, and gives the offset after it; undefined if it opens nothing. */
  take(start: number): number | undefined {
    const opening = this.#text.slice(start, start + 3);
    if (this.#text.startsWith('<!--', start)) return this.#hideUpTo('-->', start);
    if (opening.startsWith('<?')) return this.#hideUpTo('?>', start);
    if (opening === '<![') return this.#hideUpTo(']]>', start);
    if (/^<![a-z]/i.test(opening)) return this.#hideUpTo('>', start);

    TAG.lastIndex = start;
    const [tag] = TAG.exec(this.#text) ?? [];
    for (const { 0: attribute, 1: name = '', index } of tag?.matchAll(ATTRIBUTE) ?? []) {
      if (!SHOWN_ATTRIBUTES.includes(name.toLowerCase()))
        this.ranges.push([start + index, start + index + attribute.length]);
    }
    return tag === undefined ? undefined : start + tag.length;
  }

  #hideUpTo(closer: string, start: number): number | undefined {
    const at = this.#missingClosers.has(closer) ? -1 : this.#text.indexOf(closer, start + 2);
    if (at < 0) {
      this.#missingClosers.add(closer);
      return undefined;
    }
    this.ranges.push([start, at + closer.length]);
    return at + closer.length;
  }
}

// The parser decides which `<` are outside code spans, escapes and links. It reads an image as `!` and a link.
const inlineParser = new MarkdownIt('zero', { html: true }).enable([
  'escape',
  'backticks',
  'link',
  'autolink',
  'html_inline',
]);
inlineParser.inline.ruler.before('autolink', 'hidden_html', (state: StateInline, isLookingAhead: boolean): boolean => {
  if (isLookingAhead || state.src[state.pos] !== '<') return false;
  const end = (state.env.html as HiddenHtml).take(state.pos);
  if (end !== undefined) state.pos = end;
  return end !== undefined;
});

function hiddenInline(text: string): Range[] {
  const html = new HiddenHtml(text);
  if (text.includes('<')) inlineParser.inline.parse(text, inlineParser, { html }, []);
  return html.ranges;
}

/** In raw HTML, backticks mean nothing, and a comment that is left open hides all that follows. */
function hiddenInHtml(text: string): { ranges: Range[]; isLeftOpen: boolean } {
  const html = new HiddenHtml(text);
  for (let at = text.indexOf('<'); at >= 0; ) {
    const end = html.take(at);
    if (end === undefined && /^<[!?]/.test(text.slice(at, at + 2))) {
      return { ranges: [...html.ranges, [at, text.length]], isLeftOpen: text.startsWith('<!--', at) };
    }
    at = text.indexOf('<', end ?? at + 1);
  }
  return { ranges: html.ranges, isLeftOpen: false };
}

function masked(text: string, ranges: readonly Range[]): string {
  let [result, done] = ['', 0];
  for (const [start, end] of ranges) {
    result += text.slice(done, start) + text.slice(start, end).replace(/[^\r\n]/g, MASK);
    done = end;
  }
  return result + text.slice(done);
}

const maskedFrom = (text: string, start: number): string => masked(text, [[start, text.length]]);

interface Piece {
  kind: Block['kind'];
  text: string;
}

/** The whole text, cut at its blocks. What lies between them gets the strictest reading, that of HTML. */
function piecesOf(markdown: string): Piece[] {
  const lineStarts = [0, ...[...markdown.matchAll(LINE_BREAK)].map(({ 0: end, index }) => index + end.length)];
  const pieces: Piece[] = [];
  let done = 0;
  for (const { kind, start, end } of blocksOf(markdown)) {
    const [from = markdown.length, to = markdown.length] = [lineStarts[start], lineStarts[end]];
    pieces.push({ kind: 'html', text: markdown.slice(done, from) }, { kind, text: markdown.slice(from, to) });
    done = to;
  }
  return [...pieces, { kind: 'html', text: markdown.slice(done) }];
}

function withHtmlMasked(pieces: Piece[]): Piece[] {
  let isInComment = false;
  const mask = ({ kind, text }: Piece): string => {
    if (kind === 'html') {
      const opener = isInComment ? '<!-- ' : '';
      const { ranges, isLeftOpen } = hiddenInHtml(opener + text);
      isInComment = isLeftOpen;
      return masked(opener + text, ranges).slice(opener.length);
    }
    if (isInComment) return maskedFrom(text, 0);
    if (kind === 'fence' || kind === 'code') return text;
    const spans = kind === 'row' || kind === 'header' ? text.split(/(?<!\\)(?=\|)/) : [text];
    return spans.map((span) => masked(span, hiddenInline(span))).join('');
  };
  return pieces.map((piece) => ({ ...piece, text: mask(piece) }));
}

/** A link definition or footnote shows only where it is used, and a definition's title not even there. */
function withDefinitionsMasked(pieces: Piece[]): string[] {
  const labelOf = (label: string): string => oneLine(label).toLowerCase();
  const prose = pieces.filter(({ kind }) => kind !== 'definition' && kind !== 'fence' && kind !== 'code');
  const uses = prose.flatMap(({ text }) => [...text.matchAll(/\[([^[\]]+)\](?!:)/g)]);
  const used = new Set(uses.map(([, label = '']) => labelOf(label)));
  return pieces.map(({ kind, text }) => {
    if (kind === 'definition') {
      const [address = '', label = ''] = /^[^[]*\[([^[\]]+)\]:\s*\S+/.exec(text) ?? [];
      return maskedFrom(text, used.has(labelOf(label)) ? address.length : text.indexOf('['));
    }
    const footnotes = kind === 'paragraph' ? [...text.matchAll(/^ {0,3}\[(\^[^[\]\s]+)\]:.*/gm)] : [];
    const unused = footnotes.filter(([, label = '']) => !used.has(labelOf(label)));
    return masked(
      text,
      unused.map(({ 0: note, index }) => [index, index + note.length]),
    );
  });
}

/** The Markdown with each hidden character overwritten by a control character, so that every offset still holds. */
export function maskHidden(markdown: string): string {
  const mayHide = /<|\]:/.test(markdown);
  return mayHide ? withDefinitionsMasked(withHtmlMasked(piecesOf(markdown))).join('') : markdown;
}

/** What a person sees of the rendered Markdown, still as Markdown. Lines keep their numbers and end in LF. */
export function visibleText(markdown: string): string {
  return withoutInvisible(maskHidden(markdown).replace(LINE_BREAK, '\n')).replace(
    // Tag characters, written as entities, are as unseen as the characters and as readable to a model.
    /&#(?:x0*e0[01][0-9a-f]{2}|0*917[5-9]\d\d);/gi,
    '',
  );
}
