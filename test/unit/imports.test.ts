import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';

const ROOT = resolve(import.meta.dirname, '../..');
const IMPORT =
  /^(?:import|export)\b[^'";]*?\bfrom '([^']+)'|^import '([^']+)'|(?:\bimport|(?:meta|\))\.resolve)\('([^']+)'\)/gm;

const layerOf = (path: string) => /^(adapters\/)?[^/]+/.exec(path)[0];

const FILES = readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.ts'))
  .map((path) => {
    const text = readFileSync(join(ROOT, 'src', path), 'utf8');
    const names = [...text.matchAll(IMPORT)].map((match) => match[1] ?? match[2] ?? match[3]);
    return {
      path,
      text,
      layer: layerOf(path),
      files: names.filter((name) => name.startsWith('.')).map((name) => join(dirname(path), name)),
      ours: names.filter((name) => name.startsWith('.')).map((name) => layerOf(join(dirname(path), name))),
      packages: names.filter((name) => !/^(\.|node:)/.test(name)).map((name) => /^(@[^/]+\/)?[^/]+/.exec(name)[0]),
    };
  });

const CORE = ['domain', 'engine', 'markdown', 'workspace', 'gates', 'agent', 'workflows'];
const ADAPTERS = ['adapters/github', 'adapters/redis', 'adapters/local', 'adapters/web'];

/** A folder names only folders above it, so there is no cycle. */
const MAY_IMPORT = {
  'bundles.ts': [],
  domain: [],
  engine: [],
  markdown: ['domain'],
  workspace: ['domain', 'bundles.ts'],
  gates: ['domain', 'workspace'],
  agent: ['domain', 'workspace', 'bundles.ts'],
  workflows: CORE,
  ...Object.fromEntries(ADAPTERS.map((adapter) => [adapter, [...CORE, 'bundles.ts']])),
  replay: [...CORE, ...ADAPTERS],
  settings: [...CORE, ...ADAPTERS],
  server: [...CORE, ...ADAPTERS, 'settings'],
  cli: [...CORE, ...ADAPTERS, 'settings', 'replay', 'server'],
};

test('imports point one way', () => {
  expect(new Set(FILES.map(({ layer }) => layer))).toEqual(new Set(Object.keys(MAY_IMPORT)));
  const wrong = FILES.flatMap(({ path, layer, ours }) =>
    ours.filter((to) => to !== layer && !MAY_IMPORT[layer].includes(to)).map((to) => `${path} imports ${to}`),
  );
  expect(wrong).toEqual([]);
});

test.for([
  ['@anthropic-ai/sdk', 'agent'],
  ['probot', 'adapters/github'],
  ['@octokit/rest', 'adapters/github'],
  ['bullmq', 'adapters/redis'],
  ['ioredis', 'adapters/redis'],
])('%s is used in src/%s alone', ([name, folder]) => {
  const users = FILES.filter(({ packages }) => packages.includes(name));
  expect(new Set(users.map(({ layer }) => layer))).toEqual(new Set([folder]));
});

test('only the entry points read the environment', () => {
  const readers = FILES.filter(({ text }) => /process\.env\b|from 'node:process'/.test(text)).map(({ path }) => path);
  expect(readers).toContain('settings/settings.ts');
  expect(readers.filter((path) => !/^(cli|server|settings)\/|browser-driver/.test(path))).toEqual([]);
});

test('the dependencies are exactly the packages that src imports', () => {
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(new Set(FILES.flatMap(({ packages }) => packages))).toEqual(new Set(Object.keys(dependencies)));
});

test('no files import each other in a circle, even for types', () => {
  const importsOf = new Map(FILES.map(({ path, files }) => [path, files]));
  const [circles, cleared] = [[], new Set()];
  function visit(path: string, way: string[]) {
    if (way.includes(path)) return circles.push([...way.slice(way.indexOf(path)), path].join(' → '));
    if (cleared.has(path)) return;
    for (const next of importsOf.get(path) ?? []) visit(next, [...way, path]);
    cleared.add(path);
  }
  for (const { path } of FILES) visit(path, []);
  expect(circles).toEqual([]);
});

test('the kit imports no workflow', () => {
  const kit = FILES.filter(({ path }) => path.startsWith('workflows/kit/'));
  expect(kit.length).toBeGreaterThan(0);
  expect(kit.flatMap(({ files }) => files.filter((file) => /^workflows\/(?!kit\/)/.test(file)))).toEqual([]);
});

test('no folder holds more than 20 files', () => {
  const folders = readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' })
    .filter((path) => statSync(join(ROOT, 'src', path)).isFile())
    .map(dirname);
  const crowded = [...new Set(folders)].filter((folder) => folders.filter((other) => other === folder).length > 20);
  expect(crowded).toEqual([]);
});
