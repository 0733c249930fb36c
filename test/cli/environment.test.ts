import { expect, test } from 'vitest';
import { codeOf, FILES, TESTS, testOf } from '../support/doubling.ts';
import { bash, blocked, fork, report, write } from '../support/model/turns.ts';
import { CONFIG, useProjects } from './terminal.ts';

const project = useProjects();
const BRANCH = 'ticket-T-0001-double-a-number';

const manifest = (scripts: object) => JSON.stringify({ type: 'module', scripts });
const BROKEN = {
  'test/negate.test.js': testOf('negate', 1, -1),
  'package.json': manifest({ test: 'no-such-runner', lint: 'test -s README.md' }),
};
const building = (...recipes: object[]) => ({ 'environment-builder': recipes.map((recipe) => fork(report(recipe))) });

test.concurrent('a recipe is built without the Story, loses no check, and is replayed with no model', async () => {
  const roles = building({ checks: { test: 'echo ok' } }, { checks: { test: 'node --test' } });
  const { story, git, cli, script } = project({ files: BROKEN, roles });
  const { json } = await cli(['run', story, '--json']);
  expect(json.status, json.report).toBe('done');
  expect(json.report).toMatch(/The check `test` runs `node --test` in place of `npm test`/);
  expect(json.report).toMatch(/The checks pass: `test`, `lint`/);

  const briefs = script.forks('environment-builder').map(({ body }) => JSON.stringify(body));
  expect(briefs[0]).toContain('no-such-runner');
  expect(briefs[1]).toContain('cannot fail');
  expect(briefs.join()).not.toMatch(/doubl/i);

  git('checkout', BRANCH);
  const verified = await cli(['verify'], { env: { ANTHROPIC_API_KEY: '', ANTHROPIC_BASE_URL: '' } });
  expect(verified.stdout).toContain('$ node --test\n');
  expect(verified.code, verified.stdout).toBe(0);
});

test.concurrent('three recipes that run no test or cannot fail end in one message, and no planner is paid', async () => {
  const roles = building(
    { checks: { test: 'node --test --test-name-pattern=none src/none.js' } },
    { checks: { test: 'node --test || true' } },
    { checks: { test: 'node --test | cat' } },
  );
  const { story, cli, script } = project({ files: BROKEN, roles });
  const { json } = await cli(['run', story, '--json']);
  expect(json.status).toBe('waiting');
  expect(json.report).toMatch(/no recipe that holds in 3 rounds[\s\S]*every test file is broken/);
  expect(script.forks().map(({ role }) => role)).toEqual(Array(3).fill('environment-builder'));
});

test.concurrent('a builder that gives up is shown with the first fault', async () => {
  const roles = { 'environment-builder': fork(bash('ls'), blocked('The runner is private.')) };
  const { story, cli } = project({ files: BROKEN, roles });
  expect((await cli(['run', story, '--json'])).json.report).toMatch(/no-such-runner[\s\S]*The runner is private/);
});

test.concurrent.for([
  ['a version that does not exist', { '.nvmrc': '99\n' }, /nodejs.*99/],
  ['a setup that a person configured', { [CONFIG]: 'setup: exit 3' }, /exit code 3/],
] as const)('%s stops before any model call', async ([, files, message]) => {
  const { story, cli, script } = project({ files: { ...BROKEN, ...files } });
  expect((await cli(['run', story, '--json'])).json.report).toMatch(message);
  expect(script.requests).toEqual([]);
});

test.concurrent('an unknown stack gets its tests and their paths from the builder', async () => {
  const files = {
    'sum.awk': '{ print $1 + $2 }\n',
    't/sum.t': 'test "$(echo 1 2 | awk -f sum.awk)" = 3\n',
  };
  const checks = { test: 'for file in t/*.t; do sh "$file" || exit 1; done' };
  const { git, commit, cli, script } = project({ files, roles: building({ checks }, { checks, testPaths: ['t/'] }) });
  git('rm', '-r', 'package.json', 'src');
  commit({});
  const { code, json } = await cli(['init', '--json']);
  expect(JSON.stringify(script.forks()[1].body)).toContain('No file counts as a test');
  expect(json).toMatchObject({ checks: { test: { base: 'passes' } }, testPaths: expect.arrayContaining(['t/']) });
  expect(code).toBe(0);
});

test.concurrent('the formatter runs before the gates, on the roles’ own files alone, and a canary follows it', async () => {
  const untidy = (text: string) => text.replaceAll(', ', ',   ').replaceAll(' * ', '   * ');
  const legacy = 'export const pair = [1,   2];\n';
  const config = `proof: {hunkMinutes: 0}
format: sed -i 's/   */ /g' src/*.js test/*.js
checks:
  format: "! grep -n '   ' src/numbers.js test/*.js"
  test: node --test
`;
  const canaries = [{ ...TESTS.canaries[0], old: ',   8642)', new: ',   8643)' }];
  const roles = {
    tester: fork([
      write('test/double.test.js', untidy(testOf('double', 2, 4))),
      write('test/double-large.test.js', untidy(testOf('double', 4321, 8642))),
      report({ ...TESTS, canaries }),
    ]),
    implementer: fork([
      write('src/numbers.js', untidy(codeOf('n * 2'))),
      write('src/legacy.js', `${legacy}export const one = 1;\n`),
      report({ summary: 'Adds `double`.' }),
    ]),
  };
  const files = { ...FILES, [CONFIG]: config, 'src/legacy.js': legacy, 'src/other.js': legacy };
  const { story, git, cli, script } = project({ files, roles });
  const { json } = await cli(['run', story, '--json']);
  expect(json.status, json.report).toBe('done');
  expect([script.forks('tester').length, script.forks('implementer').length]).toEqual([1, 1]);
  const shipped = (path: string) => `${git('show', `${BRANCH}:${path}`)}\n`;
  expect(shipped('src/numbers.js')).toBe(codeOf('n * 2'));
  expect(JSON.parse(shipped('.agent-core/sprints/S-0001.json')).proof.heldOutFiles[0].text).toBe(
    testOf('double', 4321, 8642),
  );
  expect([shipped('src/other.js'), shipped('src/legacy.js')]).toEqual([legacy, `${legacy}export const one = 1;\n`]);
});
