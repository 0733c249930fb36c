import { z } from 'zod';
import { Problem } from '../../domain/problem.ts';
import { splitLines, usualEnd, withEndsOf } from '../../domain/text/line-ends.ts';
import { refuseOtherEncoding, textOf } from './text-file.ts';
import { inWorkspace, type Tool, WorkspacePath } from './tool.ts';

const Input = z.object({
  path: WorkspacePath,
  old: z.string().min(1).describe('Text that occurs exactly once in the file, without line numbers'),
  new: z.string(),
});
type Input = z.infer<typeof Input>;

function onlyPlaceOf(old: string, text: string, file: string): number {
  const at = text.indexOf(old);
  if (at < 0) throw new Problem(`\`old\` is not in ${file}. Read the file, and copy the text with its white space.`);
  if (text.includes(old, at + 1)) throw new Problem(`\`old\` is in ${file} more than once. Add the lines around it.`);
  return at;
}

function edited(text: string, input: Input, file: string): string {
  // `read` shows no carriage returns, so one that the model types is meant.
  if (input.old.includes('\r')) {
    const at = onlyPlaceOf(input.old, text, file);
    return text.slice(0, at) + input.new + text.slice(at + input.old.length);
  }
  const lines = splitLines(text);
  const mark = text.startsWith('\uFEFF') ? '\uFEFF' : '';
  const shown = mark + lines.map((line) => line.text + (line.end && '\n')).join('');
  const at = onlyPlaceOf(input.old, shown, file);
  const linesBefore = (offset: number): number => shown.slice(0, offset).split('\n').length - 1;
  const inFile = (offset: number): number =>
    offset + lines.slice(0, linesBefore(offset)).filter(({ end }) => end.length > 1).length;
  const [start, end] = [inFile(at), inFile(at + input.old.length)];
  const usual = lines[linesBefore(at)]?.end || usualEnd(lines);
  return text.slice(0, start) + withEndsOf(splitLines(text.slice(start, end)), input.new, usual) + text.slice(end);
}

export const edit: Tool<Input> = {
  name: 'edit',
  description: 'Replaces one piece of text in a UTF-8 file, and keeps every other byte.',
  input: Input,
  async use(input, { checkout, allowWrite }) {
    const file = inWorkspace(input.path);
    allowWrite(file);
    const text = edited(textOf(await checkout.readFile(file), file), input, file);
    await refuseOtherEncoding(checkout, file, text);
    await checkout.writeFile(file, text);
    return `Edited ${file}.`;
  },
};
