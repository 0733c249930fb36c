import { posix } from 'node:path';
import type { Repository } from '../../../workspace/git/repository.ts';
import { couldBePointer, parsePointer } from '../../../workspace/lfs/pointer.ts';
import { RECORDS } from './records.ts';

const FOLDED = 'linguist-generated';
const NO_LFS = '!filter !diff !merge';

/** Lessons steer later sprints, so they stay unfolded for the reviewer. */
const RULES: Record<string, string> = {
  sprints: `${FOLDED} ${NO_LFS}`,
  tickets: `${FOLDED} ${NO_LFS}`,
  lessons: NO_LFS,
};

/** A record that Git LFS already holds still needs its filter, or people would check out the pointer. */
async function exceptionsIn(repository: Repository, treeish: string, folder: string): Promise<string[]> {
  const small = [...(await repository.entries(treeish))].flatMap(([path, { size }]) =>
    path.startsWith(`${folder}/`) && couldBePointer(size) ? path : [],
  );
  return [...(await repository.readTexts(treeish, small))]
    .filter(([, text]) => parsePointer(Buffer.from(text)))
    .map(([path]) => `/${posix.relative(folder, path).replace(/\s/g, '?')} filter=lfs diff=lfs merge=lfs`);
}

/** The `.gitattributes` files to add with `paths`, so that GitHub folds our records and Git LFS leaves them alone. */
export async function attributesFor(
  repository: Repository,
  treeish: string,
  paths: string[],
): Promise<Record<string, string>> {
  const used = Object.entries(RULES).filter(([name]) => paths.some((path) => path.startsWith(`${RECORDS}/${name}/`)));
  const existing = await repository.readText(treeish, `${RECORDS}/.gitattributes`);
  if (used.length === 0 || existing?.includes(FOLDED)) return {};
  // Where people have a file of their own, each of our folders gets one.
  const wanted: [folder: string, lines: string[]][] =
    existing === undefined
      ? [[RECORDS, Object.entries(RULES).map(([name, rule]) => `${name}/*.json ${rule}`)]]
      : used.map(([name, rule]) => [`${RECORDS}/${name}`, [`*.json ${rule}`]]);
  const files: Record<string, string> = {};
  for (const [folder, lines] of wanted) {
    const path = `${folder}/.gitattributes`;
    if ((await repository.entries(treeish)).has(path)) continue;
    files[path] = `${[...lines, ...(await exceptionsIn(repository, treeish, folder))].join('\n')}\n`;
  }
  return files;
}
