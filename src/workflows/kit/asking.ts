import { spell } from '../../domain/commands/commands.ts';
import type { MessageResult, Step } from '../../engine/workflow.ts';
import { bodyOf, isCommand } from './messages.ts';
import type { Waiting } from './phase.ts';
import { isPhase, type Question, type Work, workReplies } from './state/work.ts';
import { type DynamicPhase, dynamic, type Table } from './table.ts';
import { answers } from './views/answers.ts';

/** What each reply does, by its word. */
export type Effects<State, To extends string> = Record<
  string,
  (state: State, text: string, advice?: string) => MessageResult<State, To>
>;

export const waitFor = <State, To extends string>(
  repliesOf: Replies<State>,
  effects: Effects<State, To>,
): Waiting<State, State, To> =>
  waitForPerson(repliesOf, (state, { word, text, advice }) => effects[word]?.(state, text, advice) ?? {});

/** A long suite is measured while the planner works, so the environment can also fail in that phase. */
const mayConcernSetup = ({ escalation, baseline }: Work): boolean =>
  isPhase(escalation?.phase, 'prepare') || (isPhase(escalation?.phase, 'contract') && !baseline);

/** Even a bare reply may follow comments that say what to do. */
export const advised = <State extends Work>(work: State, text: string): State => ({
  ...work,
  hasUnread: true,
  ...(text && {
    advice: [...work.advice, text],
    ...(mayConcernSetup(work) && { setupAdvice: [...(work.setupAdvice ?? []), text] }),
  }),
});

function retry<State extends Work>(work: State, text: string): MessageResult<State, 'retry'> {
  if (!work.escalation) return {};
  const { phase, kind, reason } = work.escalation;
  const failures = kind === 'rounds' ? { ...work.failures, [phase]: 0 } : work.failures;
  const grants = work.grants + (kind === 'budget' ? 1 : 0);
  // The next fork is a fresh conversation, and would get an answer without its question.
  const asked = kind === 'blocked' ? [...work.asked, { phase, text: reason }] : work.asked;
  return { step: { to: 'retry', state: { ...advised(work, text), failures, grants, asked } } };
}

/** The replies that every Handoff Document takes. */
export const escalationEffects = <State extends Work>(): Effects<State, 'retry' | 'leave'> => ({
  '/escalate retry': retry,
  '/escalate skip': (work) => ({ step: { to: 'leave', state: { ...work, outcome: 'skipped' } } }),
  '/escalate abort': (work) => ({ step: { to: 'leave', state: { ...work, outcome: 'aborted' } } }),
});

/** The answer leads on to `back` or `approved`, so the asking phase's row lists those too. */
export const ask = <State extends Work, Back extends string>(
  work: State,
  question: Question & { back: Back; approved?: Back },
): Step<State, 'question' | Back> => ({
  to: 'question',
  state: { ...work, question },
});

function answer<State extends Work>(work: State, given: string | undefined): MessageResult<State, DynamicPhase> {
  if (!work.question) return {};
  const { text, recommended = '', back, approved = back } = work.question;
  const answered = [...work.answered, { question: text, answer: given ?? recommended }];
  return {
    step: {
      to: dynamic(given === undefined ? approved : back),
      state: { ...work, answered, question: undefined, hasUnread: true },
    },
  };
}

export const waitForAnswer = <State extends Work>(): Waiting<State, State, DynamicPhase> =>
  waitFor<State, DynamicPhase>(workReplies, {
    '/sprint answer': answer,
    '/sprint approve': (work, text) => answer(advised(work, text), undefined),
  });

export interface Reply {
  /** As `spell` gives it: `/escalate retry`. */
  word: string;
  text: string;
  /** Words beside a `text` that is no advice itself. */
  advice?: string | undefined;
}

/** The commands that answer what a run is waiting for. */
export type Replies<State> = (state: State, phase: string, table: Table) => string[];

/** The one way to wait for a person: a Handoff Document, an approval or a question. */
export function waitForPerson<State, To extends string>(
  repliesOf: Replies<State>,
  act: (state: State, reply: Reply) => MessageResult<State, To>,
): Waiting<State, State, To> {
  return {
    kind: 'wait',
    onMessage(state, message, run, table) {
      const body = bodyOf(message);
      if (!isCommand(body) || !repliesOf(state, run.phase, table).includes(spell(body))) return undefined;
      // GitHub stamps comments in whole seconds.
      if (message.at < Math.floor(run.enteredAt / 1000) * 1000) return { answer: answers.tooEarly(spell(body)) };
      const reply = { word: spell(body), text: body.text, advice: 'advice' in body ? body.advice : undefined };
      return { answer: answers.accepted(reply.word), ...act(state, reply) };
    },
  };
}
