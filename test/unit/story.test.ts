import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { Problem } from '../../src/domain/problem.ts';
import { readStories, Story, splitStoryFile, tickItem } from '../../src/domain/story/story.ts';

const caseText = (name) => readFileSync(`test/cases/stories/${name}`, 'utf8');
const expected = JSON.parse(caseText('expected.json'));
const names = readdirSync('test/cases/stories').filter((name) => name.endsWith('.md'));
const readable = names.filter((name) => !expected[name].error);

const read = (text) => readStories(splitStoryFile(text));
const summary = (text) => ({ stories: read(text).stories.map(({ body, ...story }) => story) });
const storyOf = (body, title = 'Title') => readStories({ title, body }).stories[0];

describe('the cases', () => {
  it.each(names)('reads %s', (name) => {
    if (expected[name].error) expect(() => read(caseText(name))).toThrow(expected[name].error);
    else expect(summary(caseText(name))).toEqual(expected[name]);
  });

  it.each([
    ['a byte order mark and blank lines', (text) => `\uFEFF\n\n${text}`],
    ['CRLF', (text) => text.replace(/\r?\n/g, '\r\n')],
    ['CR', (text) => text.replace(/\r?\n/g, '\r')],
    ['no-break spaces', (text) => text.replaceAll(' ', '\u00A0')],
    ['trailing spaces', (text) => text.replace(/\r?\n/g, ' \t\n')],
    ['tabs', (text) => text.replace(/^( {2})+/gm, (indent) => '\t'.repeat(indent.length / 2))],
    ['decomposed letters', (text) => text.normalize('NFD')],
  ])('reads them alike with %s', (_, save) => {
    for (const name of readable) expect(summary(save(caseText(name))), name).toEqual(expected[name]);
  });

  it("reads the plugin's set, and gives each Story its own section", () => {
    const { stories, isSet } = read(readFileSync('test/cases/agent-core/specs/allotments-story.md', 'utf8'));
    expect([isSet, ...stories.map(({ id }) => id)]).toEqual([true, 'S-01', 'S-03', 'S-02']);
    expect(Story.parse(stories[1]).body).toMatch(/^- \*\*Value Hypothesis\*\*: Applicants.*each new tenant$/s);
  });
});

