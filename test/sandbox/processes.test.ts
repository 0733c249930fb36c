import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmod, mkdtemp, readdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { removeFolder, sweepCheckouts } from '../../src/workspace/checkout/folders.ts';
import { MIB } from '../../src/workspace/sandbox/settings.ts';
import { checkoutForTest, EVENTUALLY, fixtureForTest, sh, uniqueSleep } from './support.ts';

describe.each(['bubblewrap', 'none'] as const)('commands (%s)', (mode) => {
  test('run in bash, with their folder and variables', async () => {
    const checkout = await checkoutForTest({ mode });
    const command = '[[ -f a.txt ]] && echo "$A"; cat; echo err > /dev/stderr; exit 3';
    const result = await checkout.run(command, { cwd: 'src', env: { A: '日本' } });
    expect(result).toMatchObject({ exitCode: 3, stdout: '日本\n', stderr: 'err\n', timedOut: false, truncated: false });
    expect((await checkout.run('true', { cwd: 'missing' })).stderr).toContain('no folder');
    await expect(checkout.run('#'.repeat(200_000))).rejects.toThrow(/to a file/);
  });

  test('background jobs outlive their call, and none outlives the checkout', async () => {
    const fixture = await fixtureForTest({ mode });
    const checkout = await fixture.checkout(await fixture.commit({ a: '' }));
    const { sleep, alive } = uniqueSleep();
    await sh(
      checkout,
      `${sleep} & setsid ${sleep} & (nohup ${sleep} &); (while echo noise; do echo >> ticks; sleep 0.01; done) &`,
    );
    await sh(checkout, ': > ticks; until [ $(wc -l < ticks) -gt 3 ]; do sleep 0.01; done');
    await expect.poll(alive, EVENTUALLY).toHaveLength(3);

    await Promise.all([checkout.close(), checkout.close()]);
    await expect.poll(alive, EVENTUALLY).toEqual([]);
    expect(await readdir(join(fixture.dataDir, 'checkouts'))).toEqual([]);
    await expect(checkout.run('true')).rejects.toThrow(/closed/);
  });

  test("a time-out ends that command's processes and no others", async () => {
    const checkout = await checkoutForTest({ mode });
    const [server, slow] = [uniqueSleep(), uniqueSleep()];
    await sh(checkout, `${server.sleep} &`);
    const command = `trap '' TERM; (setsid ${slow.sleep} &); env -i setsid ${slow.sleep} & ${slow.sleep}`;
    expect(await checkout.run(command, { timeoutSeconds: 0.5 })).toMatchObject({ timedOut: true, exitCode: 124 });
    await expect.poll(slow.alive, EVENTUALLY).toEqual([]);
    expect(server.alive()).toHaveLength(1);
  });
});

test.each(['command', 'setup'])('aborting rejects a running %s and leaves nothing', async (kind) => {
  const fixture = await fixtureForTest();
  const { sleep, alive } = uniqueSleep();
  const controller = new AbortController();
  const preparation = { setup: kind === 'setup' ? [{ run: sleep, cwd: '.' }] : [] };
  const outcome = fixture
    .checkout(await fixture.commit({ a: '' }), { signal: controller.signal, preparation })
    .then((checkout) => checkout.run(sleep))
    .catch((error) => error);
  await expect.poll(alive, EVENTUALLY).toHaveLength(1);
  controller.abort(new Error('Stopped'));
  expect((await outcome).message).toBe('Stopped');
  await expect.poll(() => readdir(join(fixture.dataDir, 'checkouts')), EVENTUALLY).toEqual([]);
  expect(alive()).toEqual([]);
});

test('the sandbox dies with our process, and a sweep removes only what the dead left', async () => {
  const fixture = await fixtureForTest();
  const commit = await fixture.commit({ a: '' });
  const living = await fixture.checkout(commit);
  const { sleep, alive } = uniqueSleep();
  const script = `
    import { Repository } from './src/workspace/git/repository.ts';
    import { createWorkspace } from './src/workspace/workspace.ts';
    import { NO_PREPARATION, sandboxSettings } from './test/support/workspace.ts';
    const [dataDir, mirror, commit, command] = process.argv.slice(1);
    const repository = await Repository.open(mirror, { url: mirror });
    const workspace = createWorkspace({ repository, dataDir, settings: sandboxSettings() });
    const checkout = await workspace.checkout({ commit, base: commit, setupAt: commit, preparation: NO_PREPARATION });
    await checkout.run(command);`;
  const args = [fixture.dataDir, fixture.repository.git.dir, commit, `kill -STOP $PPID; env -i setsid ${sleep} & wait`];
  const worker = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', script, ...args]);
  onTestFinished(() => void worker.kill('SIGKILL'));
  await expect.poll(alive, EVENTUALLY).toHaveLength(1);

  worker.kill('SIGKILL');
  await once(worker, 'exit');
  await expect.poll(alive, EVENTUALLY).toEqual([]);
  expect(await readdir(join(fixture.dataDir, 'checkouts'))).toHaveLength(2);
  await sweepCheckouts(fixture.dataDir);
  expect(await readdir(join(fixture.dataDir, 'checkouts'))).toHaveLength(1);
  expect(await sh(living, 'ls')).toBe('a');
});

