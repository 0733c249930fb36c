import { execFileSync } from 'node:child_process';
import { mkdtemp, readdir, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ToolFailure } from '../../src/workspace/environment/toolchains/failure.ts';
import { findMicromamba } from '../../src/workspace/environment/toolchains/micromamba.ts';
import { asJavaKeyStore, trustedBy } from '../../src/workspace/environment/toolchains/trust.ts';
import { namesIn, removeFolder } from '../../src/workspace/folders.ts';
import { fixtureForTest, listen, sh } from '../sandbox/support.ts';

const MICROMAMBA = findMicromamba(process.env);
const OWN_NODE = process.versions.node.split('.')[0];
const OTHER_NODE = OWN_NODE === '22' ? '24' : '22';

const tool = (name: string, version = '*', isOptional = false) => ({
  name,
  version,
  source: '.tool-versions',
  isOptional,
});

/** Small, and newer than any distribution's that the tests run on. */
const LIBRARY = tool('oniguruma', '>=6.9.10');

async function emptyFolder() {
  const dir = await mkdtemp(join(tmpdir(), 'sprintwright tools-'));
  onTestFinished(() => removeFolder(dir));
  return dir;
}

test("the machine's tool is used when it fits, and without micromamba any other names the cure", async () => {
  const { workspace } = await fixtureForTest({
    mode: 'none',
    hostEnv: { PATH: '' },
    toolchainsDir: await emptyFolder(),
  });
  expect((await workspace.provide([tool('git', '>=2')])).used).toMatchObject([{ name: 'git', from: 'machine' }]);
  await expect(workspace.provide([tool('git', '1')])).rejects.toThrow(/has version 2\..*Put micromamba on the PATH/);
});

test.for([
  ['--help', '*'],
  ['other::nodejs', '*'],
  ['../nodejs', '*'],
  ['nodejs.conda', '*'],
  ['nodejs', '22 --offline'],
])('%s %s is refused before anything runs', async ([name, version]) => {
  const { workspace, dataDir } = await fixtureForTest();
  await expect(workspace.provide([tool(name, version)])).rejects.toThrow(/That is not a/);
  expect(await readdir(dataDir)).toEqual(['mirror.git']);
});

describe.skipIf(!MICROMAMBA && !process.env.CI)('from conda-forge', () => {
  test('another Node is used by setup and commands, and what it set up is not given to a checkout without it', async () => {
    const fixture = await fixtureForTest();
    const commit = await fixture.commit({ a: '' });
    const steps: string[] = [];
    const setup = [{ run: 'node --version > built', cwd: '.' }];
    const tools = [tool('nodejs', `${OTHER_NODE}.x`)];
    const other = await fixture.checkout(commit, { preparation: { setup, tools }, onStep: (step) => steps.push(step) });
    const [{ version, from }] = (await fixture.workspace.provide(tools)).used;

    expect([version.split('.')[0], from]).toEqual([OTHER_NODE, 'conda-forge']);
    expect(await sh(other, 'cat built; npm exec --call "node --version"')).toBe(`v${version}\nv${version}`);
    expect((await other.run('touch "$(dirname "$(which node)")/x"')).stderr).toContain('Read-only');
    expect(steps.at(-1)).toBe('Setting up: node --version > built');
    const own = await fixture.checkout(commit, { preparation: { setup, tools: [tool('nodejs', OWN_NODE)] } });
    expect(await sh(own, 'cat built')).toBe(process.version);
  });

  test('a version that does not exist is named, and an optional one is looked for once', async () => {
    const { workspace } = await fixtureForTest();
    const failure = await workspace.provide([tool('nodejs', '999')]).catch((error) => error);
    expect(failure).toBeInstanceOf(ToolFailure);
    expect(failure.message).toMatch(
      /`nodejs 999` is needed \(\.tool-versions\), and this machine has version \d.*no such version.*`tools`/,
    );

    const steps: string[] = [];
    const provide = () => workspace.provide([tool('nodejs', '999', true)], { onStep: (step) => steps.push(step) });
    for (const { missing } of [await provide(), await provide()])
      expect(missing).toMatchObject([{ reason: failure.message }]);
    expect(steps).toHaveLength(1);
  });

  test.for(['bubblewrap', 'none'] as const)(
    'a C program links against a brought library and loads it (%s)',
    async (mode) => {
      const fixture = await fixtureForTest({ mode });
      const commit = await fixture.commit({
        'a.c': '#include <oniguruma.h>\n#include <stdio.h>\nint main() { puts(onig_version()); }\n',
      });
      const checkout = await fixture.checkout(commit, { preparation: { tools: [LIBRARY] } });
      const [{ version }] = (await fixture.workspace.provide([LIBRARY])).used;
      expect(await sh(checkout, 'cc -c a.c && cc a.o -lonig && env -i ./a.out')).toBe(version);
      expect(await sh(checkout, 'pkg-config --modversion oniguruma')).toBe(version);
      await sh(checkout, `python3 -c 'import ctypes; ctypes.CDLL("libonig.so")'`);
    },
  );

  test('an install that was killed is not used, and two that start together install once', async () => {
    const [toolchainsDir, bin] = [await emptyFolder(), await emptyFolder()];
    // The real micromamba. The first install is killed once its files are there, and before it can report.
    const script = `#!/bin/sh
      '${MICROMAMBA}' "$@" || exit
      if [ "$1" = create ]; then echo >> '${bin}/installs'; mkdir '${bin}/killed' 2>/dev/null && kill -KILL $$; fi; :`;
    await writeFile(join(bin, 'micromamba'), script, { mode: 0o755 });
    const settings = { toolchainsDir, hostEnv: { ...process.env, PATH: `${bin}:${process.env.PATH}` } };
    const [one, other] = await Promise.all([fixtureForTest(settings), fixtureForTest(settings)]);
    const tools = [LIBRARY];

    await expect(one.workspace.provide(tools)).rejects.toThrow(/micromamba could not install it/);
    expect(await namesIn(join(toolchainsDir, 'installed'))).toEqual([]);
    await Promise.all([one.workspace.provide(tools), other.workspace.provide(tools)]);
    const checkout = await one.checkout(await one.commit({ a: '' }), { preparation: { tools } });
    expect(await sh(checkout, 'onig-config --libs')).toContain('-lonig');
    expect(await readFile(join(bin, 'installs'), 'utf8')).toBe('\n\n');
  });

  test('an install that hangs is stopped at the limit, with the cure', async () => {
    const silent = await listen(() => {});
    silent.server.on('connect', (_, client) =>
      client
        .on('error', () => {})
        .on('end', () => client.destroy())
        .resume(),
    );
    const toolchainsDir = await emptyFolder();
    const hostEnv = { PATH: process.env.PATH, https_proxy: `http://127.0.0.1:${silent.port}` };
    const { workspace } = await fixtureForTest({ toolchainsDir, hostEnv, limits: { installSeconds: 1 } });
    await expect(workspace.provide([tool('nodejs', OTHER_NODE)])).rejects.toThrow(
      /stopped at the limit of 1 seconds\. Check that/,
    );
    expect(await namesIn(join(toolchainsDir, 'checkouts'))).toEqual([]);
  });
});

test("a JDK reads the store that is made of the machine's CAs", async () => {
  const [store, trusted] = [join(await emptyFolder(), 'cacerts'), trustedBy(process.env)];
  await writeFile(store, asJavaKeyStore(trusted));
  const listed = execFileSync('keytool', ['-list', '-keystore', store, '-storepass', 'changeit'], { stdio: 'pipe' });
  expect(String(listed).match(/trustedCertEntry/g)).toHaveLength(trusted.length);
});
