import type { Config } from '../../../domain/config/config.ts';
import { oneLine } from '../../../domain/text/text.ts';
import { visibleText } from '../../../domain/text/visible-text.ts';
import type { Client } from '../api/client.ts';
import { isBot, steeringCheck } from '../inbound/access.ts';
import type { Post } from './posts.ts';

/** `authorised` is the author before the go-ahead, and `pointed-to` an outsider whom a maintainer brought in. */
export type Standing = 'ours' | 'maintainer' | 'authorised' | 'pointed-to' | 'outsider' | 'unchecked';
export type Judged = Post & { standing: Standing };

/** Each costs a request. */
const MAX_PEOPLE = 40;
/** A shorter quotation could be of anything. */
const TELLING_LENGTH = 12;

/** Asks once about each person: first about those who belong to the project, then about those who wrote last. */
export function standingCheck(client: Client, config: Config): (posts: Post[]) => Promise<Judged[]> {
  const maySteer = steeringCheck(client, config);
  const known = new Map<string | undefined, Standing>([[undefined, 'outsider']]);
  let asked = 0;
  return async (posts) => {
    known.set(await client.app.login(), 'ours');
    for (const { user } of posts.toReversed().sort((a, b) => Number(b.isAssociated) - Number(a.isAssociated))) {
      if (!user || known.has(user.login) || (!isBot(user) && ++asked > MAX_PEOPLE)) continue;
      known.set(user.login, (await maySteer(user)) ? 'maintainer' : 'outsider');
    }
    return posts.map((post) => ({ ...post, standing: known.get(post.user?.login) ?? 'unchecked' }));
  };
}

export const isLeftOut = ({ standing }: Judged): boolean => standing === 'outsider' || standing === 'unchecked';

const QUOTED = /^ {0,3}>.*$/gm;

/** The writer's own prose: nothing hidden, quoted or in code. */
export const proseOf = (body: string): string =>
  visibleText(body)
    .replace(/^ {0,3}(`{3,}|~{3,})[\s\S]*?(?:^ {0,3}\1|(?![\s\S]))/gm, '')
    .replace(QUOTED, '')
    .replace(/`[^`\n]*`/g, '');

/**
 * Brings in what a maintainer quotes, links to, or names the author of, unless it was written or edited afterwards.
 * `description` is the issue's own text, a quotation of which points to nobody who repeats it.
 */
export function withPointedTo(posts: Judged[], description: string): Judged[] {
  if (!posts.some(isLeftOut)) return posts;
  const wordsOf = (body: string): string => oneLine(visibleText(body).replace(QUOTED, ''));
  const inside = [description, ...posts.filter((post) => !isLeftOut(post)).map(({ body }) => body)].map(wordsOf);
  const pointers = posts
    .filter(({ standing }) => standing === 'maintainer')
    .map(({ body, at }) => {
      const prose = proseOf(body);
      const quotes = (visibleText(body).match(QUOTED) ?? []).map((line) => oneLine(line.replace(/^[>\s]+/, '')));
      return {
        at,
        names: new Set(prose.toLowerCase().match(/(?<![\w/])@[a-z\d][\w-]*(?![\w/-])/g)),
        links: new Set(prose.match(/(?<=#)(?:issuecomment-|pullrequestreview-|discussion_r|r)\d+/g)),
        quotes: quotes.filter((quote) => quote && !inside.some((words) => words.includes(quote))),
      };
    });
  return posts.map((post) => {
    if (!isLeftOut(post)) return post;
    const { anchor, user, editedAt } = post;
    const words = wordsOf(post.body);
    const isPointedTo = pointers.some(
      ({ at, names, links, quotes }) =>
        editedAt <= at &&
        (links.has(anchor) ||
          links.has(anchor.replace('discussion_', '')) ||
          names.has(`@${user?.login.toLowerCase().replace('[bot]', '')}`) ||
          quotes.some((quote) => quote === words || (quote.length >= TELLING_LENGTH && words.includes(quote)))),
    );
    return isPointedTo ? { ...post, standing: 'pointed-to' } : post;
  });
}
