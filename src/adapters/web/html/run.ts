import { html } from 'hono/html';
import type { RunDetails } from '../data/details.ts';
import { dollars, span } from '../data/words.ts';
import { callouts } from './callouts.ts';
import { childrenOf } from './children.ts';
import type { Frame, Html, Page } from './layout.ts';
import { badge, current, pullLink, tiles, when } from './parts.ts';
import { sidebar } from './sidebar.ts';

const REFRESH_SECONDS: Partial<Record<RunDetails['status'], number>> = { working: 2, waiting: 10, interrupted: 10 };

export interface Panel extends Pick<Page, 'body' | 'source'> {
  tab: 'Summary' | 'Transcript' | 'Changes' | 'Evidence' | 'Cost';
  fork?: string | undefined;
}

function tabsOf(run: RunDetails): Partial<Record<Panel['tab'], string>> {
  const rest = { Changes: '/changes', Evidence: '/evidence', Cost: '/cost' };
  if (childrenOf(run).length === 0) return { Transcript: '', ...rest };
  return { Summary: '', ...(run.forks.length > 0 && { Transcript: '/transcript' }), ...rest };
}

function heading(run: RunDetails): Html {
  const { issue, branch, startedBy } = run;
  return html`<div id="heading">
    <div class="row"><h1>${run.title}</h1>${badge(run.status)}</div>
    ${run.task !== run.title && html`<p>${run.task}</p>`}
    <p class="row quiet">
      ${issue ? html`<a href="${issue.url}">${run.repository} #${issue.number}</a>` : html`<span>${run.repository}</span>`}
      <span>${run.name}</span>
      ${run.pullRequests.map(pullLink)}
      ${branch && html`<code>${branch}</code>`}
      <span>started ${when(run.createdAt)}${startedBy && ` by ${startedBy}`}</span>
      <a class="jump" href="#timeline">Timeline</a>
    </p>
  </div>`;
}

function figures(run: RunDetails): Html {
  // A Story's own run has neither outcome nor tier, and only waits for its last child.
  const last = run.parent ? run : (childrenOf(run).at(-1) ?? run);
  const isOver = run.phase === 'ended';
  const tiers = [...new Set((run.tier ? [run] : childrenOf(run)).flatMap(({ tier }) => tier ?? []))];
  return tiles({
    ...(isOver ? { Outcome: last.outcome ?? run.status } : { Phase: last.outcome ? run.phase : last.phase }),
    Tier: tiers.sort().join(', ') || '–',
    'Time at work': span(run.workedMs),
    Cost: dollars(run.usage.usd),
  });
}

export function runPage(frame: Frame, run: RunDetails, panel: Panel): Page {
  const tabs = Object.entries(tabsOf(run)).map(
    ([name, path]) => html`<a href="${frame.base}/runs/${run.id}${path}" ${current(name === panel.tab)}>${name}</a>`,
  );
  return {
    title: `${run.title} (${run.status})`,
    refreshSeconds: REFRESH_SECONDS[run.status],
    source: panel.source,
    body: html`${heading(run)}
      ${callouts(frame, run)}
      ${figures(run)}
      <div class="columns" id="columns">
        <div class="stack"><nav class="tabs" aria-label="Parts of the run">${tabs}</nav>${panel.body}</div>
        ${sidebar(frame, run, panel.fork)}
      </div>`,
  };
}
