import type { Engine } from './engine.ts';
import { NewerRun } from './migrate.ts';
import { phaseOf } from './next.ts';
import type { Run } from './run.ts';
import type { Step } from './workflow.ts';

export interface Performer<Context> {
  engine: Engine<Context>;
  contextFor(run: Run, signal: AbortSignal): Promise<Context>;
  onError(error: unknown, run: Run): void;
  /** Aborted when the process is asked to end. The phase is then given back, which is not a crash. */
  shutdown: AbortSignal;
}

const WATCH_MS = 1000;

/** Does one job: the work of the phase that a run is in at `visit`. */
export async function perform<Context>(performer: Performer<Context>, id: string, visit: number): Promise<void> {
  const { engine, shutdown } = performer;
  const run = await engine.send(id, { type: 'started', visit });
  if (run?.visit !== visit) return;
  const workflow = engine.workflow(run.workflow);
  const phase = phaseOf(workflow, run.phase);
  if (phase.kind !== 'work') return;

  const interrupted = new AbortController();
  const interrupt = (): void => interrupted.abort();
  // The run was stopped, or another worker took the phase over.
  const watch = setInterval(async () => {
    const now = await engine.read(id).catch((error: unknown) => (error instanceof NewerRun ? undefined : run));
    if (now?.visit !== visit || now.starts !== run.starts) interrupt();
  }, WATCH_MS);
  shutdown.addEventListener('abort', interrupt);
  if (shutdown.aborted) interrupt();

  let step: Step<unknown> | undefined;
  try {
    step = await phase.perform(await performer.contextFor(run, interrupted.signal), run.state);
    // A step that cannot be stored is the phase's failure, and no crash.
    phaseOf(workflow, step.to);
    workflow.state.parse(step.state);
  } catch (error) {
    if (!interrupted.signal.aborted) performer.onError(error, run);
    step = workflow.fail(run.state, run.phase, { kind: 'threw', error });
  } finally {
    clearInterval(watch);
    shutdown.removeEventListener('abort', interrupt);
  }
  // A result that came during an interruption may be an effect of it, so it is not believed.
  if (!interrupted.signal.aborted) await engine.send(id, { type: 'finished', visit, step });
  else if (shutdown.aborted) await engine.send(id, { type: 'released', visit });
}
