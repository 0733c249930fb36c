import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Problem } from '../../src/domain/problem.ts';
import { activeEntries, Entry, entriesOf, readMemory } from '../../src/workflows/crucible/files/memory.ts';
import { newEntry, withLearned } from '../../src/workflows/crucible/files/rewrite.ts';
import { readSetup, writeSetup } from '../../src/workflows/crucible/files/setup.ts';
import { memoryOf, waitingFiles } from '../../src/workflows/crucible/memory.ts';
import { bestOf, contributionOf, figure, passes, shortOf, targetsOf } from '../../src/workflows/crucible/scores.ts';
import { caseText } from '../support/crucible.ts';
import { workspaceFixture } from '../support/workspace.ts';

const [CONFIG, MEMORY] = [caseText('en/config.md'), caseText('en/memory.md')];
const TYPE = 'Migration guide';
const LESSON = { cause: 'It was long.', changes: ['Cut it'] };

const standing = (text) =>
  readMemory(text).sections.flatMap(({ type, entries }) =>
    entries.map((entry) => `${type} ${entry.number}: ${entry.contribution}${entry.isInArchive ? ' archived' : ''}`),
  );
const learning = (text, type = TYPE, lesson = LESSON) => withLearned(text, [newEntry(text, type, lesson, 'en')], 'en');
const scored = (text, entry, contribution) => withLearned(text, [{ ...entry, contribution, isNew: false }], 'en');

