import { html } from 'hono/html';
import { counted } from '../../../gates/runtime/words.ts';
import type { TierStats } from '../data/stats.ts';
import { decimal, dollars, percent } from '../data/words.ts';
import type { Html } from './layout.ts';
import { bar, card } from './parts.ts';

function chart(title: string, note: Html | string, rows: { tier: string; drawn: Html; figure: string }[]): Html {
  const items = rows.map(({ tier, drawn, figure }) => html`<li><span>${tier}</span>${drawn}<b>${figure}</b></li>`);
  return card(title, html`<div class="inside"><ul class="chart">${items}</ul><p class="quiet">${note}</p></div>`);
}

function means(tiers: readonly TierStats[], key: 'meanRounds' | 'meanUsd', format: typeof dollars) {
  const most = Math.max(...tiers.map((stats) => stats[key] ?? 0)) || 1;
  return tiers.map((stats) => ({
    tier: stats.tier,
    drawn: bar({ share: (stats[key] ?? 0) / most, tone: 'plain' }),
    figure: format(stats[key]),
  }));
}

export function charts(tiers: readonly TierStats[]): Html {
  const rates = tiers.map(({ tier, sprints, passed, helped, passRate }) => {
    const [alone = 0, withHelp = 0] = [passed - helped, helped].map((count) => count / (sprints || 1));
    const drawn = bar({ share: alone, tone: 'pass' }, { from: alone, share: withHelp, tone: 'waiting' });
    return { tier, drawn, figure: percent(passRate) };
  });
  const key = html`<span class="key pass">by itself</span> &nbsp; <span class="key waiting">after an escalation</span>`;
  const counts = tiers.map(({ tier, sprints }) => `${counted(sprints, 'sprint')} in ${tier}`).join(', ');
  return html`<div class="charts">
    ${chart('Pass rate', key, rates)}
    ${chart('Rounds per sprint', 'One, and one more for each failed verdict', means(tiers, 'meanRounds', decimal))}
    ${chart('Cost per sprint', counts, means(tiers, 'meanUsd', dollars))}
  </div>`;
}
