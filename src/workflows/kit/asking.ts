import type { MessageResult, Phase, Step } from '../../engine/workflow.ts';
import type { PhaseContext } from './host.ts';
import { waitForPerson } from './messages.ts';
import { known, type Question, type Work, workReplies } from './state/work.ts';

/** What each reply does, by its word. */
export type Effects<State> = Record<string, (state: State, text: string, advice?: string) => MessageResult<State>>;

export const waitFor = <State>(
  repliesOf: (state: State, phase: string) => string[],
  effects: Effects<State>,
): Phase<State, PhaseContext> =>
  waitForPerson(repliesOf, (state, { word, text, advice }) => effects[word]?.(state, text, advice) ?? {});

export const advised = <State extends Work>(work: State, text: string): State =>
  text
    ? {
        ...work,
        advice: [...work.advice, text],
        ...(work.escalation?.phase === 'prepare' && { setupAdvice: [...(work.setupAdvice ?? []), text] }),
      }
    : work;

function retry<State extends Work>(work: State, text: string): MessageResult<State> {
  const { phase, kind, reason } = known(work, 'escalation');
  const failures = kind === 'rounds' ? { ...work.failures, [phase]: 0 } : work.failures;
  const grants = work.grants + (kind === 'budget' ? 1 : 0);
  // The next fork is a fresh conversation, and would get an answer without its question.
  const asked = kind === 'blocked' ? [...work.asked, { phase, text: reason }] : work.asked;
  return { step: { to: 'retry', state: { ...advised(work, text), failures, grants, asked } } };
}

/** The replies that every Handoff Document takes. */
export const escalationEffects = <State extends Work>(): Effects<State> => ({
  '/escalate retry': retry,
  '/escalate skip': (work) => ({ step: { to: 'leave', state: { ...work, outcome: 'skipped' } } }),
  '/escalate abort': (work) => ({ step: { to: 'leave', state: { ...work, outcome: 'aborted' } } }),
});

export const ask = <State extends Work>(work: State, question: Question): Step<State> => ({
  to: 'question',
  state: { ...work, question },
});

function answer<State extends Work>(work: State, given: string | undefined): MessageResult<State> {
  const { text, recommended = '', back, approved = back } = known(work, 'question');
  const answered = [...work.answered, { question: text, answer: given ?? recommended }];
  return { step: { to: given === undefined ? approved : back, state: { ...work, answered, question: undefined } } };
}

export const waitForAnswer = <State extends Work>(): Phase<State, PhaseContext> =>
  waitFor<State>(workReplies, {
    '/sprint answer': answer,
    '/sprint approve': (work, text) => answer(advised(work, text), undefined),
  });
