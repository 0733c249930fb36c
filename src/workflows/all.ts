import { Engine } from '../engine/engine.ts';
import type { Performer } from '../engine/perform.ts';
import type { Jobs, Store } from '../engine/ports.ts';
import type { Run } from '../engine/run.ts';
import { chainWorkflow } from './chains/definition.ts';
import { crucibleWorkflow } from './crucible/definition.ts';
import { devWorkflow, workstreamWorkflow } from './dev/definition.ts';
import type { DefinedWorkflow } from './kit/define.ts';
import type { Host, PhaseContext, Services } from './kit/host.ts';
import { proveWorkflow } from './prove/definition.ts';
import { reviseWorkflow } from './revise/definition.ts';
import { setupWorkflow } from './setup/definition.ts';
import { sprintWorkflow } from './sprint/definition.ts';
import { stepWorkflow } from './steps/definition.ts';
import { storyWorkflow } from './story/definition.ts';

/** `/sprint help` lists their commands in this order. */
export const WORKFLOWS: readonly DefinedWorkflow[] = [
  storyWorkflow,
  sprintWorkflow,
  chainWorkflow,
  crucibleWorkflow,
  devWorkflow,
  workstreamWorkflow,
  stepWorkflow,
  proveWorkflow,
  reviseWorkflow,
  setupWorkflow,
];

export const COMMANDS = WORKFLOWS.flatMap(({ commands }) => commands);

export function workflowOf(run: Pick<Run, 'workflow'>): DefinedWorkflow {
  const workflow = WORKFLOWS.find(({ name }) => name === run.workflow);
  if (!workflow) throw new Error(`There is no workflow named ${run.workflow}`);
  return workflow;
}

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
    table: workflowOf(run),
    commands: COMMANDS,
    signal,
    tally: async (key, tally) => void (await engine.send(run.id, { type: 'tallied', key, tally })),
    noteActivity: async (activity) =>
      void (await engine.send(run.id, { type: 'progressed', visit: run.visit, activity })),
  });
