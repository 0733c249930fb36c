import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../src/domain/config/config.ts';
import { measureBaseline } from '../../src/gates/checks/baseline.ts';
import { type GateContext, openCheckout } from '../../src/gates/runtime/context.ts';
import { namesIn, removeFolder } from '../../src/workspace/checkout/folders.ts';
import { finish } from '../../src/workspace/environment/toolchains/finish.ts';
import { ToolFailure } from '../../src/workspace/environment/toolchains/installs.ts';
import { findMicromamba } from '../../src/workspace/environment/toolchains/micromamba.ts';
import { toolsetOf } from '../../src/workspace/environment/toolchains/provider.ts';
import { asJavaKeyStore, trustedBy } from '../../src/workspace/environment/toolchains/trust.ts';
import { projectOf } from '../../src/workspace/project.ts';
import { commandEnv, describeMachine } from '../../src/workspace/sandbox/machine.ts';
import { createWorkspace } from '../../src/workspace/workspace.ts';
import { fixtureForTest, listen, sh } from '../sandbox/support.ts';
import { sandboxSettings } from '../support/workspace.ts';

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

const cache = await mkdtemp(join(tmpdir(), 'sprintwright cache-'));
afterAll(() => removeFolder(cache));

/** An empty store, and the real micromamba between two pieces of shell, which run in `bin`. They share searches and downloads. */
async function wrapped({ before = '', after = '' }) {
  const [toolchainsDir, bin] = [await emptyFolder(), await emptyFolder()];
  const script = `#!/bin/sh
    cd '${bin}'
    ${before}
    for word; do shift; case $word in */root) word='${cache}/root' ;; esac; set -- "$@" "$word"; done
    if [ "$1" = search ]; then
      found='${cache}'/$3
      [ -e "$found" ] || { '${MICROMAMBA}' "$@" > "$found.$$" && mv "$found.$$" "$found"; }
      exec cat "$found"
    fi
    '${MICROMAMBA}' "$@" || exit
    ${after}
    :`;
  await writeFile(join(bin, 'micromamba'), script, { mode: 0o755 });
  return { bin, settings: { toolchainsDir, hostEnv: { ...process.env, PATH: `${bin}:${process.env.PATH}` } } };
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

test("the operator's list holds for conda-forge, and an exact version then makes do with the machine's of its line", async () => {
  const { bin, settings } = await wrapped({ before: 'touch called; exit 1' });
  const { workspace } = await fixtureForTest({ ...settings, allowedHosts: ['registry.test'] });
  const used = [{ name: 'nodejs', version: process.versions.node, from: 'machine' }];
  expect((await workspace.provide([tool('nodejs', `${OWN_NODE}.0.99`)])).used).toEqual(used);
  await expect(workspace.provide([tool('nodejs', `${OTHER_NODE}.0.0`)])).rejects.toThrow(
    'Add conda.anaconda.org to SPRINTWRIGHT_ALLOWED_HOSTS',
  );
  expect(existsSync(join(bin, 'called'))).toBe(false);

  const allowed = await fixtureForTest({ ...settings, allowedHosts: ['conda.anaconda.org'] });
  expect((await allowed.workspace.provide([tool('nodejs', `${OWN_NODE}.0.99`)])).used).toEqual(used);
  expect(existsSync(join(bin, 'called'))).toBe(true);
});

test("gems go where PATH finds their programs, with the machine's Ruby and with a brought one", async () => {
  const { env } = (await projectOf({ paths: [], read: async () => undefined }, parseConfig(''))).preparation;
  const ruby = { name: 'ruby', version: '3.3.0', isLibrary: false, prefix: '/ruby', place: '/ruby' };
  const homes = [[], [ruby]].map((brought) => {
    const places = { home: '/home', tmp: '/tmp', root: '/workspace' };
    const { GEM_HOME, PATH } = commandEnv(describeMachine(sandboxSettings(), []), places, {
      toolset: toolsetOf(brought, {}),
      env,
    });
    expect(PATH.split(':')).toContain(`${GEM_HOME}/bin`);
    return GEM_HOME;
  });
  expect(homes).toEqual(['/home/.gem', '/home/.gem/brought']);
});

test("a package's links bring nothing from outside into its prefix", async () => {
  const [prefix, outside] = [await emptyFolder(), await emptyFolder()];
  const [linked, plain] = ['lib/ruby/a/rbconfig.rb', 'lib/ruby/b/rbconfig.rb'];
  for (const dir of ['conda-meta', 'bin', 'lib/ruby/a', 'lib/ruby/b'])
    await mkdir(join(prefix, dir), { recursive: true });
  await writeFile(join(outside, 'file'), 'private');
  for (const path of [linked, 'conda-meta/other.json']) await symlink(join(outside, 'file'), join(prefix, path));
  await writeFile(join(prefix, plain), 'CONFIG["LIBRUBY_RELATIVE"] = "yes"');
  const meta = { name: 'ruby', version: '3.3.0', files: [linked, plain] };
  await writeFile(join(prefix, 'conda-meta/ruby.json'), JSON.stringify(meta));

  await finish({ name: 'ruby', prefix, place: prefix, machine: describeMachine(sandboxSettings(), []), trusted: [] });
  await rm(join(outside, 'file'));
  expect(existsSync(join(prefix, linked))).toBe(false);
  expect(await readFile(join(prefix, plain), 'utf8')).toContain('"no"');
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
    const { workspace } = await fixtureForTest((await wrapped({})).settings);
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
      const fixture = await fixtureForTest({ ...(await wrapped({})).settings, mode });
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
    // The first install is killed once its files are there, and before it can report.
    const { bin, settings } = await wrapped({ after: 'echo >> installs; mkdir killed 2>/dev/null && kill -KILL $$' });
    const [one, other] = await Promise.all([fixtureForTest(settings), fixtureForTest(settings)]);
    const tools = [LIBRARY];

    await expect(one.workspace.provide(tools)).rejects.toThrow(/micromamba could not install it/);
    expect(await namesIn(join(settings.toolchainsDir, 'installed'))).toEqual([]);
    await Promise.all([one.workspace.provide(tools), other.workspace.provide(tools)]);
    const checkout = await one.checkout(await one.commit({ a: '' }), { preparation: { tools } });
    expect(await sh(checkout, 'onig-config --libs')).toContain('-lonig');
    expect(await readFile(join(bin, 'installs'), 'utf8')).toBe('\n\n');
  });

  test('a run has the optional tools that its baseline had, and the next run asks again', async () => {
    const away = await wrapped({ before: '[ -e back ] || exit 1' });
    const fixture = await fixtureForTest(away.settings);
    const base = await fixture.commit({ '.tool-versions': 'oniguruma 6.9.10\n' });
    const config = parseConfig('checks:\n  test: "true"\n');
    const gateContext = { ...fixture, base, config };
    const hasTool = async (later: GateContext) => {
      const checkout = await openCheckout(later, { tree: base });
      return (await sh(checkout, 'echo $PATH').finally(() => checkout.close())).includes('oniguruma');
    };
    const without = await measureBaseline(gateContext);
    await writeFile(join(away.bin, 'back'), '');
    const next = await measureBaseline({ ...gateContext });
    expect(await hasTool(gateContext)).toBe(false);
    expect(await hasTool({ ...gateContext, optionalTools: without.optionalTools })).toBe(false);
    expect(await hasTool({ ...gateContext, optionalTools: next.optionalTools })).toBe(true);

    const settings = sandboxSettings((await wrapped({ before: 'exit 1' })).settings);
    const workspace = createWorkspace({ ...fixture, settings });
    await expect(hasTool({ ...gateContext, workspace, optionalTools: next.optionalTools })).rejects.toThrow(
      ToolFailure,
    );
  });

  test("the wait for another worker's install ends at the limit too", async () => {
    const { bin, settings } = await wrapped({ before: '[ "$1" = search ] || { echo >> installs; exec sleep 170; }' });
    const [slow, waiting] = [
      await fixtureForTest(settings),
      await fixtureForTest({ ...settings, limits: { installSeconds: 2 } }),
    ];
    const stop = new AbortController();
    const first = slow.workspace.provide([LIBRARY], { signal: stop.signal }).catch(() => {});
    try {
      await expect.poll(() => existsSync(join(bin, 'installs')), { timeout: 120_000 }).toBe(true);
      await expect(waiting.workspace.provide([LIBRARY])).rejects.toThrow('stopped at the limit of 2 seconds');
      expect(await readFile(join(bin, 'installs'), 'utf8')).toBe('\n');
    } finally {
      stop.abort();
      await first;
    }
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
