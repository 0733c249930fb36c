import { html } from 'hono/html';
import { z } from 'zod';
import { BLOB_DAYS } from '../../../engine/ports.ts';
import { counted } from '../../../gates/runtime/words.ts';
import { dotted } from '../../../workflows/kit/views/parts.ts';
import type { DiffLine } from '../data/changes.ts';
import type { RunDetails } from '../data/details.ts';
import { type CallEntry, type Entry, gistOf, inputText, type Transcript } from '../data/transcript.ts';
import { dollars, SEALED } from '../data/words.ts';
import type { Frame, Html } from './layout.ts';
import { badge, card, diff, empty, fold, prose } from './parts.ts';
import { forkPath } from './sidebar.ts';

export const TURNS_PER_PAGE = 40;

const Edit = z.object({ old: z.string(), new: z.string() });
const Edits = z.object({ edits: z.array(z.unknown()) });
const Write = z.object({ content: z.string() });
const Command = z.object({ command: z.string() });

const linesOf = (kind: DiffLine['kind'], text: string): DiffLine[] =>
  text
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => ({ kind, text: line }));

function inputOf(call: CallEntry): Html | false {
  const given = call.tool === 'edit' ? [call.input, ...(Edits.safeParse(call.input).data?.edits ?? [])] : [];
  const edits = given.flatMap((edit) => Edit.safeParse(edit).data ?? []);
  if (edits.length > 0)
    return html`${edits.map((edit) => diff([...linesOf('removed', edit.old), ...linesOf('added', edit.new)]))}`;
  const write = call.tool === 'write' && Write.safeParse(call.input).data;
  if (write) return diff(linesOf('added', write.content));
  const bash = call.tool === 'bash' && Command.safeParse(call.input).data;
  if (bash) return bash.command !== gistOf(call) && html`<pre>$ ${bash.command}</pre>`;
  return html`<pre>${inputText(call)}</pre>`;
}

interface EntryContext {
  id: string;
  imagePath: string;
  isLive: boolean;
}

function entryOf(entry: Entry, { id, imagePath, isLive }: EntryContext): Html {
  if (entry.kind === 'thought')
    return fold(id, html`<span class="thought">thinking</span>`, html`<p class="prose quiet">${prose(entry.text)}</p>`);
  if (entry.kind !== 'call')
    return html`<p class="prose ${entry.kind === 'told' && 'callout idle'}">${prose(entry.text)}</p>`;
  if (entry.input !== undefined && ['report', 'blocked'].includes(entry.tool) && !entry.isError) {
    return fold(id, html`<b>${entry.tool}</b>`, html`<pre>${inputText(entry)}</pre>`, true);
  }
  const pending = isLive ? badge('working', 'running') : badge('idle', 'no result');
  const state = entry.isPending ? pending : entry.isError && badge('fail', 'error');
  if (entry.input === undefined)
    return html`<div class="fold"><div class="head"><b>${entry.tool}</b>${state}</div></div>`;
  const images = entry.images.map(
    (index) => html`<img src="${imagePath}/${index}" alt="What the tool showed" loading="lazy">`,
  );
  const body = html`${inputOf(entry)}${entry.output && html`<pre>${entry.output}</pre>`}${images}`;
  return fold(id, html`<b>${entry.tool}</b><code>${gistOf(entry)}</code>${state}`, body, entry.tool === 'edit');
}

export function transcriptPanel(frame: Frame, run: RunDetails, transcript: Transcript | undefined): Html {
  if (!transcript) return html`<div class="card">${empty('No model has replied in this run.')}</div>`;
  const { key, role, model, brief, turns, usage, isLive, isSealed } = transcript;
  const path = forkPath(frame, run, key);
  const [first = 1, last = 0] = [turns[0]?.number, turns.at(-1)?.number];
  const items = turns.map(({ number, entries }) => {
    const id = `turn-${key}-${number}`;
    const shown = entries.map((entry, index) =>
      entryOf(entry, { id: `${id}-${index}`, imagePath: `${path}/images/${number}`, isLive }),
    );
    return html`<li id="${id}"><span class="quiet">${number}</span><div class="stack">${shown}</div></li>`;
  });
  const newest = run.forks.at(-1);
  const onward =
    newest &&
    newest.key !== key &&
    run.phase !== 'ended' &&
    html`<a id="newest" href="${forkPath(frame, run, newest.key)}">The run has moved on to ${newest.role} →</a>`;
  const body = html`<div class="inside stack tight">
      ${isSealed && html`<p class="callout idle">${SEALED} Only the tools that it used are shown.</p>`}
      ${brief && fold(`brief-${key}`, html`<b>brief</b><code>What it was given</code>`, html`<pre>${brief}</pre>`)}
      ${first > 1 && html`<a href="${path}?last=${first - 1}">Earlier turns</a>`}
    </div>
    <ol class="turns">${items}</ol>
    <div class="inside row apart">${last < usage.calls && html`<a href="${path}?last=${last + TURNS_PER_PAGE}">Later turns</a>`}${onward}</div>`;
  return card(
    role,
    model ? body : empty(`This transcript has expired. They are kept for ${BLOB_DAYS} days after a run ends.`),
    html`${isLive && badge('working', 'live')} ${dotted(model, counted(usage.calls, 'turn'), dollars(usage.usd))}`,
  );
}