test('a worker that is killed while a sandbox starts leaves no process behind', async () => {
  const script = `
    import { ChildProcess } from 'node:child_process';
    import { writeSync } from 'node:fs';
    import { checkSandbox } from './src/workspace/sandbox/probe.ts';
    const { spawn } = ChildProcess.prototype;
    ChildProcess.prototype.spawn = function (options) {
      const result = spawn.call(this, options);
      if (!options.args.some((word) => word.endsWith('bwrap'))) return result;
      writeSync(1, String(this.pid));
      process.kill(this.pid, 'SIGSTOP');
      setTimeout(() => process.kill(process.pid, 'SIGKILL'), 50);
      return result;
    };
    await checkSandbox({ mode: 'bubblewrap', hostEnv: process.env, setupEnv: {} });`;
  const env = { TMPDIR: await mkdtemp(join(tmpdir(), 'killed-')) };
  await chmod(env.TMPDIR, 0o755);
  const killed = await execa(process.execPath, ['--import=tsx', '--input-type=module', '-e', script], {
    env,
    reject: false,
  });
  expect(killed.signal).toBe('SIGKILL');
  process.kill(Number(killed.stdout), 'SIGCONT');

  const isGroupAlive = async () =>
    (await execa('ps', ['-e', '-o', 'pgid=,stat='])).stdout.match(`(?:^|\\n) *${killed.stdout} +[^Z ]`) !== null;
  await expect.poll(isGroupAlive, EVENTUALLY).toBe(false);
  await removeFolder(env.TMPDIR);
});

