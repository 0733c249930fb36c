import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, test, vi } from 'vitest';
import { CONFIG, useFolders, useProjects } from '../cli/terminal.ts';
import { DOCS, QUICK } from '../support/doubling.ts';
import { cleanEnv } from '../support/program.ts';

vi.setConfig({ testTimeout: 900_000 });
const ROOT = resolve(import.meta.dirname, '../..');
const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const folder = useFolders();
const project = useProjects();

/** As in a person's shell, where no npm script has put this checkout's programs on PATH. */
const SHELL = {
  ...cleanEnv(),
  PATH: process.env.PATH.split(':')
    .filter((each) => !each.includes('node_modules'))
    .join(':'),
};
const sh = (cwd: string, env = {}) => execa({ cwd, env: { ...SHELL, ...env }, extendEnv: false });
const QUIETLY = ['--no-audit', '--no-fund', '--prefer-offline'];

/** A fresh clone that has the working tree's changes: no packages and no build. */
let clone: string;
beforeAll(async () => {
  clone = folder();
  const { stdout } = await sh(ROOT)`git ls-files -z --cached --others --exclude-standard`;
  for (const path of stdout.split('\0').filter((each) => each && existsSync(join(ROOT, each)))) {
    if (path !== 'node_modules') cpSync(join(ROOT, path), join(clone, path));
  }
  await sh(clone)`git init`;
  await sh(clone)`git add --all`;
  await sh(clone)`git -c user.name=Maintainer -c user.email=maintainer@example.com commit --message All`;
});

async function expectToWork(program: string) {
  const { root, story, env, git } = project({ roles: DOCS, files: { [CONFIG]: QUICK } });
  expect((await sh(root)`${program} --version`).stdout).toBe(version);
  expect((await sh(root)`${program} --help`).stdout).toMatch(/setup.*doctor.*serve.*run/s);
  const outcome = JSON.parse((await sh(root, env)`${program} run ${story} --json`).stdout);
  expect(outcome).toMatchObject({ status: 'done', tier: 'T1' });
  expect(git('show', `${outcome.branch}:README.md`)).toContain('Doubling adds a number to itself.');
}

test('installed from a git URL, it finishes a sprint', async () => {
  const prefix = folder({ 'package.json': '{}' });
  await sh(prefix)`npm install ${QUIETLY} git+file://${clone}`;
  await expectToWork(join(prefix, 'node_modules/.bin/sprintwright'));
});

test('installed from the file that `npm pack` makes, it holds only what runs, and finishes a sprint', async () => {
  const prefix = folder();
  await sh(clone)`npm pack --pack-destination ${prefix} ${QUIETLY}`;
  await sh(prefix)`npm install --global --prefix ${prefix} ${QUIETLY} ./sprintwright-${version}.tgz`;
  const installed = join(prefix, 'lib/node_modules/sprintwright');
  expect(readdirSync(installed).sort().join(' ')).toBe(
    'LICENSE README.md app.yml deploy dist node_modules package.json sprintwright.schema.json templates',
  );
  for (const path of ['dist/.built', 'node_modules/typescript']) {
    expect(existsSync(join(installed, path)), path).toBe(false);
  }
  await expectToWork(join(prefix, 'bin/sprintwright'));
  // `serve` loads what `run` does not.
  await expect(sh(prefix)`${prefix}/bin/sprintwright serve`).rejects.toThrow('These settings are missing');
});
