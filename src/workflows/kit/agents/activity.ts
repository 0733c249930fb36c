import { redact } from '../../../domain/secrets.ts';
import { cut, headOf, oneLine } from '../../../domain/text/text.ts';
import { printable } from '../../../markdown/defuse.ts';
import type { PhaseContext } from '../host.ts';
import { isPhase } from '../state/work.ts';

const MAX_CHARS = 200;
/** More than is shown, since a credential that is cut in two is no longer recognised. */
const SCANNED_CHARS = 8000;

/**
 * Keeps the step in hand on the run. Only `prepare` has a listener: it sees nothing but the base, while a later
 * phase's commands can name held-out tests.
 */
export function stepListener({ run, signal, noteActivity }: PhaseContext): ((step: string) => void) | undefined {
  if (!isPhase(run.phase, 'prepare')) return undefined;
  let noted = Promise.resolve();
  return (step) => {
    const since = Date.now();
    noted = noted
      .then(async () => {
        const text = cut(oneLine(await redact(printable(headOf(step, SCANNED_CHARS)))), MAX_CHARS);
        if (!signal.aborted) await noteActivity({ text, since });
      })
      // The work must not fail for its display. A store that is down fails the phase by itself.
      .catch(() => {});
  };
}
