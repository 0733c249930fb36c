import { z } from 'zod';
import { Problem } from '../../domain/problem.ts';
import { savedOver, splitLines } from '../../domain/text/line-ends.ts';
import { asShown, isIgnored, MAX_LINE_CHARS, refuseOtherEncoding, textOf } from './text-file.ts';
import { inWorkspace, type Tool, WorkspacePath } from './tool.ts';

const Input = z.object({ path: WorkspacePath, content: z.string() });

function refuseCutLines(old: string, content: string, file: string): void {
  const long = splitLines(old).filter(({ text }) => text.length > MAX_LINE_CHARS);
  const shown = new Set(long.map(({ text }) => asShown(text)));
  const index = splitLines(content).findIndex(({ text }) => shown.has(text));
  if (index < 0) return;
  throw new Problem(
    `Line ${index + 1} is a long line of ${file} as \`read\` cut it. Use \`edit\`, which keeps the rest.`,
  );
}

export const write: Tool<z.infer<typeof Input>> = {
  name: 'write',
  description:
    'Creates or replaces a UTF-8 file, with any folders that it needs. A file keeps its byte-order mark and its line ends, the last one too: change those with bash.',
  input: Input,
  async use({ path, content }, { checkout, allowWrite }) {
    const file = inWorkspace(path);
    allowWrite(file);
    const bytes = await checkout.readFile(file).catch((error: unknown) => {
      // Most often the file is new. Any other cause stops the write too, or kept the role from reading it.
      if (error instanceof Problem) return Buffer.of();
      throw error;
    });
    const old = textOf(bytes, file);
    refuseCutLines(old, content, file);
    await refuseOtherEncoding(checkout, file, content);
    const saved = savedOver(old, content);
    await checkout.writeFile(file, saved);
    const kept = saved === content ? '' : ', with the line ends and any byte-order mark that it had';
    const lost = (await isIgnored(checkout, file)) ? ' Git ignores it here, so it will not be part of the change.' : '';
    return `Wrote ${file}${kept}.${lost}`;
  },
};
