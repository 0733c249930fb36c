import { isAscii, isUtf8 } from 'node:buffer';
import { Problem } from '../../domain/problem.ts';
import { cut } from '../../domain/text/text.ts';
import { quoted } from '../../workspace/environment/stacks/kit/shell.ts';
import type { Checkout } from '../../workspace/ports.ts';

export const MAX_LINE_CHARS = 2000;
const ASK_SECONDS = 30;

export const asShown = (line: string): string => cut(line, MAX_LINE_CHARS);

export function textOf(bytes: Buffer, path: string): string {
  if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString();
  throw new Problem(
    bytes.includes(0)
      ? `${path} is binary or UTF-16, and this tool would damage it. Work on it with bash, for example with od or iconv.`
      : `${path} is not UTF-8, and this tool would damage it. Work on it with bash, for example with iconv or \`LC_ALL=C sed\`, and keep its encoding.`,
  );
}

/** A file that is new, or has only ASCII so far, does not show by its bytes that git will read it in another encoding. */
export async function refuseOtherEncoding(checkout: Checkout, path: string, text: string): Promise<void> {
  const ask = `git check-attr -z working-tree-encoding -- ${quoted(path)}`;
  const encoding = (await checkout.run(ask, { timeoutSeconds: ASK_SECONDS })).stdout.split('\0')[2];
  if (!encoding || /^(unspecified|unset|utf-?8)$/i.test(encoding)) return;
  if (isAscii(Buffer.from(text)) && !/^(utf|ucs)/i.test(encoding)) return;
  throw new Problem(`.gitattributes says that ${path} is in ${encoding}. Write it with bash and iconv.`);
}

export const isIgnored = async (checkout: Checkout, path: string): Promise<boolean> =>
  (await checkout.run(`git check-ignore -q -- ${quoted(`./${path}`)}`, { timeoutSeconds: ASK_SECONDS })).exitCode === 0;