describe('limits', () => {
  test('output keeps its start and its end, cut at whole characters', async () => {
    const checkout = await checkoutForTest({ limits: { outputBytes: 1000 } });
    const { stdout, truncated } = await checkout.run(
      "printf 'start!'; yes 日本語 | head -n 200000 | tr -d '\\n'; printf 'end'",
    );
    expect(truncated).toBe(true);
    expect(stdout).toMatch(
      /^start![日本語]{160,170}\n\[\d+ bytes of output were dropped here\]\n[日本語]{160,170}end$/,
    );
  });

  test('a huge file is stopped and named, by the command and by the snapshot', async () => {
    const checkout = await checkoutForTest({
      limits: { fileBytes: 4 * MIB, keptFileBytes: MIB, snapshotBytes: 2 * MIB },
    });
    const result = await checkout.run('head -c 1G /dev/zero > huge.bin');
    expect(result.exitCode).not.toBe(0);
    expect(result.stderr).toContain("/workspace/huge.bin was stopped at the sandbox's limit of 4 MiB");
    await expect(checkout.snapshot()).rejects.toThrow('huge.bin has 4 MiB');
    await expect(checkout.readFile('huge.bin')).rejects.toThrow('over the limit of 1 MiB');
    await sh(checkout, 'split -b 1M huge.bin; rm huge.bin');
    await expect(checkout.snapshot()).rejects.toThrow('The changed files have 4 MiB');
  });

  test('processes', async () => {
    const checkout = await checkoutForTest({ limits: { processes: 40 } });
    const { sleep, alive } = uniqueSleep();
    const result = await checkout.run(`sh -c 'for i in $(seq 100); do ${sleep} & done'`, { timeoutSeconds: 5 });
    expect(result.stderr).toMatch(/fork/i);
    expect(alive().length).toBeLessThan(40);
  });

  test('memory, for one process and for all together', async () => {
    const checkout = await checkoutForTest({ limits: { memoryBytes: 64 * MIB } });
    expect((await checkout.run('dd if=/dev/zero of=/dev/null bs=100M count=1')).stderr).toContain('memory exhausted');
    const hog = 'dd if=/dev/zero of=/dev/null bs=40M';
    const { stderr } = await checkout.run(`${hog} & ${hog} & wait -n; kill $(jobs -p)`, { timeoutSeconds: 30 });
    expect(stderr).toContain('memory limit of 64 MiB');
  });

  test.for([
    ['a shared mapping', 'm = mmap.mmap(-1, 96 << 20)\nfor _ in range(96): m.write(MIB)'],
    ['a memory file', 'fd = os.memfd_create("m")\nfor _ in range(96): os.write(fd, MIB)'],
    [
      'a System V segment that nobody maps',
      'c = ctypes.CDLL(None); c.shmat.restype = ctypes.c_void_p\nfor _ in range(12): at = c.shmat(c.shmget(0, 8 << 20, 0o600), None, 0); ctypes.memset(at, 1, 8 << 20); c.shmdt(ctypes.c_void_p(at))',
    ],
  ])('memory in %s', async ([, take]) => {
    const checkout = await checkoutForTest({ limits: { memoryBytes: 64 * MIB } });
    const script = `import ctypes, mmap, os, time\nMIB = b"x" * (1 << 20)\n${take}\ntime.sleep(20)`;
    const result = await checkout.run(`python3 -c '${script}'`);
    expect(result).toMatchObject({ exitCode: 137, stderr: expect.stringContaining('memory limit of 64 MiB') });
    expect(await sh(checkout, 'ipcs -m')).not.toContain('sandbox');
  });

  test('memory that several processes share counts once', async () => {
    const checkout = await checkoutForTest({ limits: { memoryBytes: 128 * MIB } });
    const script = `import mmap, os, time
m = mmap.mmap(-1, 60 << 20); os.fork(); os.fork()
for _ in range(60): m.write(b"x" * (1 << 20))
time.sleep(1.5)`;
    expect(await checkout.run(`python3 -c '${script}'`)).toMatchObject({ exitCode: 0, stderr: '' });
  });

  test.for([
    ['300 files', 'mkdir -p many; touch many/{1..400}', 'touch ~/{1..400}'],
    ['4 MiB', 'mkdir -p many; head -c 5M /dev/zero > many/a', 'head -c 5M /dev/zero > ~/a'],
  ])('a checkout of over %s is stopped, can be cleared, and ends at twice that', async ([limit, fill, more]) => {
    const checkout = await checkoutForTest({ limits: { diskFiles: 300, diskBytes: 4 * MIB } });
    const stopped = { exitCode: 137, stderr: expect.stringContaining(`over the sandbox's limit of ${limit}`) };
    expect(await checkout.run(`${fill}; sleep 90`)).toMatchObject(stopped);
    expect(await checkout.run('sleep 0.6; rm -r many')).toMatchObject({ exitCode: 0, stderr: '' });
    expect(await checkout.run(`${fill}; sleep 90`)).toMatchObject(stopped);
    const goOn = async () => {
      for (const command of [more, more, 'sleep 90']) await checkout.run(command);
    };
    await expect(goOn()).rejects.toThrow('kept growing');
  });

  test('the disk limit is explained to every command that it ends, and spares the services', async () => {
    const fixture = await fixtureForTest({ limits: { diskFiles: 300 } });
    const service = uniqueSleep();
    const preparation = { services: [{ name: 'db', run: service.sleep, ready: 'true' }] };
    const checkout = await fixture.checkout(await fixture.commit({ a: '' }), { preparation });
    const results = await Promise.all(['sleep 90', 'touch ~/{1..400}; sleep 90'].map((line) => checkout.run(line)));
    const stderr = expect.stringMatching(/limit of 300 files.*SPRINTWRIGHT_MAX_DISK_FILES/);
    expect([...results, await checkout.run('true')]).toMatchObject(
      [137, 137, 0].map((exitCode) => ({ exitCode, stderr })),
    );
    expect(service.alive()).toHaveLength(1);
  });

  test('a snapshot takes only so many new files, and ignored ones do not count', async () => {
    const checkout = await checkoutForTest({ limits: { snapshotFiles: 20 } });
    await sh(checkout, 'mkdir out; touch out/{1..21}');
    await expect(checkout.snapshot()).rejects.toThrow(/21 new files, such as out\/\d+, over the limit of 20/);
    await sh(checkout, 'echo out > .gitignore');
    expect(await checkout.snapshot()).toMatch(/^[0-9a-f]{40}$/);
  });

  test('/tmp', async () => {
    const checkout = await checkoutForTest({ limits: { tmpBytes: MIB } });
    expect((await checkout.run('head -c 2M /dev/zero > /tmp/x')).stderr).toContain('No space left');
  });
});
