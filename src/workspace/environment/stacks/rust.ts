import { posix } from 'node:path';
import { z } from 'zod';
import { cargoTest } from '../runners/cargo-test.ts';
import { parseManifest, Strings, Table } from './kit/manifest.ts';
import { quoted } from './kit/shell.ts';
import { checksIn, type Folder, mentions, type Stack } from './stack.ts';

const Dependencies = z.object({ dependencies: Table, 'dev-dependencies': Table, 'build-dependencies': Table });
const TestTarget = z.object({ name: z.string(), path: z.string().optional(), 'required-features': Strings });
const CargoToml = Dependencies.extend({
  target: z.record(z.string(), Dependencies).catch({}),
  package: z.object({ autotests: z.boolean().catch(true) }).catch({ autotests: true }),
  lints: Table,
  test: z.array(TestTarget).catch([]),
  workspace: z.object({ exclude: Strings, dependencies: Table, lints: Table }).optional(),
});
const Renamed = z.object({ package: z.string() });

const manifestOf = async (folder: Folder) => parseManifest('toml', CargoToml, await folder.read('Cargo.toml'));

const LOCAL_CRATES = String.raw`cargo tree --workspace --prefix none --edges normal,build,dev | sed -n 's|^\([^ ]*\) .*(/.*|-p \1|p' | sort -u`;

/** Cargo trusts timestamps, so what it built from the repository's own crates could pass for another commit's. */
const BUILD_DEPENDENCIES = [
  'cargo build --workspace; cargo test --workspace --no-run || true',
  `cargo clean $(${LOCAL_CRATES}) || cargo clean`,
];

