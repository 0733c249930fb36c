import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parseConfig } from '../../src/domain/config/config.ts';
import { clearReport, readReport } from '../../src/gates/runtime/reports.ts';
import { nearestAbove, packagesIn } from '../../src/workspace/environment/stacks/kit/packages.ts';
import { whyItFailed } from '../../src/workspace/environment/test-results/failures.ts';
import { testCounts, testResults } from '../../src/workspace/environment/test-results/results.ts';
import type { Checkout } from '../../src/workspace/ports.ts';
import { gateEnvOf, projectOf } from '../../src/workspace/project.ts';
import { findProgram, pathEntries } from '../../src/workspace/sandbox/toolchains.ts';
import { cmake } from '../support/samples/cmake.ts';
import { dotnet } from '../support/samples/dotnet.ts';
import { gradle } from '../support/samples/gradle.ts';
import { maven } from '../support/samples/maven.ts';
import { php } from '../support/samples/php.ts';
import { minitest, rspec } from '../support/samples/ruby.ts';
import { filesOf, type Sample } from '../support/samples/sample.ts';
import { type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';

type Tree = Record<string, string>;

let fixture: WorkspaceFixture;
beforeAll(async () => {
  fixture = await workspaceFixture();
});
afterAll(() => fixture.dispose());

function demand(programs: string[], skip: (note: string) => void): void {
  const missing = programs.filter((program) => !findProgram(program, pathEntries(process.env)));
  if (missing.length > 0 && !process.env.CI) skip(`${missing} is not installed`);
  expect(missing, 'CI must have every toolchain').toEqual([]);
}

async function ran(checkout: Checkout, run: string, cwd = '.') {
  const result = await checkout.run(run, { cwd, env: gateEnvOf({}) });
  return { ...result, output: `${result.stdout}\n${result.stderr}` };
}

/** Sets up `files` once. Each checkout is of a later commit. */
async function setUp(files: Tree, binaries: Record<string, Buffer> = {}) {
  const base = await fixture.commit({ ...files, ...binaries });
  const { preparation, checks } = await projectOf(filesOf(files), parseConfig(''));
  const checkoutWith = async (later: Tree = {}) => {
    const commit = await fixture.commit(later, base);
    return { commit, checkout: await fixture.checkout(commit, { base, setupAt: base, preparation }) };
  };
  return { checks, checkoutWith };
}

async function commandFor(files: Tree, path: string) {
  const [{ stack, pkg }] = nearestAbove(path, await packagesIn(filesOf(files)));
  const command = await stack.testCommand?.(pkg, [pkg.dir === '.' ? path : path.slice(pkg.dir.length + 1)]);
  if (!command) throw new Error(`No command runs ${path}.`);
  return command;
}

/** The check passes, with its test named. On a commit that shares the setup and breaks the code, the test's own command fails. */
async function passesThenFails({ files, source, title }: Sample, binaries?: Record<string, Buffer>) {
  const { checks, checkoutWith } = await setUp(files, binaries);
  const [{ run, cwd, report }] = checks.filter(({ isTest }) => isTest);
  const { commit, checkout } = await checkoutWith();
  if (report) await clearReport(checkout, { report, cwd });
  const right = await ran(checkout, run, cwd);
  const named = report ? await readReport(checkout, { report, cwd }) : { cases: testResults(right.output) };
  expect(named, right.output).toMatchObject({ cases: [{ title, outcome: 'passed' }] });
  expect(right.exitCode, right.output).toBe(0);
  expect(await fixture.repository.changes(commit, await checkout.snapshot())).toEqual([]);

  const broken = (await checkoutWith({ [source]: files[source].replace(/a \+ (?=\$?b)/, 'a - ') })).checkout;
  const own = await commandFor(files, Object.keys(files).find((path) => /cart_?(tests?|spec)\./i.test(path)) ?? '');
  const wrong = await ran(broken, own.run, own.cwd);
  expect(testResults(wrong.output), wrong.output).toMatchObject([{ title, outcome: 'failed' }]);
  expect([whyItFailed(wrong), testCounts(wrong.output)]).toEqual(['tests', { passed: 0, failed: 1, skipped: 0 }]);
  return checkout;
}

/** What `command` writes in a project that has nothing else. */
async function generated(manifest: Tree, command: string, paths: string[]): Promise<Buffer[]> {
  const { preparation } = await projectOf(filesOf(manifest), parseConfig(''));
  const checkout = await fixture.checkout(await fixture.commit(manifest), {
    preparation: { ...preparation, setup: [] },
  });
  const { exitCode, output } = await ran(checkout, command);
  expect(exitCode, output).toBe(0);
  return Promise.all(paths.map((path) => checkout.readFile(path)));
}

describe.concurrent('in the sandbox', { timeout: 600_000 }, () => {
  it.for([minitest, rspec, php, cmake, dotnet])('sets up and tests $name', async (sample, { skip }) => {
    demand(sample.needs, skip);
    await passesThenFails(sample);
  });

  it("builds only a CMake test's own target, with what setup compiled and nothing that it built", async ({ skip }) => {
    demand(cmake.needs, skip);
    const other = 'add_executable(other other_test.c)\nadd_test(NAME other COMMAND other)\n';
    const files = {
      ...cmake.files,
      'test/CMakeLists.txt': other + cmake.files['test/CMakeLists.txt'],
      'test/other_test.c': '#error not this one\n',
    };
    const { checkout } = await (await setUp(files)).checkoutWith();
    expect((await ran(checkout, 'ccache --zero-stats >/dev/null; find . -name "*.o"')).stdout).toBe('');
    const { output } = await ran(checkout, (await commandFor(files, 'test/cart_test.c')).run);
    expect(testResults(output), output).toMatchObject([{ title: cmake.title, outcome: 'passed' }]);
    expect((await ran(checkout, 'ccache --print-stats')).stdout).toMatch(/^cache_miss\t0$/m);
  });

  it("runs the Gradle that a wrapper names, where the wrapper's download fails", async ({ skip }) => {
    demand(gradle.needs, skip);
    const jar = 'gradle/wrapper/gradle-wrapper.jar';
    const properties = {
      'gradle/wrapper/gradle-wrapper.properties': 'distributionUrl=file\\:/missing/gradle-8.11.1-bin.zip\r\n',
    };
    const command = 'rm -r gradle && gradle --no-daemon wrapper --no-validate-url';
    const [script, bytes] = await generated({ 'settings.gradle': '', ...properties }, command, ['gradlew', jar]);
    const files = { ...gradle.files, ...properties, gradlew: script.toString(), [jar]: '' };
    const checkout = await passesThenFails({ ...gradle, files }, { [jar]: bytes });
    expect((await ran(checkout, 'sh gradlew --version')).stdout).toContain('Gradle 8.11.1');
  });

  it('follows mvnw, and is not stopped by a module that nothing needs', async ({ skip }) => {
    demand(maven.needs, skip);
    const properties = '.mvn/wrapper/maven-wrapper.properties';
    const command = 'mvn -B -q org.apache.maven.plugins:maven-wrapper-plugin:3.3.2:wrapper -Dmaven=3.9.6';
    const [script, settings] = (await generated(maven.files, command, ['mvnw', properties])).map(String);
    const pom = (name: string, more: string) =>
      `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>${name}</artifactId><version>1</version>${more}</project>`;
    const missing =
      '<dependency><groupId>shop</groupId><artifactId>gone</artifactId><version>1</version><scope>system</scope><systemPath>/missing.jar</systemPath></dependency>';
    const files: Tree = {
      ...Object.fromEntries(Object.entries(maven.files).map(([path, text]) => [`cart/${path}`, text])),
      'pom.xml': pom('all', '<packaging>pom</packaging><modules><module>odd</module><module>cart</module></modules>'),
      'odd/pom.xml': pom('odd', `<dependencies>${missing}</dependencies>`),
      mvnw: script,
      [properties]: settings,
    };
    const { checkout } = await (await setUp(files)).checkoutWith();
    expect((await ran(checkout, 'sh ./mvnw --version')).stdout).toMatch(
      /Apache Maven 3\.9\.6\b.*\nMaven home: .*\.m2\/wrapper/,
    );
    const own = await ran(checkout, (await commandFor(files, 'cart/src/test/java/shop/CartTest.java')).run);
    expect([own.exitCode, testResults(own.output)], own.output).toMatchObject([0, [{ title: maven.title }]]);

    const unreachable = { mvnw: script, [properties]: 'distributionUrl=file:/missing/apache-maven-3.9.6-bin.zip\n' };
    await passesThenFails({ ...maven, files: { ...maven.files, ...unreachable } });
  });
});
