import type { ModelStandIn } from './model/server.ts';
import { type Fork, report } from './model/turns.ts';

const messageIn = (brief: string): string => /<message>\n(.*)\n<\/message>/s.exec(brief)?.[1] ?? '';

/** One sorter for all scenarios. Words that no test has listed are a request where that is offered, else not for us. */
export function scriptSorter(model: ModelStandIn) {
  const listed = new Map<string, string | Fork>();
  const script = model.script('Report which of the choices the message is.', {
    sorter: (request) => {
      const usual = /^- dev:/m.test(request.brief) ? 'dev' : 'not-for-us';
      const choice = listed.get(messageIn(request.brief)) ?? usual;
      return typeof choice === 'string' ? report({ choice }) : choice(request);
    },
  });
  return {
    /** Gives the words back, to be written. */
    as(choice: string | Fork, words: string): string {
      listed.set(words, choice);
      return words;
    },
    /** The briefs in which the words were the message. */
    briefsFor: (words: string): string[] =>
      script.forks().flatMap(({ brief }) => (messageIn(brief).includes(words) ? brief : [])),
  };
}
