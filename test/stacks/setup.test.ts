import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parseConfig } from '../../src/domain/config/config.ts';
import { ranNoTests, whyItFailed } from '../../src/workspace/environment/test-results/failures.ts';
import { testResults } from '../../src/workspace/environment/test-results/results.ts';
import { gateEnvOf, projectOf } from '../../src/workspace/project.ts';
import { findProgram, pathEntries } from '../../src/workspace/sandbox/toolchains.ts';
import { go } from '../support/samples/go.ts';
import { maven } from '../support/samples/maven.ts';
import * as node from '../support/samples/node.ts';
import * as python from '../support/samples/python.ts';
import { rust } from '../support/samples/rust.ts';
import { filesOf, json, type Sample } from '../support/samples/sample.ts';
import { type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';

let fixture: WorkspaceFixture;
beforeAll(async () => {
  fixture = await workspaceFixture();
});
afterAll(() => fixture.dispose());

const isInstalled = (program: string) => findProgram(program, pathEntries(process.env)) !== undefined;

function demand(programs: string[], skip: (note: string) => void) {
  const missing = programs.filter((program) => !isInstalled(program));
  if (missing.length > 0 && !process.env.CI) skip(`${missing} is not installed`);
  expect(missing, 'CI must have every toolchain').toEqual([]);
}

/** Sets up `files`, and runs the checks on a later commit that shares that setup. */
async function check(files: Record<string, string>, later: Record<string, string> = {}) {
  const base = await fixture.commit(files);
  const commit = await fixture.commit(later, base);
  const { preparation, checks } = await projectOf(filesOf(files), parseConfig(''));
  const checkout = await fixture.checkout(commit, { base, preparation });
  const run = ({ run, cwd }: { run: string; cwd: string }) => checkout.run(run, { cwd, env: gateEnvOf({}) });
  for (const other of checks.filter(({ isTest }) => !isTest)) {
    const result = await run(other);
    expect(result.exitCode, result.stdout + result.stderr).toBe(0);
  }
  const test = checks.find(({ isTest }) => isTest);
  if (!test) throw new Error('No test check was detected.');
  const result = await run(test);
  const output = `${result.stdout}\n${result.stderr}`;
  const left = await fixture.repository.changes(commit, await checkout.snapshot());
  await checkout.close();
  return { result, output, tests: testResults(output), left: left.map(({ path }) => path) };
}

const SAMPLES: Sample[] = [go, maven, ...Object.values(python), ...Object.values(node), rust];

describe.concurrent('in the sandbox', () => {
  it.for(SAMPLES)('sets up and tests $name', async ({ needs, files, source, title }, { skip }) => {
    demand(needs, skip);
    const right = await check(files);
    expect(right.tests, right.output).toMatchObject([{ title, outcome: 'passed' }]);
    expect([right.result.exitCode, ranNoTests(right.result), right.left]).toEqual([0, false, []]);

    // The same setup serves this commit, so a copy of the code made during setup would pass.
    const wrong = await check(files, { [source]: files[source].replace('a + b', 'a - b') });
    expect(wrong.tests, wrong.output).toEqual([{ ...right.tests[0], outcome: 'failed' }]);
    expect(whyItFailed(wrong.result)).toBe('tests');
  });

  it.for([python.pip, python.uv])(
    'finds a package that did not exist at setup, with $name',
    async (sample, { skip }) => {
      demand(sample.needs, skip);
      const { [sample.source]: code, ...withoutCode } = sample.files;
      expect(whyItFailed((await check(withoutCode)).result)).toBe('compile-error');
      expect((await check(withoutCode, { [sample.source]: code })).tests).toMatchObject([{ outcome: 'passed' }]);
    },
  );

  it('adds no lock file to a crate that has none', async ({ skip }) => {
    demand(rust.needs, skip);
    const { 'Cargo.lock': _lock, ...withoutLock } = rust.files;
    expect(await check(withoutLock)).toMatchObject({ result: { exitCode: 0 }, left: [] });
  });

  it("compiles a crate's dependencies during setup, and its own code in each checkout", async ({ skip }) => {
    demand(rust.needs, skip);
    const commit = await fixture.commit(rust.files);
    const { preparation } = await projectOf(filesOf(rust.files), parseConfig(''));
    const checkout = await fixture.checkout(commit, { preparation });
    expect((await checkout.run('find target -name "*cart*" -type f')).stdout).toBe('');
    expect((await checkout.run('cargo test')).stderr.match(/(?<=Compiling )\w+/g)).toEqual(['cart']);
  });

  it.for(['npm', 'yarn@1.22.22'])("survives a dependency's failing install script, with %s", async (manager) => {
    const dependency = (name: string, postinstall: string) => ({
      [`vendor/${name}/package.json`]: json({ name, version: '1.0.0', scripts: { postinstall } }),
    });
    const files = (postinstall: string) => ({
      ...dependency('broken', 'exit 1'),
      ...dependency('sound', 'touch built'),
      'package.json': json({
        ...(manager !== 'npm' && { packageManager: manager }),
        scripts: { postinstall, test: 'ls node_modules/sound/built node_modules/own' },
        dependencies: { broken: 'file:vendor/broken', sound: 'file:vendor/sound' },
      }),
    });
    const { result, output } = await check(files('touch node_modules/own'));
    expect(result.exitCode, output).toBe(0);
    await expect(check(files('exit 1'))).rejects.toThrow('The setup step');
  });

  it('lets a nested install fail, unless it is the only one or the change alters it', async () => {
    const broken = { 'web/package.json': '{' };
    const files = { ...node.npm.files, ...broken };
    expect((await check(files)).result.exitCode).toBe(0);
    await expect(check(broken)).rejects.toThrow('The setup step');
    const { preparation } = await projectOf(filesOf(files), parseConfig(''), { changed: ['web/package.json'] });
    await expect(fixture.checkout(await fixture.commit(files), { preparation })).rejects.toThrow('The setup step');
  });

  it('goes on to a second stack at the root where the install of the first fails', async () => {
    const files = {
      ...go.files,
      'package.json': json({ scripts: { test: 'true', postinstall: 'exit 1' }, dependencies: { a: 'file:a' } }),
    };
    const { preparation } = await projectOf(filesOf(files), parseConfig(''));
    expect(preparation.setup.map(({ run }) => run).join()).toContain('npm install');
    const checkout = await fixture.checkout(await fixture.commit(files), { preparation });
    expect((await checkout.run('go test ./...')).exitCode).toBe(0);
  });

  it('names a missing toolchain, and lets one that only a subfolder needs wait', async ({ skip }) => {
    if (isInstalled('dart') && !process.env.CI) skip('dart is installed');
    await expect(check({ 'pubspec.yaml': 'name: cart\n' })).rejects.toThrow('`dart` is not installed');
    const nested = await check({ ...node.npm.files, 'app/pubspec.yaml': 'name: cart\n' });
    expect(nested.result.exitCode).toBe(0);
  });
});
