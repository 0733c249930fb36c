// `npm run typecheck` fails when a line that is marked here compiles.

import { z } from 'zod';
import { answerCommands, commonPhases, failIn } from '../../src/workflows/kit/common-phases.ts';
import { defineWorkflow } from '../../src/workflows/kit/define.ts';
import { working } from '../../src/workflows/kit/phase.ts';
import { type With, Work } from '../../src/workflows/kit/state/work.ts';
import { workView } from '../../src/workflows/kit/views/work.ts';
import { CONTRACT_PHASES, PULL_REQUEST_PHASES } from '../../src/workflows/sprint/definition.ts';
import { isSprintPhase, Sprint } from '../../src/workflows/sprint/state.ts';

const Note = Work.extend({ draft: z.string().optional() });
type Note = z.infer<typeof Note>;

const write = working(async (_context, note: Note) => ({ to: 'check', state: { ...note, draft: 'Hello' } }));
const check = working(async (_context, note: With<Note, 'draft'>) => ({
  to: 'ended',
  state: { ...note, report: note.draft.trim() },
}));
const stray = working(async (_context, note: Note) => ({ to: 'chekc', state: note }));

const parts = { name: 'note', state: Note, migrations: [], onMessage: answerCommands, fail: failIn };
const phases = {
  write: { run: write, to: ['check'] },
  check: { run: check, needs: ['draft'], to: ['ended'], back: 'write', limit: 2 },
  ...commonPhases<Note>(),
} as const;

defineWorkflow({ ...parts, first: 'write', phases });

// @ts-expect-error The first phase is not in the table.
defineWorkflow({ ...parts, first: 'wirte', phases });

defineWorkflow({
  ...parts,
  first: 'write',
  phases: {
    ...phases,
    // @ts-expect-error It leads to a phase that its row does not list.
    unlisted: { run: stray, to: ['check'] },
    // @ts-expect-error It lists a phase that the table lacks.
    lacking: { run: stray, to: ['chekc'] },
    // @ts-expect-error So does its loop.
    looping: { run: write, to: ['check'], back: 'wirte', limit: 2 },
    // @ts-expect-error A loop has a limit.
    endless: { run: write, to: ['check'], back: 'write' },
    // @ts-expect-error It takes for granted what its row does not need.
    trusting: { run: check, to: ['ended'] },
  },
});

defineWorkflow({
  ...parts,
  first: 'write',
  phases,
  // @ts-expect-error No run is ever in this phase.
  view: (shown) => workView(shown, { progress: shown.run.phase === 'wirte' ? 'Writing' : '', state: [] }),
});

defineWorkflow({
  ...parts,
  state: Sprint,
  first: 'prepare',
  phases: {
    ...commonPhases<Sprint>(),
    ...CONTRACT_PHASES,
    // @ts-expect-error A borrowed phase leads to `ship`, which was not borrowed with it.
    'untested-hunks': PULL_REQUEST_PHASES['untested-hunks'],
  },
});

// @ts-expect-error A stored name is compared only with a phase that exists.
isSprintPhase('contract', 'contarct');

// @ts-expect-error The draft may be missing.
working(async (_context, note: Note) => ({ to: 'ended', state: { ...note, report: note.draft.trim() } }));
