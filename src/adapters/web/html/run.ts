import { html } from 'hono/html';
import type { RunDetails } from '../data/details.ts';
import { dollars, nameOf, span } from '../data/words.ts';
import type { Frame, Html, Page } from './layout.ts';
import { badge, current, prose, tiles, when } from './parts.ts';
import { sidebar } from './sidebar.ts';

const TABS = { Transcript: '', Changes: '/changes', Evidence: '/evidence', Cost: '/cost' };
const REFRESH_SECONDS: Partial<Record<RunDetails['status'], number>> = { working: 2, waiting: 10, interrupted: 10 };

export interface Panel {
  tab: keyof typeof TABS;
  body: Html;
  fork?: string | undefined;
}

function heading(run: RunDetails): Html {
  const { issue, pullRequest, branch } = run;
  return html`<div>
    <div class="row"><h1>${run.title}</h1>${badge(run.status)}</div>
    <p class="row quiet">
      ${issue ? html`<a href="${issue.url}">${run.repository} #${issue.number}</a>` : html`<span>${run.repository}</span>`}
      <span>${nameOf(run)}</span>
      ${pullRequest && html`<a href="${pullRequest.url}">Pull request #${pullRequest.number}</a>`}
      ${branch && html`<code>${branch}</code>`}
      <span>started ${when(run.createdAt)}</span>
      <a class="jump" href="#timeline">Timeline</a>
    </p>
  </div>`;
}

function callout({ activity, asking, issue, status, family }: RunDetails): Html | false {
  const rootId = family[0]?.id;
  if (status === 'interrupted') {
    return html`<p class="callout waiting">No process is at work on this run. <code>sprintwright resume ${rootId}</code> carries it on.</p>`;
  }
  if (activity) {
    return html`<p class="callout working prose">${prose(activity.text)} <span class="quiet">for ${span(activity.ms)}</span></p>`;
  }
  if (!asking) return false;
  return html`<section class="callout waiting">
    <h2>${asking.title}</h2>
    <p class="prose">${prose(asking.text)}</p>
    <p>${issue ? html`<a href="${issue.url}">Answer on the issue</a>` : html`Answer with <code>sprintwright reply ${rootId}</code>.`}</p>
  </section>`;
}

export function runPage(frame: Frame, run: RunDetails, panel: Panel): Page {
  const tabs = Object.entries(TABS).map(
    ([name, path]) => html`<a href="${frame.base}/runs/${run.id}${path}" ${current(name === panel.tab)}>${name}</a>`,
  );
  return {
    title: `${run.title} (${run.status})`,
    refreshSeconds: REFRESH_SECONDS[run.status],
    body: html`${heading(run)}
      ${tiles({
        ...(run.outcome ? { Outcome: run.outcome } : { Phase: run.phase }),
        Tier: run.tier ?? '–',
        'Time at work': span(run.workedMs),
        Cost: dollars(run.usage.usd),
      })}
      ${callout(run)}
      <div class="columns" id="columns">
        <div class="stack"><nav class="tabs" aria-label="Parts of the run">${tabs}</nav>${panel.body}</div>
        ${sidebar(frame, run, panel.fork)}
      </div>`,
  };
}
