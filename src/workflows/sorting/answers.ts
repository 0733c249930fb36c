import { spell } from '../../domain/commands/commands.ts';
import { bullets, code, prose } from '../../markdown/markdown.ts';
import { blocks } from '../kit/views/parts.ts';
import { type Choice, choicesIn, commandFor, REPLIES, type Situation } from './choices.ts';

const TAKEN_AS: Partial<Record<Choice, string>> = {
  answer: 'Taken as your answer to the question.',
  approve: 'Taken as your approval.',
  retry: 'Taken as a request to try again, with your words as the answer or advice.',
  resume: 'Taken as a request to go on from what you pushed.',
  renegotiate: 'Taken as a request for a new contract, with your words as advice.',
  note: 'Taken as advice for the work under way.',
  revise: 'Taken as a request for a revision.',
  generate: 'Taken as a request to do this issue, as with `/generate`.',
  dev: 'Taken as a request for work, as with `/dev`.',
};

const USES: Partial<Record<Choice, string>> = {
  answer: 'and your answer',
  approve: 'to go ahead',
  retry: 'and your answer or advice',
  resume: 'once you have pushed a fix',
  renegotiate: 'and what the contract should say',
  note: 'and your advice',
  status: 'to see where the work is',
  question: 'and your question',
  revise: 'and the change that you want',
  generate: 'to have this issue done',
  dev: 'and any other request',
};

const commandsFor = (situation: Situation): string =>
  bullets(
    choicesIn(situation).flatMap((choice) =>
      choice === 'needs-command' || choice === 'not-for-us'
        ? []
        : `${code(spell(commandFor(choice, '')))} ${USES[choice]}`,
    ),
  );

/** What is said of words that held no command. */
export const plainAnswers = {
  takenAs: (choice: Choice): string | undefined => TAKEN_AS[choice],
  late: (): string => 'Another reply came first and was taken as the answer, so yours is passed on as advice.',
  needsCommand({ asked }: Situation): string {
    const own = (asked?.replies ?? []).filter((reply) => !Object.values(REPLIES).includes(reply));
    const commands = [...own, '/sprint stop'].map((reply) => code(reply)).join(', ');
    return `Nothing was changed: stopping, aborting, skipping and forcing each need their command. Here those are ${commands}.`;
  },
  nothingAsked: (situation: Situation): string =>
    blocks('That reads as no request or answer, so nothing was done. If it was one, write:', commandsFor(situation)),
  notSorted: (situation: Situation, why: string): string =>
    blocks(
      'Nothing was done, because your words could not be read as a request. A command needs no such reading, so write:',
      commandsFor(situation),
      prose(why),
    ),
};
