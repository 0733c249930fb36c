import { readdir } from 'node:fs/promises';
import { expect, onTestFinished, test } from 'vitest';
import { checkoutsIn } from '../../src/workspace/checkout/folders.ts';
import { createWorkspace } from '../../src/workspace/workspace.ts';
import { NO_PREPARATION, sandboxSettings } from '../support/workspace.ts';
import { EVENTUALLY, fixtureForTest, sh } from './support.ts';

async function workingAhead() {
  const fixture = await fixtureForTest();
  const workspace = createWorkspace({ ...fixture, settings: sandboxSettings(), worksAhead: true });
  onTestFinished(() => workspace.tidy());
  const base = await fixture.commit({ 'package.json': 'base' });
  const setup = [{ run: 'cat package.json > ~/installed', cwd: '.' }];
  const open = (commit: string, { env = {}, signal = undefined } = {}) => {
    const preparation = { ...NO_PREPARATION, setup, setupInputs: ['package.json'], env };
    return workspace.checkout({ commit, base, setupAt: commit, preparation, signal });
  };
  return { ...fixture, workspace, base, open, folders: () => readdir(checkoutsIn(fixture.dataDir)) };
}

test('a sandbox that was started early has nothing of the checkout before it, and serves only its own kind', async () => {
  const { commit, base, open, folders, workspace } = await workingAhead();
  const secret = await commit({ secret: 'held-out' }, base);
  const first = await open(secret);
  await sh(first, 'touch left ~/left /tmp/left');
  await expect.poll(folders, EVENTUALLY).toHaveLength(2);

  const controller = new AbortController();
  const second = await open(base, { signal: controller.signal });
  expect(await sh(second, `! git cat-file -e ${secret} && ls -1 . ~ /tmp | grep -v : | xargs`)).toBe(
    'package.json installed',
  );
  const others = [await open(await commit({ 'package.json': 'new' }, base)), await open(base, { env: { A: 'a' } })];
  expect(await Promise.all(others.map((other) => sh(other, 'cat ~/installed; echo $A')))).toEqual(['new', 'basea']);

  const running = second.run('sleep 100');
  controller.abort(new Error('Stopped'));
  await expect(running).rejects.toThrow('Stopped');
  await Promise.all([first, second, ...others].map((checkout) => checkout.close()));
  await workspace.tidy();
  expect(await folders()).toEqual([]);
});

test('it goes by itself once no checkout is open', async () => {
  const { base, open, folders } = await workingAhead();
  await (await open(base)).close();
  await expect.poll(folders, EVENTUALLY).toEqual([]);
});
