import { AsyncLocalStorage } from 'node:async_hooks';
import { type DestinationStream, type Logger, pino } from 'pino';
import { Problem } from '../domain/problem.ts';
import { redactAtOnce } from '../domain/secrets.ts';

const context = new AsyncLocalStorage<object>();

/** Every line that is logged during `work` carries `fields`. */
export const logging = <Result>(fields: object, work: () => Result): Result => context.run(fields, work);

/** Libraries hang requests, payloads and whole Redis commands on their errors. */
function essentialsOf(error: unknown): unknown {
  if (!(error instanceof Error)) return error;
  const { type, message, stack, status, code } = pino.stdSerializers.err(error);
  return { type, message, status, code, stack: error instanceof Problem ? undefined : stack };
}

/** JSON lines, without the `secrets` or anything else that looks like a credential. */
export function createLog(level: string, secrets: readonly string[], destination?: DestinationStream): Logger {
  const clean = (_key: string, value: unknown): unknown =>
    typeof value === 'string' ? redactAtOnce(value, secrets) : value;
  return pino(
    {
      level,
      mixin: () => ({ ...context.getStore() }),
      serializers: { err: essentialsOf },
      hooks: { streamWrite: (line) => `${JSON.stringify(JSON.parse(line), clean)}\n` },
    },
    destination,
  );
}
