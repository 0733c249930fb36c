import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';

const ROOT = resolve(import.meta.dirname, '../..');
const IMPORT =
  /^(?:import|export)\b[^'";]*?\bfrom '([^']+)'|^import '([^']+)'|(?:\bimport|(?:meta|\))\.resolve)\('([^']+)'\)/gm;
/** The text of a program that runs inside the sandbox. */
const EMBEDDED = /^const \w+ = `\n[^`]*`;/gm;

const FILES = readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.ts'))
  .map((path) => {
    const text = readFileSync(join(ROOT, 'src', path), 'utf8').replace(EMBEDDED, '');
    const names = [...text.matchAll(IMPORT)].map((match) => match[1] ?? match[2] ?? match[3]);
    return {
      path,
      text,
      layer: path.split('/')[0],
      ours: names.filter((name) => name.startsWith('.')).map((name) => join(dirname(path), name).split('/')[0]),
      packages: names.filter((name) => !/^(\.|node:)/.test(name)).map((name) => /^(@[^/]+\/)?[^/]+/.exec(name)[0]),
    };
  });

const CORE = ['domain', 'engine', 'workspace', 'gates', 'roles', 'state', 'views', 'fork', 'workflows'];
const ADAPTERS = ['github', 'redis', 'local', 'web'];

/** A folder names only folders above it, so there is no cycle. */
const MAY_IMPORT = {
  domain: [],
  engine: [],
  workspace: ['domain'],
  gates: ['domain', 'workspace'],
  roles: ['domain', 'gates'],
  state: ['domain', 'gates', 'roles'],
  views: ['domain', 'engine', 'workspace', 'gates', 'state'],
  fork: ['domain', 'workspace', 'roles'],
  workflows: CORE,
  github: CORE,
  redis: CORE,
  local: CORE,
  web: CORE,
  replay: [...CORE, ...ADAPTERS],
  cli: [...CORE, ...ADAPTERS, 'replay'],
  trial: [...CORE, ...ADAPTERS, 'cli'],
};

test('imports point one way', () => {
  expect(new Set(FILES.map(({ layer }) => layer))).toEqual(new Set(Object.keys(MAY_IMPORT)));
  const wrong = FILES.flatMap(({ path, layer, ours }) =>
    ours.filter((to) => to !== layer && !MAY_IMPORT[layer].includes(to)).map((to) => `${path} imports ${to}`),
  );
  expect(wrong).toEqual([]);
});

test.for([
  ['@anthropic-ai/sdk', 'fork'],
  ['probot', 'github'],
  ['@octokit/rest', 'github'],
  ['bullmq', 'redis'],
  ['ioredis', 'redis'],
])('%s is used in src/%s alone', ([name, folder]) => {
  const users = FILES.filter(({ packages }) => packages.includes(name));
  expect(new Set(users.map(({ layer }) => layer))).toEqual(new Set([folder]));
});

test('only the entry points read the environment', () => {
  const readers = FILES.filter(({ text }) => /process\.env\b|from 'node:process'/.test(text)).map(({ path }) => path);
  expect(readers).toContain('cli/settings.ts');
  // Git is only handed it, as any child process would be.
  const others = ['workspace/launcher.ts'];
  expect(readers.filter((path) => !path.startsWith('cli/') && !others.includes(path))).toEqual([]);
});

test('the dependencies are exactly the packages that src imports', () => {
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(new Set(FILES.flatMap(({ packages }) => packages))).toEqual(new Set(Object.keys(dependencies)));
});
