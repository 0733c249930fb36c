import type { AddedLines } from '../../domain/secrets.ts';
import type { ChangeStatus, FileChange } from '../ports.ts';
import { type HostGit, revision } from './host-git.ts';
import { decodePath, recordsOf, unquotePath } from './path-bytes.ts';

const STATUSES: Record<string, ChangeStatus> = { A: 'added', D: 'deleted' };

const diffTree = (flags: string[], from: string, to: string): string[] => [
  ...['diff-tree', '-r', '--no-renames', '--ignore-submodules=none', ...flags],
  ...[revision(from), revision(to), '--'],
];

export async function listChanges(git: HostGit, from: string, to: string): Promise<FileChange[]> {
  const records = recordsOf(await git.bytes(diffTree(['-z', '--raw', '--numstat'], from, to)));
  // First two records for each file (status, name), then one for each (counts).
  const count = records.length / 3;
  return records.slice(count * 2).map((counts, index) => {
    const [added, removed] = counts.split('\t');
    return {
      path: decodePath(records[index * 2 + 1] ?? ''),
      status: STATUSES[records[index * 2]?.at(-1) ?? ''] ?? 'modified',
      added: Number(added) || 0,
      removed: Number(removed) || 0,
    };
  });
}

/** The files that git takes to have been renamed. */
export async function listMoves(git: HostGit, from: string, to: string): Promise<{ from: string; to: string }[]> {
  const flags = ['-r', '-z', '--name-status', '--find-renames', '--diff-filter=R'];
  const records = recordsOf(await git.bytes(['diff-tree', ...flags, revision(from), revision(to)]));
  const pathAt = (index: number): string => decodePath(records[index] ?? '');
  return records.flatMap((_, index) => (index % 3 === 0 ? { from: pathAt(index + 1), to: pathAt(index + 2) } : []));
}

export async function patchOf(git: HostGit, from: string, to: string): Promise<string> {
  const patches = async (flags: string[]): Promise<string[]> => {
    const output = await git.bytes(['-c', 'core.quotePath=false', ...diffTree(['-p', ...flags], from, to)]);
    return output.toString().split(/(?<=\n)(?=diff --git )/);
  };
  const usual = await patches([]);
  if (!usual.some((patch) => /\nBinary files .* differ\n$/.test(patch))) return usual.join('');
  // One NUL in a comment makes git call a source file binary, which would hide it from its reviewers.
  const asText = await patches(['--text']);
  return asText.map((patch, index) => (isMostlyText(patch) ? patch.replaceAll('\0', '␀') : usual[index])).join('');
}

function isMostlyText(patch: string): boolean {
  const sample = patch
    .slice(patch.indexOf('\n@@'))
    .replace(/^\n@@.*|\n\\ No newline.*/g, '')
    .slice(0, 65_536);
  return sample.replace(/[^\p{Cc}\uFFFD]|\s/gu, '').length * 10 < sample.length;
}

export async function listAddedLines(git: HostGit, from: string, to: string): Promise<AddedLines[]> {
  const patch = (await git.bytes(diffTree(['-p', '-U0', '--text', '--no-prefix'], from, to))).toString();
  const files: AddedLines[] = [];
  let inHeader = false;
  let number = 0;
  for (const line of patch.split('\n')) {
    if (line.startsWith('diff --git ')) {
      inHeader = true;
    } else if (line.startsWith('@@ ')) {
      inHeader = false;
      number = Number(/\+(\d+)/.exec(line)?.[1]);
    } else if (inHeader && line.startsWith('+++ ')) {
      files.push({ path: unquotePath(line.slice(4).replace(/\t$/, '')), lines: [] });
    } else if (!inHeader && line.startsWith('+')) {
      files.at(-1)?.lines.push({ number: number++, text: line.slice(1).replace(/\r$/, '') });
    }
  }
  return files.filter((file) => file.lines.length > 0);
}
