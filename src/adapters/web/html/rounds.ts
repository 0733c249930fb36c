import { html } from 'hono/html';
import type { Evidence } from '../../../gates/proof/results.ts';
import { exitOf } from '../../../workflows/kit/views/parts.ts';
import type { RoundEntry } from '../data/rounds.ts';
import { SEALED, span } from '../data/words.ts';
import type { Frame, Html } from './layout.ts';
import { badge, fold, prose } from './parts.ts';

/** `index` is the round's place among all of its run's, since a workstream's rounds have numbers of their own. */
export const roundPath = ({ base }: Frame, runId: string, index: number): string =>
  `${base}/runs/${runId}/evidence#round-${index + 1}`;

export const saying = ({ summary, sealed }: { summary: string; sealed?: boolean | undefined }): Html =>
  sealed ? html`<p class="quiet">${SEALED}</p>` : html`<p class="prose">${prose(summary)}</p>`;

export function commands(id: string, evidence: readonly Evidence[], opensFailures = false): Html {
  const folds = evidence.map((ran, index) =>
    fold(
      `${id}-${index}`,
      html`<code>${ran.label}</code><span class="quiet">${exitOf(ran)} · ${span(ran.durationMs)}</span>`,
      html`${[`$ ${ran.command}`, ran.stdout, ran.stderr].filter(Boolean).map((text) => html`<pre>${text}</pre>`)}`,
      opensFailures && ran.exitCode !== 0,
    ),
  );
  return html`<div class="stack tight output">${folds}</div>`;
}

export const roundBody = (round: RoundEntry, id: string): Html =>
  html`${saying(round)}
    ${round.findings.map(
      ({ severity, path, line, text }) =>
        html`<p class="prose"><b>${severity}</b> ${path && html`<code>${path}${line && `:${line}`}</code> `}${prose(text)}</p>`,
    )}
    ${commands(`${id}-output`, round.output, true)}`;

export const roundItem = (round: RoundEntry, index: number): Html =>
  html`<li id="round-${index + 1}">
    <div class="row">${badge(round.verdict)}<h3>${round.phase}</h3><span class="quiet">round ${round.round}${round.stream && ' of a workstream'}</span></div>
    ${roundBody(round, `round-${index + 1}`)}
  </li>`;
