import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import { describe, expect, it } from 'vitest';
import { fit as fitTo } from '../../src/markdown/fit.ts';
import { bullets, code, details, fence, plain, prose, table, text } from '../../src/markdown/markdown.ts';

const PARTS = [
  ...['\n', '\n\n', '\r', '\u2028', ' ', '    ', '\t', 'a', '1. ', '😀', '\ud83d', '\u200B', '\u001B[31m'],
  ...[
    '`',
    '``',
    '```',
    '~~~',
    '\\',
    '|',
    '*',
    '**',
    '_',
    '#',
    '# ',
    '> ',
    '- ',
    '---',
    '===',
    ':-:',
    '$',
    '&lt;',
    '&#64;',
  ],
  ...[
    '[',
    ']',
    '[a]: b',
    '[^a]',
    '[ ] ',
    '![a](https://e.com/a.png)',
    '<img src=x>',
    '</details>',
    'https://e.com/',
    'www.e.com',
  ],
  ...[
    '@',
    '@octocat',
    'Fixes',
    'closes: ',
    ' #1',
    'Ticket: T-0009',
    'Co-authored-by: a',
    '<!--',
    ' sprintwright',
    '[skip ci]',
  ],
];
const hostile = fc.array(fc.constantFrom(...PARTS), { maxLength: 12, size: 'max' }).map((parts) => parts.join(''));
const forAll = (check, ...more) => fc.assert(fc.property(hostile, ...more, check), { seed: 1, numRuns: 300 });

const parse = (markdown) => fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];
const typesOf = (nodes) => nodes.map(({ type }) => type);
const shown = (node) => node.value ?? node.children.map(shown).join('');
const MENTION = /(?<![a-z0-9])@[a-z0-9]/i;

