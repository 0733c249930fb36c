import { posix } from 'node:path';
import { pathsNamedIn } from '../../../domain/instruction-links.ts';
import { cut } from '../../../domain/text/text.ts';
import { realPath } from '../../../workspace/git/links.ts';
import type { Repository } from '../../../workspace/git/repository.ts';
import { SYMLINK } from '../../../workspace/git/trees.ts';

export const MAX_INSTRUCTIONS_CHARS = 20_000;
const MAX_TOTAL_CHARS = 50_000;
const MAX_HOPS = 5;

/** What comes before the match is the folder that the file speaks for. */
const INSTRUCTIONS =
  /(?<=^|\/)((\.claude\/)?(AGENTS|CLAUDE)|\.claude\/rules\/.*)\.md$|^\.github\/(copilot-instructions|instructions\/.*\.instructions)\.md$/;
const TOOL_FOLDER = /(^|\/)\.(claude|github)($|\/(rules|instructions)($|\/))/;

interface Found {
  /** The folders that it is for. The root is empty, and the others end in a slash. */
  scopes: Set<string>;
  /** Missing when it is binary or UTF-16. */
  text: string | undefined;
}

/** With the paths at which a tool's folder shows files through a symlink to another folder. */
async function pathsIn(repository: Repository, commit: string): Promise<string[]> {
  const entries = await repository.entries(commit);
  const paths = [...entries.keys()];
  for (const [link, { mode }] of entries) {
    const folder = mode === SYMLINK && TOOL_FOLDER.test(link) && (await realPath(repository, commit, link));
    if (!folder) continue;
    for (const path of await repository.listFiles(commit, folder)) paths.push(link + path.slice(folder.length));
  }
  return paths;
}

/** By real path, the root's first, and each file before those that it leads to. */
async function instructionFiles(repository: Repository, commit: string): Promise<Map<string, Found>> {
  const files = new Map<string, Found>();
  async function visit(path: string, scope: string, hops: number): Promise<void> {
    const real = await realPath(repository, commit, path);
    if (!real || [...(files.get(real)?.scopes ?? [])].some((known) => scope.startsWith(known))) return;
    const bytes = await repository.readFile(commit, real);
    if (!bytes) return;
    // It is only shown, which a letter in another encoding does not prevent.
    const text = bytes.includes(0) ? undefined : bytes.toString().replace(/^\uFEFF/, '');
    files.set(real, { text, scopes: new Set(files.get(real)?.scopes).add(scope) });
    if (!text || hops === MAX_HOPS) return;
    for (const name of new Set(pathsNamedIn(cut(text, MAX_INSTRUCTIONS_CHARS)))) {
      // A linked file's author may have written it for either folder.
      const folders = name.startsWith('/') ? ['.'] : new Set([real, path].map(posix.dirname));
      for (const folder of folders) await visit(`${folder}/${name}`, scope, hops + 1);
    }
  }
  const starts = (await pathsIn(repository, commit)).flatMap((path) => {
    const at = path.search(INSTRUCTIONS);
    return at < 0 ? [] : { path, scope: path.slice(0, at) };
  });
  const depthOf = (path: string): number => path.split('/').length;
  starts.sort((a, b) => depthOf(a.scope) - depthOf(b.scope) || depthOf(a.path) - depthOf(b.path));
  for (const { path, scope } of starts) await visit(path, scope, 0);
  return files;
}

/** The rules that the repository gives to coding tools. A file that is not shown whole says so. */
export async function instructionsAt(repository: Repository, commit: string): Promise<string> {
  let room = MAX_TOTAL_CHARS;
  const parts = [...(await instructionFiles(repository, commit))].map(([path, { scopes, text }]) => {
    const heading = `# ${path}${scopes.has('') ? '' : ` (for files under ${[...scopes].join(', ')})`}`;
    if (text === undefined) return `${heading}\n[It is not UTF-8. Read it with bash.]`;
    const shown = cut(text, MAX_INSTRUCTIONS_CHARS);
    if (shown.length > room) return `${heading}\n[There is no room for it here. Read it.]`;
    room -= shown.length;
    return `${heading}\n${shown}`;
  });
  return parts.join('\n\n');
}
