import { expect, test } from 'vitest';
import { parseConfig } from '../../src/domain/config/config.ts';
import { projectOf, readDeclared } from '../../src/workspace/project.ts';
import { filesOf, json } from '../support/samples/sample.ts';

async function project(tree: Record<string, string>, config = '', options = {}) {
  const files = filesOf(tree);
  return projectOf(files, parseConfig(config), { declared: await readDeclared(files), ...options });
}

const workflow = (...steps: string[]) => ({
  '.github/workflows/ci.yml': `on: pull_request\njobs:\n  ci:\n    runs-on: ubuntu-latest\n    steps:\n${steps.map((step) => `      - ${step}\n`).join('')}`,
});
const manifest = (scripts: object, more = {}) => json({ scripts, dependencies: { a: '1' }, ...more });
const ROOT = { 'package.json': manifest({ test: 'node --test' }) };
const NODE_22 = '{uses: actions/setup-node@v4, with: {node-version: 22}}';

test.each([
  ['the configuration over a version file', { '.nvmrc': '18' }, 'tools: {nodejs: 24.10}', '24.10'],
  ['a version file over CI', { '.nvmrc': '18', ...workflow(NODE_22, 'run: npm test') }, '', '18'],
  [
    'the version that CI runs over a range',
    { 'package.json': manifest({ test: 'x' }, { engines: { node: '>=18' } }), ...workflow(NODE_22, 'run: npm test') },
    '',
    '22',
  ],
])('takes %s', async (_, files, config, version) => {
  const { tools } = (await project({ ...ROOT, ...files }, config)).preparation;
  expect(tools.filter(({ name }) => name === 'nodejs').map((tool) => tool.version)).toEqual([version]);
});

test.each(['tools: {"-c evil": 1}', 'tools: {nodejs: "https://example.com/a"}'])('refuses %s', (config) => {
  expect(() => parseConfig(config)).toThrow(/must be a/);
});

test('CI’s checks come first, and the stack’s fill in only the kinds that it lacks', async () => {
  const scripts = { test: 'node --test', 'test:all': 'node --test all', lint: 'eslint .' };
  const { checks } = await project({ 'package.json': manifest(scripts), ...workflow('run: npm run test:all') });
  expect(checks.map(({ name, run }) => `${name}: ${run}`)).toEqual(['test: npm run test:all', 'lint: npm run lint']);
});

test('a check of CI’s that the configuration leaves out is named', async () => {
  const files = { 'package.json': manifest({ test: 'node --test', lint: 'eslint .' }) };
  const { notRun } = await project(
    { ...files, ...workflow('run: npm test', 'run: npm run lint') },
    'checks: {test: npm test}',
  );
  expect(notRun).toEqual([expect.stringMatching(/`npm run lint`, which `checks` .* leaves out/)]);
});

test('a nested package is set up only when a change touches it, or a check goes into it', async () => {
  const files = { ...ROOT, 'website/package.json': manifest({ build: 'x' }) };
  const places = async (tree: Record<string, string>, changed?: string[]) =>
    (await project(tree, '', { changed })).preparation.setup.map(({ cwd }) => cwd);
  expect(await places(files)).toEqual(['.']);
  expect(await places(files, ['src/a.js'])).toEqual(['.']);
  expect(await places(files, ['website/a.js'])).toEqual(['.', 'website']);
  expect(await places({ ...files, 'package.json': manifest({ test: 'cd website && npm test' }) })).toEqual([
    '.',
    'website',
  ]);
});

test('a recipe can add test paths but not take any away, and yields to the configuration', async () => {
  const recipe = { testPaths: ['t/', '!**/*.test.js'], setup: ['theirs'] };
  const { rules, preparation } = await project(ROOT, 'setup: ours', { recipe });
  expect(rules.testPaths.filter((glob) => glob === 't/' || glob.startsWith('!'))).toEqual(['t/']);
  expect(preparation.setup).toEqual([{ run: 'ours', cwd: '.' }]);
});

test.each([
  [{ run: 'npm test', paths: ['docs/'] }, /leaves out the check `test`/],
  [{ run: 'npm test', cwd: 'empty' }, /runs `npm test` in `empty` in place of/],
])('a recipe that narrows a check by %j is named', async (test, sentence) => {
  const { notRun } = await project(ROOT, '', { recipe: { checks: { test } }, changed: ['src/a.js'] });
  expect(notRun).toEqual([expect.stringMatching(sentence)]);
});
