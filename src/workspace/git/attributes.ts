import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Problem } from '../../domain/problem.ts';
import type { GitResult } from './host-git.ts';
import type { Edit } from './listing.ts';
import { objectId } from './objects.ts';
import { decodePath, encodePath, recordsOf } from './path-bytes.ts';
import type { Repository } from './repository.ts';
import { readBlobs, withIndexOf } from './trees.ts';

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

/** Turns the files of one checkout, stored byte for byte, into the tree that `git add` would make of them. */
export class Converter {
  private readonly repository: Repository;
  private readonly tree: string;
  /** By path, the id of the bytes that were checked out. */
  private readonly checkedOut = new Map<string, string>();
  private readonly renormalised = new Map<string, string>();

  /** `tree` is what was checked out. */
  constructor(repository: Repository, tree: string) {
    this.repository = repository;
    this.tree = tree;
  }

  async convert(found: string): Promise<string> {
    const { repository, tree } = this;
    const changed = await repository.changedPaths(tree, found);
    const rules = [...(await repository.listFiles(tree)), ...changed].filter(isAttributesFile);
    if (rules.length === 0) return found;
    const files = await plainFiles(repository, found, changed);
    if (!changed.some(isAttributesFile) && !(await this.mayConvert(found, rules, files))) return found;

    const untouched = await this.untouched(found, files);
    const written = files.filter((path) => !untouched.has(path));
    const start = await this.withRules(
      found,
      changed.filter((path) => isAttributesFile(path) && !untouched.has(path)),
    );
    const [before, stored] = [await repository.entries(tree), await repository.entries(start)];
    const now = await repository.entries(found);
    const isWritten = new Set(written);
    const edits = changed.map((path): Edit => {
      // It keeps its old entry for now, since `text=auto` leaves alone a file that was stored with CRLF.
      if (isWritten.has(path)) return [path, before.get(path)];
      const [entry, old] = [now.get(path), stored.get(path)];
      return [path, entry && old && untouched.has(path) ? { ...old, mode: entry.mode } : entry];
    });
    const index = await repository.edit(start, edits);
    if (written.length === 0) return index;
    const contents = await this.contentsOf(found, written);
    return inScratch(repository, index, async (scratch) => {
      for (const [at, path] of written.entries()) {
        await mkdir(scratch.fileOf(dirname(path)), { recursive: true });
        const mode = now.get(path)?.mode === '100755' ? 0o700 : 0o600;
        await writeFile(scratch.fileOf(path), contents[at] as Buffer, { mode });
      }
      return add(scratch, written);
    });
  }

  /** Most files have nothing to convert, and then cost no scratch folder. */
  private async mayConvert(found: string, rules: string[], files: string[]): Promise<boolean> {
    for (const path of rules) {
      if (/working-tree-encoding|\bident\b/.test((await this.repository.readText(found, path)) ?? '')) return true;
    }
    return (await this.contentsOf(found, files)).some((content) => content.includes('\r'));
  }

  private async contentsOf(treeish: string, paths: string[]): Promise<Buffer[]> {
    const entries = await this.repository.entries(treeish);
    const ids = paths.map((path) => entries.get(path)?.id ?? '');
    return readBlobs(this.repository.git, ids);
  }

  /** Those that hold what was checked out. They stay as stored, even where git would now store them otherwise. */
  private async untouched(found: string, files: string[]): Promise<Set<string>> {
    const { repository, tree, checkedOut } = this;
    const unknown = (await plainFiles(repository, tree, files)).filter((path) => !checkedOut.has(path));
    if (unknown.length > 0) {
      await inScratch(repository, tree, async ({ git, fileOf }) => {
        await git(CHECK_OUT, unknown);
        for (const path of unknown) checkedOut.set(path, objectId('blob', await readFile(fileOf(path))));
      });
    }
    const [before, now] = [await repository.entries(tree), await repository.entries(found)];
    const isSame = (path: string): boolean =>
      checkedOut.has(path) && [checkedOut.get(path), before.get(path)?.id].includes(now.get(path)?.id);
    return new Set(files.filter(isSame));
  }

  /** What was checked out, with these attribute files as they are now. */
  private async withRules(found: string, paths: string[]): Promise<string> {
    const { repository, tree } = this;
    if (paths.length === 0) return tree;
    const ruled = await repository.overlay(tree, found, paths);
    const result = this.renormalised.get(ruled) ?? (await renormalised(repository, tree, ruled));
    this.renormalised.set(ruled, result);
    return result;
  }
}
