import { expect, test } from 'vitest';
import { CONFIG, useProjects } from '../cli/terminal.ts';
import { FILES, TESTS, testOf } from '../support/doubling.ts';
import { fork, report, write } from '../support/model/turns.ts';

const project = useProjects();

const WORKFLOW = `on: pull_request
jobs:
  ci:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: {node-version: 22}
      - run: npm install
      - run: npm run format:check
      - run: npm run check:lint
      - run: npm test
      - name: Try the live service
        run: node smoke.js
        env: {API_KEY: "\${{ secrets.API_KEY }}"}
`;

test('with no configuration, a sprint runs CI’s checks on CI’s Node, formats the change, and names the rest', async () => {
  const scripts = {
    test: 'node --test',
    'check:lint': 'node --version | grep ^v22 && node --check src/numbers.js',
    'format:check': 'prettier --check src test',
    format: 'prettier --write src test',
  };
  const files = {
    '.github/workflows/ci.yml': WORKFLOW,
    '.prettierrc': '{ "singleQuote": true }\n',
    'package.json': JSON.stringify({ type: 'module', scripts, devDependencies: { prettier: '3.3.3' } }),
    'test/negate.test.js': testOf('negate', 1, -1),
    'website/package.json': JSON.stringify({ name: 'site', dependencies: { prettier: '2' } }),
  };
  const roles = {
    tester: fork([
      write('test/double.test.js', testOf('double', 2, 4).replaceAll("'", '"')),
      write('test/double-large.test.js', testOf('double', 4321, 8642).replace(', 8642', ',8642')),
      report({ ...TESTS, canaries: [{ ...TESTS.canaries[0], old: ',8642', new: ',8643' }] }),
    ]),
    implementer: fork([
      write('src/numbers.js', `${FILES['src/numbers.js']}export const double=n=>n*2`),
      report({ summary: 'Adds `double`.' }),
    ]),
  };
  const { story, git, commit, cli, script } = project({ files, roles });
  git('rm', CONFIG);
  commit({});

  const { json, stderr } = await cli(['run', story, '--json']);
  expect(json.status, json.report).toBe('done');
  expect(json.report).toContain('The checks pass: `test`, `format`, `lint`.');
  expect(json.report).toMatch(/Not proved[\s\S]*`Try the live service` is not run, since it needs a secret/);
  expect(git('show', `${json.branch}:src/numbers.js`)).toContain('export const double = (n) => n * 2;');
  expect(script.forks('implementer')).toHaveLength(1);
  expect(stderr).toContain('Setting up: npm install');
  expect(stderr).not.toContain('Setting up website');
});

test('new tests that are skipped on the machine’s Node are run on a newer one of CI’s matrix', async () => {
  const [major] = process.versions.node.split('.').map(Number);
  const skipping = (text: string) =>
    text.replace(/test\('[^']*',/, `$& { skip: process.version.startsWith('v${major}') },`);
  const workflow = `on: pull_request
jobs:
  ci:
    runs-on: ubuntu-latest
    strategy: {matrix: {node: [${major}, ${major + 2}]}}
    steps:
      - uses: actions/setup-node@v4
        with: {node-version: "\${{ matrix.node }}"}
      - run: npm test
`;
  const tester = fork([
    write('test/double.test.js', skipping(testOf('double', 2, 4))),
    write('test/double-large.test.js', skipping(testOf('double', 4321, 8642))),
    report(TESTS),
  ]);
  const { story, git, cli, script } = project({ files: { '.github/workflows/ci.yml': workflow }, roles: { tester } });
  const { json } = await cli(['run', story, '--json']);
  expect(json.status, json.report).toBe('done');
  expect(script.forks('tester')).toHaveLength(1);
  const { proof } = JSON.parse(git('show', `${json.branch}:.agent-core/sprints/S-0001.json`));
  expect(proof.recipe).toEqual({ tools: { nodejs: String(major + 2) } });
});
