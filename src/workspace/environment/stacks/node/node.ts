import { posix } from 'node:path';
import { z } from 'zod';
import { matcher } from '../../../../domain/globs.ts';
import type { Tool } from '../../../ports.ts';
import { bunTest } from '../../runners/bun-test.ts';
import { jest } from '../../runners/jest.ts';
import { mocha } from '../../runners/mocha.ts';
import { nodeTest } from '../../runners/node-test.ts';
import { vitest } from '../../runners/vitest.ts';
import type { Signs } from '../../test-results/runner.ts';
import { parseManifest, Strings } from '../kit/manifest.ts';
import { quoted } from '../kit/shell.ts';
import { CHECK_KINDS, type DetectedCheck, type Package, type Stack } from '../stack.ts';
import { formatCommands } from './format.ts';
import { runsFromSource } from './imports.ts';
import { declaredIn, managerOf, manifestOf, PackageJson, parsedManifest } from './managers.ts';
import { withTestNames } from './naming.ts';
import {
  commandsOf,
  refusedScriptFor,
  runnerCallFor,
  type Scripts,
  scriptFor,
  scriptsFor,
  testsAmong,
} from './scripts.ts';

const RUNNER_PACKAGE = `(vitest|jest|@jest/globals|mocha|ava|tap|tape|uvu|tsx|ts-node|@playwright/test)(/[^']*)?`;
/** node:test repeats a test file's stderr as TAP comments, and mocha puts a few words before it. */
const START = '^(?:# | *(?:Exception during run: |✖ ERROR: )?)';

