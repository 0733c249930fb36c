import { describe, expect, it } from 'vitest';
import { readDevcontainer } from '../../src/workspace/environment/sources/devcontainer.ts';
import { readVersions } from '../../src/workspace/environment/sources/versions.ts';
import { filesOf, json } from '../support/samples/sample.ts';

async function asked(files: Record<string, string>, read = readVersions): Promise<string[]> {
  const { tools = [], notRun = [] } = await read(filesOf(files));
  return [...tools.map(({ name, version, isOptional }) => `${name}${isOptional ? '?' : ''} ${version}`), ...notRun];
}

const enforcer = (version: string): string =>
  `<project><properties><least>3.9.6</least></properties><requireMavenVersion><version>${version}</version></requireMavenVersion></project>`;

describe('version files', () => {
  it.for<[string, string, ...string[]]>([
    ['.nvmrc', '# ours\nv22\n', 'nodejs 22'],
    ['.nvmrc', 'lts/iron', 'nodejs 20'],
    ['.nvmrc', 'lts/*', 'nodejs *'],
    ['.node-version', '20.11.1', 'nodejs 20.11.1'],
    ['.bun-version', '1.2.19', 'bun 1.2.19|>=1.2.19,<2'],
    ['.python-version', '3.12.4\n3.11\n', 'python 3.12.4'],
    ['runtime.txt', 'python-3.12', 'python 3.12'],
    ['.ruby-version', 'ruby-3.3', 'ruby 3.3'],
    ['.java-version', '1.8', 'openjdk 8'],
    ['.sdkmanrc', '# sdk env\njava=21.0.2-tem\nkotlin = 2\n', 'openjdk 21', 'kotlin? 2'],
    ['.tool-versions', 'golang 1.22 # go\njava temurin-17.0.9+9\njq  latest\n', 'go 1.22', 'openjdk 17', 'jq? *'],
    [
      'mise.toml',
      '[tools]\nnode = ["22", "20"]\npython = { version = "3.13" }\n"npm:x" = "1"',
      'nodejs 22',
      'python 3.13',
    ],
    ['rust-toolchain', 'stable\n', 'rust *'],
    ['rust-toolchain.toml', '[toolchain]\nchannel = "1.80"\n', 'rust 1.80'],
    [
      'Cargo.toml',
      '[package]\nrust-version.workspace = true\n[workspace.package]\nrust-version = "1.85"',
      'rust >=1.85',
    ],
    ['go.mod', 'module a\n\ngo 1.21\n\ntoolchain go1.22.3\n', 'go >=1.22.3'],
    ['package.json', json({ engines: { node: '^18 || >=20.5' } }), 'nodejs >=20.5|>=18,<19'],
    ['package.json', json({ engines: { node: '20.x' }, volta: { node: '20' } }), 'nodejs 20', 'nodejs >=20,<21'],
    ['pyproject.toml', '[project]\nrequires-python = ">= 3.9, != 3.9.1, <4"', 'python >=3.9,<4'],
    ['pyproject.toml', '[project]\nrequires-python = "~=3.10"', 'python >=3.10,<4'],
    ['pyproject.toml', '[project]\nrequires-python = "==3.12.*"', 'python >=3.12,<3.13'],
    ['pyproject.toml', '[tool.poetry.dependencies]\npython = "~3.11"', 'python >=3.11,<3.12'],
    ['setup.py', 'setup(\n    python_requires=">=3.12",\n)', 'python >=3.12'],
    ['global.json', json({ sdk: { version: '8.0.204' } }), 'dotnet-sdk >=8.0.204,<8.0.300'],
    ['global.json', json({ sdk: { version: '8.0.100', rollForward: 'latestMinor' } }), 'dotnet-sdk >=8.0.100,<9'],
    ['pom.xml', enforcer(`\${least}`), 'maven >=3.9.6'],
    ['pom.xml', enforcer('[3.6,3.9)'), 'maven >=3.6,<3.9'],
    ['pom.xml', enforcer('3.6.3')],
  ])('%s with %j', async ([path, text, ...expected]) => {
    expect(await asked({ [path]: text })).toEqual(expected);
    expect(await asked({ [path]: `\uFEFF${text.replaceAll('\n', ' \r\n')}` })).toEqual(expected);
  });

  it('puts a pin before a range', async () => {
    const files = { 'package.json': json({ engines: { node: '>=18' } }), '.nvmrc': '22' };
    expect(await asked(files)).toEqual(['nodejs 22', 'nodejs >=18']);
  });

  it('names what it cannot follow, and reads the rest', async () => {
    const files = {
      '.tool-versions': 'nodejs twenty\nruby 3.3',
      'rust-toolchain': 'nightly-2024-05-01',
      'pyproject.toml': '[project]\nname = ',
    };
    expect(await asked(files)).toEqual([
      'ruby 3.3',
      expect.stringMatching(/^\.tool-versions: `twenty` is not a version.*Write one/),
      expect.stringMatching(/^rust-toolchain asks for rust `nightly-2024-05-01`/),
      expect.stringMatching(/^pyproject\.toml, line 2: not valid TOML/),
    ]);
  });
});

describe('a devcontainer', () => {
  const PATH = '.devcontainer/devcontainer.json';

  it.for<[string, ...string[]]>([
    ['mcr.microsoft.com/devcontainers/python:1-3.12-bookworm', 'python? 3.12'],
    ['mcr.microsoft.com/devcontainers/typescript-node:22', 'nodejs? 22'],
    ['mcr.microsoft.com/devcontainers/rust:1-bookworm'],
    ['golang:1.23-alpine', 'go? 1.23'],
    ['ubuntu:24.04'],
  ])('on %s', async ([image, ...expected]) => {
    expect(await asked({ [PATH]: json({ image }) }, readDevcontainer)).toEqual(expected);
  });

  it('reads features and a Dockerfile, with comments', async () => {
    const files = {
      [PATH]: `{ // ours
        "build": { "dockerfile": "Dockerfile", "args": { "VARIANT": "3.13" } },
        "features": { "ghcr.io/devcontainers/features/node:1": { "version": "20" }, "ghcr.io/a/b/go:1": {}, },
      }`,
      '.devcontainer/Dockerfile': 'ARG VARIANT=3.9\nFROM python:$VARIANT\n',
    };
    expect(await asked(files, readDevcontainer)).toEqual(['nodejs? 20', 'python? 3.13']);
  });

  it('takes only plain installs', async () => {
    const text = json({
      onCreateCommand: ['pip3', 'install', '--user', '-r', 'requirements-ci.txt'],
      postCreateCommand: {
        project: 'sudo apt-get install jq && npm install && pip install ".[all]" && cd docs && pip install -r r.txt',
        script: 'curl https://example.com/install | sh',
      },
    });
    expect((await readDevcontainer(filesOf({ [PATH]: text }))).setup?.map(({ run }) => run)).toEqual([
      'python -m pip install --quiet -r requirements-ci.txt',
      'python -m pip install --quiet -e ".[all]"',
    ]);
  });

  it('names the line that is not JSON', async () => {
    expect(await asked({ [PATH]: '{\n"image" "node"}' }, readDevcontainer)).toEqual([
      `${PATH}, line 2: not valid JSON (ColonExpected). Correct that line.`,
    ]);
  });
});