function expectInertRaw(raw) {
  expect(raw.isWellFormed()).toBe(true);
  expect(raw).not.toMatch(/\b(?:fixes|closes):?\s*(?:#\d|https:)/i);
  expect(raw).not.toMatch(/^\s*(?:Ticket|Co-authored-by):/im);
  expect(raw).not.toMatch(/<!--\s*sprintwright|\[skip ci\]/);
}

/** Bare URLs may become links; nothing else may become a node outside `allowed`. */
function expectInert(markdown, allowed) {
  expectInertRaw(markdown);
  const nodes = nodesOf(parse(markdown));
  const isBareUrl = (node) => node.type === 'link' && node.url.endsWith(shown(node));
  expect(
    typesOf(nodes.filter((node) => !isBareUrl(node) && !['root', 'paragraph', 'text', ...allowed].includes(node.type))),
  ).toEqual([]);
  const outsideLinks = nodes.filter(({ type }) => type !== 'link').flatMap(({ children = [] }) => children);
  for (const { value } of outsideLinks.filter(({ type }) => type === 'text')) expect(value).not.toMatch(MENTION);
  return nodes;
}

describe('whatever it is given', () => {
  it('text stays text in a paragraph, a heading and a bullet', () => {
    forAll((source) => {
      expectInert(text(source), []);
      const [, heading] = expectInert(`## ${text(source)}`, ['heading']);
      expect(shown(heading)).toBe(shown(parse(text(source))));
      expect(
        typesOf(expectInert(bullets([text(source)]), ['list', 'listItem'])).filter((type) => type === 'list'),
      ).toHaveLength(1);
    });
  });

  it('text shows what was typed', () => {
    forAll((source) => {
      fc.pre(!/https:|www\.|\ud83d(?!\ude00)|\[31m/.test(source));
      const seen = (value) => value.replaceAll('\u200B', '').replace(/\s+/g, ' ').trim();
      expect(seen(shown(parse(text(source))))).toBe(seen(source));
    });
  });

  it('prose has only paragraphs, lists, bold and code, and ends where it ends', () => {
    forAll((source) => {
      const [root] = expectInert(`${prose(source)}\n\nend`, ['list', 'listItem', 'strong', 'inlineCode', 'code']);
      expect(root.children.at(-1)).toMatchObject({ type: 'paragraph', children: [{ value: 'end' }] });
    });
  });

  it('code and a fence are one node each', () => {
    forAll((source) => {
      expect(typesOf(expectInert(code(source), ['inlineCode']))).toEqual(['root', 'paragraph', 'inlineCode']);
      expect(typesOf(expectInert(`${fence(source, source)}\nend`, ['code']))).toEqual([
        'root',
        'code',
        'paragraph',
        'text',
      ]);
    });
  });

  it('a table keeps its cells', () => {
    forAll((source) => {
      const markdown = table(['a', 'b', 'c'], [[text(source), code(source, { inTable: true }), 'end']]);
      const [, { children: rows }] = expectInert(markdown, ['table', 'tableRow', 'tableCell', 'inlineCode']);
      expect(rows.map((row) => row.children.length)).toEqual([3, 3]);
      expect(typesOf(rows[1].children[1].children)).toEqual(['inlineCode']);
    });
  });

  it('a summary holds no tag but ours', () => {
    forAll((source) => {
      const [opening] = parse(details(`${text(source)} ${code(source)}`, 'body')).children;
      expect(opening.value.match(/<[^>]*>/g)).toEqual(['<details>', '<summary>', '<code>', '</code>', '</summary>']);
      expect(opening.value.replace(/<code>.*/, '')).not.toMatch(MENTION);
    });
  });

  it('a commit message does nothing but describe', () => {
    forAll((source) => {
      const message = `Fixes: ${plain(source)}\n\n${plain(source)}`;
      expectInertRaw(message);
      expect(message).not.toMatch(MENTION);
      expect(message).not.toMatch(/^---(?:\s|$)/m);
    });
  });
});

describe('ordinary text', () => {
  it.each([
    'Export max_size (v1.2), a > b & c: 100% for $5!',
    'Mail a@example.com about #12',
    '--dry-run',
    '下書き「保存」',
  ])('%j is left alone', (source) => {
    expect([text(source), prose(source), plain(source)]).toEqual([source, source, source]);
  });

  it('keeps its paragraphs, bullets, bold and code in prose', () => {
    const source = 'Use `a<b> @c` **now**.\n\n- one\n   - two\n\n1. three\n\n```ts\n  let a;\n```';
    expect(prose(source)).toBe(source);
  });

  it.each(['**`BEGIN;`** comes first', 'It is **not `a * b`, ever**.', '`**a**` and `b**`'])(
    'keeps bold and code apart in %j',
    (source) => expect(prose(source)).toBe(source),
  );

  it('keeps commands exact in code', () => {
    expect(code('npm i  @scope/a | cat')).toBe('`npm i  @scope/a | cat`');
    expect(fence('\u001B[32mok\u001B[0m\r\n```\n', 'sh')).toBe('````sh\nok\n```\n````');
  });

  it('shows no backslashes in a summary', () => {
    expect(details(text('[a] *b* <c>'), 'x')).toBe('<details>\n<summary>[a] *b* &lt;c></summary>\n\nx\n\n</details>');
  });
});

describe('fit', () => {
  const [marker, trailers] = ['<!-- sprintwright:pr -->\n', 'Closes #4\n\nTicket: T-0001\nSprint: S-0001'];

  it('leaves what fits', () => {
    expect(fitTo('abc', 3)).toBe('abc');
  });

  it('fills the room, closes what is open and says what it cut', () => {
    const result = fitTo(`${marker}${details('Log', fence('😀'.repeat(50_000)))}\n\n${trailers}`, 65_536);
    expect(result.length).toBeGreaterThan(65_500);
    expect(result).toMatch(/😀\n```\n\n<\/details>\n\n_34\d{3} characters were cut/u);
  });

  it('keeps the marker, the trailers and the limit, and lets nothing out', () => {
    const check = (source, limit) => {
      const section = [`${text(source)} ${code(source)}`, details('Log', bullets([fence(source)])), prose(source)];
      const result = fitTo(`${marker}${Array(4).fill(section).flat().join('\n\n')}\n\n${trailers}`, limit);
      expect(result.length).toBeLessThanOrEqual(limit);
      expect([result.isWellFormed(), result.startsWith(marker), result.endsWith(trailers)]).toEqual([true, true, true]);
      const root = parse(result);
      expect(shown(root.children.at(-1))).toBe('Ticket: T-0001\nSprint: S-0001');
      const html = nodesOf(root)
        .flatMap(({ type, value }) => (type === 'html' ? value : []))
        .join('');
      expect(
        html.replaceAll('<details>\n<summary>Log</summary></details>', '').replace('<details></details>', ''),
      ).toBe(marker.trim());
      expect(typesOf(nodesOf(root))).not.toContain('image');
    };
    forAll(check, fc.integer({ min: 130, max: 500 }));
  });

  it('keeps even a limit that is too small for the trailers', () => {
    expect(fitTo(`${'a'.repeat(99)}\n\n${trailers}`, 20).length).toBeLessThanOrEqual(20);
  });
});
