import { html } from 'hono/html';
import type { DiffLine } from '../data/changes.ts';
import type { PullRequest, Status } from '../data/facts.ts';
import { ago } from '../data/words.ts';
import type { Html } from './layout.ts';

export type Tone = Status | 'pass' | 'fail' | 'plain' | 'idle' | 'review';

export const badge = (tone: Tone, label: string = tone): Html => html`<span class="badge ${tone}">${label}</span>`;

export const empty = (text: string): Html => html`<p class="empty">${text}</p>`;

/** Someone's words, as text. Only what stands between backticks is set apart. */
export const prose = (text: string): Html =>
  html`${text.split(/(?<!`)`([^`\n]+)`(?!`)/).map((part, index) => (index % 2 ? html`<code>${part}</code>` : part))}`;

export const pullLink = ({ number, url }: PullRequest): Html => html`<a href="${url}">Pull request #${number}</a>`;

export const current = (isCurrent: boolean): Html | false => isCurrent && html`aria-current="page"`;

export const when = (time: number): Html =>
  html`<time datetime="${new Date(time).toISOString()}" title="${new Date(time).toUTCString()}">${ago(time)}</time>`;

export const card = (title: string, body: Html, aside?: Html | string | false): Html =>
  html`<section class="card"><header class="row apart"><h2>${title}</h2><span class="quiet">${aside}</span></header>${body}</section>`;

export const tiles = (figures: Record<string, string | number>): Html =>
  html`<dl class="tiles">${Object.entries(figures).map(
    ([label, figure]) => html`<div class="card"><dt>${label}</dt><dd>${figure}</dd></div>`,
  )}</dl>`;

/** The id lets a live page keep it open, or shut, as the reader left it. */
export const fold = (id: string, summary: Html, body: Html, isOpen = false): Html =>
  html`<details class="fold" id="${id}" ${isOpen && 'open'}><summary>${summary}</summary>${body}</details>`;

/** Each stretch is a share of the whole. Its figure always stands beside it as text. */
export const bar = (...stretches: { from?: number; share: number; tone: Tone }[]): Html =>
  html`<svg class="bar" aria-hidden="true">${stretches.map(
    ({ from = 0, share, tone }) =>
      html`<rect class="${tone}" x="${(from * 100).toFixed(1)}%" width="${(share * 100).toFixed(1)}%" height="100%"/>`,
  )}</svg>`;

function diffLine({ kind, text, number }: DiffLine): Html {
  const line = number !== undefined && html`data-line="${number}"`;
  if (kind === 'added') return html`<ins ${line}><i>+</i><span>${text}</span></ins>`;
  if (kind === 'removed') return html`<del ${line}><i>−</i><span>${text}</span></del>`;
  return html`<div class="${kind}" ${line}><i></i><span>${text}</span></div>`;
}

export const diff = (lines: readonly DiffLine[]): Html => html`<div class="diff">${lines.map(diffLine)}</div>`;
