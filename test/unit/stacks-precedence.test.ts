import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../src/domain/config/config.ts';
import { matcher } from '../../src/domain/globs.ts';
import { packagesIn } from '../../src/workspace/environment/stacks/kit/packages.ts';
import { DEFAULT_TEST_PATHS, dependenciesIn, isManifest } from '../../src/workspace/environment/stacks/kit/paths.ts';
import { projectOf } from '../../src/workspace/project.ts';
import { cmake } from '../support/samples/cmake.ts';
import { dotnet } from '../support/samples/dotnet.ts';
import { php } from '../support/samples/php.ts';
import { rspec } from '../support/samples/ruby.ts';
import { filesOf, json } from '../support/samples/sample.ts';

type Tree = Record<string, string>;
const project = (files: Tree, changed?: string[]) => projectOf(filesOf(files), parseConfig(''), { changed });
const NODE = { 'package.json': json({ scripts: { test: 'node --test' } }) };
const EXTENSION = 'project(fast C)\nadd_library(fast MODULE fast.c)\n# enable_testing()\n';

describe('where manifests of several stacks meet', () => {
  it.each<[string, Tree, string, string[]]>([
    ['a Gradle file packs a CMake project', { ...cmake.files, 'support/build.gradle': '' }, 'support/a.py', ['cmake']],
    [
      'a Gradle build has code of its own',
      { ...cmake.files, 'jni/build.gradle': '', 'jni/src/main/java/A.java': '' },
      'jni/src/main/java/A.java',
      ['cmake', 'gradle'],
    ],
    ['a Gemfile is for a site', { ...NODE, 'site/Gemfile': "gem 'jekyll'\r\n" }, 'site/index.html', ['node']],
    ['a Gemfile is for fastlane', { Gemfile: 'gem("fastlane")', 'Package.swift': '' }, 'a.swift', ['swift']],
    ['a Gemfile has no Ruby beside it', { ...NODE, Gemfile: "gem 'sass'" }, 'a.js', ['node']],
    ['a gem extends Jekyll', { Gemfile: "gem 'jekyll'", 'a.gemspec': '' }, 'lib/a.rb', ['ruby']],
    ['scripts are published on Packagist', { ...NODE, 'composer.json': '{}' }, 'a.js', ['node']],
    ['PHP has assets', { ...NODE, ...php.files }, 'a.js', ['php', 'node']],
    [
      'CMake builds a Python extension',
      { 'CMakeLists.txt': EXTENSION, 'pyproject.toml': '[build-system]\nrequires = ["scikit-build-core"]' },
      'fast.c',
      ['python'],
    ],
    ['CMake builds a Node addon', { ...NODE, 'addon/CMakeLists.txt': EXTENSION }, 'addon/fast.c', ['node']],
    ['neither has code to show', { 'CMakeLists.txt': EXTENSION, 'build.gradle': '' }, 'fast.c', ['cmake']],
    ['a solution is for C++', { ...cmake.files, 'a.sln': 'Project = "a", "a.vcxproj"' }, 'a.c', ['cmake']],
  ])('%s', async (_case, files, changed, stacks) => {
    expect((await project(files, [changed])).stacks).toEqual(stacks);
  });

  it("gives Ruby's checks the plain names beside a package.json", async () => {
    const { checks } = await project({ ...NODE, ...rspec.files });
    expect(checks.map(({ name, run }) => [name, run.split(' ')[0]])).toEqual([
      ['test', 'bundle'],
      ['test (node)', 'npm'],
    ]);
  });

  it.each([
    [cmake, 'test/cart_test.c'],
    [dotnet, 'Shop.Tests/CartTests.cs'],
  ])('checks a member once, from the root', async ({ files }, changed) => {
    const { checks } = await project(files, [changed]);
    expect(checks.map(({ name, cwd }) => `${name} @ ${cwd}`)).toEqual(['build @ .', 'test @ .']);
  });
});

it('knows the tests of each stack from ordinary source', () => {
  const tests = `spec/models/cart_spec.rb spec/spec_helper.rb spec/fixtures/a.yml App.Tests/Cart.cs App.UnitTests/a.json
    src/CartTest.php src/cart_test.cc src/cart-test.cc lib/__tests/a.js test/CMakeLists.txt`.split(/\s+/);
  const source = `spec/openapi.yaml pkg/spec/schema.go lib/cart/test_case.rb src/Latest.php src/contest.cc
    App.Testing/Host.cs CMakeLists.txt`.split(/\s+/);
  expect([...tests, ...source].filter(matcher(DEFAULT_TEST_PATHS))).toEqual(tests);
  expect(isManifest('test/CMakeLists.txt')).toBe(true);
});