const NODE_SIGNS: Signs = {
  missingCommand: [
    /^npm (error|ERR!) (Missing script|npx canceled|could not determine executable|enoent Could not read package\.json|No workspaces found)/m,
    /^\s?ERR_PNPM_(NO_SCRIPT|NO_IMPORTER_MANIFEST_FOUND|RECURSIVE_EXEC_FIRST_FAIL\s+Command ".*" not found)/m,
    /^(error Command ".*" not found|Usage Error: Couldn't find a script named|node: bad option: )/m,
    new RegExp(`${START}Error.*: Cannot find (package|module) '${RUNNER_PACKAGE}'`, 'm'),
    // What `--import` or `--require` asked for.
    /Cannot find package '.*' imported from \S+\/$|^(# )?- internal\/preload$/m,
    /ERR_UNKNOWN_FILE_EXTENSION/,
  ],
  noTests: [
    /^(Error: )?no tests? specified/im,
    // Nothing required the missing module: it is the file that node was told to run.
    /^#? +requireStack: \[\]$/m,
    /^ {2}✘ (Couldn.t find any files to test|Based on your configuration, .* did not match|No tests found)/m,
  ],
  compileError: [
    new RegExp(
      `${START}(SyntaxError\\b|Error.*: Cannot find (package|module) '|Error \\[ERR_PACKAGE_PATH_NOT_EXPORTED)`,
      'm',
    ),
    /\berror TS\d+: /,
  ],
};

const PnpmWorkspace = z.object({ packages: Strings });
const NpmLock = z.object({ packages: z.object({ '': PackageJson }) });

/** Bun needs no script to run tests. */
async function usesBareBunTest(pkg: Package, scripts: Scripts): Promise<boolean> {
  const hasTests = pkg.members.length === 0 && pkg.paths.some((path) => /[._](test|spec)\.[jt]sx?$/.test(path));
  return hasTests && !scripts.test && !scriptFor('test', scripts) && (await managerOf(pkg)).name === 'bun';
}

async function ownChecks(pkg: Package): Promise<DetectedCheck[]> {
  const { scripts } = await manifestOf(pkg);
  const manager = await managerOf(pkg);
  const callOf = (script: string): string =>
    `${manager.name} ${script === 'test' && manager.name !== 'bun' ? script : `run ${script}`}`;
  const checks = CHECK_KINDS.flatMap((kind) => scriptsFor(kind, scripts).map((name) => ({ kind, run: callOf(name) })));
  if (await usesBareBunTest(pkg, scripts)) checks.push({ kind: 'test', run: 'bun test' });
  return checks.map(({ kind, run }) => ({
    kind,
    run,
    cwd: pkg.dir,
    ...(kind === 'test' && withTestNames(run, { scripts, manager })),
  }));
}

/** Other runtimes that a script calls, unless setup installs them. Work can go on without one that no test needs. */
async function runtimesOf(pkg: Package): Promise<Tool[]> {
  const json = await manifestOf(pkg);
  const installed = [(await managerOf(pkg)).name, ...declaredIn(json)];
  const ofTests = commandsOf(scriptFor('test', json.scripts) ?? '', json.scripts);
  return ['bun', 'deno'].flatMap((name) => {
    const calls = (text: string): boolean => new RegExp(`(^|[\\s&;|(])${name}x? +[\\w.-]`).test(text);
    if (installed.includes(name) || !Object.values(json.scripts).some(calls)) return [];
    return { name, version: '*', source: posix.join(pkg.dir, 'package.json'), isOptional: !ofTests.some(calls) };
  });
}

/** Each member after those that it depends on, so that their builds can run in this order. */
async function inBuildOrder(members: Package[]): Promise<Package[]> {
  const entries = await Promise.all(members.map(async (pkg) => ({ pkg, json: await manifestOf(pkg) })));
  const seen = new Set<Package>();
  const visit = ({ pkg, json }: (typeof entries)[number]): Package[] => {
    if (seen.has(pkg)) return [];
    seen.add(pkg);
    const needs = new Set(declaredIn(json));
    return [...entries.filter((other) => needs.has(other.json.name)).flatMap(visit), pkg];
  };
  return entries.flatMap(visit);
}

async function staleLockWarnings(pkg: Package): Promise<string[]> {
  const locked = parseManifest('json', NpmLock, await pkg.read('package-lock.json'))?.packages[''];
  if (!locked || (await managerOf(pkg)).name !== 'npm') return [];
  const missing = declaredIn(await manifestOf(pkg)).filter((name) => !declaredIn(locked).includes(name));
  const lock = posix.join(pkg.dir, 'package-lock.json');
  return missing.length
    ? [`${lock} lacks ${missing.join(', ')}, so npm ci will fail. Run npm install and commit it.`]
    : [];
}

const SCRIPT = '{js,jsx,mjs,cjs,ts,tsx,mts,cts}';
const INSTALL_CONFIGS = ['.npmrc', '.yarnrc', '.yarnrc.yml', '.pnpmfile.cjs', 'bunfig.toml'];

export const node: Stack = {
  name: 'node',
  manifests: ['package.json'],
  otherManifests: ['pnpm-workspace.yaml'],
  lockFiles: ['package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'yarn.lock', 'bun.lock', 'bun.lockb'],
  installConfigs: [...INSTALL_CONFIGS, 'patches/*.patch', '.yarn/releases/*', 'schema.prisma'],
  runnerConfigs: [
    ...INSTALL_CONFIGS,
    '{vitest,vite,jest,ava,playwright,cypress,babel}.config.*',
    '{vitest,jest}.{setup,workspace}.*',
    '{.mocharc,.mocharc.*,.taprc,.babelrc,karma.conf.*,node.config.json,turbo.json,nx.json}',
    'tsconfig.{test,spec}.json',
  ],
  testFiles: [
    `*.{test,spec,test-d,e2e-spec,cy}.${SCRIPT}`,
    `*_test.${SCRIPT}`,
    `test.${SCRIPT}`,
    `spec/**/*.${SCRIPT}`,
    '{__tests__,__tests,__test__}/**',
    '__mocks__/**',
  ],
  ignored: [
    'node_modules/',
    '.pnpm-store/',
    '.nyc_output/',
    '.tap/',
    '.turbo/',
    '.next/',
    '*.tsbuildinfo',
    '.eslintcache',
  ],
  products: ['coverage/', '.pnp.cjs', '.pnp.loader.mjs', '.yarn/cache/', '.yarn/unplugged/', '.yarn/install-state.gz'],
  env: { YARN_ENABLE_TELEMETRY: '0' },
  program: 'npm',
  runners: [nodeTest, vitest, jest, mocha, bunTest],
  signs: NODE_SIGNS,

  // A nested package.json may be there only to set `type`.
  async isPackage(folder) {
    const json = await parsedManifest(folder);
    return folder.dir === '.' || !json || [json.name, ...declaredIn(json), ...Object.keys(json.scripts)].some(Boolean);
  },

  async hasMember(root, path) {
    const pnpm = parseManifest('yaml', PnpmWorkspace, await root.read('pnpm-workspace.yaml'));
    const globs = (pnpm?.packages ?? (await manifestOf(root)).workspaces).map((glob) => glob.replace(/\/$/, ''));
    const matches = (list: string[]) =>
      matcher(list.map((glob) => posix.join(glob, 'package.json')))(`${path}/package.json`);
    const excluded = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
    return matches(globs.filter((glob) => !glob.startsWith('!'))) && !matches(excluded);
  },

  tools: async (pkg) => [
    { name: 'nodejs', version: '*', source: posix.join(pkg.dir, 'package.json') },
    ...(await runtimesOf(pkg)),
  ],

  format: formatCommands,

  naming: async (pkg, run) =>
    withTestNames(run, { scripts: (await manifestOf(pkg)).scripts, manager: await managerOf(pkg) }),

  async setup(pkg, { ignoresScripts } = {}) {
    const json = await parsedManifest(pkg);
    const manager = await managerOf(pkg);
    const needsNothing = json && declaredIn(json).length === 0 && pkg.members.length === 0 && manager.name === 'npm';
    if (needsNothing) return [];
    return ignoresScripts && manager.install
      ? manager.setup.with(-1, `${manager.install} --ignore-scripts`)
      : manager.setup;
  },

  async checks(pkg) {
    const own = await ownChecks(pkg);
    if (own.some((check) => check.kind === 'test')) return own;
    // With no test script at the root, nothing else would see a change break another member.
    const ofMembers = await Promise.all((await inBuildOrder(pkg.members)).map(ownChecks));
    const standsIn = ({ kind }: DetectedCheck) =>
      (kind === 'test' || kind === 'build') && !own.some((check) => check.kind === kind);
    return [...own, ...ofMembers.flat().filter(standsIn)];
  },

  async testCommand(pkg, files) {
    const { scripts } = await manifestOf(pkg);
    const tests = testsAmong(files);
    const call = runnerCallFor(pkg, (await usesBareBunTest(pkg, scripts)) ? { test: 'bun test' } : scripts, tests);
    if (!call) return undefined;
    const builds = (await ownChecks(pkg)).filter(({ kind }) => kind === 'build').map(({ run }) => run);
    // Other runners load helpers by flags and files that `runsFromSource` does not read.
    const skipsBuild =
      builds.length > 0 &&
      /^(vitest|jest|bun test) /.test(call) &&
      !/--(config|preload)|\s-[cr] /.test(call) &&
      (await runsFromSource(pkg, tests));
    const run = `${(await managerOf(pkg)).exec} ${quoted(call)}`;
    return { run: [...(skipsBuild ? [] : builds), run].join(' && '), cwd: pkg.dir };
  },

  async warnings(pkg, { detectsChecks }) {
    const { scripts } = await manifestOf(pkg);
    const manifest = posix.join(pkg.dir, 'package.json');
    const refused = CHECK_KINDS.flatMap((kind) => refusedScriptFor(kind, scripts) ?? []).map(
      (script) =>
        `The ${script} script in ${manifest} watches or rewrites files, so it is no check. Give one that does not under checks.`,
    );
    return [...(await staleLockWarnings(pkg)), ...(detectsChecks ? refused : [])];
  },

  dependencies(fileName, text) {
    const json = fileName === 'package.json' ? parseManifest('json', PackageJson, text) : undefined;
    return json ? declaredIn(json) : [];
  },
};
