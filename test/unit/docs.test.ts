import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { PRICES } from '../../src/agent/model/prices.ts';
import { Environment, sandboxOf } from '../../src/settings/settings.ts';
import { PROGRAM } from '../support/program.ts';

const ROOT = resolve(import.meta.dirname, '../..');
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const PAGES = readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`);

/** The table rows of the sections with this heading, by their first cell. */
function rowsUnder(heading: string) {
  const section = PAGES.filter((page) => page.endsWith('.md'))
    .map((page) => read(page).split(`\n## ${heading}\n`)[1]?.split('\n## ')[0])
    .join('\n');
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
  const prices = Object.entries(PRICES).map(([model, { input, output }]) => [model, [`${input}`, `${output}`]]);
  expect(rowsUnder('Prices')).toEqual(Object.fromEntries(prices));
});

test('the README lists every page, and no link is broken', () => {
  expect(PAGES.filter((page) => page.endsWith('.md') && !read('README.md').includes(`(${page})`))).toEqual([]);
  const broken = ['README.md', ...PAGES.filter((page) => page.endsWith('.md'))].flatMap((page) =>
    [
      ...read(page)
        .replace(/```[\s\S]*?```|`[^`\n]*`/g, '')
        .matchAll(/\]\(([^)#:]+)[)#]/g),
    ]
      .filter(([, target]) => !existsSync(join(ROOT, dirname(page), target)))
      .map(([, target]) => `${page} links to ${target}`),
  );
  expect(broken).toEqual([]);
});

test('the command line’s page lists exactly the program’s commands', () => {
  const help = execFileSync(process.execPath, [PROGRAM, '--help'], { encoding: 'utf8' }).split('Commands:')[1];
  const commands = help.match(/(?<=^ {2})[a-z]+/gm).filter((name) => name !== 'help');
  const cells = read('docs/command-line.md')
    .split('\n## ')[0]
    .match(/^\| `[^|]*/gm);
  expect(
    cells
      .join()
      .match(/(?<=`)[a-z]+/g)
      .toSorted(),
  ).toEqual(commands.toSorted());
});
