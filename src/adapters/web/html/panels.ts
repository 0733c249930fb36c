import { html } from 'hono/html';
import type { Usage } from '../../../domain/usage.ts';
import { BLOB_DAYS } from '../../../engine/ports.ts';
import { counted } from '../../../gates/runtime/words.ts';
import { cost } from '../../../workflows/kit/views/parts.ts';
import type { Diff } from '../data/changes.ts';
import type { RunDetails } from '../data/details.ts';
import { dollars, tokens } from '../data/words.ts';
import { childrenOf } from './children.ts';
import type { Frame, Html } from './layout.ts';
import { card, diff, empty, fold } from './parts.ts';
import { forkPath } from './sidebar.ts';

const MAX_OPEN_LINES = 300;

/** Each diff is that of `run`, or of one of its children. */
export function changesPanel(run: RunDetails, diffs: readonly Diff[]): Html {
  if (diffs.length === 0) {
    return html`<div class="card">${empty(`No changes to show. A diff appears when a phase has changed files, and is kept for ${BLOB_DAYS} days after the run ends.`)}</div>`;
  }
  return html`${diffs.map((each) => diffCard(run, each))}`;
}

function diffCard(run: RunDetails, { runId, files }: Diff): Html {
  const child = childrenOf(run).find(({ id }) => id === runId);
  const folds = files.map(({ path, added, removed, lines }) =>
    fold(
      `file-${runId}-${encodeURIComponent(path)}`,
      html`<code>${path}</code><span class="count pass">+${added}</span><span class="count fail">−${removed}</span>`,
      lines.length > 0 ? diff(lines) : empty('It is binary or empty, or the diff is too long to keep.'),
      lines.length <= MAX_OPEN_LINES,
    ),
  );
  const body = html`<div class="inside stack">${folds}</div>`;
  const hasHeldOut = run.forks.some(({ isSealed }) => isSealed);
  const title = `${counted(files.length, 'file')} changed`;
  if (child) return card(`${title} by ${child.name}`, body, child.task);
  return card(title, body, hasHeldOut && 'Held-out tests are left out');
}

const figures = (usage: Usage): Html =>
  html`<td>${dollars(usage.usd)}</td><td>${usage.calls}</td>${[
    usage.input_tokens,
    usage.output_tokens,
    usage.cache_read_tokens,
    usage.cache_write_tokens,
  ].map((count) => html`<td>${tokens(count)}</td>`)}`;

export function costPanel(frame: Frame, run: RunDetails): Html {
  const row = (href: string, name: string, usage: Usage): Html =>
    html`<tr><th scope="row"><a href="${href}">${name}</a></th>${figures(usage)}</tr>`;
  const children = childrenOf(run);
  const columns = ['Spent by', 'Cost', 'Turns', 'Tokens in', 'Tokens out', 'Cache read', 'Cache write'];
  const table = html`<div class="scrolls" tabindex="0" role="group" aria-label="Cost by fork"><table>
    <thead><tr>${columns.map((name) => html`<th scope="col">${name}</th>`)}</tr></thead>
    <tbody>
      ${run.forks.map(({ key, role, usage }) => row(forkPath(frame, run, key), role, usage))}
      ${children.map((child) => row(`${frame.base}/runs/${child.id}/cost`, child.name, child.usage))}
    </tbody>
    <tfoot><tr><th scope="row">Total</th>${figures(run.usage)}</tr></tfoot>
  </table></div>`;
  return card('Cost', table, cost(run.usage));
}
