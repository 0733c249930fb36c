import { html } from 'hono/html';
import { z } from 'zod';
import { dotted } from '../../../workflows/kit/views/parts.ts';
import { hasEnded } from '../data/catalogue.ts';
import type { Clean } from '../data/clean.ts';
import { statsOf } from '../data/stats.ts';
import type { Summary } from '../data/summary.ts';
import { dollars } from '../data/words.ts';
import { charts } from './charts.ts';
import type { Frame, Html, Page } from './layout.ts';
import { badge, card, empty, tiles, when } from './parts.ts';

const PER_PAGE = 20;
const PERIODS = { '7': 'Last 7 days', '30': 'Last 30 days', all: 'All time' };
const pageNumber = z.coerce.number().int().positive().catch(1);

export const OverviewQuery = z.object({
  repository: z.string().catch(''),
  days: z.enum(['7', '30', 'all']).catch('30'),
  working: pageNumber,
  waiting: pageNumber,
  ended: pageNumber,
});
type Query = z.infer<typeof OverviewQuery>;

const LISTS = [
  { name: 'waiting', title: 'Waiting for a person', has: (run: Summary) => !hasEnded(run) && run.status !== 'working' },
  { name: 'working', title: 'Running', has: (run: Summary) => run.status === 'working' },
  { name: 'ended', title: 'Ended', has: hasEnded },
] as const;

const rowOf = ({ base }: Frame, run: Summary): Html =>
  html`<li id="run-${run.id}">
    <div>
      <a href="${base}/runs/${run.latest}">${run.title}</a>
      <div class="quiet">${dotted(`${run.repository}${run.issue ? ` #${run.issue}` : ''}`, run.tier)}</div>
    </div>
    <span>${badge(run.status)}</span>
    <span class="quiet">${run.phase}</span>
    <span class="quiet">${dollars(run.usd)}</span>
    <span class="quiet">${when(run.movedAt)}</span>
  </li>`;

function filters(repositories: string[], query: Query): Html {
  const options = (labels: [string, string][], chosen: string): Html[] =>
    labels.map(([value, label]) => html`<option value="${value}" ${value === chosen && 'selected'}>${label}</option>`);
  const places = repositories.map((name): [string, string] => [name, name]);
  return html`<form class="row">
    <select name="repository" aria-label="Repository">${options([['', 'All repositories'], ...places], query.repository)}</select>
    <select name="days" aria-label="Period of the figures">${options(Object.entries(PERIODS), query.days)}</select>
    <button>Show</button>
  </form>`;
}

export async function overviewPage(frame: Frame, all: Summary[], query: Query, clean: Clean): Promise<Page> {
  const runs = all.filter(({ repository }) => !query.repository || repository === query.repository);
  const stats = statsOf(runs, query.days === 'all' ? undefined : Number(query.days));
  const lists = LISTS.map(async ({ name, title, has }) => {
    const listed = runs.filter(has);
    if (listed.length === 0) return '';
    const page = Math.min(query[name], Math.ceil(listed.length / PER_PAGE));
    const [start, end] = [(page - 1) * PER_PAGE, Math.min(page * PER_PAGE, listed.length)];
    const turn = (to: number, label: string): Html => {
      const search = Object.entries({ ...query, [name]: to }).map(([key, value]) => [key, String(value)]);
      return html`<a href="?${new URLSearchParams(search as [string, string][]).toString()}#${name}">${label}</a>`;
    };
    const pager = html`<span class="row">${listed.length > PER_PAGE && `${start + 1}–${end} of `}${listed.length}
      ${page > 1 && turn(page - 1, 'Newer')} ${end < listed.length && turn(page + 1, 'Older')}</span>`;
    const rows = (await clean(listed.slice(start, end))).map((run) => rowOf(frame, run));
    return html`<div id="${name}">${card(title, html`<ul class="list runs">${rows}</ul>`, pager)}</div>`;
  });
  const period = PERIODS[query.days].toLowerCase();
  return {
    title: 'Runs',
    refreshSeconds: 5,
    body: html`
      <div class="row apart"><h1>Runs</h1>${filters([...new Set(all.map(({ repository }) => repository))].sort(), query)}</div>
      ${tiles({
        Running: stats.working,
        Waiting: stats.waiting,
        [`Runs, ${period}`]: stats.runs.toLocaleString('en'),
        [`Cost, ${period}`]: dollars(stats.usd),
      })}
      ${charts(stats.tiers)}
      ${await Promise.all(lists)}
      ${runs.length === 0 && html`<div class="card">${empty('No runs to show. One appears here as soon as it starts.')}</div>`}`,
  };
}
