import { z } from 'zod';
import { Problem } from '../../domain/problem.ts';
import { quoted } from '../../workspace/environment/stacks/kit/shell.ts';
import { MAX_SAVED_BYTES } from './long-output.ts';
import type { Tool } from './tool.ts';

const SECONDS = 60;
const NO_MATCH = 1;
const ALWAYS = '--no-config --hidden --sort=path --with-filename --line-number --max-columns=300 --max-columns-preview';

const Input = z.object({
  pattern: z.string().min(1).describe('A regular expression, matched against each line'),
  path: z.string().optional().describe('A file or folder, which may be an ignored one. /workspace by default'),
  glob: z.string().optional().describe('Only these files, such as *.ts, or all but these, such as !*.md'),
  ignoreCase: z.boolean().optional(),
  context: z.int().min(0).optional().describe('Lines to show before and after each match'),
  filesOnly: z.boolean().optional().describe('Show each file with its count of matching lines, and not the lines'),
});

export const search: Tool<z.infer<typeof Input>> = {
  name: 'search',
  description:
    'Searches the text of files with ripgrep, and shows path:line:text. It skips binary files and those that git ignores. For other options, run `rg` with bash.',
  input: Input,
  async use({ pattern, path = '', glob, ignoreCase, context, filesOnly }, { checkout }) {
    const place = path.replace(/^\/workspace(\/+|$)/, '');
    const words = [
      glob && `--glob=${glob}`,
      '--glob=!.git',
      ignoreCase && '--ignore-case',
      context && `--context=${context}`,
      filesOnly && '--count',
      `--regexp=${pattern}`,
      '--',
      place,
    ].filter((word) => typeof word === 'string' && word !== '');
    const command = `"$RIPGREP" ${ALWAYS} ${words.map((word) => quoted(String(word))).join(' ')}`;
    const found = await checkout.run(command, { timeoutSeconds: SECONDS, outputBytes: MAX_SAVED_BYTES });
    if (found.timedOut) throw new Problem(`The search was stopped after ${SECONDS} s. Give a \`path\` or a \`glob\`.`);
    if (found.exitCode === NO_MATCH) return 'No match.';
    if (!found.stdout) throw new Problem(found.stderr.trim() || `ripgrep ended with exit code ${found.exitCode}.`);
    return (found.stdout + found.stderr).trimEnd();
  },
};
