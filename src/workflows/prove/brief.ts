import { issuesClosedBy } from '../../domain/issue-links.ts';
import { readStories, type StoryText } from '../../domain/story/story.ts';
import { blocksOf, LINE_BREAK } from '../../domain/text/markdown-blocks.ts';
import { oneLine } from '../../domain/text/text.ts';
import { visibleText } from '../../domain/text/visible-text.ts';
import { addedSignatures } from '../../gates/syntax/signatures.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { section } from '../kit/agents/describe.ts';
import type { Forge } from '../kit/host.ts';
import type { Assignment } from '../kit/state/work.ts';
import type { Prove } from './state.ts';

// All that the planner and the tester learn of a pull request.

const MAX_ISSUES = 5;
const MAX_SIGNATURES = 100;
/** A shorter line could be anybody's. */
const TELLING_LENGTH = 12;

/** A description may quote the change, as a diff or as plain code. */
export function withoutQuotedCode(description: string, added: ReadonlySet<string>): string {
  const lines = description.split(LINE_BREAK);
  for (const { kind, start, end, language, content } of blocksOf(description).toReversed()) {
    if (kind !== 'fence' && kind !== 'code') continue;
    const quoted = content.split('\n').map((line) => line.replace(/^[+-]/, '').trim());
    const isChange =
      /^(diff|patch)$/.test(language) || quoted.some((line) => line.length >= TELLING_LENGTH && added.has(line));
    if (isChange) lines.splice(start, end - start, '[A part of the change is left out here.]');
  }
  return lines.join('\n');
}

export const linkedIssuesIn = (description: string): number[] =>
  [...new Set(issuesClosedBy(visibleText(description)))].slice(0, MAX_ISSUES);

export function textOfIssues(issues: readonly StoryText[]): StoryText | undefined {
  const [first, ...others] = issues;
  if (!first) return undefined;
  const body = [first.body, ...others.map(({ title, body }) => `## ${title}\n\n${body}`)].join('\n\n');
  return { title: first.title, body: visibleText(body).trim() || first.title };
}

/** The issues that the pull request closes, or else its description. Comments are left out, since they quote code. */
export async function storyFor(
  forge: Forge | undefined,
  own: Assignment,
  added: ReadonlySet<string>,
): Promise<{ story: Assignment; origin: string }> {
  const bare = { ...own, issue: null, isPull: undefined, comments: [], images: [] };
  const unmet = (items: Assignment['items']): Assignment['items'] => items.map((item) => ({ ...item, met: false }));
  if (!own.isPull) return { story: { ...bare, items: unmet(own.items) }, origin: 'the Story' };
  const found = linkedIssuesIn(own.body).map((number) => forge?.findIssues(`#${number}`, { followsMoves: true }) ?? []);
  const issues = (await Promise.all(found)).flat();
  const text = textOfIssues(issues);
  if (!text) {
    // The boxes of a description are its author's checklist, and no Definition of Done.
    const items = [{ text: own.title, met: false }];
    return { story: { ...bare, body: withoutQuotedCode(own.body, added), items }, origin: 'the description' };
  }
  const items = unmet(issues.flatMap((issue) => readStories(issue).stories.flatMap((one) => one.items)));
  const id = issues.map(({ number }) => `#${number}`).join(', ');
  return { story: { ...bare, id, title: oneLine(visibleText(text.title)), body: text.body, items }, origin: id };
}

/** One whose every word is in the Story has been settled there. */
export async function openSignatures(
  repository: Repository,
  { base, head, paths }: { base: string; head: string; paths: string[] },
  { title, body }: Assignment,
): Promise<Prove['signatures']> {
  const wordsIn = (text: string): string[] => text.match(/[\p{L}\p{N}_$]+/gu) ?? [];
  const said = new Set(wordsIn(`${title} ${body}`));
  const open: Prove['signatures'] = [];
  for (const path of paths) {
    const [before, after] = [await repository.readFile(base, path), await repository.readFile(head, path)];
    for (const { name, text } of await addedSignatures(path, before, after)) {
      const words = wordsIn(text.slice(text.lastIndexOf(name))).filter((word) => word !== 'self');
      if (!words.every((word) => said.has(word))) open.push({ path, name, text });
    }
  }
  return open.slice(0, MAX_SIGNATURES);
}

const ABOUT_SIGNATURES =
  'The change declares these. Use one only where the Story needs a name and gives none. They say nothing of what is right.';

export const describeSignatures = ({ signatures }: Prove): string =>
  section(
    'new_public_names',
    signatures.length > 0
      ? [ABOUT_SIGNATURES, ...signatures.map(({ path, text }) => `${path}: ${text}`)].join('\n')
      : '',
  );
