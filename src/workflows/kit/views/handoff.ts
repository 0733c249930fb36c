import { stringify } from 'yaml';
import type { Usage } from '../../../domain/usage.ts';
import { counted } from '../../../gates/runtime/words.ts';
import { bullets, code, details, fence, prose, text } from '../../../markdown/markdown.ts';
import { commandOf, type Escalation, isPhase, type Round, storyName, type Work } from '../state/work.ts';
import { blocks, cost, evidenceBlock, findingList, sentence } from './parts.ts';

const MAX_ROUNDS = 24;

const EFFECTS: Record<string, string> = {
  '/escalate retry': 'Run the failed phase again. Add your advice or answer after it.',
  '/escalate resume': 'Push a fix to the branch first. The sprint goes on from its gates.',
  '/escalate renegotiate': 'Ask for a new contract. Add your advice after it.',
  '/escalate edit': 'Write the contract yourself.',
  '/escalate force': 'Go on anyway. The pull request will say so, and every other gate still applies.',
  '/escalate skip': 'Leave this Story, and go on to the next if there is one.',
  '/escalate abort': 'End the run. The ticket is open again, and the branch stays.',
};

const HINTS: Partial<Record<Escalation['kind'], string>> = {
  budget: '`/escalate retry` grants the budget once more, though never past the operator’s ceilings.',
  blocked: 'Reply with your answer, in plain words or after `/escalate retry`.',
  secrets: '`/escalate retry` has its author remove it or, once that path is allowed, goes on with the work as it is.',
  degraded: 'The last sprint showed these signs that the work is going stale. Look at it before the next one starts.',
};

interface Sections {
  command: string;
  names: string;
  escalation: Escalation;
  history: string;
  cause: string;
  state: string[];
  replies: string[];
  /** Where a reply does something else than it does in a sprint. */
  effects?: Record<string, string>;
  contract?: object;
}

export function handoffDocument({
  command,
  names,
  escalation,
  history,
  cause,
  state,
  replies,
  effects,
  contract,
}: Sections): string {
  const actions = replies.map((reply) => {
    const typed =
      reply === '/escalate edit' ? `${reply}\n${fence(stringify(contract, { lineWidth: 0 }), 'yaml')}` : reply;
    return `${effects?.[reply] ?? EFFECTS[reply]}\n${fence(typed)}`;
  });
  const reason =
    escalation.kind === 'degraded'
      ? bullets(escalation.reason.split('\n').map((sign) => sentence(sign)))
      : prose(escalation.reason);
  return blocks(
    `## ${command} Escalation`,
    names,
    `### Failure Phase\n\n${code(escalation.phase)}, round ${escalation.round}`,
    `### History\n\n${history || 'No round was finished.'}`,
    `### Root Cause Hypothesis\n\n${blocks(reason, cause, HINTS[escalation.kind])}`,
    `### Current State\n\n${bullets(state)}`,
    `### Recommended Action\n\n${bullets(actions)}`,
  );
}

function roundLine({ phase, round, verdict, summary, findings }: Round, failing: string): string {
  const word = verdict === 'fail' ? ` **${failing}**` : '';
  const why =
    verdict === 'fail' && findings.length > 0
      ? `\n${bullets(findings.slice(0, 3).map((finding) => sentence(finding.text, 300)))}`
      : '';
  return `${code(phase)} ${round}:${word} ${sentence(summary, 300)}${why}`;
}

export function historyOf({ history }: Work, failingWord: (phase: string) => string = () => 'FAIL'): string {
  return blocks(
    history.length > MAX_ROUNDS && `${counted(history.length - MAX_ROUNDS, 'earlier round')} not shown.`,
    bullets(history.slice(-MAX_ROUNDS).map((round) => roundLine(round, failingWord(round.phase)))),
  );
}

/** Code writes this from the rounds' findings, so it needs no model. */
export function hypothesis({ history, feedback }: Work, { kind, phase }: Escalation): string {
  const failures = history.filter((round) => round.phase === phase && round.verdict === 'fail');
  const [last, before] = [failures.at(-1), failures.at(-2)];
  if (kind !== 'rounds' || !last) return '';
  // A red gate fails on a command that passed.
  const evidence = (feedback?.evidence ?? []).filter(
    ({ exitCode, label }) => (exitCode !== 0 || isPhase(phase, 'red-test')) && !label.startsWith('held-out'),
  );
  const isSame = JSON.stringify([last.summary, last.findings]) === JSON.stringify([before?.summary, before?.findings]);
  return blocks(
    isSame && 'The last two rounds got the same verdict, so consider giving advice or asking for a new contract.',
    `**Round ${last.round}:** ${sentence(last.summary, 2000)}`,
    findingList(last.findings.slice(0, 10)),
    evidence.length > 0 && details('Output', blocks(...evidence.slice(-3).map(evidenceBlock))),
  );
}

export const spentLine = (usage: Usage): string => `Spent: ${cost(usage)} on ${counted(usage.calls, 'model call')}`;

/** For work that is no sprint. `state` says, a line each, what it has so far. */
export const workHandoff = (
  work: Work,
  escalation: Escalation,
  usage: Usage,
  { state, replies, effects }: Pick<Sections, 'state' | 'replies' | 'effects'>,
): string =>
  handoffDocument({
    command: commandOf(work),
    names: text(storyName(work.story)),
    escalation,
    history: historyOf(work),
    cause: hypothesis(work, escalation),
    state: [...state, spentLine(usage)],
    replies,
    effects: {
      '/escalate skip': 'End the run, and label the issue as skipped.',
      '/escalate abort': 'End the run.',
      ...effects,
    },
  });

/** A model has no use for the list of commands that ends a Handoff Document. */
export const withoutReplies = (comment: string): string => comment.replace(/\n### Recommended Action\n[\s\S]*/, '');
