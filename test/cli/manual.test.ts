import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PROGRAM } from '../support/program.ts';

test('the manual lists exactly the program’s commands', () => {
  const help = execFileSync(process.execPath, [PROGRAM, '--help'], { encoding: 'utf8' }).split('Commands:')[1];
  const commands = help.match(/(?<=^ {2})[a-z]+/gm).filter((name) => name !== 'help');
  const page = readFileSync(new URL('../../docs/commands.md', import.meta.url), 'utf8');
  const [_header, ...cells] = page
    .split("\n## The program's commands\n")[1]
    .split('\n## ')[0]
    .match(/^\| `[^|]*/gm);
  expect(new Set(cells.join().match(/(?<=`)[a-z]+/g))).toEqual(new Set(commands));
});
