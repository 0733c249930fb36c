import { answerCommands, commonPhases, failIn } from '../kit/common-phases.ts';
import { defineWorkflow } from '../kit/define.ts';
import { toVersion2 } from '../kit/migrations.ts';
import { proposingPhases } from '../kit/shipping/propose.ts';
import { attempt, score } from './phases/attempt.ts';
import { conclude, handOff, leave } from './phases/finish.ts';
import { challenge, reflect } from './phases/learn.ts';
import { keepSetUp, open, setUp } from './phases/set-up.ts';
import { devilsAdvocate } from './roles/devils-advocate.ts';
import { evaluator } from './roles/evaluator.ts';
import { crucibleGenerator } from './roles/generator.ts';
import { cruciblePlanner } from './roles/planner.ts';
import { selfReflector } from './roles/self-reflector.ts';
import { Crucible } from './state.ts';
import { crucibleView } from './view.ts';

export const crucibleWorkflow = defineWorkflow({
  name: 'crucible',
  state: Crucible,
  migrations: [toVersion2],
  commands: {
    crucible: {
      usage: 'setup TASK | run',
      does: 'Rewrites a text until it meets a checklist',
      takes: ['setup', 'run'],
    },
  },
  view: crucibleView,
  onMessage: answerCommands,
  fail: failIn,
  first: 'open',
  phases: {
    open: { run: open, to: ['set-up', 'attempt', 'ended'] },

    'set-up': { run: setUp, role: cruciblePlanner, to: ['question', 'set-up', 'keep-set-up'] },
    'keep-set-up': { run: keepSetUp, needs: ['setupText'], to: ['ended'] },

    // The set-up says how often this loop may go round.
    attempt: { run: attempt, role: crucibleGenerator, needs: ['setup'], to: ['score'] },
    score: { run: score, role: evaluator, needs: ['setup', 'made'], to: ['conclude', 'challenge'] },
    challenge: { run: challenge, role: devilsAdvocate, needs: ['setup'], to: ['reflect'] },
    reflect: { run: reflect, role: selfReflector, needs: ['setup', 'feedback'], to: ['attempt', 'conclude'] },
    conclude: { run: conclude, needs: ['setup'], to: ['ship'] },
    ...proposingPhases<Crucible>(),

    ...commonPhases<Crucible>(),
    'hand-off': { run: handOff, to: ['escalated'] },
    leave: { run: leave, to: ['ended'] },
  },
});
