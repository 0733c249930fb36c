import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Problem } from '../../domain/problem.ts';
import type { GitResult } from './host-git.ts';
import { decodePath, encodePath, recordsOf } from './path-bytes.ts';
import type { Repository } from './repository.ts';
import { type Edit, withIndexOf } from './trees.ts';

// Git converts files here in a scratch folder that holds only plain files from the mirror. A filter is a command in
// git's configuration, and the mirror's has none.

/** The attributes by which git converts a file by itself. */
export const CONVERSIONS = ['text', 'eol', 'crlf', 'ident', 'working-tree-encoding'];

export const isAttributesFile = (path: string): boolean => /(^|\/)\.gitattributes$/.test(path);

interface Scratch {
  /** Runs git with `paths` as its input. */
  git(args: string[], paths?: string[]): Promise<GitResult>;
  fileOf(path: string): Buffer;
}

/** An empty work tree, with `treeish` as its index, from which git takes the attributes. */
async function inScratch<T>({ git }: Repository, treeish: string, use: (scratch: Scratch) => Promise<T>): Promise<T> {
  const dir = await mkdtemp(join(git.dir, 'converting-'));
  const run = async (index: Record<string, string>, args: string[], paths: string[] = []): Promise<GitResult> => {
    const input = Buffer.concat(paths.flatMap((path) => [encodePath(path), Buffer.of(0)]));
    const env = { ...index, GIT_WORK_TREE: dir };
    const result = await git.run(['-C', dir, '-c', 'core.safecrlf=false', ...args], { env, input, answers: [128] });
    if (result.exitCode === 0) return result;
    throw new Problem(`Git refuses a file. Save it as .gitattributes says, for example with iconv.\n${result.stderr}`);
  };
  try {
    return await withIndexOf(git, treeish, (index) =>
      use({
        git: (args, paths) => run(index, args, paths),
        fileOf: (path) => Buffer.concat([Buffer.from(`${dir}/`), encodePath(path)]),
      }),
    );
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

const CHECK_OUT = ['checkout-index', '-z', '--stdin'];

async function add({ git }: Scratch, paths: string[]): Promise<string> {
  await git(['update-index', '--add', '-z', '--stdin'], paths);
  return (await git(['write-tree'])).stdout.toString().trim();
}

async function plainFiles(repository: Repository, treeish: string, paths: string[]): Promise<string[]> {
  const entries = await repository.entries(treeish);
  return paths.filter((path) => entries.get(path)?.mode.startsWith('100'));
}

/** `after`, in which no file that has other attributes than in `before` shows as modified in a fresh clone. */
async function renormalised(repository: Repository, before: string, after: string): Promise<string> {
  const paths = await plainFiles(repository, after, await repository.listFiles(after));
  const attributesIn = async ({ git }: Scratch): Promise<string[]> =>
    recordsOf((await git(['check-attr', '--cached', '-z', '--stdin', ...CONVERSIONS], paths)).stdout);
  const old = await inScratch(repository, before, attributesIn);
  return inScratch(repository, after, async (scratch) => {
    // Each answer is a path, an attribute and its value.
    const answers = await attributesIn(scratch);
    const names = new Set(answers.filter((_, at) => at % 3 === 0 && answers[at + 2] !== old[at + 2]));
    const affected = [...names].map(decodePath);
    await scratch.git(CHECK_OUT, affected);
    return add(scratch, affected);
  });
}

/** Those that hold what was checked out. They stay as stored, even where git would now store them otherwise. */
async function untouchedAmong(
  repository: Repository,
  tree: string,
  found: string,
  files: string[],
): Promise<Set<string>> {
  const old = await plainFiles(repository, tree, files);
  if (old.length === 0) return new Set();
  const [before, now] = [await repository.entries(tree), await repository.entries(found)];
  const contents = await repository.readFiles(found, old);
  return inScratch(repository, tree, async ({ git, fileOf }) => {
    await git(CHECK_OUT, old);
    const untouched = new Set<string>();
    for (const [path, content] of contents) {
      const isAsStored = before.get(path)?.id === now.get(path)?.id;
      if (isAsStored || content.equals(await readFile(fileOf(path)))) untouched.add(path);
    }
    return untouched;
  });
}

/** Turns `found`, the files of a checkout of `tree` stored byte for byte, into the tree that `git add` would make of them. */
export async function converted(repository: Repository, tree: string, found: string): Promise<string> {
  const [before, now] = [await repository.entries(tree), await repository.entries(found)];
  if (![...before.keys(), ...now.keys()].some(isAttributesFile)) return found;
  const changed = await repository.changedPaths(tree, found);
  const files = await plainFiles(repository, found, changed);
  const untouched = await untouchedAmong(repository, tree, found, files);
  const written = files.filter((path) => !untouched.has(path));
  const rules = changed.filter((path) => isAttributesFile(path) && !untouched.has(path));
  const start =
    rules.length > 0 ? await renormalised(repository, tree, await repository.overlay(tree, found, rules)) : tree;
  const stored = await repository.entries(start);
  const isWritten = new Set(written);
  const edits = changed.map((path): Edit => {
    // It keeps its old entry for now, since `text=auto` leaves alone a file that was stored with CRLF.
    if (isWritten.has(path)) return [path, before.get(path)];
    const [entry, old] = [now.get(path), stored.get(path)];
    return [path, entry && old && untouched.has(path) ? { ...old, mode: entry.mode } : entry];
  });
  const index = await repository.edit(start, edits);
  if (written.length === 0) return index;
  const contents = await repository.readFiles(found, written);
  return inScratch(repository, index, async (scratch) => {
    for (const [path, content] of contents) {
      await mkdir(scratch.fileOf(dirname(path)), { recursive: true });
      const mode = now.get(path)?.mode === '100755' ? 0o700 : 0o600;
      await writeFile(scratch.fileOf(path), content, { mode });
    }
    return add(scratch, written);
  });
}
