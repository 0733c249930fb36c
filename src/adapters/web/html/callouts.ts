import { html, raw } from 'hono/html';
import MarkdownIt from 'markdown-it';
import type { RunDetails } from '../data/details.ts';
import type { Need } from '../data/need.ts';
import { span } from '../data/words.ts';
import type { Frame, Html } from './layout.ts';
import { prose } from './parts.ts';
import { roundBody, roundPath } from './rounds.ts';

/** True of every workflow. The comment that asks says more. */
const EFFECTS: Record<string, string> = {
  '/sprint approve': 'Go ahead as proposed',
  '/sprint answer': 'Add your answer after it',
  '/escalate retry': 'Try again. Add any advice after it',
  '/escalate resume': 'Go on from a fix that you pushed',
  '/escalate renegotiate': 'Ask for a new contract',
  '/escalate edit': 'Add a contract of your own after it',
  '/escalate force': 'Go on anyway',
  '/escalate skip': 'Leave this part out',
  '/escalate abort': 'End the run',
  '/revise': 'Ask for a change. Say which after it',
};

/** No HTML, links or images, so that whatever an ending quotes stays text. */
const markdown = new MarkdownIt('zero').enable(['backticks', 'emphasis', 'entity', 'escape', 'fence', 'list']);

const copyable = (text: string, effect: string | undefined): Html =>
  html`<li><code>${text}</code><button type="button" class="copy" aria-label="Copy ${text}">Copy</button><span class="quiet">${effect}</span></li>`;

function whereToReply({ issue, startedBy }: RunDetails, { url, isReview }: Need): Html | false {
  if (!issue) return false;
  const label = isReview ? 'Open the pull request' : url ? 'Reply to the comment' : `Reply on #${issue.number}`;
  const who = startedBy ? html`<b>${startedBy}</b>, who started it, or anyone` : 'anyone';
  return html`<p class="row"><a class="button primary" href="${url ?? issue.url}">${label}</a><span>It waits for ${who} with write access.</span></p>`;
}

function needCallout(frame: Frame, run: RunDetails, need: Need): Html {
  const { asker, behind } = need;
  const { failure } = run;
  const typed = (reply: string): string => (run.issue ? reply : `sprintwright reply ${run.family[0]?.id} "${reply}"`);
  return html`<section class="callout need stack tight ${need.isReview ? 'review' : 'waiting'}" id="need">
    <h2>${need.title}</h2>
    ${asker.id !== run.id && html`<p class="quiet">From <a href="${frame.base}/runs/${asker.id}">${asker.name}</a>: ${asker.title}</p>`}
    ${need.text && html`<p class="prose">${prose(need.text)}</p>`}
    ${failure && html`<div>${roundBody(failure.round, 'need')}<p><a href="${roundPath(frame, asker.id, failure.index)}">All rounds</a></p></div>`}
    ${
      behind
        ? html`<p>It takes a reply once <a href="${frame.base}/runs/${behind}">an earlier question</a> is answered.</p>`
        : html`<ul class="replies">${need.replies.map((reply) => copyable(typed(reply), EFFECTS[reply]))}</ul>${whereToReply(run, need)}`
    }
  </section>`;
}

/** What a reader must know first: what is wanted of them, why the run ended, or what it is doing. */
export function callouts(frame: Frame, run: RunDetails): Html {
  const { activity, need, ending, status, family } = run;
  const resume = copyable(`sprintwright resume ${family[0]?.id}`, 'Carry it on');
  const interrupted = html`<section class="callout need stack tight waiting" id="interrupted">
    <h2>No process is at work on this run</h2><ul class="replies">${resume}</ul></section>`;
  return html`${need && needCallout(frame, run, need)}
    ${status === 'interrupted' && interrupted}
    ${ending && html`<section class="callout ending ${status}" id="ending"><h2>${status === 'failed' ? 'Why it failed' : 'How it ended'}</h2>${raw(markdown.render(ending))}</section>`}
    ${activity && html`<p class="callout working prose" id="activity">${prose(activity.text)} <span class="quiet">for ${span(activity.ms)}</span></p>`}`;
}
