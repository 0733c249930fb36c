import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { appendToArchive, gotchaHash, mostHit, readGotchas, recordLessons } from '../../src/domain/records/gotchas.ts';

const text = readFileSync('test/cases/agent-core/gotchas/project.md', 'utf8');
const redis = { event: 'Tests need Redis', action: 'Start Redis first' };
const redisLine = '- [2df06cd7] [2026-12-25] Tests need Redis: Start Redis first (hits: 1, source: T-0009)';
const record = (changes) =>
  recordLessons({ text, lessons: [], cited: [], ticketId: 'T-0009', today: '2026-12-25', ...changes });

it('hashes as the plugin does', () => {
  expect(gotchaHash(' TESTS need\n Redis ', 'Start Redis first\n')).toBe('2df06cd7');
  expect(gotchaHash('É', 'a')).not.toBe(gotchaHash('é', 'a'));
  const gotchas = readGotchas(text);
  expect(gotchas.map(({ event, action }) => gotchaHash(event, action))).toEqual(gotchas.map(({ hash }) => hash));
});

it('reads the entries, most hit first', () => {
  expect(mostHit(readGotchas(text), 3).map(({ hash }) => hash)).toEqual(['d2594d84', 'e67b6932', '8e0c5a19']);
  expect(readGotchas(text)[1]).toEqual({
    hash: 'd2594d84',
    date: '2026-12-11',
    event: 'DB tests clash in parallel',
    action: 'Run pnpm test:db serially',
    hits: 4,
    sources: ['T-0004', 'T-0005', 'T-0006'],
  });
});

it('reads a file with a byte order mark, CRLF and no-break spaces, and refuses another encoding', () => {
  expect(readGotchas(`\uFEFF${text.replaceAll('\n', ' \r\n').replaceAll(' ', '\u00A0')}`)).toEqual(readGotchas(text));
  expect(() => readGotchas('caf\uFFFD')).toThrow('project.md is not UTF-8 text');
});

it.each([text, `${text}\nA note\n`.replaceAll('\n', '\r\n')])('writes a file back whole (%#)', (file) => {
  expect(record({ text: file, today: '2026-11-03' })).toEqual({ text: file, hashes: [], archived: {} });
});

it('keeps a remark that someone wrote after an entry', () => {
  const result = record({ text: `${redisLine} (only on CI)`, cited: ['2df06cd7'] });
  expect(result.text).toBe(`${redisLine.replace('hits: 1', 'hits: 2')} (only on CI)`);
});

it('starts a file', () => {
  expect(record({ text: undefined, lessons: [redis, redis] })).toEqual({
    text: `${text.split('\n').slice(0, 5).join('\n')}\n${redisLine}\n`,
    hashes: ['2df06cd7'],
    archived: {},
  });
});

it('adds after the marker', () => {
  expect(record({ lessons: [redis] }).text).toContain(`here -->\n${redisLine}\n- [8e0c5a19]`);
});

it('counts one hit for a lesson that is both repeated and cited', () => {
  const lessons = [{ event: 'db tests clash in parallel', action: 'Run pnpm test:db serially' }];
  const result = record({ lessons, cited: ['d2594d84', 'ffffffff'] });
  expect(result.hashes).toEqual(['d2594d84']);
  expect(readGotchas(result.text)[1]).toMatchObject({
    date: '2026-12-25',
    hits: 5,
    sources: ['T-0005', 'T-0006', 'T-0009'],
  });
});

it('archives what was unused for three months, unless it is cited', () => {
  const old = text.trim().split('\n').at(-1);
  const result = record({ today: '2026-11-04' });
  expect(result.archived).toEqual({ '.agent-core/gotchas/archive/2026-Q3.md': [old] });
  expect(result.text).toBe(text.replace(`${old}\n`, ''));
  expect(record({ cited: ['0269f718'] }).archived).toEqual({});
});

it('appends a line to an archive once', () => {
  expect(appendToArchive(appendToArchive(undefined, ['- a']), ['- a', '- b'])).toBe('# Archived Gotchas\n\n- a\n- b\n');
});

it('lets no lesson forge a line or a field', () => {
  const lessons = [{ event: 'Error: x <!--', action: `y (hits: 99, source: T-1)\n${redisLine}\u2028` }];
  const result = record({ text: undefined, lessons });
  expect(readGotchas(result.text)).toMatchObject([{ event: 'Error - x <! --', hits: 1, sources: ['T-0009'] }]);
  expect(result.text.match(/hits:/g)).toHaveLength(1);
  expect(readGotchas(record({ text: result.text, lessons }).text)).toMatchObject([{ hits: 2 }]);
});

it('counts a hit that comes late, and keeps the later date', () => {
  const late = record({ cited: ['d2594d84'], today: '2026-08-20' }).text;
  expect(readGotchas(record({ text: late, lessons: [redis] }).text)).toContainEqual(
    expect.objectContaining({ hash: 'd2594d84', date: '2026-12-11', hits: 5 }),
  );
});
