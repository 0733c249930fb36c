import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, it } from 'vitest';
import { visibleText } from '../../src/domain/text/visible-text.ts';

it.each([
  ['a <!-- x --> b', 'a  b'],
  ['a\r\n<!--\r\nx\r\n\r\nx\r\n-->\r\nb', 'a\n\n\n\n\n\nb'],
  ['a\n\n<!-- never closed\n\nx', 'a\n\n\n\n'],
  ['<div><!-- x\n\nx\n\n```\nx\n```', '<div>\n\n\n\n\n\n'],
  ['<div>\n```\n<!-- x -->\n```\n</div>', '<div>\n```\n\n```\n</div>'],
  ['- ```\n<!-- x -->', '- ```\n'],
  ['\\`<!-- x -->`', '\\``'],
  ['[a](`) <!-- x --> `', '[a](`)  `'],
  ['| a | b |\n|-|-|\n| ` | <!-- x --> ` |', '| a | b |\n|-|-|\n| ` |  ` |'],
  ['a <?x?> <!X x> <![CDATA[x]]>', 'a   '],
  ['a <img src="u" data-note="x">', 'a <img src="u">'],
  ['[//]: # (x)\n[note]: <> "x\nx"\n\na', '\n\n\n\na'],
  ['See [it].\n\n[it]: /u "x"', 'See [it].\n\n[it]: /u'],
  ['a\n\n[^1]: x x', 'a\n\n'],
  ['a\u200Bb\u202Ec\u2066d\u00ADe\u{E0041}f\u3164g\u001Bh&#xE0041;', 'abcdefgh'],
  ['a\u200D\u200Cb 😀\uFE0F\uFE01\u{E0100}', 'ab 😀\uFE0F'],
  ['a\ud83d', 'a\ufffd'],
])('shows %j as %j', (markdown, visible) => {
  expect(visibleText(markdown)).toBe(visible);
});

it.each([
  '`<!-- a -->` and ``a ` <!-- b -->``',
  '```html\n<!-- a -->\n[//]: # (b)\n```',
  '1. Step\n   ~~~\n   <!-- a -->\n   ~~~',
  '    <!-- a -->',
  'a <!-- b\n\nc --> List<String>',
  '👩🏽‍💻 ❤️‍🔥 🏳️‍🌈 1️⃣ 🏴\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}',
  'می\u200Cخواهم क्\u200Dष 葛\u{E0100}',
])('leaves %j alone', (markdown) => {
  expect(visibleText(markdown)).toBe(markdown);
});

it('drops every comment that a second parser takes for HTML', () => {
  const parts = [
    '\n',
    '\n\n',
    ' ',
    '    ',
    '`',
    '``',
    '```',
    '~~~',
    '- ',
    '> ',
    '\\',
    'a',
    '<div>',
    '[',
    '](',
    ')',
    '# ',
    '<!--MARK-->',
  ];
  const htmlIn = (node) => (node.type === 'html' ? node.value : (node.children ?? []).map(htmlIn).join(''));
  const holds = fc.property(fc.array(fc.constantFrom(...parts), { maxLength: 16, size: 'max' }), (chosen) => {
    const markdown = chosen.map((part, index) => part.replace('MARK', `m${index}m`)).join('');
    const hidden = htmlIn(fromMarkdown(markdown)).match(/m\d+m/g) ?? [];
    expect(hidden.filter((mark) => visibleText(markdown).includes(mark))).toEqual([]);
  });
  fc.assert(holds, { seed: 1, numRuns: 1000 });
});
