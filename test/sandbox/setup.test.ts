import { chmod, mkdir, readdir, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { SetupFailure } from '../../src/workspace/checkout/setup-failure.ts';
import { MIB } from '../../src/workspace/sandbox/settings.ts';
import { findProgram, pathEntries } from '../../src/workspace/sandbox/toolchains.ts';
import { createWorkspace } from '../../src/workspace/workspace.ts';
import { NO_PREPARATION, sandboxSettings } from '../support/workspace.ts';
import { fixtureForTest, listen, sh } from './support.ts';

const setup = (run: string) => ({ ...NO_PREPARATION, setup: [{ run, cwd: '.' }], setupInputs: ['**/package.json'] });

test('setup runs once for each state of its inputs, however many workspaces ask at once', async () => {
  let runs = 0;
  const { port } = await listen((_, response) => response.end(`run ${++runs}`));
  const settings = sandboxSettings({ allowedHosts: [`127.0.0.1:${port}`] });
  const fixture = await fixtureForTest(settings);
  const preparation = setup(`{ curl -s 127.0.0.1:${port}; echo " $PWD $(cat code)"; } > ~/seen`);
  const base = await fixture.commit({ 'package.json': '1', code: 'base' });
  const seenBy = async (commit: string, from = base) => {
    const checkout = await createWorkspace({ ...fixture, settings }).checkout({
      commit,
      base: from,
      setupAt: commit,
      preparation,
    });
    return sh(checkout, 'cat ~/seen').finally(() => checkout.close());
  };
  const edited = await fixture.commit({ code: 'edited' }, base);
  const newManifest = await fixture.commit({ 'package.json': '2' }, edited);

  expect(await Promise.all([edited, edited, edited].map((commit) => seenBy(commit)))).toEqual(
    Array(3).fill('run 1 /workspace base'),
  );
  expect(await seenBy(edited, edited)).toBe('run 1 /workspace base');
  expect(await seenBy(newManifest)).toBe('run 2 /workspace edited');
  expect(await seenBy(newManifest)).toBe('run 2 /workspace edited');
  expect(await seenBy(await fixture.commit({ code: 'again' }, newManifest))).toBe('run 3 /workspace again');
  expect(await seenBy(newManifest, newManifest)).toBe('run 4 /workspace edited');
});

test.each(['overlay', 'copy', 'none'])(
  'tracked files are put back, and no checkout alters another (%s)',
  async (kind) => {
    const fixture = await fixtureForTest();
    // A bubblewrap from before overlays: it refuses the option, and passes everything else to the real one.
    const real = findProgram('bwrap', pathEntries(process.env));
    const old = `#!/bin/bash
    [[ $1 == --args ]] || exec ${real} "$@"
    mapfile -d '' options <&4; shift 2
    [[ "\${options[*]}" != *--overlay* ]] || { echo 'bwrap: Unknown option --overlay-src' >&2; exit 1; }
    exec ${real} "\${options[@]}" "$@"`;
    await writeFile(join(fixture.dir, 'bwrap'), old, { mode: 0o755 });
    await chmod(fixture.dir, 0o755);
    const hostEnv = { ...process.env, PATH: `${kind === 'copy' ? fixture.dir : ''}:${process.env.PATH}` };
    const settings = sandboxSettings({
      hostEnv,
      mode: kind === 'none' ? 'none' : 'bubblewrap',
      limits: { diskBytes: 4 * MIB },
    });
    const workspace = createWorkspace({ ...fixture, settings });
    const base = await fixture.commit({ 'test/a': 'assert', b: 'b', removed: '' });
    const commit = await fixture.commit({ removed: null }, base);
    const preparation = setup(
      'mkdir deps; echo lib > deps/lib; mkdir -m 500 deps/ro; : > b; rm -r test; ln -s deps test; head -c 3M /dev/zero > ~/cache',
    );
    const inCheckout = async (command: string) => {
      const checkout = await workspace.checkout({ commit, base, setupAt: commit, preparation });
      return sh(checkout, command).finally(() => checkout.close());
    };

    expect(workspace.sandboxed).toBe(kind !== 'none');
    expect(await inCheckout('echo patched > deps/lib; cat test/a b; ls deps .')).toBe(
      'assertb.:\nb\ndeps\ntest\n\ndeps:\nlib\nro',
    );
    expect(await inCheckout('cat deps/lib')).toBe('lib');

    // What setup left is not counted. The second write makes the sandbox measure, since the two could pass the limit.
    const checkout = await workspace.checkout({ commit, base, setupAt: commit, preparation });
    onTestFinished(() => checkout.close());
    for (const command of ['head -c 3M /dev/zero > own', 'rm own', 'head -c 3M /dev/zero > own'])
      expect(await checkout.run(command)).toMatchObject({ exitCode: 0, stderr: '' });
  },
);

test('credentials are for setup alone, and are neither left in its result nor shown in its failure', async () => {
  const fixture = await fixtureForTest({
    setupEnv: { NPM_TOKEN: 'open-sesame', INDEX: 'https://me:other-secret@pip.test' },
  });
  const commit = await fixture.commit({ a: '' });
  const preparation = setup('echo $NPM_TOKEN > ~/.yarnrc; echo $INDEX > .cache; echo $NPM_TOKEN | wc -c > length');
  const checkout = await fixture.checkout(commit, { preparation });
  expect(await sh(checkout, 'cat length')).toBe('12');
  expect((await checkout.run('env; grep -r "" ~ . --exclude-dir=.git')).stdout).not.toMatch(/open-sesame|other-secret/);
  await expect(fixture.checkout(commit, { preparation: setup('echo $NPM_TOKEN; false') })).rejects.toThrow(
    /\n\[redacted\]\n~+$/,
  );
});

test('a failure names the missing toolchain or the refused host, and is not kept', async () => {
  const fixture = await fixtureForTest();
  const commit = await fixture.commit({ a: '' });
  const failure = await fixture.checkout(commit, { preparation: setup('frobnicate install') }).catch((error) => error);
  expect(failure).toBeInstanceOf(SetupFailure);
  expect(failure).toMatchObject({ command: 'frobnicate install', result: { exitCode: 127 } });
  expect(failure.message).toContain('`frobnicate` is not installed');
  await expect(fixture.checkout(commit, { preparation: setup('curl -fs https://registry.test') })).rejects.toThrow(
    /refused registry\.test.*SPRINTWRIGHT_ALLOWED_HOSTS/,
  );
  expect([
    ...(await readdir(join(fixture.dataDir, 'layers'))),
    ...(await readdir(join(fixture.dataDir, 'checkouts'))),
  ]).toEqual([]);
});

test('old layers are evicted, unless a checkout uses them', async () => {
  const fixture = await fixtureForTest();
  const commit = await fixture.commit({ a: '' });
  const layers = join(fixture.dataDir, 'layers');
  const inUse = await fixture.checkout(commit, { preparation: setup('echo one > x') });
  await mkdir(join(layers, 'unused'));
  for (const name of await readdir(layers)) await utimes(join(layers, name), 0, 0);
  await fixture.checkout(commit, { preparation: setup('echo two > x') });
  expect(await readdir(layers)).toEqual([expect.stringMatching(/^\w{32}$/), expect.stringMatching(/^\w{32}$/)]);
  expect(await sh(inUse, 'cat x')).toBe('one');
});

test('each checkout has its own services, which are waited for and named when they fail', async () => {
  const fixture = await fixtureForTest({ limits: { serviceSeconds: 30 } });
  const server = "let n = 0; require('http').createServer((_, r) => r.end(String(++n))).listen(process.env.PORT)";
  const commit = await fixture.commit({ 'db.cjs': server });
  const db = { name: 'db', run: 'node db.cjs', ready: 'curl -s 127.0.0.1:$PORT' };
  const preparation = { services: [db], env: { PORT: '5432' } };
  const checkouts = await Promise.all([1, 2].map(() => fixture.checkout(commit, { preparation })));
  expect(await Promise.all(checkouts.map((checkout) => sh(checkout, db.ready)))).toEqual(['2', '2']);

  const crashing = { services: [{ ...db, run: 'echo no disk; exit 1', ready: 'false' }] };
  await expect(fixture.checkout(commit, { preparation: crashing })).rejects.toThrow(/service "db".*no disk/s);
  const impatient = await fixtureForTest({ limits: { serviceSeconds: 0.2 } });
  const silent = { services: [{ ...db, run: 'sleep 100', ready: 'false' }] };
  await expect(impatient.checkout(await impatient.commit({ a: '' }), { preparation: silent })).rejects.toThrow(
    /"db".*out of time/,
  );
});
