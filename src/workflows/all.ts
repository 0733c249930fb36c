import { Engine } from '../engine/engine.ts';
import type { Performer } from '../engine/perform.ts';
import type { Jobs, Store } from '../engine/ports.ts';
import type { Run } from '../engine/run.ts';
import type { Workflow } from '../engine/workflow.ts';
import { chainWorkflow } from './chains/definition.ts';
import { crucibleWorkflows } from './crucible/definition.ts';
import { devWorkflows } from './dev/definition.ts';
import type { Host, PhaseContext, Services } from './kit/host.ts';
import { setupWorkflow } from './setup/definition.ts';
import { sprintWorkflow } from './sprint/definition.ts';
import { stepWorkflows } from './steps/definition.ts';
import { storyWorkflow } from './story/definition.ts';

export const WORKFLOWS: readonly Workflow<unknown, PhaseContext>[] = [
  storyWorkflow,
  sprintWorkflow,
  chainWorkflow,
  ...crucibleWorkflows,
  ...devWorkflows,
  ...stepWorkflows,
  setupWorkflow,
];

export const createEngine = (store: Store, jobs: Jobs): Engine<PhaseContext> =>
  new Engine<PhaseContext>(store, jobs, WORKFLOWS);

export const contextFrom =
  (
    engine: Engine<PhaseContext>,
    services: Services,
    hostFor: (run: Run, signal: AbortSignal) => Promise<Host>,
  ): Performer<PhaseContext>['contextFor'] =>
  async (run, signal) => ({
    ...services,
    host: await hostFor(run, signal),
    store: engine.store,
    run,
    signal,
    tally: async (key, tally) => void (await engine.send(run.id, { type: 'tallied', key, tally })),
    noteActivity: async (activity) =>
      void (await engine.send(run.id, { type: 'progressed', visit: run.visit, activity })),
  });
