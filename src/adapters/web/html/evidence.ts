import { html } from 'hono/html';
import { exitOf } from '../../../workflows/kit/views/parts.ts';
import type { ClaimStatus, Proof } from '../../../workflows/sprint/proof/proof.ts';
import { headline, itemsTitle, NO_DOUBTS, shownBy, wordsFor } from '../../../workflows/sprint/views/proof.ts';
import type { RunDetails } from '../data/details.ts';
import { SEALED, span } from '../data/words.ts';
import type { Frame, Html } from './layout.ts';
import { badge, card, empty, fold, prose } from './parts.ts';

const saying = ({ summary, sealed }: { summary: string; sealed?: boolean | undefined }): Html =>
  sealed ? html`<p class="quiet">${SEALED}</p>` : html`<p class="prose">${prose(summary)}</p>`;

const TONES = { proved: 'pass', 'not-proved': 'idle', failed: 'fail' } as const;
const mark = (status: ClaimStatus): Html => badge(TONES[status], wordsFor(status));
const line = (text: string): Html => html`<li><p class="prose">${prose(text)}</p></li>`;
const listed = (title: string, items: Html[]): Html | false =>
  items.length > 0 && card(title, html`<ul class="list">${items}</ul>`);

function gateOf(result: Proof['gates'][number]): Html {
  const { gate, status, evidence } = result;
  const commands = evidence.map((ran, index) =>
    fold(
      `gate-${gate}-${index}`,
      html`<code>${ran.label}</code><span class="quiet">${exitOf(ran)} · ${span(ran.durationMs)}</span>`,
      html`${[`$ ${ran.command}`, ran.stdout, ran.stderr].filter(Boolean).map((text) => html`<pre>${text}</pre>`)}`,
    ),
  );
  return html`<li>
    <div class="row">${mark(status)}<h3>${gate}</h3></div>
    ${saying(result)}
    <div class="stack tight">${commands}</div>
  </li>`;
}

const criterionOf = ({ id, kind, text, says, status, evidence }: Proof['criteria'][number]): Html =>
  html`<li>
    <div class="row">${mark(status)}<h3>${id}</h3></div>
    <p class="prose">${prose(says)}</p>
    ${evidence.map((seen) => html`<p class="prose quiet">${prose(seen)}</p>`)}
    ${kind === 'exec' && fold(`criterion-${id}`, html`Command`, html`<pre>${text}</pre>`)}
  </li>`;

function claimsOf(proof: Proof): Html {
  const { reason, digest, scores, items, criteria } = proof;
  const verdict = [headline(proof), reason, scores, digest && `The proof’s digest is \`${digest}\`.`];
  const itemOf = (item: Proof['items'][number]): Html => line(`${item.text} (${shownBy(item, proof)})`);
  return html`${listed(
    'Proof',
    verdict.flatMap((text) => (text ? line(text) : [])),
  )}
    ${listed('Acceptance criteria', criteria.map(criterionOf))}
    ${listed(itemsTitle(proof), items.map(itemOf))}`;
}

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
  const { proof } = run;
  const whole = 'status' in proof ? proof : undefined;
  const doubts = proof.notProved.length === 0 && whole?.status === 'proved' ? [NO_DOUBTS] : proof.notProved;
  const shots = (whole ?? run).screenshots.map((name, index) => {
    const path = `${base}/runs/${run.id}/${name}`;
    return html`<a href="${path}"><img src="${path}" alt="Screenshot ${index + 1}" loading="lazy"></a>`;
  });
  return html`${whole && claimsOf(whole)}
    ${listed('Not proved', doubts.map(line))}
    ${listed('Minor remarks', whole?.minorRemarks.map(line) ?? [])}
    ${listed('Gates', proof.gates.map(gateOf)) || card('Gates', empty('No gate has run on this work.'))}
    ${shots.length > 0 && card('Screenshots', html`<div class="inside shots">${shots}</div>`)}
    ${listed('Verdicts', run.rounds.map(roundOf))}`;
}