/** Comments, strings and characters, in which a brace or an attribute means nothing. */
const NOT_CODE = /\/\/.*|\/\*[\s\S]*?\*\/|\bb?r(#*)"[\s\S]*?"\1|"(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\.[^']{0,8})'/gu;
const TEST_ATTRIBUTE = /#!?\[\s*(?:cfg\((?![^\]]*\bnot\(\s*test\b)[^\]]*\btest\b[^\]]*|(?:\w+::)*test\b[^\]]*)\]/g;

function endOfItem(code: string, start: number): number {
  let depth = 0;
  for (let at = start; at < code.length; at++) {
    const char = code.charAt(at);
    if ('{(['.includes(char)) depth++;
    if ('})]'.includes(char)) depth--;
    if (depth < 0) return at;
    if (depth === 0 && (char === '}' || char === ';')) return at + 1;
  }
  return code.length;
}

function inlineTests(path: string, text: string): string | undefined {
  if (!path.endsWith('.rs')) return undefined;
  const code = text.replace(NOT_CODE, (match) => ' '.repeat(match.length));
  const items: string[] = [];
  let end = 0;
  for (const { 0: attribute, index } of code.matchAll(TEST_ATTRIBUTE)) {
    if (index < end) continue;
    // An attribute above this one, such as #[ignore], belongs to the test too.
    const above = code.slice(end, index).match(/(?:#\[[^\]]*\]\s*)+$/)?.[0] ?? '';
    end = attribute.startsWith('#!') ? code.length : endOfItem(code, index);
    items.push(text.slice(index - above.length, end));
  }
  return items.length ? items.join('\n').replaceAll('\r\n', '\n') : undefined;
}

/** The features without which a file holds no test at all. */
const featuresOfWhole = (text: string): string[] =>
  (text.match(/^#!\[cfg\((?!.*\bnot\().*/gm) ?? []).flatMap((line) => line.match(/(?<=feature\s*=\s*")[^"]+/g) ?? []);

const CARGO_TEST = /\bcargo (\+\S+ )?test\b[^&;|\n]*/g;

const hasRustfmtToml = (folder: Folder): boolean => ['rustfmt.toml', '.rustfmt.toml'].some(folder.has);

/** Stable rustfmt ignores nightly's settings, and would undo their layout. */
const needsNightly = (folder: Folder): Promise<boolean> => mentions(folder, /\+nightly[\w-]{0,11} fmt\b/);

interface TestPlace {
  target: string;
  /** Set when the file is only a module of the target. */
  module?: string;
  features: string[];
}

async function placeOf(pkg: Folder, file: string): Promise<TestPlace | undefined> {
  const manifest = await manifestOf(pkg);
  const targetAt = (path: string): string | undefined => {
    const name = path.match(/^tests\/([^/]+?)(\/main)?\.rs$/)?.[1];
    const declared = manifest?.test.find((test) =>
      test.path ? posix.normalize(test.path) === path : test.name === name,
    );
    return declared?.name ?? (manifest?.package.autotests === false ? undefined : name);
  };
  const features = featuresOfWhole((await pkg.read(file)) ?? '');
  const own = targetAt(file);
  if (own) return { target: own, features };
  for (const root of file.endsWith('.rs') ? pkg.paths : []) {
    const target = file.startsWith(`${posix.dirname(root)}/`) && targetAt(root);
    if (!target) continue;
    const modules = posix
      .relative(posix.dirname(root), file)
      .replace(/(\/mod)?\.rs$/, '')
      .split('/');
    const lines = ((await pkg.read(root)) ?? '').split('\n');
    const at = lines.findIndex((line) => line.match(/^(?:pub\S* )?mod (?:r#)?(\w+);/)?.[1] === modules[0]);
    // A module that several targets share, such as `tests/common/`, is a helper.
    if (at < 0 || (posix.dirname(root) === 'tests' && manifest?.package.autotests !== false)) continue;
    const gate = lines[at - 1]?.match(/^#\[cfg\(feature ?= ?"([^"]+)"\)\]/)?.[1];
    return { target, module: modules.join('::'), features: gate ? [...features, gate] : features };
  }
  return undefined;
}

export const rust: Stack = {
  name: 'rust',
  manifests: ['Cargo.toml'],
  lockFiles: ['Cargo.lock'],
  installConfigs: ['.cargo/{config,config.toml}', '{rust-toolchain,rust-toolchain.toml}'],
  runnerConfigs: ['.cargo/{config,config.toml}', '.config/nextest.toml'],
  testFiles: ['tests.rs', '*_{test,tests}.rs'],
  ignored: [],
  products: ['target/', 'Cargo.lock'],
  program: 'cargo',
  runners: [cargoTest],

  // Path dependencies are members without being listed, so only what is excluded stands alone.
  async hasMember(root, path) {
    const workspace = (await manifestOf(root))?.workspace;
    if (!workspace || workspace.exclude.some((dir) => `${path}/`.startsWith(posix.join(dir, '/')))) return false;
    return !parseManifest('toml', CargoToml, await root.read(`${path}/Cargo.toml`))?.workspace;
  },

  tools: async (pkg) => [{ name: 'rust', version: '*', source: posix.join(pkg.dir, 'Cargo.toml') }],

  async format({ root: pkg }) {
    const isUsed = hasRustfmtToml(pkg) || (await mentions(pkg, /\bcargo fmt\b|\brustfmt\b/));
    return isUsed && !(await needsNightly(pkg)) ? ['cargo fmt --all'] : [];
  },

  setup: async (pkg) =>
    pkg.has('Cargo.lock')
      ? ['cargo fetch --locked', ...BUILD_DEPENDENCIES]
      : ['cargo fetch', ...BUILD_DEPENDENCIES, 'rm Cargo.lock'],

  async checks({ root: pkg }) {
    const manifest = await manifestOf(pkg);
    const usesClippy =
      ['clippy.toml', '.clippy.toml'].some(pkg.has) || manifest?.lints.clippy || manifest?.workspace?.lints.clippy;
    return checksIn(pkg, {
      build: 'cargo build --workspace',
      lint: usesClippy ? 'cargo clippy --workspace --all-targets' : undefined,
      format: hasRustfmtToml(pkg) && !(await needsNightly(pkg)) ? 'cargo fmt --all -- --check' : undefined,
      test: 'cargo test --workspace --no-fail-fast',
    });
  },

  async naming(_pkg, run) {
    const named = run.replace(CARGO_TEST, (call) => call.replace(/ (-q|--quiet)(?!\S)/g, ''));
    return run.match(CARGO_TEST) ? { run: named } : undefined;
  },

  async testCommand(pkg, files) {
    const declared = (await manifestOf(pkg))?.test ?? [];
    const places = (await Promise.all(files.map((file) => placeOf(pkg, file)))).flatMap((place) => place ?? []);
    const names = places.map(({ target }) => target);
    if (names.length === 0) return undefined;
    const features = [
      ...declared.filter(({ name }) => names.includes(name)).flatMap((target) => target['required-features']),
      ...places.flatMap((place) => place.features),
    ];
    const flags = [
      ...names.map((name) => `--test ${quoted(name)}`),
      ...features.map((feature) => `--features ${quoted(feature)}`),
    ];
    // A filter holds for every target, so there is none once a whole target is wanted.
    const filters = places.every(({ module }) => module)
      ? ['--', ...places.map(({ module }) => quoted(`${module}::`))]
      : [];
    return { run: `cargo test ${[...new Set([...flags, ...filters])].join(' ')}`, cwd: pkg.dir };
  },

  dependencies(_fileName, text) {
    const manifest = parseManifest('toml', CargoToml, text);
    if (!manifest) return [];
    return [manifest, ...Object.values(manifest.target)]
      .flatMap((section) => [section.dependencies, section['dev-dependencies'], section['build-dependencies']])
      .concat(manifest.workspace?.dependencies ?? {})
      .flatMap(Object.entries)
      .map(([name, spec]) => Renamed.safeParse(spec).data?.package ?? name);
  },

  inlineTests,
};
