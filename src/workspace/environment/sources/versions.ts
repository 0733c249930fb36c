import semver from 'semver';
import { z } from 'zod';
import { Problem } from '../../../domain/problem.ts';
import type { Tool } from '../../ports.ts';
import { type Declared, joinDeclared } from '../declared.ts';
import { elements, without } from '../stacks/kit/manifest.ts';
import type { Files } from '../stacks/stack.ts';
import { jsonIn, linesOf, orNotRun, textOf, tomlIn } from './reading.ts';
import { atLeast, mavenRange, npmRange, pinned, pythonRange, toolchainName } from './version-syntax.ts';

// What a build file says of Java, PHP or CMake is read by its stack, which also knows the upper bounds.

/** The version is worked out later, so that one bad entry does not hide its neighbours. */
type Request = { name: string; written: string | undefined; as?: typeof npmRange; isOptional?: boolean };
type Reader = (text: string, path: string) => Request[];

const firstLine =
  (name: string): Reader =>
  (text) => [{ name, written: linesOf(text).find((line) => !/^\w+ *=/.test(line)) }];

/** An entry of a version manager's list. */
function listed(key: string, written: string | undefined): Request[] {
  const name = key.replace(/^(core:|(aqua|asdf|ubi|github):[\w.-]+\/)/, '').toLowerCase();
  const toolchain = toolchainName(name);
  if (toolchain) return [{ name: toolchain, written }];
  return /^[a-z\d][\w.-]*$/.test(name) ? [{ name, written, isOptional: true }] : [];
}

const pairs =
  (separator: RegExp): Reader =>
  (text) =>
    linesOf(text).flatMap((line) => {
      const [name = '', written = ''] = line.split(separator);
      return listed(name.trim(), written);
    });

const Text = z.string().optional();
const MiseVersion = z.union([z.string(), z.object({ version: Text }).transform(({ version }) => version)]);
const Mise = z.object({
  tools: z.record(z.string(), z.union([z.array(MiseVersion).transform(([first]) => first), MiseVersion])).default({}),
});
const mise: Reader = (text, path) =>
  Object.entries(tomlIn(path, Mise, text).tools).flatMap(([name, written]) => listed(name, written));

const Runtimes = z.object({ node: Text }).catch({});
const PackageJson = z.object({ volta: Runtimes, engines: Runtimes });
const packageJson: Reader = (text, path) => {
  const { volta, engines } = jsonIn(path, PackageJson, text);
  const isExact = (range = ''): boolean => semver.valid(range) !== null;
  return [
    { name: 'nodejs', written: volta.node },
    { name: 'nodejs', written: engines.node, as: isExact(engines.node) ? undefined : npmRange },
  ];
};

const Pyproject = z.object({
  project: z.object({ 'requires-python': Text }).optional(),
  tool: z.object({ poetry: z.object({ dependencies: z.object({ python: Text }).optional() }).optional() }).optional(),
});
const pyproject: Reader = (text, path) => {
  const { project, tool } = tomlIn(path, Pyproject, text);
  // Where both are given, Poetry's is the narrower.
  return [
    { name: 'python', written: tool?.poetry?.dependencies?.python ?? project?.['requires-python'], as: pythonRange },
  ];
};

