import type { Workflow } from '../../engine/workflow.ts';
import { framed } from '../kit/frame.ts';
import type { PhaseContext } from '../kit/host.ts';
import { toVersion2 } from '../kit/migrations.ts';
import { proposing } from '../kit/shipping/propose.ts';
import { attempt } from './phases/attempt.ts';
import { conclude, handOff, leave } from './phases/finish.ts';
import { challenge, reflect } from './phases/learn.ts';
import { open } from './phases/open.ts';
import { score } from './phases/score.ts';
import { keepSetUp, setUp } from './phases/set-up.ts';
import { Crucible } from './state.ts';

/**
 * setup: open → set-up ⇄ question → keep-set-up
 * run:   open → attempt → score → conclude → ship, and after a failing score: challenge → reflect → attempt
 */
export const crucibleWorkflows: Workflow<unknown, PhaseContext>[] = [
  framed<Crucible>({
    name: 'crucible',
    migrations: [toVersion2],
    state: Crucible,
    first: 'open',
    phases: {
      open,
      'set-up': setUp,
      'keep-set-up': keepSetUp,
      attempt,
      score,
      challenge,
      reflect,
      conclude,
      ...proposing<Crucible>(),
      'hand-off': handOff,
      leave,
    },
  }),
];
