import { html } from 'hono/html';
import { counted } from '../../../gates/runtime/words.ts';
import type { Relative, RunDetails } from '../data/details.ts';
import type { PhaseEntry } from '../data/timeline.ts';
import { dollars, span } from '../data/words.ts';
import type { Frame, Html } from './layout.ts';
import { badge, bar, card, current, type Tone } from './parts.ts';
import { roundPath } from './rounds.ts';

export const forkPath = ({ base }: Frame, run: RunDetails, key: string): string =>
  `${base}/runs/${run.id}/forks/${encodeURIComponent(key)}`;

function toneOf(run: RunDetails, { isCurrent, isIdle, isInterrupted, verdict }: PhaseEntry): Tone {
  if (isCurrent) return run.status;
  if (isInterrupted) return 'interrupted';
  return verdict ?? (isIdle ? 'idle' : 'plain');
}

function resultOf(frame: Frame, run: RunDetails, { isCurrent, isInterrupted, verdict, round }: PhaseEntry): Html {
  if (round !== undefined) return html`<a class="verdict" href="${roundPath(frame, run.id, round)}">${verdict}</a>`;
  return html`<em>${isCurrent ? run.status : isInterrupted && 'interrupted'}</em>`;
}

function timeline(frame: Frame, run: RunDetails, shownFork: string | undefined): Html {
  // A wait of days would leave the work no room.
  const worked = (phases: PhaseEntry[]): number => phases.reduce((sum, { ms, isIdle }) => sum + (isIdle ? 0 : ms), 0);
  const total = worked(run.phases) || 1;
  const items = run.phases.map((entry, index) => {
    const { phase, visit, ms, isIdle } = entry;
    const tone = toneOf(run, entry);
    const share = Math.max(ms / total, 0.01);
    const from = Math.min(worked(run.phases.slice(0, index)) / total, 1 - share);
    // The forks of phases that have left the trail stand under its first.
    const forks = run.forks
      .filter((fork) => fork.visit === visit || (index === 0 && fork.visit < visit))
      .map(
        ({
          key,
          role,
          usage,
        }) => html`<a class="fork" href="${forkPath(frame, run, key)}" ${current(key === shownFork)}>
          <span>${role}</span><span class="quiet">${counted(usage.calls, 'turn')} · ${dollars(usage.usd)}</span></a>`,
      );
    return html`<li class="${tone}" id="visit-${visit}">
      <div class="row apart">
        <span>${phase} ${resultOf(frame, run, entry)}</span>
        <span class="quiet">${ms > 0 && span(ms)}</span>
      </div>
      ${!isIdle && bar({ from, share, tone })}${forks}
    </li>`;
  });
  return html`<ol class="timeline">${items}</ol>`;
}

function tree(frame: Frame, shown: RunDetails, run: Relative): Html {
  const children = shown.family.filter(({ parent }) => parent === run.id);
  const isNamed = run.task !== shown.family[0]?.task;
  return html`<li>
    <a href="${frame.base}/runs/${run.id}" ${current(run.id === shown.id)}>
      <span>${run.parent ? run.name : 'Whole run'}${isNamed && html`<small class="quiet">${run.task}</small>`}</span>${badge(run.status)}
    </a>
    ${children.length > 0 && html`<ul>${children.map((child) => tree(frame, shown, child))}</ul>`}
  </li>`;
}

export function sidebar(frame: Frame, run: RunDetails, shownFork: string | undefined): Html {
  const [root, child] = run.family;
  return html`<aside class="stack" id="timeline">
    ${root && child && html`<nav class="card" aria-label="Related runs"><ul class="family">${tree(frame, run, root)}</ul></nav>`}
    ${card('Timeline', timeline(frame, run, shownFork))}
  </aside>`;
}
