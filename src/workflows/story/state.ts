import { z } from 'zod';
import { Request, Source } from '../kit/state/source.ts';
import { Escalation, escalateReplies, isPhase } from '../kit/state/work.ts';

/** An id alone names no Story, since two sub-issues or two files can have one. A part that is not known matches any. */
const Where = z.object({ issue: z.int().nullish(), specReference: z.string().nullish() });
const Item = Where.extend({ story: z.string(), text: z.string() });
const Named = Where.extend({ id: z.string(), issue: z.int().nullable() });
type Named = z.infer<typeof Where> & { id: string };

export const isSameStory = (one: Named, other: Named | undefined): boolean =>
  one.id === other?.id &&
  Where.keyof().options.every((key) => one[key] === undefined || other[key] === undefined || one[key] === other[key]);

export const isAbout = (item: z.infer<typeof Item>, story: Named): boolean =>
  isSameStory({ ...item, id: item.story }, story);

/** The run of one issue or Story file. Its sprints are its children. */
export const StoryRun = z.object({
  request: Request,
  source: Source,
  /** A GitHub login. */
  startedBy: z.string().optional(),
  /** The label to take off at the end. */
  label: z.string().optional(),
  /** The Story in hand, or the one that is proposed. */
  current: Named.extend({ title: z.string() }).optional(),
  /** A set's first pick was made by a person. */
  isConfirmed: z.boolean().default(false),
  /** Open pull requests that close the issue already: those that a person is asked about, and those they know of. */
  openPulls: z.array(z.int()).optional(),
  knownPulls: z.array(z.int()).optional(),
  skipped: z.array(Named).default([]),
  /** Stories that go on although a dependency is unfinished. */
  forced: z.array(z.string()).default([]),
  /** Items that need no further sprint: merged, found to be met, or left to a person. */
  settled: z.array(Item.extend({ how: z.enum(['merged', 'already_met', 'needs_person']) })).default([]),
  /** Tickets that no longer count, since a person reopened the issue that they had finished. */
  overruled: z.array(z.string()).optional(),
  toTick: z.array(z.string()).default([]),
  /** The next sprint would follow a merge, with no person asking for it. */
  followsMerge: z.boolean().default(false),
  signs: z.array(z.string()).default([]),
  advice: z.array(z.string()).default([]),
  escalation: Escalation.optional(),
  escalations: z.int().default(0),
  /** `text` is Markdown, and missing when the last sprint has said all there is to say. */
  ending: z.object({ status: z.enum(['done', 'stopped', 'failed']), text: z.string().optional() }).optional(),
});
export type StoryRun = z.infer<typeof StoryRun>;

export function storyReplies(story: StoryRun, phase: string): string[] {
  if (isPhase<StoryPhase>(phase, 'confirm'))
    return ['/sprint approve', ...escalateReplies({ skip: !story.request.workflow, abort: true })];
  if (!isPhase<StoryPhase>(phase, 'escalated')) return [];
  return escalateReplies({ retry: true, force: story.escalation?.kind === 'dependency', skip: true, abort: true });
}

export type StoryPhase = 'read' | 'confirm' | 'escalated' | 'sprint' | 'advance' | 'ended';
