import { expect, test } from 'vitest';
import { storyWorkflow } from '../../src/workflows/story/definition.ts';
import { afterSprint } from '../../src/workflows/story/phases/advance.ts';
import { StoryRun } from '../../src/workflows/story/state.ts';
import { load, runsIn } from '../upgrade/fixtures.ts';

test.for(['sprint-v1/in-review', 'chain-v1/code-review'])(
  'when the merge of %s closes the issue, the Story still ticks its items',
  (name) => {
    const [root, { state }] = runsIn(load(name).documents);
    const merged = { ...state, outcome: 'merged', shipped: { ...state.contract, tree: state.tree } };
    const step = afterSprint.joined(StoryRun.parse(root.state), [merged]);
    expect(step).toMatchObject({ to: 'advance', state: { toTick: state.contract.items } });

    const closing = { id: 'closing', at: 0, from: 'maintainer', body: { name: 'issue-closed' } };
    const ticking = { ...root, phase: 'advance', status: 'working' };
    expect(storyWorkflow.onMessage(step.state, closing, ticking)).toEqual({ keep: true });
  },
);
