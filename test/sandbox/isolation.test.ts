import { existsSync } from 'node:fs';
import { chmod, mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Problem } from '../../src/domain/problem.ts';
import { checkSandbox } from '../../src/workspace/sandbox/probe.ts';
import { createWorkspace } from '../../src/workspace/workspace.ts';
import { NO_PREPARATION, sandboxSettings } from '../support/workspace.ts';
import { checkoutForTest, EVENTUALLY, fixtureForTest, sh, uniqueSleep } from './support.ts';

async function plant(root: string, files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), text, { mode: 0o755 });
  }
}

test('our environment is not in view, even through /proc', async () => {
  vi.stubEnv('ANTHROPIC_API_KEY', 'sesame');
  onTestFinished(() => void vi.unstubAllEnvs());
  const checkout = await checkoutForTest();
  const { stdout } = await checkout.run('env; cat /proc/*/environ /proc/*/cmdline');
  expect(stdout).toContain('npm_config_yes=false');
  expect(stdout).not.toContain('sesame');
  expect(stdout).not.toContain('vitest');
});

test("commands do not run as the host's root, and write only to their own places", async () => {
  const checkout = await checkoutForTest();
  const { sleep, alive } = uniqueSleep();
  await sh(checkout, `${sleep} & touch x ~/x /tmp/x`);
  await expect.poll(alive, EVENTUALLY).toHaveLength(1);
  expect(await readFile(`/proc/${alive()[0]}/status`, 'utf8')).toMatch(/^Uid:\t[1-9].*^CapEff:\t0+$/ms);
  expect(
    await sh(
      checkout,
      'for d in / /usr /etc /dev /run/sprintwright/{given,history}; do test -w $d && echo $d; done; pwd',
    ),
  ).toBe('/workspace');
});

test("a command can neither open the supervisor's memory nor end it with a polite signal", async () => {
  const checkout = await checkoutForTest();
  expect((await checkout.run('exec 3</proc/$PPID/mem')).stderr).toContain('Permission denied');
  await sh(checkout, 'kill -TERM $PPID; kill -USR1 $PPID');
  expect(await sh(checkout, 'cat /proc/$PPID/comm')).toBe('sandbox');
});

test('neither the data folder nor another checkout is in view', async () => {
  const fixture = await fixtureForTest();
  const commit = await fixture.commit({ a: '' });
  const [one, other] = await Promise.all([fixture.checkout(commit), fixture.checkout(commit)]);
  await sh(other, 'touch others-file /tmp/others-file ~/others-file');
  expect(await sh(one, `test ! -e ${fixture.dir} && find /workspace /tmp /home /run -name others-file`)).toBe('');
});

test('a toolchain under a private home runs, while logins and a data folder inside it stay hidden', async () => {
  const fixture = await fixtureForTest();
  const home = join(fixture.dir, 'my home');
  await plant(home, {
    '.npmrc': '\uFEFFregistry=https://me:sesame@npm.example.test/\r\n//npm.example.test/:_authToken=sesame\r\n',
    '.cargo/credentials.toml': 'sesame',
    '.cargo/bin/cargo': '#!/bin/sh\necho cargo works',
    '.local/bin/uv': '#!/bin/sh\necho uv works',
    '.local/bin/deploy': 'sesame',
    '.nvm/v20/bin/yarn': '#!/bin/sh\necho yarn works',
    '.nvm/v20/include/node/node.h': '',
    '.nvm/v20/etc/npmrc': '_authToken=sesame',
    '.nvm/v20/data/key.pem': 'sesame',
    'project/bin/tool': '',
    'project/.env': 'sesame',
  });
  const dirs = ['.cargo/bin', '.local/bin', '.nvm/v20/bin', 'project/bin'].map((dir) => join(home, dir));
  const hostEnv = { HOME: home, PATH: `${dirs.join(':')}:${process.env.PATH}` };
  const dataDir = join(home, '.nvm/v20/data');
  const workspace = createWorkspace({
    repository: fixture.repository,
    dataDir,
    settings: sandboxSettings({ hostEnv }),
  });
  const commit = await fixture.commit({ a: '' });
  const checkout = await workspace.checkout({ commit, base: commit, setupAt: commit, preparation: NO_PREPARATION });
  try {
    expect(await sh(checkout, 'cargo; uv; yarn')).toBe('cargo works\nuv works\nyarn works');
    expect(await sh(checkout, 'cat ~/.npmrc')).toContain('registry=https://npm.example.test/');
    expect(await checkout.run(`grep -r sesame ~ "${home}"`)).toMatchObject({ exitCode: 1, stdout: '' });
  } finally {
    await checkout.close();
  }
});

