import { z } from 'zod';
import type { Run } from '../../engine/run.ts';

// A migration reads what one version stored, so it has schemas of its own, which never follow today's.

const RequestV1 = z.looseObject({ workflow: z.object({ name: z.string(), text: z.string() }).optional() });
const Paths = z.array(z.string());
const StateV1 = z.looseObject({
  request: RequestV1,
  summary: z.string().optional(),
  plan: z.looseObject({ paths: Paths.optional(), heldOut: z.looseObject({ paths: Paths }).optional() }).optional(),
  dev: z.looseObject({ arrived: z.array(z.unknown()) }).optional(),
});

/** Version 1 kept a command's one flag, word or id at the start of its text. */
function argumentsIn(name: string, text: string): object {
  const [, first, rest = ''] = /^(\S*)\s*(.*)/s.exec(text) ?? [];
  if (name === 'feature' && first === '--interview') return { interview: true, text: rest };
  if (name === 'dev' && first === '--single') return { single: true, text: rest };
  if (name === 'crucible' && (first === 'setup' || first === 'run')) return { action: first, text: rest };
  return name === 'ticket-publish' ? { target: { kind: 'ticket', id: text } } : { text };
}

function stateV2(stored: unknown): unknown {
  const state = StateV1.parse(stored);
  const { request, summary, plan, dev } = state;
  const { name, text = '' } = request.workflow ?? {};
  // Once there is code, its writer has had the visible tests.
  const seenTests = summary !== undefined && plan?.paths?.filter((path) => !plan.heldOut?.paths.includes(path));
  return {
    ...state,
    ...(name && { request: { ...request, workflow: { name }, ...argumentsIn(name, text) } }),
    ...(seenTests && { seenTests }),
    ...(dev && { dev: { ...dev, arrived: dev.arrived.map(stateV2) } }),
  };
}

/** A run also holds the states of the children that it waits for, and one that has not begun yet starts from that. */
export const toVersion2 = (run: Run): Run => ({
  ...run,
  state: stateV2(run.state),
  awaited: run.awaited.map((child) => ({ ...child, state: stateV2(child.state) })),
});