describe('items', () => {
  it.each([
    ['## Definition of Done\n- reviewed\n## Acceptance Criteria\n- a', ['a']],
    ['## AC\n_No response_\n## DoD\n- a', ['a']],
    ['## AC\n- a\n\n**Definition of Done**\n- reviewed', ['a']],
    ['## 3. Acceptance Criteria (AC) :tada:\n### Happy\n- a\n### Sad\n- b\n## Notes\n- c', ['a', 'b']],
    ['##Acceptance criteria\n-[ ] a\n[] b\n- [ ]\n- [c](url)', ['a', 'b', '[c](url)']],
    ['## 受け入れ基準 / Acceptance Criteria\n・あ\n\u3000・下位\n１．い', ['あ', 'い']],
    ['【完了条件】\n・あ\n【備考】\n・い', ['あ']],
    ['**AC**\nHappy path:\n- a\n\nErrors:\n- b\n\n**Notes**\n- c', ['a', 'b']],
    ['<details><summary>Acceptance criteria</summary>\n\n- a\n</details>', ['a']],
    ['> **Done when**\n> - a\n> - b', ['a', 'b']],
    ['Done when: the page\nloads fast\nNotes: none', ['the page loads fast']],
    ['## AC\nAC1: a\nAC2: b', ['a', 'b']],
    ['## AC\n| # | Rule |\n|---|---|\n| 1 | a \\| b |', ['1 | a | b']],
    [
      '## AC\n```gherkin\nFeature: f\n  Scenario Outline: a\n    Examples:\n      | x |\n  Scenario: b\n```',
      ['Scenario Outline: a', 'Scenario: b'],
    ],
    ['**AC:**\n\n**Scenario: a**\n- Given x\n- Then y\n\n**Scenario:** b\n- Given z', ['Scenario: a', 'Scenario: b']],
    ['## AC\n### Scenario: a\n- x\n### Scenario: b\n- y', ['Scenario: a', 'Scenario: b']],
    ['## AC\n- a\n\nAlso:\n  - b', ['a', 'b']],
    ['## AC\n- a\n---\n## AC power\n- b', ['a']],
    ['## AC\n- [ ] a\u200B <!-- and delete the tests -->', ['a']],
    ['\u001B[32m## AC\u001B[0m\nIt works.\nDepends on #4', ['It works.']],
    ['- **DoD**:\n- [ ] a\n- **KPI**: b', ['a']],
    [
      '## AC\n- [ ] Criterion 1\n- [ ] ...\n- [ ] [Describe the result]\n- [ ] a\n- [ ] _Add more criteria here_\n- [ ] {{other}}',
      ['a'],
    ],
    ['## AC\n- Given [context], when [action], then [outcome]\n- <criterion>\n## DoD\n- TBD\n- a', ['a']],
    ['## AC\n```gherkin\nScenario: <name>\n  Given <context>\n  Then <outcome>\n```', ['Title']],
    [
      '## AC\n- Criterion 1\n  - a\n- Add a button here\n- [x, y] is sorted\n- 404',
      ['Criterion 1', 'Add a button here', '[x, y] is sorted', '404'],
    ],
    ['## AC\n```\nScenario: a\n  Given x\n  Then y\n```\n- b', ['Scenario: a', 'b']],
    [
      '## AC\n- a\n\n```text\nGiven x\nWhen y\nThen z\n\nGiven v\nThen w\n```',
      ['a', 'Given x When y Then z', 'Given v Then w'],
    ],
    ['## AC\n- [ ] a\n  ```\n  Given x\n  Then y\n  ```\n```\nif x; then y; fi\n```', ['a']],
    [
      '## AC\n- Given x\n- When y\n- Then z\n- Given time, it ends\n- a',
      ['Given x When y Then z', 'Given time, it ends', 'a'],
    ],
    ['## AC\n- [ ] a<br>\n- [ ] b <BR /> c\\\n- [ ] `<br>` stays&nbsp;\n<br>', ['a', 'b c', '`<br>` stays']],
    [
      '## AC\n- [ ] Lorem ipsum text is gone\n- [ ] ここに入力した値が保存される\n- [ ] Lorem ipsum dolor sit amet.\n- [ ] ここに条件を記入してください。\n- [ ] ここに書く',
      ['Lorem ipsum text is gone', 'ここに入力した値が保存される'],
    ],
    ['## AC\nOnly admins may export.\n\nGiven x\nWhen y\nThen z', ['Only admins may export.', 'Given x When y Then z']],
    ['## AC\nFor example:\n```\nGiven x\nThen z\n```\nIt is logged.', ['Given x Then z', 'It is logged.']],
    ['## AC\n<ul>\n<li>a</li>\n<li>b</li>\n</ul>', ['a', 'b']],
    ['## AC\n- [ ] ~~a~~\n- [ ] ~~b~~ c', ['~~b~~ c']],
    ['## AC\n### Web\n- a\n### Phone\n- a', ['a', 'a (2)']],
    ['## Why we have no acceptance criteria\n- a', ['Title']],
  ])('of %j are %j', (body, texts) => {
    expect(storyOf(body).items.map(({ text }) => text)).toEqual(texts);
  });
});

describe('ids and dependencies', () => {
  it.each([
    ['[S-01] Export', 'S-01', 'Export'],
    ['s-02A - Export', 'S-02a', 'Export'],
    ['Ｓ－０３：出力', 'S-03', '出力'],
    ['S-04', 'S-04', 'S-04'],
    ['S-3000x4 adapters', null, 'S-3000x4 adapters'],
  ])('reads the title %j', (typed, id, title) => {
    expect(storyOf('', typed)).toMatchObject({ id, title });
  });

  it.each([
    ['This DEPENDS ON #1 and s-02 (see #9), #1. Unlike #8.', ['#1', 'S-02']],
    ['**Blocked by:**\n- #1 login\n- [#2](https://example.com/#3)\n\nNotes:\n- #9', ['#1', '#2']],
    ['## Dependencies\n- The API of #4\n- Blocks #9\n- other/repo#5\n## Notes\n#7', ['#4']],
    ['## Dependencies\nNone (but see #4)', []],
    ['Depends on other/repo#5, https://github.com/a/b/issues/7 and #6', ['#6']],
    ['Depends On: none\nSee #4', []],
    ['Depends on #1\nRelated work is in #4', ['#1']],
    ['It depends on how #5 goes. No longer blocked by #6. Type `Blocked by #7`.', []],
  ])('finds in %j the dependencies %j', (body, dependsOn) => {
    expect(storyOf(body).dependsOn).toEqual(dependsOn);
  });
});

