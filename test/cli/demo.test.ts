import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';

const ROOT = resolve(import.meta.dirname, '../..');

/** The commit and the digest differ from one run to the next. */
const pullRequestIn = (text: string) =>
  /^┌─ Pull request.*?^└─$/ms.exec(text)?.[0].replace(/(?<=Commit )[0-9a-f]{7}|[0-9a-f]{64}/g, '…');

test('the README shows the pull request as the demo prints it', { timeout: 600_000 }, async () => {
  const { stdout } = await execa(process.execPath, ['--import', 'tsx', 'tools/demo/main.ts'], { cwd: ROOT });
  if (process.env.SHOW_COMMENTS) console.error(stdout);
  expect(pullRequestIn(stdout)).toContain('criteria proved');
  expect(pullRequestIn(readFileSync(resolve(ROOT, 'README.md'), 'utf8'))).toBe(pullRequestIn(stdout));
});
