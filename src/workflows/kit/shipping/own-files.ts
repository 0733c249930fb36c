import { Problem } from '../../../domain/problem.ts';
import { savedOver } from '../../../domain/text/line-ends.ts';
import type { Repository } from '../../../workspace/git/repository.ts';
import { GITLINK, SYMLINK } from '../../../workspace/git/trees.ts';
import { attributesFor } from './attributes.ts';

const KINDS: Record<string, string> = { [SYMLINK]: 'a symlink', [GITLINK]: 'a submodule' };

/** Why a file at `path` would take the place of something that a person put there. */
async function whyInTheWay(repository: Repository, treeish: string, path: string): Promise<string | undefined> {
  const entries = await repository.entries(treeish);
  const places = path.split('/').map((_, index, names) => names.slice(0, index + 1).join('/'));
  const place = places.find((each) => entries.has(each));
  const kind = place && (KINDS[entries.get(place)?.mode ?? ''] ?? (place !== path && 'a file'));
  if (!kind) return undefined;
  const wanted = place === path ? 'file' : 'folder';
  return `\`${place}\` is ${kind}, which Sprintwright's records would replace. Make it a plain ${wanted}.`;
}

export async function requireRoomFor(repository: Repository, treeish: string, paths: string[]): Promise<void> {
  for (const path of paths) {
    const why = await whyInTheWay(repository, treeish, path);
    if (why) throw new Problem(why);
  }
}

/** Writes our records. One that a person has saved keeps its byte-order mark and line ends. */
export async function withOwnFiles(
  repository: Repository,
  treeish: string,
  files: Record<string, string | null>,
): Promise<string> {
  await requireRoomFor(repository, treeish, Object.keys(files));
  const old = await repository.readTexts(treeish, Object.keys(files));
  const saved = Object.entries(files).map(([path, text]) => {
    const was = old.get(path);
    return [path, was === undefined || text === null ? text : savedOver(was, text.replaceAll('\r\n', '\n'))];
  });
  const attributes = await attributesFor(repository, treeish, Object.keys(files));
  return repository.withFiles(treeish, { ...attributes, ...Object.fromEntries(saved) });
}
