import { messageOf } from '../../domain/problem.ts';
import { redact } from '../../domain/secrets.ts';
import { cut, oneLine } from '../../domain/text/text.ts';

const MAX_CHARS = 600;

const rootOf = (error: unknown): unknown => (error instanceof Error && error.cause ? rootOf(error.cause) : error);

/** Why a server failed, in a line that is safe to show. An SDK's "Connection error." says little without its root. */
export async function causeOf(error: unknown, secrets: readonly string[]): Promise<string> {
  const [message, root] = [messageOf(error), messageOf(rootOf(error))];
  return cut(oneLine(await redact(message.includes(root) ? message : `${message} (${root})`, secrets)), MAX_CHARS);
}
