import { html } from 'hono/html';
import { counted } from '../../../gates/runtime/words.ts';
import { dotted } from '../../../workflows/kit/views/parts.ts';
import type { Relative, RunDetails } from '../data/details.ts';
import { dollars } from '../data/words.ts';
import type { Frame, Html } from './layout.ts';
import { badge, card, pullLink } from './parts.ts';

export const childrenOf = ({ id, family }: RunDetails): Relative[] => family.filter(({ parent }) => parent === id);

/** The runs that do a run's work. Each row leads to `tab` of its own run. */
export function childrenPanel({ base }: Frame, run: RunDetails, title: string, tab = ''): Html {
  const children = childrenOf(run);
  const rows = children.map(
    (child) => html`<li id="child-${child.id}">
      <div>
        <a class="title" href="${base}/runs/${child.id}${tab}">${child.task}</a>
        <div class="quiet">${dotted(child.name, child.tier, child.outcome ?? child.phase)}${child.pullRequest && html` · ${pullLink(child.pullRequest)}`}</div>
      </div>
      <span>${badge(child.status)}</span>
      <span class="quiet">${dollars(child.usage.usd)}</span>
    </li>`,
  );
  return card(title, html`<ul class="list runs children">${rows}</ul>`, counted(children.length, 'run'));
}
