import { posix } from 'node:path';
import type { SetupStep, Tool } from '../../ports.ts';
import type { Runner, Signs } from '../test-results/runner.ts';

/** One commit's tree. */
export interface Files {
  paths: string[];
  read(path: string): Promise<string | undefined>;
}

/** A folder of the tree. Its `paths` and `read` are relative to it. */
export interface Folder extends Files {
  /** From the root of the repository, which is `.`. */
  dir: string;
  has(path: string): boolean;
}

/** A folder with a manifest. */
export interface Package extends Folder {
  /** The root of the workspace that installs this package, or else the package itself. */
  root: Package;
  members: Package[];
}

/** In the order in which they run. */
export const CHECK_KINDS = ['build', 'typecheck', 'lint', 'format', 'test'] as const;
export type CheckKind = (typeof CHECK_KINDS)[number];

export type Invocation = SetupStep;

export interface DetectedCheck extends Invocation {
  kind: CheckKind;
  /** The JUnit XML that it writes: a glob from `cwd`. */
  report?: string;
}

/** All that is known of one ecosystem. File names are globs, and match in any folder. */
export interface Stack {
  name: string;
  /** Files that make their folder a package. */
  manifests: string[];
  /** Files that declare dependencies or workspaces, but make no package. */
  otherManifests?: string[];
  lockFiles: string[];
  /** Other files that change what `setup` installs. */
  installConfigs?: string[];
  /** Files that decide which tests run, or how. */
  runnerConfigs: string[];
  testFiles: string[];
  /** Gitignore lines for what is never source, wherever it is. */
  ignored: string[];
  /** What building leaves beside a manifest. Ignored there unless the repository tracks it. */
  products: string[];
  env?: Record<string, string>;
  /** Over `env`, for gates alone: they need every test named, and a model does not. */
  gateEnv?: Record<string, string>;
  /** The program without which `setup` cannot start. */
  program: string;
  runners?: Runner[];
  signs?: Signs;
  /** False for a folder whose file only has a manifest's name. */
  isPackage?(folder: Folder): Promise<boolean>;
  /** True when `pkg` only serves `other`, a package in its folder or above. It is then no package. */
  onlyServes?(pkg: Package, other: Package): Promise<boolean>;
  /** Whether `root` is a workspace that holds the package at the relative `path`. */
  hasMember?(root: Folder, path: string): Promise<boolean>;
  /** What `setup` and the checks need, at any version unless the package's own files name one. */
  tools?(pkg: Package): Promise<Tool[]>;
  /** Commands that rewrite the package's files in its own style, run in its folder. None where it has no formatter. */
  format?(pkg: Package): Promise<string[]>;
  /** A test command from the repository's CI, made to name each test. Undefined when it is not this stack's. */
  naming?(pkg: Package, run: string): Promise<Pick<DetectedCheck, 'run' | 'report'> | undefined>;
  /** Commands to run in the folder. Not asked of a workspace's members. */
  setup(pkg: Package, asInCi?: { ignoresScripts?: boolean }): Promise<string[]>;
  checks(pkg: Package): Promise<DetectedCheck[]>;
  /** Runs the tests among `files`, which are relative to the package. Undefined when none can be singled out. */
  testCommand?(pkg: Package, files: string[]): Promise<Invocation | undefined>;
  warnings?(pkg: Package, context: { detectsChecks: boolean }): Promise<string[]>;
  dependencies(fileName: string, text: string): string[];
  inlineTests?(path: string, text: string): string | undefined;
}

/** The first group of each match. */
export const captured = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].flatMap(([, name]) => name ?? []);

export const checksIn = (folder: Folder, commands: Partial<Record<CheckKind, string>>): DetectedCheck[] =>
  CHECK_KINDS.flatMap((kind) => {
    const run = commands[kind];
    return run ? [{ kind, run, cwd: folder.dir }] : [];
  });

export const WORKFLOWS = /^\.github\/workflows\/[^/]+\.ya?ml$/;
const TASKS = /^(\.pre-commit-config\.yaml|Makefile|[jJ]ustfile|tox\.ini|scripts\/(check|lint|format)(\.sh)?)$/;

/** Whether a workflow, hook or task names a tool, outside comments. It shows use, and says nothing of how. */
export async function mentions(folder: Folder, pattern: RegExp, places = [WORKFLOWS, TASKS]): Promise<boolean> {
  const paths = folder.paths.filter((path) => places.some((place) => place.test(path)));
  const texts = await Promise.all(paths.map(folder.read));
  return texts.some((text = '') => pattern.test(text.replace(/(^|\s)#.*/g, '').replace(/[ \t]+/g, ' ')));
}

/** A command for the whole workspace, started in `pkg`'s folder. The repository's root is always asked for its own. */
export function fromRoot(pkg: Package, command: (root: Package) => string): string[] {
  const { root } = pkg;
  if (root === pkg) return [command(pkg)];
  return root.dir === '.' ? [] : [`cd ${posix.relative(pkg.dir, root.dir)} && ${command(root)}`];
}
