import { setMaxListeners } from 'node:events';
import { constants } from 'node:os';

/** Under `npm start` one Ctrl-C arrives twice: from the terminal, and passed on by npm. */
const ECHO_MS = 2000;

/** Aborts on the first SIGTERM or SIGINT. A later one ends the process at once. */
export function shutdownSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAt: number | undefined;
  for (const signal of ['SIGTERM', 'SIGINT'] as const) {
    process.on(signal, () => {
      firstAt ??= Date.now();
      controller.abort();
      if (Date.now() - firstAt > ECHO_MS) process.exit(128 + constants.signals[signal]);
    });
  }
  setMaxListeners(0, controller.signal);
  return controller.signal;
}
