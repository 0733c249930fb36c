import { ForkFailure } from '../../agent/failure.ts';
import { Problem } from '../../domain/problem.ts';
import { answerCommands, commonPhases, failIn } from '../kit/common-phases.ts';
import { defineWorkflow } from '../kit/define.ts';
import { end, openPull, prepare, ship } from './phases.ts';
import { Setup } from './state.ts';
import { setupFailure, setupView } from './view.ts';

export const setupWorkflow = defineWorkflow({
  name: 'setup',
  state: Setup,
  migrations: [],
  isStep: true,
  commands: {
    'sprint setup': {
      does: 'Finds how the repository is built and tested, and proposes that as its configuration',
      reads: 'nothing',
    },
  },
  view: setupView,
  onMessage: answerCommands,
  fail(setup, phase, failure) {
    const error = failure.kind === 'threw' && failure.error;
    // The cure is mostly a commit to the base, which only a new run would see.
    return error instanceof Problem && !(error instanceof ForkFailure)
      ? end(setup, 'failed', setupFailure(setup, error.message))
      : failIn(setup, phase, failure);
  },
  first: 'prepare',
  phases: {
    prepare: { run: prepare, to: ['ship'] },
    ship: { run: ship, needs: ['found', 'baseline'], to: ['open-pull', 'ended'] },
    'open-pull': { run: openPull, needs: ['offer', 'branch', 'pushed', 'report'], to: ['ended'] },
    ...commonPhases<Setup>(),
  },
});
