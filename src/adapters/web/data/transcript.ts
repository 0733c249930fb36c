import { stringify } from 'yaml';
import { z } from 'zod';
import { type Image, imagesIn } from '../../../agent/image.ts';
import type { Journal } from '../../../agent/journal.ts';
import type { Block } from '../../../agent/model/model.ts';
import { cut, cutMiddle, oneLine } from '../../../domain/text/text.ts';
import { journalIn } from '../../../workflows/kit/agents/run-artifacts.ts';
import type { RunSource } from './source.ts';
import type { ForkEntry } from './timeline.ts';

export interface CallEntry {
  kind: 'call';
  tool: string;
  input: unknown;
  /** Missing while it runs, and for a report that was accepted. */
  output?: string | undefined;
  isError: boolean;
  isPending: boolean;
  /** Places among its turn's images. */
  images: number[];
}

export type Entry = { kind: 'said' | 'thought' | 'told'; text: string } | CallEntry;

export interface Transcript extends ForkEntry {
  /** Missing once the run's blobs have expired. */
  model?: string | undefined;
  brief?: string | undefined;
  /** Numbered from 1. */
  turns: { number: number; entries: Entry[] }[];
}

const MAX_BRIEF_CHARS = 40_000;
const HANDED_OVER = 'Handover: a fresh conversation starts here, from the brief and this.';
const TOOL_NAME = /^(bash|read|search|write|edit|browser|handover|report|blocked)$/;

const textIn = (content: string | readonly { type: string }[] = []): string =>
  typeof content === 'string'
    ? content
    : content.flatMap((part) => z.object({ text: z.string() }).safeParse(part).data?.text ?? []).join('\n');

const WebPage = z.object({ url: z.string() });
const WebResult = z.object({
  tool_use_id: z.string(),
  content: z.union([z.array(WebPage), WebPage, z.object({ error_code: z.string() })]),
});

/** The API runs these itself, and puts the result in the same reply. */
function webCall({ id, name, input }: Extract<Block, { type: 'server_tool_use' }>, reply: Block[]): CallEntry {
  const result = reply.map((block) => WebResult.safeParse(block).data).find((each) => each?.tool_use_id === id);
  const parts = [result?.content ?? []].flat();
  const output = parts.map((part) => ('url' in part ? part.url : part.error_code)).join('\n');
  const isError = parts.some((part) => 'error_code' in part);
  return { kind: 'call', tool: name, input, output, isError, isPending: false, images: [] };
}

async function entriesOf(journal: Journal, turn: number): Promise<Entry[] | undefined> {
  const [reply, outcome] = await Promise.all([journal.reply(turn), journal.outcome(turn)]);
  const results = outcome?.content ?? [];
  const entryOf = (block: Block): Entry[] => {
    if (block.type === 'text') return [{ kind: 'said', text: block.text }];
    if (block.type === 'thinking') return [{ kind: 'thought', text: block.thinking }];
    if (block.type === 'server_tool_use') return [webCall(block, reply?.content ?? [])];
    if (block.type !== 'tool_use') return [];
    const at = results.findIndex((result) => result.type === 'tool_result' && result.tool_use_id === block.id);
    const result = results[at]?.type === 'tool_result' ? results[at] : undefined;
    const earlier = imagesIn(results.slice(0, at)).length;
    const images = imagesIn(result ? [result] : []).map((_, index) => earlier + index);
    const told = { output: result && textIn(result.content), isError: result?.is_error ?? false, images };
    return [{ kind: 'call', tool: block.name, input: block.input, isPending: !outcome, ...told }];
  };
  const text = outcome?.handover ? `${HANDED_OVER}\n\n${outcome.handover}` : textIn(results);
  const entries = reply && [...reply.content.flatMap(entryOf), { kind: 'told' as const, text }];
  return entries?.filter((entry) => entry.kind === 'call' || entry.text.trim());
}

/** Of a sealed fork, only which tools it used. A model chooses the name that it calls, so that could say anything. */
const outlineOf = (entries: Entry[]): Entry[] =>
  entries
    .filter((entry) => entry.kind === 'call')
    .map(({ kind, tool, isError, isPending }) => {
      return { kind, tool: TOOL_NAME.test(tool) ? tool : 'tool', input: undefined, isError, isPending, images: [] };
    });

/** `count` turns, up to turn `last`. */
export async function transcriptOf(
  source: RunSource,
  runId: string,
  fork: ForkEntry,
  { last = Infinity, count = Infinity }: { last?: number | undefined; count?: number } = {},
): Promise<Transcript> {
  const journal = journalIn(source.engine.store, runId, fork.key);
  const opening = await journal.opening();
  const end = Math.min(last, fork.usage.calls);
  const turns: Transcript['turns'] = [];
  for (let turn = Math.max(end - count, 0); turn < end; turn++) {
    const entries = await entriesOf(journal, turn);
    if (entries) turns.push({ number: turn + 1, entries: fork.isSealed ? outlineOf(entries) : entries });
  }
  const brief = opening && !fork.isSealed ? await source.clean(textIn(opening.brief)) : undefined;
  return {
    ...fork,
    ...(await source.clean({ model: opening?.model, turns })),
    brief: brief && cutMiddle(brief, MAX_BRIEF_CHARS),
  };
}

export async function imageOf(
  { engine }: RunSource,
  runId: string,
  fork: ForkEntry,
  place: { turn: number; index: number },
): Promise<Image | undefined> {
  const outcome = fork.isSealed ? undefined : await journalIn(engine.store, runId, fork.key).outcome(place.turn - 1);
  return imagesIn(outcome?.content ?? [])[place.index];
}

const Named = z.record(z.string(), z.unknown()).catch({});

/** What a call is about, in a line. */
export function gistOf({ input }: CallEntry): string {
  const { command, pattern, path, url, query, summary, title, reason, notes } = Named.parse(input);
  const gist = [command, pattern, path, url, query, summary, title, reason, notes].find(
    (value) => typeof value === 'string',
  );
  return cut(oneLine(gist ?? ''), 160);
}

export const inputText = ({ input }: CallEntry): string =>
  input === undefined ? '' : stringify(input, { lineWidth: 0 }).trimEnd();
