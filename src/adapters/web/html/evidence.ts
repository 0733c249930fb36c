import { html } from 'hono/html';
import type { GateResult } from '../../../gates/proof/results.ts';
import { exitOf } from '../../../workflows/kit/views/parts.ts';
import type { RunDetails } from '../data/details.ts';
import { SEALED, span } from '../data/words.ts';
import type { Frame, Html } from './layout.ts';
import { badge, card, empty, fold, prose } from './parts.ts';

const saying = ({ summary, sealed }: { summary: string; sealed?: boolean | undefined }): Html =>
  sealed ? html`<p class="quiet">${SEALED}</p>` : html`<p class="prose">${prose(summary)}</p>`;

function gateOf(result: GateResult): Html {
  const { gate, passed, evidence, notProved } = result;
  const commands = evidence.map((ran, index) =>
    fold(
      `gate-${gate}-${index}`,
      html`<code>${ran.label}</code><span class="quiet">${exitOf(ran)} · ${span(ran.durationMs)}</span>`,
      html`${[`$ ${ran.command}`, ran.stdout, ran.stderr].filter(Boolean).map((text) => html`<pre>${text}</pre>`)}`,
    ),
  );
  return html`<li>
    <div class="row">${badge(passed ? 'pass' : 'fail')}<h3>${gate}</h3></div>
    ${saying(result)}
    ${notProved.map((doubt) => html`<p class="quiet">Not proved: ${prose(doubt)}</p>`)}
    <div class="stack tight">${commands}</div>
  </li>`;
}

const criterionOf = ({ id, kind, text, ruling }: RunDetails['criteria'][number]): Html =>
  html`<li>
    <div class="row">${ruling && badge(ruling.verdict)}<h3>${id}</h3></div>
    <p class="prose">${kind === 'exec' ? html`<code>${text}</code>` : prose(text)}</p>
    ${ruling && html`<p class="prose quiet">Tried by a model: ${prose(ruling.evidence)}</p>`}
  </li>`;

const roundOf = (round: RunDetails['rounds'][number]): Html =>
  html`<li>
    <div class="row">${badge(round.verdict)}<h3>${round.phase}</h3><span class="quiet">round ${round.round}</span></div>
    ${saying(round)}
    ${round.findings.map(
      ({ severity, path, line, text }) =>
        html`<p class="prose"><b>${severity}</b> ${path && html`<code>${path}${line && `:${line}`}</code> `}${prose(text)}</p>`,
    )}
  </li>`;

export function evidencePanel({ base }: Frame, run: RunDetails): Html {
  const listed = (title: string, items: Html[]): Html | false =>
    items.length > 0 && card(title, html`<ul class="list">${items}</ul>`);
  const shots = run.screenshots.map((name, index) => {
    const path = `${base}/runs/${run.id}/${name}`;
    return html`<a href="${path}"><img src="${path}" alt="Screenshot ${index + 1}" loading="lazy"></a>`;
  });
  return html`${listed('Gates', run.gates.map(gateOf)) || card('Gates', empty('No gate has run.'))}
    ${shots.length > 0 && card('Screenshots', html`<div class="inside shots">${shots}</div>`)}
    ${listed('Acceptance criteria', run.criteria.map(criterionOf))}
    ${listed('Verdicts', run.rounds.map(roundOf))}`;
}
