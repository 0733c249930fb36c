import { createHash } from 'node:crypto';
import { z } from 'zod';
import { Evidence, type GateResult } from './proof/results.ts';
import { type Run, runAlone } from './runtime/commands.ts';
import type { GateContext } from './runtime/context.ts';
import { evidenceOf } from './runtime/evidence.ts';
import { runGate, Unmet } from './runtime/run-gate.ts';
import { code, codes, counted } from './runtime/words.ts';

export const MOST_PROBES = 8;
export const PROBE_SECONDS = 60;

/** A command, as code saw it run on the base and on the head. */
export const Comparison = z.object({
  command: z.string(),
  /** Of the exit code and stdout. `varies`: two runs on one tree differ too, or one does not end. */
  result: z.enum(['same', 'differs', 'varies']),
  before: Evidence,
  after: Evidence,
});
export type Comparison = z.infer<typeof Comparison>;

export const Probe = Comparison.extend({
  /** Unset: it shows something that should not have changed. */
  criterion: z.string().optional(),
  /** Names of the run's blobs. */
  screenshots: z.object({ before: z.string().optional(), after: z.string().optional() }).optional(),
});
export type Probe = z.infer<typeof Probe>;

const Side = z.object({ exitCode: z.int(), output: z.string() });

/** Each `output` is a digest of what the pull request shows. */
export const RecordedProbe = Probe.pick({ criterion: true, command: true, result: true }).extend({
  before: Side,
  after: Side,
});
export type RecordedProbe = z.infer<typeof RecordedProbe>;

const sideOf = ({ exitCode, stdout }: Evidence): z.infer<typeof Side> => ({
  exitCode,
  output: createHash('sha256').update(stdout).digest('hex').slice(0, 16),
});

export const recordOf = ({ criterion, command, result, before, after }: Probe): RecordedProbe => ({
  ...{ criterion, command, result },
  ...{ before: sideOf(before), after: sideOf(after) },
});

export const isUnexplained = ({ criterion, result }: Probe): boolean => !criterion && result === 'differs';

// stderr is left out, since a stack trace differs whenever lines move.
const shown = ({ exitCode, stdout }: Run): string => `${exitCode}\n${stdout}`;
const withoutDurations = (run: Run): string => shown(run).replace(/\b\d[\d.]* ?(?:[mµn]?s|seconds)\b/g, '');

/** Each run has a fresh checkout. */
export async function compareOn(context: GateContext, tree: string, command: string): Promise<Comparison> {
  const on = (label: string, at: string): Promise<Run> =>
    runAlone(context, { tree: at }, { label, run: command, seconds: PROBE_SECONDS, isPlain: true });
  const [before, after] = [await on('Before', context.base), await on('After', tree)];
  const resultOf = async (): Promise<Comparison['result']> => {
    if (before.timedOut || after.timedOut) return 'varies';
    if (shown(before) === shown(after)) return 'same';
    if (withoutDurations(before) === withoutDurations(after)) return 'varies';
    // The base runs first and last, so that a clock which ticks in between is seen to.
    const isSteady =
      shown(await on('After', tree)) === shown(after) && shown(await on('Before', context.base)) === shown(before);
    return isSteady ? 'differs' : 'varies';
  };
  return { command, result: await resultOf(), before: await evidenceOf(before), after: await evidenceOf(after) };
}

export function replayProbes(context: GateContext, tree: string, recorded: RecordedProbe[]): Promise<GateResult> {
  return runGate(context, 'probes', async (gate) => {
    const [unsteady, otherwise]: [string[], string[]] = [[], []];
    for (const probe of recorded) {
      const { command } = probe;
      const now = recordOf(await compareOn(context, tree, command));
      if (now.result === 'varies' || probe.result === 'varies') {
        unsteady.push(command);
        continue;
      }
      const outcomeOf = ({ result, before, after }: RecordedProbe): string =>
        `exits ${before.exitCode} before and ${after.exitCode} after, with ${result === 'same' ? 'the same' : 'another'} result`;
      if (outcomeOf(now) !== outcomeOf(probe))
        throw new Unmet(`The probe ${code(command)} ${outcomeOf(now)}. The record says that it ${outcomeOf(probe)}.`);
      if (now.before.output !== probe.before.output || now.after.output !== probe.after.output) otherwise.push(command);
    }
    if (unsteady.length > 0) gate.doubt(`These probes vary from run to run: ${codes(unsteady)}.`);
    // The date or the machine's name may be in it.
    if (otherwise.length > 0) gate.doubt(`These probes print something else here: ${codes(otherwise)}.`);
    const same = recorded.length - unsteady.length - otherwise.length;
    const summary = `${same} of ${counted(recorded.length, 'probe')} gave the recorded output, before and after.`;
    return same > 0 ? summary : gate.withoutTick(summary);
  });
}
