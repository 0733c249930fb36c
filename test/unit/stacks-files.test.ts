import { describe, expect, it } from 'vitest';
import {
  dependenciesIn,
  inlineTestsIn,
  isDoc,
  isLockFile,
  isManifest,
  isRunnerConfig,
} from '../../src/workspace/environment/stacks/kit/paths.ts';
import { maven } from '../support/samples/maven.ts';

describe.each([
  [
    'isManifest',
    isManifest,
    'package.json a/b/go.mod requirements-dev.txt requirements/test.txt Cargo.toml app/build.gradle.kts',
    'package-lock.json my-package.json notes.txt',
  ],
  ['isLockFile', isLockFile, 'package-lock.json web/yarn.lock uv.lock go.sum Cargo.lock', 'package.json src/lock.ts'],
  [
    'isRunnerConfig',
    isRunnerConfig,
    'vitest.config.mts .mocharc.yml tests/conftest.py pytest.ini tox.ini setup.cfg .cargo/config.toml .npmrc Makefile',
    'src/config.ts config.toml package.json',
  ],
  [
    'isDoc',
    isDoc,
    'README.md README LICENSE-MIT docs/a.rst docs/shot.PNG CHANGELOG.txt',
    'docs/conf.py docs/requirements.txt src/license.ts CMakeLists.txt public/logo.png',
  ],
])('%s', (_name, is, yes, no) => {
  it('knows its files, and no others', () => {
    expect(`${yes} ${no}`.split(' ').filter((path) => is(path))).toEqual(yes.split(' '));
  });
});

describe('dependenciesIn', () => {
  it.each([
    ['web/package.json', '{"dependencies":{"b":"1"},"devDependencies":{"@s/a":"1","b":"1"}}', ['@s/a', 'b']],
    [
      'requirements-dev.txt',
      '# why\n-r base.txt\nFlask_Login[x]>=1 ; python_version>"3"\nsix\n./local\nhttps://example.com/a.zip\n-e git+https://example.com/r#egg=tool\n',
      ['flask-login', 'six', 'tool'],
    ],
    [
      'pyproject.toml',
      '[project]\ndependencies = ["a>=1"]\n[project.optional-dependencies]\nx = ["b"]\n[dependency-groups]\ndev = ["c", {include-group = "dev"}]\n',
      ['a', 'b', 'c'],
    ],
    [
      'pyproject.toml',
      '[tool.poetry.dependencies]\npython = "^3"\na = "1"\n[tool.poetry.group.dev.dependencies]\nb = "1"\n',
      ['a', 'b'],
    ],
    [
      'setup.py',
      'setup(name="x", install_requires=[\n"a[b]>=1", # it\'s needed\n\'c\'], extras_require={"test": ["d"]})',
      ['a', 'c', 'd'],
    ],
    [
      'setup.cfg',
      '[metadata]\nname = x\n[options]\ninstall_requires =\n  a>=1\n  b\n[options.extras_require]\ntest = c\n',
      ['a', 'b', 'c'],
    ],
    [
      'go.mod',
      'module m\n\ngo 1.21\n\nrequire a.io/a v1.0.0\n\nrequire (\n\tb.io/b v1.0.0\n\tc.io/c v1.0.0 // indirect\n)\n',
      ['a.io/a', 'b.io/b'],
    ],
    [
      'Cargo.toml',
      '[dependencies]\nx = { package = "a" }\n[dev-dependencies.b]\nversion = "1"\n[target."cfg(unix)".dependencies]\nc = "1"\n',
      ['a', 'b', 'c'],
    ],
    ['pom.xml', maven.files['pom.xml'], ['junit:junit']],
    ['build.gradle', "dependencies {\n  implementation 'com.example:a:1.0'\n}\n", ['com.example:a']],
    ['pubspec.yaml', 'dependencies:\n  a: any\ndev_dependencies:\n  b: any\n', ['a', 'b']],
    ['Package.swift', '.package(url: "https://example.com/a.git", from: "1.0.0")', ['https://example.com/a.git']],
  ])('reads %s, also with a BOM and CRLF', (path, text, names) => {
    expect(dependenciesIn(path, text)).toEqual(names);
    expect(dependenciesIn(path, `\uFEFF${text.replaceAll('\n', '\r\n')}`)).toEqual(names);
  });

  it.each(['package.json', 'Cargo.toml', 'pyproject.toml', 'pubspec.yaml', 'README.md'])(
    'finds none in a broken %s',
    (path) => {
      expect(dependenciesIn(path, '{"dependencies": [')).toEqual([]);
    },
  );
});

describe('inlineTestsIn', () => {
  const tests = `#[cfg(test)]
mod tests {
    // } in a comment
    #[test]
    fn braces<'a>() { assert_eq!(f('}'), r#""}"#); assert_eq!("\\"}", "}"); }
}`;

  it('is the test module, and not the code around it', () => {
    expect(inlineTestsIn('src/lib.rs', `fn f() {}\n${tests}\nfn later() {}\n`)).toBe(tests);
  });

  it('holds a test outside any module, with its attributes', () => {
    const test = '#[ignore]\n#[tokio::test]\nasync fn a() { let x = [0; 2]; }';
    expect(inlineTestsIn('src/main.rs', `fn main() {}\n${test}\n`)).toBe(test);
  });

  it('is undefined where there are none', () => {
    expect(
      inlineTestsIn('src/lib.rs', '// #[cfg(test)]\n#[cfg(not(test))]\nfn a() {}\n#[cfg(feature = "test")]\nfn b() {}'),
    ).toBeUndefined();
    expect(inlineTestsIn('notes.md', tests)).toBeUndefined();
  });
});
