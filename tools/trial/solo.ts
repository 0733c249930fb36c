import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { FileStore } from '../../src/adapters/local/file-store.ts';
import { groupOf, localHost } from '../../src/adapters/local/host.ts';
import { drive, NO_QUEUE } from '../../src/adapters/local/loop.ts';
import type { Role } from '../../src/agent/role.ts';
import { readStories, splitStoryFile } from '../../src/domain/story/story.ts';
import { Engine } from '../../src/engine/engine.ts';
import { readLocalEnvironment, sandboxOf, servicesOf } from '../../src/settings/settings.ts';
import { contextFrom } from '../../src/workflows/all.ts';
import { WorkReport } from '../../src/workflows/kit/agents/judgement.ts';
import { findBase } from '../../src/workflows/kit/base.ts';
import { answerCommands, commonPhases, failIn } from '../../src/workflows/kit/common-phases.ts';
import { defineWorkflow } from '../../src/workflows/kit/define.ts';
import { prepareEnvironment } from '../../src/workflows/kit/environment/prepare.ts';
import type { PhaseContext } from '../../src/workflows/kit/host.ts';
import { withChanges, working } from '../../src/workflows/kit/phase.ts';
import { treeOf, Work } from '../../src/workflows/kit/state/work.ts';
import { Mirrors } from '../../src/workspace/git/mirrors.ts';
import type { Setting, Worked } from './sprints.ts';

const BRANCH = 'solo';

const solo: Role<WorkReport> = {
  name: 'solo',
  writes: 'anything',
  report: WorkReport,
  prompt: `# Your job

In this run you are the only role, and there are no gates: nobody plans, tests or reviews for you. Do all that the Story asks, as an experienced engineer would. Your files become the pull request as you leave them.

# How to work

1. Read the Story closely, and then the code that it concerns and that code's tests.
2. Make the change in general, in this repository's style. Keep to the names, messages and formats that the Story gives. Where it leaves something open, choose what fits the existing code best, and go on. Update the docs and types that the change outdates.
3. Add tests for the new behaviour, with its edge cases and errors.
4. Before you report, run your tests and the repository's checks, and mend what you broke. Then read your diff against each sentence of the Story.`,
};

const prepare = working(async (context, work: Work) => ({
  to: 'implement',
  state: await prepareEnvironment(context, work),
}));

const implement = working(async (context, work: Work) => {
  const forked = await context.fork(solo, { task: 'Do what the Story asks.', withStory: 'alone' });
  const state = { ...(await withChanges(context, work, forked)), report: forked.report.summary };
  const change = { tree: treeOf(state), parents: [work.base.commit], message: `${work.story.title}\n` };
  await context.host.push(await context.repository.commit(change), BRANCH);
  return { to: 'ended', state };
});

/** It is a workflow so that its environment, brief, fork, budget and count of tokens are the code that a sprint uses. */
const workflow = defineWorkflow({
  name: 'solo',
  state: Work,
  migrations: [],
  onMessage: answerCommands,
  fail: failIn,
  first: 'prepare',
  phases: {
    prepare: { run: prepare, to: ['implement'] },
    implement: { run: implement, role: solo, to: ['ended'] },
    ...commonPhases<Work>(),
  },
});

/** Gives the whole Story to one role, and merges its branch. */
export async function workAlone(text: string, { clone, folder, dataDir, signal }: Setting): Promise<Worked> {
  const env = readLocalEnvironment();
  const mirrors = new Mirrors({ dataDir, settings: sandboxOf(env) });
  const engine = new Engine<PhaseContext>(new FileStore(join(dataDir, 'runs')), NO_QUEUE, [workflow]);
  const origin = { root: clone.root, branch: 'main' };
  const seed = { id: `run-${randomBytes(4).toString('hex')}`, workflow: workflow.name, origin, group: groupOf(origin) };
  const [own] = readStories(splitStoryFile(text)).stories;
  const story = { ...own, id: own?.title, issue: null, isLast: true, specReference: null };
  const state = Work.parse({
    ...(await findBase(await localHost(mirrors, seed), undefined)),
    request: {},
    story: { ...story, finishedTickets: [], comments: [], images: [] },
  });
  await writeFile(join(folder, 'progress.log'), `Run ${seed.id}\n`);
  await engine.start({ ...seed, state });
  const shared = contextFrom(engine, servicesOf(env), (run) => localHost(mirrors, run));
  // The program knows the tables of its own workflows only.
  const contextFor: typeof shared = async (run, stop) => ({
    ...(await shared({ ...run, workflow: 'sprint' }, stop)),
    run,
    table: workflow,
  });
  await drive({ engine, contextFor, onError: () => {}, shutdown: signal }, seed.id, () => {});
  signal.throwIfAborted();

  const family = await engine.family(seed.id);
  const { escalation, report } = Work.parse(family[0]?.state);
  await writeFile(join(folder, escalation ? 'handoff.md' : 'pr-1.md'), `${escalation?.reason ?? report}\n`);
  if (!escalation) await clone.merge(BRANCH);
  const ending = escalation ? 'escalation' : 'PR';
  return { ending, merged: escalation ? 0 : 1, runs: [seed.id], tiers: [], rounds: {}, family };
}
