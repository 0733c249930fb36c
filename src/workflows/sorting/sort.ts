import type { Meter } from '../../agent/bill.ts';
import { ForkFailure } from '../../agent/failure.ts';
import { runFork } from '../../agent/fork.ts';
import type { Config } from '../../domain/config/config.ts';
import { effortFor } from '../../domain/config/effort.ts';
import type { Store } from '../../engine/ports.ts';
import { section } from '../kit/agents/describe.ts';
import { journalIn } from '../kit/agents/run-artifacts.ts';
import type { Services } from '../kit/host.ts';
import { budgetOf } from '../kit/limits/budget.ts';
import { DailySpend } from '../kit/limits/daily-spend.ts';
import { withoutReplies } from '../kit/views/handoff.ts';
import { type Choice, choicesIn, type Situation } from './choices.ts';
import { MEANINGS, sorter } from './role.ts';

export interface SortContext extends Pick<Services, 'model' | 'prices' | 'ceilings'> {
  store: Store;
  config: Config;
  /** The repository, whose daily budget pays. */
  group: string;
  signal: AbortSignal;
}

export interface PlainMessage {
  /** A message is paid for once, however often it is sorted. */
  id: string;
  author: string;
  text: string;
  situation: Situation;
  /** The name that a mention of the App has. */
  slug?: string;
  /** Of the issue or the pull request. */
  title: string;
  /** The last comments before it, oldest first. */
  earlier: { author: string; body: string }[];
}

/** Somebody waits for the result, so a server that is away is not waited for. */
const MAX_CALLS = 3;
const [EARLIER_CHARS, TEXT_CHARS] = [1500, 6000];

const RUNS: Record<Situation['run'], string> = {
  none: 'We have no work under way here.',
  going: 'We have work under way here.',
  'in review': 'Our work is in an open pull request.',
};

function briefOf({ author, text, situation, slug, title, earlier }: PlainMessage): string {
  const { place, isAddressed, run, asked, isLate } = situation;
  const facts = [
    place === 'terminal'
      ? `The message was typed to us in a terminal, about “${title}”.`
      : `This is the ${place} “${title}”. Our name here is @${slug}. The message is by ${author}, and ${isAddressed ? 'mentions' : 'does not mention'} us.`,
    RUNS[run],
    asked && 'We wait for a reply to what we asked.',
    isLate &&
      'We had asked something, and another reply to that came just before this message. Only if this one answers it too is it a `note` for that reason.',
  ];
  const choices = choicesIn(situation).map((choice) => `- ${choice}: ${MEANINGS[choice]}`);
  const parts = [
    section('situation', facts.filter(Boolean).join(' ')),
    section('what_we_asked', asked && withoutReplies(asked.text), TEXT_CHARS),
    ...earlier.map((comment) =>
      section('earlier_comment', `${comment.author}:\n${withoutReplies(comment.body)}`, EARLIER_CHARS),
    ),
    section('message', text, TEXT_CHARS),
    section('choices', choices.join('\n')),
    '<task>\nReport which of the choices the message is.\n</task>',
  ];
  return parts.filter(Boolean).join('\n\n');
}

function meterFor({ store, group, config, ceilings, signal }: SortContext, owner: string): Meter {
  const daily = new DailySpend(store, group, `${owner}/${sorter.name}`);
  const { dailyUsd } = budgetOf(config.budget, ceilings, { grants: 0 });
  const own = async (): Promise<{ left: number; prefixes: string[] }> => ({ left: Infinity, prefixes: [] });
  let calls = 0;
  return {
    turns: MAX_CALLS,
    async reserve(usd) {
      if (++calls > MAX_CALLS) throw new ForkFailure('failed', `The model gave no answer in ${MAX_CALLS} attempts.`);
      await daily.reserve({ usd, dailyUsd, ceiling: ceilings.dailyUsd, signal, own });
    },
    release: () => daily.settle(),
    record: ({ usd }) => daily.settle(usd),
  };
}

/** Has a model pick one of the choices that code offers. A failure is returned, since it is for the writer to hear of. */
export async function sortMessage(context: SortContext, message: PlainMessage): Promise<Choice | ForkFailure> {
  const { store, model, prices, config, signal } = context;
  const owner = `sorting-${context.group}-${message.id}`;
  const choices = choicesIn(message.situation);
  const noFiles = (): Promise<never> => Promise.reject(new Error('The sorter has no checkout'));
  try {
    const { report } = await runFork({
      role: sorter,
      model,
      modelId: config.models[sorter.name] ?? model.cheapBeside(config.models.default ?? model.defaultId),
      effort: effortFor(config.effort, sorter.name),
      prices,
      rules: { testPaths: [], protectedPaths: [], testSupport: [] },
      brief: async () => [{ type: 'text', text: briefOf(message) }],
      objection: ({ choice }) => (choices.includes(choice) ? undefined : `Choose one of: ${choices.join(', ')}.`),
      meter: meterFor(context, owner),
      journal: journalIn(store, owner, sorter.name),
      open: noFiles,
      share: noFiles,
      signal,
    });
    return report.choice;
  } catch (error) {
    if (error instanceof ForkFailure) return error;
    throw error;
  } finally {
    await store.retireBlobs(owner);
  }
}
