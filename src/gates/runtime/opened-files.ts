import type { Checkout } from '../../workspace/ports.ts';

const LIST = '.git/watched-files';
/** Code can set an access time back, but not the time of that change. */
const TIMES = `xargs -0 stat --printf '%x %z %n\\0' -- < ${LIST}`;
/** With `relatime`, a read is noted only where the last one is older than the file. Git must not take that for an edit. */
const RESET = `git config core.trustctime false && xargs -0 touch -c -a -d @1 -- < ${LIST}`;

/**
 * Returns a function that tells which of `paths` have been read since this call, by their access times. Where the
 * file system keeps none, or none for a file that is copied, or anything else is amiss, it names them all.
 */
export async function watchReads(checkout: Checkout, paths: string[]): Promise<() => Promise<string[]>> {
  const control = `${LIST}-control`;
  const watched = [control, ...paths];
  await checkout.writeFile(LIST, watched.join('\0'));
  const timesAfter = async (command: string): Promise<string[]> => {
    const { exitCode, truncated, stdout } = await checkout.run(`${command} && ${TIMES}`);
    const lines = stdout.split('\0');
    return exitCode === 0 && !truncated && watched.every((path, at) => lines[at]?.endsWith(` ${path}`)) ? lines : [];
  };
  const before = await timesAfter(`echo > ${control} && ${RESET}`);
  return async () => {
    const after = await timesAfter(`cp --reflink=auto ${control} ${control}-copy`);
    const isTelling = before.length > 0 && after.length > 0 && before[0] !== after[0];
    return paths.filter((_, at) => !isTelling || before[at + 1] !== after[at + 1]);
  };
}