test("git works, and has only the objects that the checkout's commit reaches", async () => {
  const fixture = await fixtureForTest();
  const base = await fixture.commit({ 'package.json': '{}' }, undefined, 'Base');
  const visible = await fixture.commit({ 'package.json': '{ }', visible: 'v' }, base, 'Visible');
  const heldOut = await fixture.commit({ secret: 'held-out' }, visible);
  const preparation = { setup: [{ run: 'cp -R . ~/seen', cwd: '.' }], setupInputs: ['package.json'] };
  await fixture.checkout(heldOut, { base, setupAt: visible, preparation });
  const checkout = await fixture.checkout(visible, { base, preparation });

  expect(await sh(checkout, 'git log --format=%s; git status --short; git fsck')).toBe('Visible\nBase');
  expect(await sh(checkout, "git cat-file --batch-all-objects --batch-check='%(objectname)'")).toBe(
    await sh(checkout, 'git rev-list --objects --no-object-names HEAD | sort'),
  );
  expect(await sh(checkout, 'ls ~/seen')).toBe('package.json\nvisible');
  expect((await checkout.run(`git cat-file -e ${heldOut} || git -C ~/seen cat-file -e ${heldOut}`)).exitCode).toBe(1);
});

test.each(['bubblewrap', 'none'] as const)('file tools stay inside the workspace (%s)', async (mode) => {
  const fixture = await fixtureForTest({ mode });
  const checkout = await fixture.checkout(await fixture.commit({ 'src/a': 'a' }));
  await plant(fixture.dir, { secret: 'sesame' });
  await sh(
    checkout,
    `ln -s ${fixture.dir} host; ln -s ${fixture.dir}/new dangling; ln -s ~/.npmrc own; ln -s src/a in; mkfifo pipe`,
  );

  for (const path of [
    '../x',
    `${fixture.dir}/secret`,
    'host/secret',
    'host/new',
    'dangling',
    'own',
    'pipe',
    'src',
    'src/a/b',
    'a\0',
  ]) {
    await expect(checkout.readFile(path), path).rejects.toThrow(Problem);
    await expect(checkout.writeFile(path, 'x'), path).rejects.toThrow(Problem);
  }
  await expect(checkout.readFile('missing')).rejects.toThrow('missing does not exist');
  await expect(checkout.run('true', { cwd: '..' })).rejects.toThrow(/outside/);
  expect(await readFile(join(fixture.dir, 'secret'), 'utf8')).toBe('sesame');
  expect(existsSync(join(fixture.dir, 'new'))).toBe(false);

  await checkout.writeFile('/workspace/new/..deep/日本 語', Buffer.of(0, 255));
  expect(await checkout.readFile('new/..deep/日本 語')).toEqual(Buffer.of(0, 255));
  expect(String(await checkout.readFile('in'))).toBe('a');
});

test('the probe passes here, and names the cure where bubblewrap is missing or cannot run', async () => {
  const { dir } = await fixtureForTest();
  await checkSandbox(sandboxSettings());
  await checkSandbox(sandboxSettings({ mode: 'none', hostEnv: { PATH: dir } }));
  await expect(checkSandbox(sandboxSettings({ hostEnv: { PATH: dir } }))).rejects.toThrow(/install bubblewrap/);
  await plant(dir, { bwrap: '#!/bin/sh\necho "bwrap: Unknown option --size" >&2; exit 1' });
  await chmod(dir, 0o755);
  await expect(checkSandbox(sandboxSettings({ hostEnv: { PATH: dir } }))).rejects.toThrow(/0\.8 or later/);
});
