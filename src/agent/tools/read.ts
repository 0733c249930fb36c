import { z } from 'zod';
import { Problem } from '../../domain/problem.ts';
import { splitLines } from '../../domain/text/line-ends.ts';
import { imageBlock, whyTooLarge } from '../image.ts';
import { asShown, MAX_LINE_CHARS, textOf } from './text-file.ts';
import { inWorkspace, MAX_OUTPUT_CHARS, type Tool, WorkspacePath } from './tool.ts';

const Input = z.object({
  path: WorkspacePath,
  range: z.array(z.int().positive()).min(1).max(2).optional().describe('[first line, last line], counting from 1'),
});

export const read: Tool<z.infer<typeof Input>> = {
  name: 'read',
  description: 'Shows a text file with line numbers, or a PNG, JPEG, GIF or WebP image.',
  input: Input,
  async use({ path, range = [] }, { checkout }) {
    const bytes = await checkout.readFile(inWorkspace(path));
    const image = imageBlock(bytes);
    const tooLarge = image && whyTooLarge(bytes);
    if (tooLarge) throw new Problem(`${path} ${tooLarge}. Make a smaller image.`);
    if (image) return [image];
    const lines = splitLines(textOf(bytes, path));
    if (lines.length === 0) return `[${path} is empty]`;

    const [first = 1, last = lines.length] = range;
    if (first > Math.min(last, lines.length))
      throw new Problem(`That range is empty: ${path} has ${lines.length} lines.`);
    let shown = '';
    for (const [index, line] of lines.slice(first - 1, last).entries()) {
      if (shown.length > MAX_OUTPUT_CHARS - 2 * MAX_LINE_CHARS) {
        return `${shown}[${lines.length} lines in all. Go on with range [${first + index}, ${last}].]`;
      }
      shown += `${first + index}\t${asShown(line.text)}\n`;
    }
    return shown;
  },
};