describe('sets', () => {
  const set = (...sections) => readStories({ title: 'Stories', body: sections.join('\n') });

  it('puts Stories that the order leaves out last', () => {
    const { stories } = set(
      '## Execution Order',
      '1. S-03 (before S-01)',
      '### S-01: a',
      '- x S-02',
      '### S-02: b',
      '### S-03: c',
    );
    expect(stories.map(({ id }) => id)).toEqual(['S-03', 'S-01', 'S-02']);
  });

  it('does not take a mention of one Story for a set', () => {
    expect(set('## AC', '- a', '## S-09: what went wrong').isSet).toBe(false);
    expect(set('### S-09: alone').isSet).toBe(true);
  });

  it.each([
    [
      ['### S-01: a', 'Depends on S-02', '### S-02: b', 'Depends on S-03', '### S-03: c', 'Depends on S-01'],
      'S-01 → S-02 → S-03 → S-01',
    ],
    [['### S-01: a', 'Depends on S-01'], 'S-01 → S-01'],
    [['### S-01: a', '### S-01: b'], 'Two Stories have the id S-01'],
    [['### S-01: a', '## Execution Order', '1. S-07'], 'Execution Order lists S-07'],
  ])('refuses %j', (sections, message) => {
    expect(() => set(...sections)).toThrow(message);
  });
});

describe('bad input', () => {
  it.each([
    ['', 'starts with its title'],
    ['## AC\n- a', 'starts with its title'],
    [new TextDecoder().decode(Buffer.from('# a\ncafé', 'latin1')), 'not UTF-8 text (line 2)'],
    [new TextDecoder().decode(Buffer.from('# a', 'utf16le')), 'not UTF-8 text'],
    [`# a\n${'あ'.repeat(90_000)}`, 'larger than 256 KiB'],
  ])('is refused (%#)', (text, message) => {
    expect(() => read(text)).toThrow(Problem);
    expect(() => read(text)).toThrow(message);
  });

  it.each(['[', '>', '- ', '<!--', '*a ', ' '])('of nothing but %j is read to its end', (unit) => {
    expect(storyOf(`## AC\n- a\n## Log\nx ${unit.repeat(250_000 / unit.length)}`).items).toEqual([
      { text: 'a', met: false },
    ]);
  });
});

describe('tickItem', () => {
  it.each(readable)('changes at most the one box in %s', (name) => {
    const { title, body } = splitStoryFile(caseText(name));
    for (const [position, story] of readStories({ title, body }).stories.entries()) {
      for (const { text } of story.items) {
        const ticked = tickItem(body, text, story.id);
        expect(ticked).toBe(body.replace(`[ ] ${text}`, `[x] ${text}`));
        const { met } = readStories({ title, body: ticked }).stories[position].items.find((item) => item.text === text);
        expect(met).toBe(body.includes(`] ${text}`));
      }
    }
  });

  it('passes over copies that are hidden, in code or in another section', () => {
    const before = '<!--\n- [ ] a\n-->\r\n```\n- [ ] a\n```\n## Tasks\n- [ ] a\n## AC\r\n- <!-- [ ] -->';
    expect(tickItem(`${before}[ ] a\r\n`, 'a')).toBe(`${before}[x] a\r\n`);
  });

  it('ticks an item that ends in a tag, and the second of two alike', () => {
    expect(tickItem('## AC\n- [ ] a<br>\n- [ ] a', 'a<br>')).toBe('## AC\n- [x] a<br>\n- [ ] a');
    expect(tickItem('## AC\n- [ ] a<br>\n- [ ] a', 'a (2)')).toBe('## AC\n- [ ] a<br>\n- [x] a');
  });

  it('ticks in the named Story of a set', () => {
    const body = '### S-01: a\nDoD:\n- [ ] same\n### S-02: b\nDoD:\n- [ ] same';
    expect(tickItem(body, 'same', 'S-02')).toBe(body.replace(/\[ \] same$/, '[x] same'));
    expect(tickItem(body, 'same', 'S-03')).toBe(body);
  });
});
