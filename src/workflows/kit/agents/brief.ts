import { imageBlock, whyTooLarge } from '../../../agent/image.ts';
import { steadyText } from '../../../agent/model/cache.ts';
import type { Block } from '../../../agent/model/model.ts';
import type { Role } from '../../../agent/role.ts';
import { visibleText } from '../../../domain/text/visible-text.ts';
import { rootOf } from '../../../engine/run.ts';
import type { GateContext } from '../../../gates/runtime/context.ts';
import type { PhaseContext } from '../host.ts';
import { notesIn } from '../messages.ts';
import { type Assignment, storyName, type Work } from '../state/work.ts';
import { type Censor, describeConversation, describeRemarks } from './conversation.ts';
import { describeContract, describeEvidence, describeVerdict, section } from './describe.ts';
import { describePatch } from './patch.ts';
import { repositoryBrief } from './repository-brief.ts';

export interface Briefing {
  task: string;
  /** Plans are the spec and KPI files beside a Story file, and the tickets already finished. */
  withStory?: 'alone' | 'and its plans' | undefined;
  /** The command's own words, which otherwise come only with the Story. */
  withRequest?: boolean;
  withDiff?: boolean;
  /** For a role that may not know what was said of the work. */
  withoutComments?: boolean;
  sections?: string[];
  /** Set where there are held-out tests that the role may not see. */
  censor?: Censor | undefined;
}

interface Setting {
  context: PhaseContext;
  gateContext: GateContext;
  work: Work;
  role: Role;
  tree: string;
}

/** A Story is never cut: its size was checked when it was read. */
const WHOLE = Infinity;

function describeStory({ id, title, body, items, comments }: Assignment, isNumbered: boolean, censor?: Censor): string {
  const list = items.map(({ text, met }, index) => `${index + 1}. [${met ? 'met' : 'unmet'}] ${text}`);
  const parts = [
    `Story ${storyName({ id, title })}`,
    body,
    isNumbered && `The Definition of Done, as \`dod_items\` counts it:\n${list.join('\n')}`,
    describeRemarks(comments, censor),
  ];
  return parts.filter(Boolean).join('\n\n');
}

async function plansOf({ gateContext, work }: Setting): Promise<string[]> {
  const { specReference, finishedTickets } = work.story;
  const beside = async (kind: string): Promise<string> => {
    const path = specReference?.replace(/-story\.md$/, `-${kind}.md`);
    const text =
      path && path !== specReference ? await gateContext.repository.readText(gateContext.base, path) : undefined;
    return section(kind, text && visibleText(text));
  };
  return [await beside('spec'), await beside('kpi'), section('finished_tickets', finishedTickets.join('\n'))];
}

async function diffOf({ gateContext, tree }: Setting): Promise<string> {
  const paths = await gateContext.repository.changedPaths(gateContext.base, tree);
  const diff = await describePatch(gateContext, { from: gateContext.base, to: tree, paths });
  return section('diff', `Lock files are left out here. \`git show HEAD -- PATH\` has any file’s diff.\n\n${diff}`);
}

async function imagesOf({ context }: Setting, names: string[]): Promise<Block[]> {
  const images = await Promise.all(
    [...new Set(names)].map((name) => context.store.getBlob(rootOf(context.run.id), name)),
  );
  return images.flatMap((bytes) => (bytes && !whyTooLarge(bytes) && imageBlock(bytes)) || []);
}

/** The one form of a hand-off: the whole contract, the last verdict and its evidence, and never a transcript. */
function handOff({ context, work, role }: Setting): string[] {
  const { contract, history, story } = work;
  const loop = work.feedback?.loop;
  // A verdict is for the role that takes the work back. A judge of the same round must not see it.
  const feedback = loop?.back === context.run.phase ? work.feedback : undefined;
  const iteration = feedback && loop && `\nIteration: ${(work.failures[feedback.phase] ?? 0) + 1}/${loop.limit}`;
  const asked = work.asked.filter(({ phase }) => phase === context.run.phase);
  const from = history.at(-1)?.phase ?? 'the Story';
  const dropped = work.dropped.filter((write) => write.role === role.name);
  return [
    `HANDOFF: ${context.table.actorOf(work, from) ?? from} → ${role.name}${iteration ?? ''}`,
    section(
      'contract',
      contract && `For the Story titled “${storyName(story)}”\n\n${describeContract(contract)}`,
      WHOLE,
    ),
    section(
      'previous_result',
      feedback && `${feedback.phase} failed. ${describeVerdict(feedback)}\n\n${describeEvidence(feedback.evidence)}`,
    ),
    section('why_a_person_was_asked', asked.map(({ text }) => text).join('\n\n')),
    section('your_changes_that_were_dropped', dropped.map(({ path, reason }) => `${path}: ${reason}`).join('\n')),
  ];
}

/** `steady` is what a role's later rounds read from the cache, so nothing that a round changes belongs there. */
export async function briefFor(setting: Setting, briefing: Briefing): Promise<Block[]> {
  const { context, gateContext, work, role, tree } = setting;
  const { withStory, withDiff, withoutComments, censor } = briefing;
  const story = withoutComments ? { ...work.story, comments: [] } : work.story;
  const conversation = withoutComments ? undefined : work.conversation;
  const failing = work.baseline?.checks.filter(({ evidence }) => evidence.exitCode !== 0);
  const language = work.config.language ?? 'the language of the Story’s title';
  const [files, ...repository] = role.hasNoCheckout
    ? []
    : await repositoryBrief(gateContext, role, tree, failing ?? []);
  const steady = [
    ...repository,
    section('story', withStory && describeStory(story, withStory === 'and its plans', censor), WHOLE),
    ...(withStory === 'and its plans' ? await plansOf(setting) : []),
    section('request', withStory || briefing.withRequest ? work.request.text : undefined, WHOLE),
    section(
      'answers',
      withStory && work.answered.map(({ question, answer }) => `${question}\nThe maintainer: ${answer}`).join('\n\n'),
    ),
  ].filter(Boolean);
  const parts = [
    files,
    ...handOff(setting),
    describeConversation(conversation, censor, story.comments),
    ...(briefing.sections ?? []),
    withDiff ? await diffOf(setting) : '',
    section('advice', [...work.advice, ...notesIn(context.run)].join('\n\n')),
    `<task>\n${briefing.task} Write what people will read in ${language}.\n</task>`,
  ];
  const images = withStory ? work.story.images : [];
  const later = conversation?.images.filter((name) => !images.includes(name)) ?? [];
  return [
    ...(await imagesOf(setting, images)),
    ...(steady.length > 0 ? [steadyText(`${steady.join('\n\n')}\n`)] : []),
    ...(await imagesOf(setting, later)),
    { type: 'text', text: parts.filter(Boolean).join('\n\n') },
  ];
}
