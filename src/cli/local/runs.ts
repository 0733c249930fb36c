import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { FileStore } from '../../adapters/local/file-store.ts';
import { localHost } from '../../adapters/local/host.ts';
import { drive, isDriven, NO_QUEUE, withRunLock } from '../../adapters/local/loop.ts';
import type { Config } from '../../domain/config/config.ts';
import { messageOf, Problem } from '../../domain/problem.ts';
import type { Engine } from '../../engine/engine.ts';
import { dropOldRuns } from '../../engine/retention.ts';
import { rootOf } from '../../engine/run.ts';
import { shutdownSignal } from '../../server/signals.ts';
import { missingForModel } from '../../settings/model.ts';
import { dataDirOf, makeDataDir, readLocalEnvironment, sandboxOf, servicesOf } from '../../settings/settings.ts';
import { UsageError } from '../../settings/usage-error.ts';
import { contextFrom, createEngine } from '../../workflows/all.ts';
import type { PhaseContext } from '../../workflows/kit/host.ts';
import { type PlainMessage, sortMessage } from '../../workflows/sorting/sort.ts';
import { sweepCheckouts } from '../../workspace/checkout/folders.ts';
import { Mirrors } from '../../workspace/git/mirrors.ts';
import { checkSandbox } from '../../workspace/sandbox/probe.ts';
import { type Outcome, outcomeOf } from './outcome.ts';
import { progressLines } from './progress.ts';

function logUnexpected(error: unknown): void {
  if (!(error instanceof Problem)) console.error(error);
}

/** The runs in this machine's data folder, and the wiring that works on them. */
export class LocalRuns {
  readonly #env = readLocalEnvironment();
  readonly #dataDir = dataDirOf(this.#env);
  readonly #folder = join(this.#dataDir, 'runs');
  readonly #shutdown = shutdownSignal();
  readonly #store = new FileStore(this.#folder);
  readonly engine: Engine<PhaseContext> = createEngine(this.#store, NO_QUEUE);

  async find(id: string): Promise<string> {
    if (/^[\w.-]{1,64}$/.test(id) && (await this.engine.read(id))) return rootOf(id);
    throw new UsageError(
      `There is no run ${id}. Use the id that \`sprintwright run\` printed, with the same SPRINTWRIGHT_DATA_DIR.`,
    );
  }

  async hasWork(id: string): Promise<boolean> {
    await this.engine.catchUp(id);
    return (await this.engine.family(id)).some(({ status }) => status === 'working');
  }

  /** Called before a run is started or moved, so that a missing key or sandbox leaves it as it was. */
  async checkMachine(): Promise<void> {
    const missing = missingForModel(this.#env);
    if (missing) throw new Problem(`Set this in the environment (a .env file is not read here):\n  ${missing}`);
    await makeDataDir(this.#env);
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await Promise.all([checkSandbox(sandboxOf(this.#env)), sweepCheckouts(this.#dataDir)]);
  }

  async sort(group: string, config: Config, message: PlainMessage): ReturnType<typeof sortMessage> {
    await this.checkMachine();
    return sortMessage(
      { ...servicesOf(this.#env), store: this.#store, config, group, signal: this.#shutdown },
      message,
    );
  }

  async work(id: string): Promise<void> {
    const { engine } = this;
    const mirrors = new Mirrors({ dataDir: this.#dataDir, settings: sandboxOf(this.#env) });
    const linkTo = (runId: string, blob: string): string => pathToFileURL(this.#store.blobPath(runId, blob)).href;
    const progress = progressLines();
    const silentFor = contextFrom(engine, { ...servicesOf(this.#env), linkTo }, (run) => localHost(mirrors, run));
    const contextFor: typeof silentFor = async (run, signal) => {
      const context = await silentFor(run, signal);
      const noteActivity: PhaseContext['noteActivity'] = (activity) => {
        progress.onActivity(run, activity);
        return context.noteActivity(activity);
      };
      return { ...context, noteActivity };
    };
    const performer = { engine, contextFor, onError: logUnexpected, shutdown: this.#shutdown };
    console.error(`Run ${id}`);
    if (await isDriven(this.#folder, id)) console.error('Waiting for the process that was last at work on it.');
    await withRunLock(this.#folder, id, this.#shutdown, () => drive(performer, id, progress.onPhase)).finally(
      progress.stop,
    );
    await dropOldRuns(engine, this.#store, {
      days: this.#env.SPRINTWRIGHT_RETENTION_DAYS,
      spared: [id],
      onError: (error, run) => console.error(`The old run ${run} could not be dropped: ${messageOf(error)}`),
    });
  }

  async outcome(id: string, answer?: string): Promise<Outcome> {
    const isHeld = await isDriven(this.#folder, id);
    return outcomeOf(await this.engine.family(id), answer, isHeld);
  }
}
