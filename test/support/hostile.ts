import { parseConfig } from '../../src/domain/config/config.ts';
import { appendToArchive, readGotchas, recordLessons } from '../../src/domain/records/gotchas.ts';
import { readStories } from '../../src/domain/story/story.ts';
import { fit as fitted } from '../../src/markdown/fit.ts';
import { prose } from '../../src/markdown/markdown.ts';
import { readCommand } from '../../src/workflows/commands.ts';
import { testResults } from '../../src/workspace/environment/test-results/results.ts';

export interface Hostile {
  read(text: string): unknown;
  textOf(count: number): string;
  count: number;
}

const GOTCHA = '- [abcdef12] [2020-01-01] ';

/** `#` in the piece becomes its number. */
const pieces = (piece: string, count: number): string =>
  Array.from({ length: count }, (_, index) => piece.replaceAll('#', `${index}`)).join('');

function archive(text: string): string {
  const { archived } = recordLessons({ text, lessons: [], cited: [], ticketId: 'T-0001', today: '2026-01-01' });
  return appendToArchive(undefined, Object.values(archived).flat());
}

/** Input that a careless parser takes quadratic time over. */
export const HOSTILE = {
  'a Story with piled accents': {
    read: (body) => readStories({ title: 'A', body }).stories.map(({ items }) => items.length),
    textOf: (count) => pieces('\u0301\u0323', count),
    count: 32_000,
  },
  'commands after an open backtick': {
    read: readCommand,
    textOf: (count) => `\`\n${pieces('/x\n', count)}\n/sprint stop`,
    count: 20_000,
  },
  'a configuration of many aliases': {
    read: parseConfig,
    textOf: (count) => `setup:\n${pieces('- &# x\n- *#\n', count)}- *-`,
    count: 3200,
  },
  'a gotcha of many counts': {
    read: (text) => readGotchas(text).map(({ hash }) => hash),
    textOf: (count) => `${GOTCHA}${pieces('(hits: 1)', count)}\u2028\n- [12345678] [2020-01-01] a: b (hits: 1)`,
    count: 8000,
  },
  'many stale gotchas': {
    read: (text) => archive(text).match(/hits: 1/g)?.length,
    textOf: (count) => pieces(`${GOTCHA}a#: b (hits: 1)\n`, count),
    count: 12_000,
  },
  'output of carriage returns': { read: testResults, textOf: (count) => `${'\r'.repeat(count)}.`, count: 32_000 },
  'suites that are never closed': {
    read: (text) => testResults(text).filter(({ outcome }) => outcome === 'failed'),
    textOf: (count) => pieces('<testsuite name="#">\n<testcase name="a"/>\n', count),
    count: 6400,
  },
  'a model’s row of backticks': {
    read: (text) => fitted(`${prose(text)}\n${text}`, 1000).length <= 1000,
    textOf: (count) => `${'`'.repeat(count)}a\``,
    count: 64_000,
  },
} satisfies Record<string, Hostile>;
