import { html } from 'hono/html';
import { placeOf } from '../../../gates/mutants/candidates.ts';
import type { Probe } from '../../../gates/probes.ts';
import type { ClaimStatus, Proof } from '../../../workflows/sprint/proof/proof.ts';
import { probeTitle } from '../../../workflows/sprint/views/probes.ts';
import {
  headline,
  itemsTitle,
  NO_DOUBTS,
  shownBy,
  survivorOf,
  wordsFor,
} from '../../../workflows/sprint/views/proof.ts';
import type { RunDetails } from '../data/details.ts';
import { childrenOf, childrenPanel } from './children.ts';
import type { Frame, Html } from './layout.ts';
import { badge, card, empty, fold, prose } from './parts.ts';
import { commands, roundItem, saying } from './rounds.ts';

const TONES = { proved: 'pass', 'not-proved': 'idle', failed: 'fail' } as const;
const mark = (status: ClaimStatus): Html => badge(TONES[status], wordsFor(status));
const line = (text: string): Html => html`<li><p class="prose">${prose(text)}</p></li>`;
const listed = (title: string, items: Html[]): Html | false =>
  items.length > 0 && card(title, html`<ul class="list">${items}</ul>`);

function gateOf(result: Proof['gates'][number]): Html {
  const { gate, status, evidence } = result;
  return html`<li>
    <div class="row">${mark(status)}<h3>${gate}</h3></div>
    ${saying(result)}
    ${commands(`gate-${gate}`, evidence, status === 'failed')}
  </li>`;
}

const criterionOf = ({ id, kind, text, says, status, evidence }: Proof['criteria'][number]): Html =>
  html`<li>
    <div class="row">${mark(status)}<h3>${id}</h3></div>
    <p class="prose">${prose(says)}</p>
    ${evidence.map((seen) => html`<p class="prose quiet">${prose(seen)}</p>`)}
    ${kind === 'exec' && fold(`criterion-${id}`, html`Command`, html`<pre>${text}</pre>`)}
  </li>`;

const probeOf = (probe: Probe, index: number): Html =>
  html`<li><h3>${probeTitle(probe)}</h3>${commands(`probe-${index}`, [probe.before, probe.after], false)}</li>`;

function claimsOf(proof: Proof): Html {
  const { reason, digest, scores, items, criteria } = proof;
  const verdict = [headline(proof), reason, scores, proof.mutants, digest && `The proof’s digest is \`${digest}\`.`];
  const itemOf = (item: Proof['items'][number]): Html => line(`${item.text} (${shownBy(item, proof)})`);
  return html`${listed(
    'Proof',
    verdict.flatMap((text) => (text ? line(text) : [])),
  )}
    ${listed(
      'Read these lines first',
      proof.untested.map((hunk) => line(`\`${placeOf(hunk)}\`: ${survivorOf(hunk)}`)),
    )}
    ${listed('Acceptance criteria', criteria.map(criterionOf))}
    ${listed('Before and after', proof.probes?.map(probeOf) ?? [])}
    ${listed(itemsTitle(proof), items.map(itemOf))}`;
}

export function evidencePanel(frame: Frame, run: RunDetails): Html {
  const { proof } = run;
  const below =
    childrenOf(run).length > 0 && childrenPanel(frame, run, 'Evidence of the runs under this one', '/evidence');
  if (below && proof.gates.length === 0 && run.rounds.length === 0) return below;
  const whole = 'status' in proof ? proof : undefined;
  const doubts = proof.notProved.length === 0 && whole?.status === 'proved' ? [NO_DOUBTS] : proof.notProved;
  const shots = (whole ?? run).screenshots.map((name, index) => {
    const path = `${frame.base}/runs/${run.id}/${name}`;
    return html`<a href="${path}"><img src="${path}" alt="Screenshot ${index + 1}" loading="lazy"></a>`;
  });
  return html`${whole && claimsOf(whole)}
    ${listed('Not proved', doubts.map(line))}
    ${listed('Minor remarks', whole?.minorRemarks.map(line) ?? [])}
    ${listed('Gates', proof.gates.map(gateOf)) || card('Gates', empty('No gate has run on this work.'))}
    ${shots.length > 0 && card('Screenshots', html`<div class="inside shots">${shots}</div>`)}
    ${listed('Verdicts', run.rounds.map(roundItem))}
    ${below}`;
}
