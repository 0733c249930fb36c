import { visibleText } from '../../../domain/text/visible-text.ts';
import type { Host, PhaseContext } from '../host.ts';
import { notesIn } from '../messages.ts';
import type { Conversation, Remark } from '../state/conversation.ts';
import { isPhase, type Work } from '../state/work.ts';
import { section } from './describe.ts';

/** For a role that may not see the held-out tests. */
export interface Censor {
  paths: readonly string[];
  redact(text: string): string;
}

const HELD_OUT = '[held out]';
/** A shorter line could be anybody's. */
const TELLING_LENGTH = 12;

/** The phases in which neither a role nor a gate reads the held-out tests. */
const OPEN_PHASE =
  /^### Failure Phase\s+`(?:contract|contract-review|interview|research|execute|implement|review-impl|e2e-evaluate)`/m;

/** The parts of a Handoff Document in which the tester's side speaks freely. No search for quotations would do there. */
function sealedPartOf({ kind, body }: Remark): string | undefined {
  if (kind !== 'ours' || !/^### Failure Phase$/m.test(body)) return undefined;
  const start = body.indexOf('### History');
  const end = OPEN_PHASE.test(body)
    ? body.indexOf('\n### Root Cause Hypothesis')
    : body.lastIndexOf('\n### Current State');
  return body.slice(Math.max(start, 0), end > start ? end : undefined);
}

const unquoted = (line: string): string => line.replace(/^[>\s]+/, '').trim();

/** A maintainer's own words stay whole, but not what they repeat of ours. */
function censored(remarks: readonly Remark[], { paths, redact }: Censor, beside: readonly Remark[]): Remark[] {
  const linesOf = (texts: string[]): Set<string> =>
    new Set(texts.flatMap((text) => text.split('\n').map(unquoted)).filter(({ length }) => length >= TELLING_LENGTH));
  const all = [...beside, ...remarks];
  const sealed = linesOf(all.flatMap((remark) => sealedPartOf(remark) ?? []));
  const ours = linesOf(all.flatMap(({ kind, body }) => (kind === 'ours' ? body : [])));
  const safeLine = (line: string): string => {
    if (sealed.has(unquoted(line))) return `> ${HELD_OUT}`;
    return /^\s*>/.test(line) || ours.has(unquoted(line)) ? redact(line) : line;
  };
  return remarks.map((remark) => {
    const { kind, body, path } = remark;
    const heading = remark.heading && redact(remark.heading);
    if (path && paths.includes(path)) return { ...remark, heading, body: HELD_OUT };
    const part = sealedPartOf(remark);
    const open = part
      ? body.replace(part, '[The rounds are left out here, since they may tell of held-out tests.]\n')
      : body;
    const safe = kind === 'ours' ? open : open.split('\n').map(safeLine).join('\n');
    return { ...remark, heading, body: kind ? redact(safe) : safe };
  });
}

function describeRemark({ author, body, kind, heading = `Comment by ${author}` }: Remark): string {
  if (kind === 'gap') return `[${body}]`;
  const text = kind === 'code' ? body : visibleText(body).trim();
  // The bar keeps such text from passing for a maintainer's comment.
  return `${heading}:\n${kind ? text.replace(/^/gm, '| ') : text}`;
}

/** `beside` is the rest of what was said, from which these may quote. */
export const describeRemarks = (remarks: readonly Remark[], censor?: Censor, beside: readonly Remark[] = []): string =>
  (censor ? censored(remarks, censor, beside) : remarks).map(describeRemark).join('\n\n');

const INTRODUCTION =
  'What has been said, oldest first. Use it to understand what is asked of you now; older requests may be done or withdrawn. Lines behind a bar are not a maintainer’s words. If a request rests on something that is marked as left out, say so, and do not guess at it.';

/** A section of a brief. Work that has a `conversation` gets this, and the images, in each of its briefs. */
export function describeConversation(
  conversation: Conversation | undefined,
  censor?: Censor,
  beside: readonly Remark[] = [],
): string {
  const text = describeRemarks(conversation?.comments ?? [], censor, beside);
  // It was bounded when it was read.
  return section('conversation', text && `${INTRODUCTION}\n\n${text}`, Infinity);
}

/** Reads what has been said since the Story was frozen: on its issue, and on the work's pull request. */
export async function withConversation<State extends Work>(host: Host, work: State): Promise<State> {
  const { story, pullRequest, config } = work;
  const known = [...new Set([story.issue, pullRequest?.number].flatMap((number) => number ?? []))];
  const after = Math.max(0, ...story.comments.map(({ id }) => id ?? 0));
  const parts: Conversation[] = [];
  for (const number of known) {
    const part = await host.conversation({ number, known, ...(number === story.issue && { after }) }, config);
    const place: Remark = { author: '', kind: 'gap', body: `On #${number}` };
    if (part.comments.length > 0) parts.push({ ...part, comments: [place, ...part.comments] });
  }
  const conversation = {
    comments: parts.flatMap(({ comments }) => comments),
    images: parts.flatMap(({ images }) => images),
    warnings: parts.flatMap(({ warnings }) => warnings),
  };
  return { ...work, conversation, hasUnread: undefined };
}

/** Reads it again if a person has replied or left a note. Ending or handing off the work must not depend on that. */
export async function withUnread<State extends Work>({ host, run }: PhaseContext, work: State): Promise<State> {
  const notesRead = notesIn(run).length;
  const hasNews = work.hasUnread || notesRead > (work.notesRead ?? 0);
  return hasNews && !isPhase(run.phase, 'hand-off', 'leave') ? withConversation(host, { ...work, notesRead }) : work;
}
