import { posix } from 'node:path';
import { z } from 'zod';
import { callsIn } from '../../../agent/calls.ts';
import type { Role } from '../../../agent/role.ts';
import { type Contract, criterionId } from '../../../domain/contract.ts';
import { cut, cutMiddle, oneLine } from '../../../domain/text/text.ts';
import { classify } from '../../../domain/tier.ts';
import type { Step } from '../../../engine/workflow.ts';
import { changesOf, filesLeftBy, forkKey, modelFor } from '../../kit/agents/fork-role.ts';
import { journalIn } from '../../kit/agents/run-artifacts.ts';
import { type Working, withChanges, withDropped } from '../../kit/phase.ts';
import { treeOf } from '../../kit/state/work.ts';
import { type SprintContext, sprintPhase } from '../../sprint/phase.ts';
import { builder } from '../roles/builder.ts';
import type { Inquiry } from '../roles/inquirers.ts';
import { type Dev, Result, taskOf, withDev } from '../state.ts';
import { finished } from './dispatch.ts';

// The workstreams that one role does by itself.

const MAX_FINDINGS = 30;
const MAX_QUOTE_CHARS = 160;
const MAX_COMMANDS = 5;
const MAX_OUTPUT_CHARS = 4000;
const PLACE_IN_TEXT = /([\w./-]*[a-z][\w./-]*):(\d+)/gi;

const withResult = (work: Dev, result: Partial<Result>): Dev =>
  withDev(work, {
    results: [Result.parse({ name: work.dev.name, kind: work.dev.kind, task: work.dev.task, ...result })],
  });

async function lookUp(
  { repository, gateContext }: SprintContext,
  { text, path, line }: Inquiry['findings'][number],
): Promise<Result['findings'][number]> {
  if (!path) return { text };
  const file = posix.normalize(path).replace(/^\/workspace\//, '');
  const lines = (await repository.readText(gateContext.base, file))?.replace(/\n$/, '').split('\n');
  if (typeof line !== 'number') return { text, place: file, quote: lines && '' };
  const quote = lines?.[line - 1];
  return { text, place: `${file}:${line}`, quote: quote && cut(oneLine(quote), MAX_QUOTE_CHARS) };
}

export const inquire = (role: Role<Inquiry>, task: string): Working<Dev, Step<Dev, 'ended'>> =>
  sprintPhase(async (context, work: Dev) => {
    const result = await context.fork(role, { task, withStory: 'alone' });
    const { summary } = result.report;
    const lookUpAll = (cited: Inquiry['findings']): Promise<Result['findings']> =>
      Promise.all(cited.slice(0, MAX_FINDINGS).map((finding) => lookUp(context, finding)));
    const findings = await lookUpAll(result.report.findings);
    const inText = [...summary.matchAll(PLACE_IN_TEXT)].map(([text, path, line]) => ({
      text,
      path,
      line: Number(line),
    }));
    const isCited = [...findings, ...(await lookUpAll(inText))].some(({ quote }) => quote !== undefined);
    const hollow = isCited ? undefined : `The ${role.name}’s findings cite no file or line that exists.`;
    return finished(withResult(withDropped(work, result), { summary, findings, hollow }));
  });

/** From the journal, so that the output is what the commands printed and not what a model says they did. */
async function commandsRun({ store, run }: SprintContext): Promise<Result['commands']> {
  const exchanges = await journalIn(store, run.id, forkKey(run.visit, builder)).exchanges();
  return exchanges.flatMap(({ reply, outcome }) =>
    callsIn(reply).flatMap(({ id, name, input }) => {
      const command = z.object({ command: z.string() }).safeParse(input).data?.command;
      const given = outcome.content.find((block) => block.type === 'tool_result' && block.tool_use_id === id);
      if (name !== 'bash' || command === undefined || given?.type !== 'tool_result') return [];
      const output = [given.content ?? []]
        .flat()
        .map((part) => (typeof part === 'string' ? part : 'text' in part && part.text));
      return { command: cut(command, MAX_OUTPUT_CHARS), output: cutMiddle(output.join('\n'), MAX_OUTPUT_CHARS) };
    }),
  );
}

/** Changed files get the least contract that lets the gates, and above all the checks, run on them. */
function asChore(work: Dev, surface: number): Dev {
  const task = taskOf(work);
  const metadata = { verifiability: 'manual', risk_layer: 'config', surface } as const;
  const contract: Contract = {
    ...{ title: work.story.title, type: 'chore', items: [], completes: false, scope: [task], metadata },
    ...{ criteria: [{ id: criterionId(0), kind: 'assert', text: task }], storyProgress: '', newDesign: false },
  };
  const { tier: classified, reason } = classify(metadata);
  return { ...work, contract, decision: { classified, reason, tier: 'T1' } };
}

/** Takes in the files of a builder that failed or was stopped in the phase before this one. */
export async function withBuildersFiles(context: SprintContext, work: Dev): Promise<Dev> {
  const files = await filesLeftBy(context, builder);
  const changes = files && (await changesOf(context.gateContext, { role: builder, tree: treeOf(work) }, files));
  return changes && changes.kept.length > 0
    ? asChore(await withChanges(context, work, changes), changes.kept.length)
    : work;
}

export const operate = sprintPhase(async (context, before: Dev) => {
  const result = await context.fork(builder, { task: 'Carry out the Story’s task.', withStory: 'alone' });
  const { summary } = result.report;
  const commands = (await commandsRun(context)).slice(-MAX_COMMANDS);
  const hasChanged = result.kept.length > 0;
  const hollow = hasChanged || commands.length > 0 ? undefined : 'The builder ran no command and changed no file.';
  const model = modelFor(context, before.config, builder);
  const work = hasChanged
    ? asChore({ ...(await withChanges(context, before, result)), summary, model }, result.kept.length)
    : withDropped(before, result);
  return finished(withResult(work, { summary, commands, hollow }));
});
