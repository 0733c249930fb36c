import { Problem } from '../problem.ts';
import { halfWidth } from '../text/text.ts';
import { STORY_ID, storyId } from './id.ts';
import type { Line } from './lines.ts';
import { sectionsOn } from './sections.ts';

/** `&#1;` is an entity. */
const REFERENCE = String.raw`(?<![a-z0-9/&-])(?:(?:[\w-]{1,39}/[\w.-]{1,100})?#\d{1,9}|${STORY_ID})(?![a-z0-9])`;
const ADDRESS =
  /(?:\[[^[\]#]{0,200}\]\(|<)?https?:\/\/[\w.:-]{1,200}\/([\w-]+\/[\w.-]+)\/(?:issues|pull)\/(\d{1,9})[^\s,)>]*[)>]?/gi;
const REFERENCES = new RegExp(REFERENCE, 'gi');
const GLUE = String.raw`[\s*_\x60[\]:,;&+、]|\b(?:and|issues?|story|stories|pr)\b|と|\([^()]{0,200}\)`;
const NEXT_IN_LIST = new RegExp(`(?:${GLUE}){0,20}(${REFERENCE})`, 'giy');
const PHRASE = /(?<![a-z]|(?:not|n't|never|no longer) )(?:depends[ -]on|blocked[ -]by)(?![a-z])/gi;
const NOT_A_DEPENDENCY = /^\W*(?:none|no\b|n\/a|なし|blocks\b|blocking\b|related|see also)/i;

/** The references at the start of the text, up to the first word that is not part of a list. */
const leadingList = (text: string): string[] => [...text.matchAll(NEXT_IN_LIST)].map(([, found = '']) => found);

/** Code holds examples, unless it is no more than an id. */
const withoutExamples = (text: string): string => text.replace(/`[^`]*`/g, (span) => (span.includes(' ') ? '…' : span));

/** The address of a link that shows a number is a remark on that number. */
const asReference = (address: string, repository: string, number: string, at: number, text: string): string =>
  text[at - 1] === '(' ? address : `${repository}#${number}`;

const afterPhrases = (text: string): string[] => text.split(PHRASE).slice(1).flatMap(leadingList);

function listedIn(text: string): string[] {
  if (NOT_A_DEPENDENCY.test(text)) return [];
  const leading = leadingList(text);
  return leading.length > 0 ? leading : (text.match(REFERENCES) ?? []);
}

/** Story ids, `#numbers`, and `owner/name#numbers`, which is also what an issue's address becomes. */
export function dependenciesOf(lines: Line[]): string[] {
  const listed = new Set(sectionsOn('dependencies', lines).flatMap((section) => section.map(({ number }) => number)));
  const found = lines.flatMap(({ kind, number, text }) => {
    const said = kind === 'gherkin' ? '' : withoutExamples(halfWidth(text)).replace(ADDRESS, asReference);
    const phrased = afterPhrases(said);
    return listed.has(number) && phrased.length === 0 ? listedIn(said.replace(/^\W*dependencies/i, '')) : phrased;
  });
  return [...new Set(found.map((reference) => (reference.includes('#') ? reference : storyId(reference))))];
}

/** Throws a Problem that names each member of the first cycle it finds. */
export function refuseCycles(stories: readonly { id: string | null; dependsOn: string[] }[]): void {
  // An edge is taken off once it is walked, so the search is linear and needs no recursion.
  const unwalked = new Map(stories.map(({ id, dependsOn }) => [id ?? '', [...dependsOn]]));
  for (const start of unwalked.keys()) {
    const path = [start];
    const onPath = new Set(path);
    for (let at = path.at(-1); at !== undefined; at = path.at(-1)) {
      const next = unwalked.get(at)?.pop();
      if (next === undefined) {
        onPath.delete(at);
        path.pop();
      } else if (onPath.has(next)) {
        const cycle = [...path.slice(path.indexOf(next)), next].join(' → ');
        throw new Problem(`The dependencies form a cycle: ${cycle}. Remove one of them.`);
      } else {
        onPath.add(next);
        path.push(next);
      }
    }
  }
}