const pythonRequires: Reader = (text) => {
  const written = text.match(/^[ \t]*python_requires *= *["']?([<>=~!][<>=~!\d.,* ]+)/m)?.[1];
  return [{ name: 'python', written, as: pythonRange }];
};

const RustToolchain = z.object({ toolchain: z.object({ channel: Text }) });
const rustToolchain: Reader = (text, path) =>
  text.includes('=')
    ? [{ name: 'rust', written: tomlIn(path, RustToolchain, text).toolchain.channel }]
    : firstLine('rust')(text, path);

/** A member's `rust-version.workspace = true` is a table. */
const Crate = z.object({ 'rust-version': Text.catch(undefined) }).optional();
const Cargo = z.object({ package: Crate, workspace: z.object({ package: Crate }).optional() });
const cargo: Reader = (text, path) => {
  const { package: own, workspace } = tomlIn(path, Cargo, text);
  return [{ name: 'rust', written: own?.['rust-version'] ?? workspace?.package?.['rust-version'], as: atLeast }];
};

const goModule: Reader = (text) => {
  const written = (text.match(/^[ \t]*toolchain[ \t]+go(\d[\w.]*)/m) ?? text.match(/^[ \t]*go[ \t]+(\d[\w.]*)/m))?.[1];
  return [{ name: 'go', written, as: atLeast }];
};

const pom: Reader = (text, path) => {
  const xml = without(text, '<profiles>', '</profiles>');
  const [rule = ''] = elements(xml, 'requireMavenVersion').flatMap((inside) => elements(inside, 'version'));
  const property = rule.match(/^\$\{(.+)\}$/)?.[1];
  const written = property ? elements(xml, property)[0] : rule;
  // The stack asks for 3.9, since plugins need more than a POM says. A looser rule must not replace that.
  const isLooser = written && semver.satisfies('3.9.0', mavenRange(written, path).replace(',', ' '));
  return isLooser ? [] : [{ name: 'maven', written: written || undefined, as: mavenRange }];
};

const RollForward = z
  .string()
  .transform((policy) =>
    policy
      .trim()
      .toLowerCase()
      .replace(/^latest/, ''),
  )
  .pipe(z.enum(['patch', 'feature', 'minor', 'major', 'disable']));
const GlobalJson = z.object({ sdk: z.object({ version: Text, rollForward: RollForward.optional() }).default({}) });
const globalJson: Reader = (text, path) => {
  const { version, rollForward = 'patch' } = jsonIn(path, GlobalJson, text).sdk;
  const [major = 0, minor = 0, patch = 0] = version?.split('.').map(Number) ?? [];
  if (!version || !/^\d+\.\d+\.\d+$/.test(version)) return [{ name: 'dotnet-sdk', written: version }];
  const ranges = new Map([
    ['disable', version],
    ['feature', `>=${version},<${major}.${minor + 1}`],
    ['minor', `>=${version},<${major + 1}`],
    ['major', `>=${version},<${major + 1}|>=${version}`],
  ]);
  // The hundreds of the last number are the feature band, which the SDK does not leave by itself.
  const inBand = `>=${version},<${major}.${minor}.${patch - (patch % 100) + 100}`;
  const range = ranges.get(rollForward) ?? inBand;
  return [{ name: 'dotnet-sdk', written: version, as: () => range }];
};

/** Pins come before ranges. */
const READERS: [path: string, read: Reader][] = [
  ['.tool-versions', pairs(/\s+/)],
  ...['mise.toml', '.mise.toml', '.config/mise.toml', '.config/mise/config.toml', '.mise/config.toml'].map(
    (path): [string, Reader] => [path, mise],
  ),
  ['.nvmrc', firstLine('nodejs')],
  ['.node-version', firstLine('nodejs')],
  ['.bun-version', firstLine('bun')],
  ['.dvmrc', firstLine('deno')],
  ['.python-version', (text) => [{ name: 'python', written: linesOf(text)[0]?.split(/\s/)[0] }]],
  ['runtime.txt', (text) => [{ name: 'python', written: linesOf(text).find((line) => /^python-/i.test(line)) }]],
  ['rust-toolchain', rustToolchain],
  ['rust-toolchain.toml', rustToolchain],
  ['.go-version', firstLine('go')],
  ['.java-version', firstLine('openjdk')],
  ['.sdkmanrc', pairs(/=/)],
  ['.ruby-version', firstLine('ruby')],
  ['.php-version', firstLine('php')],
  ['global.json', globalJson],
  ['package.json', packageJson],
  ['pyproject.toml', pyproject],
  ['setup.cfg', pythonRequires],
  ['setup.py', pythonRequires],
  ['Cargo.toml', cargo],
  ['go.work', goModule],
  ['go.mod', goModule],
  ['pom.xml', pom],
];

const MAX_ENTRIES = 100;

function toolFor({ name, written, as, isOptional }: Request, source: string): Tool[] {
  if (written === undefined) return [];
  const version = as ? as(written, source) : pinned(name, written, source);
  return [{ name, version, source, ...(isOptional && { isOptional }) }];
}

/** The toolchains that the files at the root ask for. */
export async function readVersions(files: Files): Promise<Partial<Declared>> {
  const parts = READERS.map(([path, read]) =>
    orNotRun(path, async () => {
      const text = await textOf(files, path);
      const requests = text === undefined ? [] : read(text, path);
      if (requests.length > MAX_ENTRIES) throw new Problem(`${path} lists more than ${MAX_ENTRIES} tools. List fewer.`);
      const tools = requests.map((request) => orNotRun(path, async () => ({ tools: toolFor(request, path) })));
      return joinDeclared(...(await Promise.all(tools)));
    }),
  );
  const { tools, notRun } = joinDeclared(...(await Promise.all(parts)));
  return { tools, notRun };
}