/** How people save and type either file. */
const FORMS = {
  'as it is': (text) => text,
  'with a BOM and CRLF': (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`,
  'with CR': (text) => text.replaceAll('\n', '\r'),
  'with no last line end': (text) => text.trimEnd(),
  'with trailing spaces': (text) => text.replaceAll('\n', ' \t\n'),
  'with no blank lines': (text) => text.replaceAll('\n\n', '\n'),
  'as a formatter spaces it': (text) => text.replace(/^(#.*)\n(?=.)/gm, '$1\n\n'),
  decomposed: (text) => text.normalize('NFD'),
  'with no space after the marks': (text) => text.replace(/^(#{2,}) /gm, '$1'),
  'with closed headings': (text) => text.replace(/^(#+) .*/gm, '$& $1'),
  'with bold headings': (text) => text.replace(/^(#+) (.*)/gm, '$1 **$2**'),
  'with bold lines for headings': (text) => text.replace(/^#+ (.*)/gm, '**$1**'),
  'with underlined headings': (text) => text.replace(/^## (.*)/gm, '$1\n-----'),
  'one level deeper': (text) => text.replace(/^#/gm, '##'),
  'with a comment and front matter': (text) => `---\nowner: docs\n---\n<!--\n## Task type: Other\n-->\n${text}`,
  'in full width': (text) =>
    text.replace(/(?<=^(?:#|- (?:floor|mean|max|最|平)).*)[-+:.\d]/gm, (sign) =>
      String.fromCharCode(sign.charCodeAt(0) + 0xfee0),
    ),
  'with other brackets and minus signs': (text) =>
    text.replace(/(?<=^#.*)(?:（|）|-)/gm, (sign) => ({ '（': ' (', '）': ')', '-': '−' })[sign]),
};

describe('config.md', () => {
  test('gives each heading’s value, in either language', () => {
    expect(readSetup(CONFIG)).toMatchObject({ type: TYPE, floor: 0.5, mean: 0.85, maxIterations: 3 });
    const { task, checklist, ...rest } = readSetup(caseText('config.md'));
    expect(rest).toEqual({ type: 'リリースノート', floor: 0.6, mean: 0.8, maxIterations: 4 });
    expect([task.split('\n').length, checklist.length]).toEqual([2, 6]);
    expect(checklist[5]).toBe('問い合わせ先: 困ったときの連絡方法がある（受付時間: 平日 9:00〜17:00）');
  });

  test('has defaults', () => {
    expect(readSetup(CONFIG.split('## Parameters')[0])).toMatchObject({ floor: 0.5, mean: 0.75, maxIterations: 5 });
  });

  test.for(Object.keys(FORMS))('is written back whole from a file %s', (form) => {
    expect(writeSetup(readSetup(FORMS[form](CONFIG)), 'en')).toBe(CONFIG);
    expect(writeSetup(readSetup(FORMS[form](caseText('config.md'))), 'ja')).toBe(caseText('config.md'));
  });

  test.for([
    [/^\d\./gm, '- [ ]'],
    [/^\d\. /gm, '・'],
    [/^\d\. /gm, ''],
    [' renamed field', '\n   renamed field'],
    ['## Checklist', '## CHECKLIST:\nAll of these:\n'],
    ['## Task type\n', '## Task type: '],
    ['## Task type\n', 'Task type: '],
    ['## Parameters', '---\n\n## Paramters'],
    ['0.85', '0,85'],
    ['0.85', '85 %'],
    ['mean: 0.85', '**Mean threshold:** `.85` (was 0.75)'],
    ['max iterations: 3', 'max_iterations = 3'],
    ['- mean: 0.85', '### Parameters: mean\n0.85'],
    [/- floor.*/s, '| Name | Value |\n|---|---|\n| floor | 0.5 |\n| mean | 0.85 |\n| max iterations | 3 |\n'],
  ])('reads the same with %s as %j', ([from, to]) => {
    expect(readSetup(CONFIG.replace(from, to))).toEqual(readSetup(CONFIG));
  });

  test('keeps what is under the task as the task', () => {
    const more = '\n\n### Checklist\n- floor: 3\n\n```\n## Parameters\n```';
    const clean = readSetup(CONFIG);
    expect(readSetup(CONFIG.replace('spare.', `spare.${more}`))).toEqual({ ...clean, task: clean.task + more });
  });

  test.for([
    [/^\d\..*/gm, '-', 'has no checklist'],
    ['## Task\n', '## Tsak\n', 'has no task.'],
    [TYPE, '', 'has no task type'],
    ['0.85', '85', 'line 19: `mean` is `85`. Give a number from 0 to 1'],
    ['0.85', '-0.5', '`mean` is `-0.5`'],
    ['0.85', '0.7 or 0.8', '`mean` is `0.7 or 0.8`'],
    ['0.85', '', '`mean` is empty'],
    ['iterations: 3', 'iterations: 2.5', 'a whole number from 1 to 20'],
    ['iterations: 3', 'iterations: 1,000', 'a whole number from 1 to 20'],
    ['floor', 'flor', '`flor` is no parameter'],
    ['floor', 'mean', 'is given twice'],
    ['## Parameters', '## Checklist', '`Checklist` comes twice'],
    ['1. ', '- more\n'.repeat(30), 'Keep at most 30'],
    ['shop', 'sh\uFFFDp', 'Save it as UTF-8'],
    ['shop', 'x'.repeat(50_000), 'is longer than'],
  ])('fault %#: says what is wrong', ([from, to, message]) => {
    expect(() => readSetup(CONFIG.replace(from, to))).toThrow(message);
  });
});

describe('memory.md', () => {
  test('has a section for each task type, with active entries and an archive', () => {
    expect(standing(caseText('memory.md'))).toEqual([
      ...['2: 2', '4: 0', '3: -1', '1: -2 archived'].map((entry) => `リリースノート ${entry}`),
      '運用手順書 1: 1',
    ]);
    expect(activeEntries(MEMORY.replace('+1', '-1'), 'migration-Guide').map(({ number }) => number)).toEqual([3, 2]);
  });

  test.for(Object.keys(FORMS))('reads the same %s, and takes a lesson and a score alike', (form) => {
    for (const [clean, type] of [
      [MEMORY, TYPE],
      [caseText('memory.md'), 'リリースノート'],
    ]) {
      const change = (text) => learning(scored(text, activeEntries(text, type)[0], -2), type);
      const text = FORMS[form](clean);
      expect([standing(text), readMemory(text).warnings]).toEqual([standing(clean), []]);
      expect(standing(change(text))).toEqual(standing(change(clean)));
      expect(change(text).includes('失敗の根本原因\nIt'.replace('\n', /\r\n?|\n/.exec(text)[0]))).toBe(
        clean !== MEMORY,
      );
    }
  });

  test.for(['memory.md', 'en/memory.md'])('%s is the same bytes after an entry falls and rises again', (path) => {
    const text = `\uFEFF${caseText(path).replaceAll('\n', '\r\n')}`;
    const [entry] = readMemory(text).sections[0].entries;
    expect(scored(text, entry, -1)).not.toBe(text);
    expect(scored(scored(text, entry, -1), entry, entry.contribution)).toBe(text);
  });

  test('is begun in the plugin’s form, and a new task type gets its own section', () => {
    const section = `## Task type: Talk\n\n### Active\n\n#### iter 1 (contribution: 0)\n##### Root cause\nIt was long.\n\n##### What to change\n- Cut it\n\n### Archive (contribution -2 or lower)\n`;
    expect(learning('', 'Talk')).toBe(`# crucible-harness Memory\n\n${section}`);
    expect(learning(MEMORY, 'Talk')).toBe(`${MEMORY}\n${section}`);
  });

  test('edited by hand, it is used as far as it can be, and says what it passed over', () => {
    const edited = `#### iter 9\n${MEMORY}`
      .replace(' (contribution: +1)', '')
      .replace('### Active', '### Active\n#### Be brief');
    expect(readMemory(edited).warnings).toEqual([
      expect.stringContaining('line 1: this entry is not used'),
      expect.stringContaining('line 7: this is not used'),
      expect.stringContaining('line 9: this entry has no whole number'),
    ]);
    expect(scored(edited, activeEntries(edited, TYPE)[0], 1)).toContain(
      '#### Be brief\n\n#### iter 2 (contribution: +1)\n',
    );
    expect(activeEntries(MEMORY.replace('+1', '-5'), TYPE).map(({ number }) => number)).toEqual([3]);
    expect(() => readMemory(MEMORY.replace('### Archive', '```\n$&'))).toThrow('near line 20 that is never closed');
  });

  test('adds what waited to the scores that it has by then', async () => {
    const { repository, commit, dispose } = await workspaceFixture();
    onTestFinished(dispose);
    const run = (base, learned = []) => ({ base: { commit: base }, learned, language: 'en' });
    const start = await commit({ '.crucible/memory.md': MEMORY });
    const [two, three] = activeEntries(MEMORY, TYPE);
    const learned = [
      { ...two, contribution: two.contribution + 1, isNew: false },
      { ...three, contribution: three.contribution - 1, isNew: false },
    ];
    const fresh = { ...newEntry(MEMORY, TYPE, LESSON, 'en'), contribution: 1 };
    const merged = await commit({
      '.crucible/memory.md': scored(MEMORY, two, 5),
      ...(await waitingFiles({ repository }, run(start, learned), 'T-0001')),
      ...(await waitingFiles({ repository }, run(start, [...learned, fresh]), 'T-0002')),
    });
    expect(standing(await memoryOf({ repository }, run(merged)))).toEqual(
      expect.arrayContaining([`${TYPE} 2: 7`, `${TYPE} 3: -2 archived`, `${TYPE} ${fresh.number}: 1`]),
    );
  });

  test('gets its archive back when an entry needs it, and not an entry that a person removed', () => {
    const [entry] = activeEntries(MEMORY, TYPE);
    expect(standing(scored(MEMORY.split('### Archive')[0], entry, -2))).toEqual([
      `${TYPE} 3: 0`,
      `${TYPE} 2: -2 archived`,
    ]);
    expect(scored(MEMORY, { ...entry, body: 'Gone' }, 3)).toBe(MEMORY);
  });
});

describe('scores', () => {
  const marks = (...scores) => scores.map((score, index) => ({ item: index + 1, score, comment: 'So.' }));
  const limits = { floor: 0.5, mean: 0.8, maxIterations: 5 };

  test.for([
    [[0.7, 0.8, 0.9], true],
    [[0.5, 0.9, 1], true],
    [[0.49, 1, 1], false],
    [[0.8, 0.8, 0.799], false],
  ])('%j passes: %s', ([scores, expected]) => expect(passes(marks(...scores), limits)).toBe(expected));

  test('a rise gains 1, and anything else loses 1 unless it passes', () => {
    const gain = (...scores) => contributionOf(marks(...scores), marks(0.4, 1, 1, 1), limits);
    expect([gain(0.41, 1, 1, 1), gain(1, 1, 1, 0.4), gain(0.1, 1, 1, 1), gain(0.8, 0.8, 0.8, 0.8)]).toEqual([
      1, -1, -1, 0,
    ]);
  });

  test('where only the mean falls short, the lowest items answer for it', () => {
    const low = marks(0.6, 0.9, 0.7, 0.5, 0.8);
    expect(shortOf(low, limits).map(({ item }) => item)).toEqual([1, 3, 4]);
    expect(targetsOf(low, limits)).toEqual({ weak: [1, 4], strong: [2, 5] });
    expect(targetsOf(marks(0, 0), limits)).toEqual({ weak: [1, 2], strong: [] });
  });

  test('the first of equal totals is the best, and a figure is never rounded up to its mark', () => {
    const attempts = [marks(0.1, 0.1), marks(0.3, 0), marks(0.1, 0.2)].map((each) => ({ marks: each }));
    expect(bestOf(attempts, limits)).toBe(attempts[1]);
    expect([0.7999, 0.57, 1].map(figure)).toEqual(['0.799', '0.57', '1']);
  });
});

describe('files edited at random', () => {
  const RUNS = { seed: 5, numRuns: 150 };
  const piece = fc.oneof(
    fc.constantFrom(
      ...[CONFIG, MEMORY, caseText('config.md'), caseText('memory.md')].flatMap((text) => text.split('\n')),
    ),
    fc.constantFrom(
      '```',
      '<!--',
      '-->',
      '---',
      '===',
      '# Notes',
      '<details>',
      '> ',
      '    ',
      '\r',
      '**',
      '[a]: b',
      '|',
    ),
    fc.string({ unit: 'binary', maxLength: 12 }),
  );
  const edits = fc.array(fc.tuple(fc.nat(60), fc.nat(2), piece), { maxLength: 8 });
  const edited = (text, changes) =>
    changes.reduce((lines, [at, gone, line]) => lines.toSpliced(at, gone, line), text.split('\n')).join('\n');
  const unlessRefused = (read) => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      return fc.pre(false);
    }
  };

  test('a set-up is usable or refused with a reason', () => {
    const property = fc.property(fc.constantFrom(CONFIG, caseText('config.md')), edits, (text, changes) => {
      const { task, type, checklist, floor, mean, maxIterations } = unlessRefused(() =>
        readSetup(edited(text, changes)),
      );
      expect([task, type, checklist[0], floor <= 1, mean <= 1, maxIterations].every(Boolean)).toBe(true);
    });
    fc.assert(property, RUNS);
  });

  test('rewriting a memory loses no line and no entry, whatever the lesson says, and twice is as once', () => {
    const said = (text) => text.split(/\r\n?|\n/).filter((line) => line.trim() && !/iter \d/.test(line));
    const names = (text) =>
      readMemory(text).sections.flatMap(({ entries }) => entries.map(({ type, number }) => `${type} ${number}`));
    const lesson = fc.record({ cause: piece, changes: fc.array(piece, { maxLength: 2 }) });
    const property = fc.property(edits, lesson, fc.integer({ min: -2, max: 3 }), (changes, drawn, contribution) => {
      const text = edited(MEMORY, changes);
      unlessRefused(() => readMemory(text));
      const fresh = newEntry(text, TYPE, drawn, 'en');
      const lead = activeEntries(text, TYPE).slice(0, 1);
      const learned = [fresh, ...lead.map((entry) => ({ ...entry, contribution, isNew: false }))];
      const after = withLearned(text, learned, 'en');

      const times = (line, whole) => said(whole).filter((other) => other === line).length;
      expect(said(text).filter((line) => times(line, after) < times(line, text))).toEqual([]);
      expect(names(after)).toEqual(expect.arrayContaining(names(text)));
      expect(names(after)).toHaveLength(names(text).length + 1);
      expect(entriesOf(after, TYPE).map((entry) => Entry.parse(entry))).toContainEqual(
        expect.objectContaining({ number: fresh.number, contribution: 0 }),
      );
      expect(withLearned(after, [fresh], 'en')).toBe(after);
    });
    fc.assert(property, RUNS);
  });

  test.for(['#', ' ', '\n', '*', '1', ':', '(', '<', '- ', '> ', '\n#### iter 1', '\n- a'])(
    'a file full of %j is got through',
    (unit) => {
      const filler = (chars) => unit.repeat(chars / unit.length);
      expect(readSetup(CONFIG.replace('spare.', `spare. x${filler(49_000)}x`)).type).toBe(TYPE);
      expect(
        activeEntries(learning(`${MEMORY}\n#### iter 8 x${filler(50_000)}x`), TYPE)
          .map(({ body }) => body)
          .join(),
      ).toContain('It was long.');
    },
  );
});
