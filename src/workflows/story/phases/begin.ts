import { Problem } from '../../../domain/problem.ts';
import { keysOf } from '../../../domain/story/identity.ts';
import { readStories } from '../../../domain/story/story.ts';
import { oneLine } from '../../../domain/text/text.ts';
import { visibleText } from '../../../domain/text/visible-text.ts';
import type { Step } from '../../../engine/workflow.ts';
import type { Source } from '../../kit/state/source.ts';
import { type Assignment, Work } from '../../kit/state/work.ts';
import type { RegisteredCommand } from '../../kit/table.ts';
import { homeOf } from '../backlog.ts';
import type { StoryRun } from '../state.ts';

/** A set is taken as one text, since only `/generate` works through its Stories one by one. */
function assignmentOf(source: Source): Assignment {
  const { stories, isSet } = readStories(source);
  const [own] = isSet ? [] : stories;
  const title = own?.title ?? oneLine(visibleText(source.title));
  const { issue, isPull, comments, images } = source;
  return {
    id: own?.id ?? (issue ? `#${issue}` : title),
    keys: own && keysOf(own, { ...homeOf(source), isMember: false }),
    metUnticked: [],
    title,
    body: own?.body ?? visibleText(source.body),
    items: stories.flatMap(({ items }) => items),
    dependsOn: [],
    issue,
    isPull,
    isLast: !isSet && !isPull && source.subIssues.length === 0,
    specReference: source.path ?? null,
    finishedTickets: [],
    comments,
    images,
  };
}

/** A Story that is split into sub-issues has its items there. */
function withSubIssues(story: Assignment, { subIssues }: Source): Assignment {
  if (subIssues.length === 0) return story;
  const parts = subIssues.flatMap((issue) => readStories(issue).stories);
  const own = story.items.filter(({ text }) => text !== story.title);
  const body = [story.body, ...parts.map((part) => `## ${part.title}\n\n${part.body}`)].join('\n\n');
  return { ...story, body, items: [...own, ...parts.flatMap(({ items }) => items)] };
}

function storyFor({ reads }: RegisteredCommand, source: Source): Assignment {
  if (reads === 'sub-issues too') return withSubIssues(assignmentOf(source), source);
  if (reads !== 'nothing') return assignmentOf(source);
  // It is about the repository, so nothing that the issue says is read.
  const title = 'The repository’s environment';
  return { ...assignmentOf({ ...source, title, body: '', comments: [], images: [] }), id: title };
}

/** Starts any workflow but `/generate`, as the run's one child. */
export function beginWorkflow(
  run: StoryRun,
  command: RegisteredCommand,
  setting: Pick<Work, 'base' | 'config'>,
): Step<StoryRun, 'sprint'> {
  const { source, advice, request } = run;
  const story = storyFor(command, source);
  if (command.ifEmpty && !request.text && !story.body.trim()) throw new Problem(command.ifEmpty);
  const work = Work.parse({ ...setting, request, story, advice, warnings: source.warnings });
  const { id, title, issue } = story;
  const state = { ...run, current: { id, title, issue }, advice: [], escalation: undefined };
  return { to: 'sprint', state, children: [{ workflow: command.workflow, state: work }] };
}
