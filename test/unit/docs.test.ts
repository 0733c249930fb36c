import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { PRICES } from '../../src/agent/model/prices.ts';
import { Environment, sandboxOf } from '../../src/settings/settings.ts';
import { CONTRACT_PHASES, sprintWorkflow, TIER_PHASES } from '../../src/workflows/sprint/definition.ts';

const ROOT = resolve(import.meta.dirname, '../..');
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const pagesIn = (folder: string) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name));
const PAGES = [...pagesIn('.'), ...pagesIn('docs')];
const withoutBlocks = (page: string) => read(page).replace(/```[\s\S]*?```/g, '');

/** The table rows of the sections with this heading, by their first cell. */
function rowsUnder(heading: string) {
  const section = PAGES.map((page) => read(page).split(`\n## ${heading}\n`)[1]?.split('\n## ')[0]).join('\n');
  const rows = section.match(/^\| `.*/gm).map((row) =>
    row
      .replaceAll('`', '')
      .split(/ *\| */)
      .slice(1, -1),
  );
  return Object.fromEntries(rows.map(([first, ...rest]) => [first, rest]));
}

test('the manual lists every variable, with its default', () => {
  const rows = rowsUnder('Variables');
  expect(Object.keys(rows).sort()).toEqual(Object.keys(Environment.shape).sort());
  const { SPRINTWRIGHT_CONCURRENCY: _byMachine, ...defaults } = Environment.parse({});
  for (const [name, value] of Object.entries(defaults)) {
    if (typeof value !== 'object') expect(rows[name][0], name).toBe(String(value));
  }
});

test('the disk limit’s variables reach the sandbox', () => {
  const env = Environment.parse({ SPRINTWRIGHT_MAX_DISK_GIB: '64', SPRINTWRIGHT_MAX_DISK_FILES: '5000000' });
  expect(sandboxOf(env).limits).toEqual({ diskBytes: 64 * 2 ** 30, diskFiles: 5_000_000 });
});

test('it gives a reason for each permission and event of app.yml', () => {
  const { default_permissions: permissions, default_events: events } = parse(read('app.yml'));
  const levels = Object.entries(rowsUnder('Permissions')).map(([name, [level]]) => [name, level]);
  expect(Object.fromEntries(levels)).toEqual(permissions);
  expect(Object.keys(rowsUnder('Events')).sort()).toEqual(events.toSorted());
});

test('its prices are those that budgets use', () => {
  const prices = Object.entries(PRICES).map(([model, { input, output, cacheRead, cacheWrite }]) => [
    model,
    [input, output, cacheRead, cacheWrite].map(String),
  ]);
  expect(rowsUnder('Prices')).toEqual(Object.fromEntries(prices));
});

test('the README lists every page', () => {
  expect(PAGES.filter((page) => !read('README.md').includes(`(${page})`))).toEqual(['README.md']);
});

test('every link leads to a file, and to a heading that it has', () => {
  const anchorsOf = (page: string) =>
    [...withoutBlocks(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = PAGES.flatMap((page) =>
    [
      ...withoutBlocks(page)
        .replace(/`[^`\n]*`/g, '')
        .matchAll(/\]\(([^)#:]*)(?:#([^)]*))?\)/g),
    ]
      .filter(([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test('the sprint’s page draws real phases, and gives each loop its limit', () => {
  const page = read('docs/sprint.md');
  const diagram = /```mermaid\nflowchart TD\n([^`]*)/.exec(page)[1];
  const drawn = diagram.replace(/\|.*?\|/g, '').match(/[a-z][\w-]*/g);
  expect(Object.keys(sprintWorkflow.phases)).toEqual(expect.arrayContaining(drawn));
  expect(drawn).toEqual(expect.arrayContaining(Object.keys(TIER_PHASES)));
  const rows = Object.entries(rowsUnder('The phases'));
  for (const [phase, row] of Object.entries({ ...CONTRACT_PHASES, ...TIER_PHASES })) {
    if (!('limit' in row)) continue;
    const [, [, limit]] = rows.find(([names]) => names.split(', ').includes(phase));
    expect(limit, phase).toBe(String(row.limit));
  }
});
