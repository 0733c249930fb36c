import { posix } from 'node:path';
import { Problem } from '../../domain/problem.ts';
import { casesIn } from '../../workspace/environment/runners/junit.ts';
import { quoted } from '../../workspace/environment/stacks/kit/shell.ts';
import type { Reported } from '../../workspace/environment/test-results/runner.ts';
import type { Checkout } from '../../workspace/ports.ts';

/** For all the files of one report together. */
const MOST_MEBIBYTES = 64;
const MOST_FILES = 10_000;

/** A glob, and the folder that it starts from. */
interface Place {
  report: string;
  cwd: string;
}

/** Sets the shell's arguments to the files that match. Only wildcards are left unquoted. */
function matching(glob: string): string {
  const word = glob.replace(/[^*?[\]{},]+/g, (text) => quoted(text));
  return `shopt -s globstar nullglob dotglob; set -- ${word}`;
}

/** An earlier report must not be taken for this run's. A wide glob may match other files, and those stay. */
export async function clearReport(checkout: Checkout, { report, cwd }: Place): Promise<void> {
  const folder = posix.dirname(`${report.split(/[*?[{]/, 1)[0]}x`);
  const remove = `for file; do grep -qsE '<test(suite|case)' -- "$file" && rm -f -- "$file"; done`;
  await checkout.run(`${matching(report)}; ${remove}; mkdir -p -- ${quoted(folder)}`, { cwd });
}

/** Every test case in the report. A `fault` completes a sentence that starts with the report. */
export async function readReport(
  checkout: Checkout,
  { report, cwd }: Place,
): Promise<{ cases?: Reported[]; fault?: string }> {
  const list = `for file; do [ -f "$file" ] && printf '%s\\0' "$file"; done`;
  const { stdout, truncated } = await checkout.run(`${matching(report)}; ${list}`, { cwd });
  const names = stdout.split('\0').filter(Boolean);
  if (names.length === 0) return { fault: 'was not written' };
  if (truncated || names.length > MOST_FILES) return { fault: 'has too many files' };
  const cases: Reported[][] = [];
  let bytes = 0;
  try {
    for (const name of names) {
      const file = await checkout.readFile(posix.isAbsolute(name) ? name : posix.join(cwd, name));
      bytes += file.length;
      if (bytes > MOST_MEBIBYTES * 2 ** 20) return { fault: `is over the limit of ${MOST_MEBIBYTES} MiB` };
      cases.push(casesIn(file));
    }
  } catch (error) {
    if (error instanceof Problem) return { fault: `cannot be read (${error.message.replace(/\.$/, '')})` };
    throw error;
  }
  return { cases: cases.flat() };
}
