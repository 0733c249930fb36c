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
import { badge, card, empty, pullLink, tiles, when } from './parts.ts';

const PER_PAGE = 20;
const PERIODS = { '7': 'Last 7 days', '30': 'Last 30 days', all: 'All time' };
const pageNumber = z.coerce.number().int().positive().catch(1);

export const OverviewQuery = z.object({
  repository: z.string().catch(''),
  days: z.enum(['7', '30', 'all']).catch('30'),
  working: pageNumber,
  waiting: pageNumber,
  review: pageNumber,
  ended: pageNumber,
});
type Query = z.infer<typeof OverviewQuery>;

const LISTS = { waiting: 'Needs you', review: 'In review', working: 'Running', ended: 'Ended' };
type List = keyof typeof LISTS;

/** One workstream can be stuck while others work. */
function listOf(run: Summary): List {
  if (hasEnded(run)) return 'ended';
  if (run.need?.isReview) return 'review';
  return run.need || run.status !== 'working' ? 'waiting' : 'working';
}

function stateOf(run: Summary): Html {
  const list = listOf(run);
  if (list === 'waiting') return badge('waiting', run.need?.title ?? run.status);
  if (list === 'review') return badge('review', 'in review');
  return badge(run.status, run.phase === 'ended' || run.status === 'failed' ? run.status : run.phase);
}

function rowOf({ base }: Frame, run: Summary): Html {
  const { command, task, startedBy } = run;
  const place = `${run.repository}${run.issue ? ` #${run.issue}` : ''}`;
  return html`<li id="run-${run.id}">
    <div>
      <a class="title" href="${base}/runs/${run.whole}">${command && html`<code>${command}</code> `}${task ?? run.title}</a>
      <div class="quiet">${dotted(place, run.tier, startedBy && `started by ${startedBy}`)}${run.pullRequests.map((pull) => html` · ${pullLink(pull)}`)}</div>
    </div>
    <span>${stateOf(run)}</span>
    <span class="quiet">${dollars(run.usd)}</span>
    <span class="quiet">${when(run.movedAt)}</span>
  </li>`;
}

function filters(repositories: string[], query: Query): Html {
  const options = (labels: [string, string][], chosen: string): Html[] =>
    labels.map(([value, label]) => html`<option value="${value}" ${value === chosen && 'selected'}>${label}</option>`);
  const places = repositories.map((name): [string, string] => [name, name]);
  return html`<form class="row filters">
    <select name="repository" aria-label="Repository">${options([['', 'All repositories'], ...places], query.repository)}</select>
    <select name="days" aria-label="Period of the figures">${options(Object.entries(PERIODS), query.days)}</select>
    <button>Show</button>
  </form>`;
}

export async function overviewPage(frame: Frame, all: Summary[], query: Query, clean: Clean): Promise<Page> {
  const runs = all.filter(({ repository }) => !query.repository || repository === query.repository);
  const stats = statsOf(runs, query.days === 'all' ? undefined : Number(query.days));
  const inList = (name: List): Summary[] => runs.filter((run) => listOf(run) === name);
  const list = async (name: List) => {
    const listed = inList(name);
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
    return html`<div id="${name}">${card(LISTS[name], html`<ul class="list runs">${rows}</ul>`, pager)}</div>`;
  };
  const period = PERIODS[query.days].toLowerCase();
  return {
    title: 'Runs',
    refreshSeconds: 5,
    body: html`
      <div class="row apart"><h1>Runs</h1>${filters([...new Set(all.map(({ repository }) => repository))].sort(), query)}</div>
      ${runs.length === 0 && html`<div class="card">${empty('No runs to show. One appears here as soon as it starts.')}</div>`}
      ${await Promise.all([list('waiting'), list('review'), list('working')])}
      ${tiles({
        [LISTS.waiting]: inList('waiting').length,
        [LISTS.working]: inList('working').length,
        [`Runs, ${period}`]: stats.runs.toLocaleString('en'),
        [`Cost, ${period}`]: dollars(stats.usd),
      })}
      ${charts(stats.tiers)}
      ${await list('ended')}`,
  };
}