it.each<[Tree, string]>([
  [{ 'pom.xml': '<maven.compiler.source>1.8</maven.compiler.source>' }, 'openjdk >=8,<22; maven >=3.9,<4'],
  [
    { 'pom.xml': '<requireJavaVersion><version>[17,21]</version></requireJavaVersion>' },
    'openjdk >=17,<22; maven >=3.9,<4',
  ],
  [
    {
      'build.gradle': '',
      'gradle/wrapper/gradle-wrapper.properties': 'distributionUrl = a\\://b/gradle-7.6-all.zip\r\n',
    },
    'openjdk >=8,<18; gradle 7.6|>=7.6,<8|7',
  ],
  [
    { 'build.gradle': '', 'gradle/wrapper/gradle-wrapper.properties': 'distributionUrl=a/gradle-4.10-bin.zip' },
    'openjdk >=8,<9; gradle 4.10|>=4.10,<5|4',
  ],
  [{ 'build.gradle.kts': 'kotlin { jvmToolchain(21) }' }, 'openjdk 21; gradle >=8,<9|>=9'],
  [{ Gemfile: "ruby '~> 3.3.1'" }, 'ruby >=3.3.1,<3.4'],
  [{ Gemfile: '', 'a.gemspec': 's.required_ruby_version = Gem::Requirement.new(">= 2.7")' }, 'ruby >=2.7,<4'],
  [{ 'composer.json': json({ require: { php: '^7.4 || ~8.1.0' } }) }, 'php >=8.1.0,<8.2|>=7.4,<8'],
  [{ 'A.csproj': '<TargetFrameworks>net48;net8.0;net9.0</TargetFrameworks>' }, 'dotnet-sdk >=9,<10|>=9'],
  [{ 'CMakeLists.txt': 'CMAKE_MINIMUM_REQUIRED (VERSION 2.8)' }, 'cmake >=3.21,<4; ninja *; c-compiler *; ccache *'],
])('asks for the tools of %j', async (files, expected) => {
  const { tools } = (await project(files)).preparation;
  expect(tools.map(({ name, version }) => `${name} ${version}`).join('; ')).toBe(expected);
});

it.each<[Tree, string, RegExp | undefined, boolean]>([
  [{ 'pom.xml': '' }, './mvnw -B verify', /verify$/, true],
  [{ 'build.gradle': '' }, './gradlew check', /check$/, true],
  [rspec.files, 'CI=1 bundle exec rspec\n', /rspec --format documentation$/, false],
  [{ Gemfile: "gem 'rspec_junit_formatter'" }, 'bin/rspec', /RspecJunitFormatter --out /, true],
  [rspec.files, 'bundle exec rspec | tee log', undefined, false],
  [rspec.files, 'npm test', undefined, false],
  [{ 'composer.json': json({ scripts: { test: 'pest --ci' } }) }, 'composer test', /test -- --log-junit /, true],
  [{ 'composer.json': json({ scripts: { test: ['phpstan', 'pest'] } }) }, 'composer test', undefined, false],
  [dotnet.files, 'dotnet test --no-build', /--logger /, false],
  [cmake.files, 'ctest --test-dir build', /--output-junit /, true],
  [cmake.files, 'cd build && ctest', /ctest$/, false],
])("makes CI's command name its tests (%#)", async (files, run, expected, hasReport) => {
  const [{ stack, pkg }] = await packagesIn(filesOf(files));
  const named = await stack.naming?.(pkg, run);
  expect([named?.run, !!named?.report]).toEqual([expected && expect.stringMatching(expected), hasReport]);
});

it.each<[Tree, string | undefined]>([
  [{ 'pom.xml': '<artifactId>spotless-maven-plugin</artifactId>' }, 'spotless:apply'],
  [{ 'pom.xml': '<!-- <artifactId>spotless-maven-plugin</artifactId> -->' }, undefined],
  [{ 'build.gradle': "plugins { id 'com.diffplug.spotless' }" }, 'spotlessApply'],
  [{ Gemfile: "gem 'standard'" }, 'standardrb --fix'],
  [{ Gemfile: "gem 'rubocop'" }, undefined],
  [{ 'composer.json': json({ 'require-dev': { 'laravel/pint': '1' } }) }, 'vendor/bin/pint'],
])('finds the formatter of %j', async (files, command) => {
  expect((await project(files)).format).toMatchObject(command ? [{ run: expect.stringContaining(command) }] : []);
});

it.each([
  ['Gemfile', "gem 'a'\n  gem \"b\", '~> 1'\n# gem 'c'\n", ['a', 'b']],
  ['a.gemspec', "s.add_dependency('a')\ns.add_development_dependency 'b'\n", ['a', 'b']],
  ['composer.json', json({ require: { php: '8', 'a/a': '1' }, 'require-dev': { 'b/b': '1' } }), ['a/a', 'b/b']],
  ['A.csproj', '<PackageReference Version="1" Include="A" /><!-- <PackageReference Include="B" /> -->', ['A']],
  ['CMakeLists.txt', 'find_package(A REQUIRED)\nFetchContent_Declare(\n  b URL x)\n# find_package(C)', ['A', 'b']],
])('lists the dependencies in %s', (path, text, names) => {
  expect(dependenciesIn(path, text)).toEqual(names);
});
