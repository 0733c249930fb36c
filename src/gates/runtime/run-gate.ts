import { redact } from '../../domain/secrets.ts';
import { SetupFailure } from '../../workspace/checkout/setup-failure.ts';
import type { GateResult } from '../proof/results.ts';
import type { Labelled, Run } from './commands.ts';
import type { GateContext } from './context.ts';
import { evidenceOf } from './evidence.ts';
import { code, codes } from './words.ts';

/** Ends a gate as failed. Its message is the gate's summary. */
export class Unmet extends Error {}

export class AllSkipped extends Unmet {}

/** What one gate has gathered so far. */
export class GateRun {
  readonly context: GateContext;
  readonly shown: Labelled[] = [];
  readonly notProved = new Set<string>();
  showsNothing = false;

  constructor(context: GateContext) {
    this.context = context;
  }

  /** Keeps a run as evidence. Its own label is always on the attempt that counts. */
  show(run: Run): Run {
    if (run.earlier && run.passed) {
      this.shown.push({ ...run.earlier, label: `${run.label}, first try` });
      this.doubt(`${code(run.command)} is flaky: it failed once, then passed unchanged.`);
    }
    this.shown.push(run);
    if (run.reportFault) this.doubt(run.reportFault);
    if (run.refusedHosts.length > 0) {
      this.doubt(`The sandbox refused ${codes(run.refusedHosts)}, so nothing that needs that network was proved.`);
    }
    return run;
  }

  /** The summary of a gate that does not block, and earns no tick. */
  withoutTick(summary: string): string {
    this.showsNothing = true;
    return summary;
  }

  doubt(...sentences: string[]): void {
    for (const sentence of sentences) this.notProved.add(sentence);
  }
}

/** `decide` returns the summary of a gate that holds, and throws `Unmet` for one that does not. */
export async function runGate(
  context: GateContext,
  name: string,
  decide: (gate: GateRun) => Promise<string>,
): Promise<GateResult> {
  const gate = new GateRun(context);
  const result = async (passed: boolean, summary: string): Promise<GateResult> => ({
    gate: name,
    passed,
    summary: await redact(summary),
    evidence: await Promise.all(gate.shown.map(evidenceOf)),
    notProved: await Promise.all([...gate.notProved].map((sentence) => redact(sentence))),
    ...(gate.showsNothing && { showsNothing: true }),
  });
  try {
    return result(true, await decide(gate));
  } catch (error) {
    if (error instanceof AllSkipped) return { ...(await result(false, error.message)), wasSkipped: true };
    if (error instanceof Unmet) return result(false, error.message);
    if (!(error instanceof SetupFailure)) throw error;
    gate.shown.push({ ...error.result, label: 'setup', command: error.command });
    const refused = error.result.refusedHosts;
    const cure = refused.length
      ? `The sandbox refused ${codes(refused)}.`
      : 'Check the manifests and lock files that changed.';
    return result(false, `A fresh checkout cannot be set up: ${code(error.command)} did not succeed. ${cure}`);
  }
}
