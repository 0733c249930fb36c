import { z } from 'zod';
import { Finding, Ruling } from '../../domain/verdict.ts';
import { isPhase, list } from '../kit/state/work.ts';
import { Sprint, type SprintPhase } from '../sprint/state.ts';
import { Kind, Part } from './roles/classifier.ts';

/** What one workstream that was not split came back with. */
export const Result = z.object({
  name: z.string(),
  kind: Kind,
  task: z.string(),
  summary: z.string(),
  /** `quote` is the cited line as the file has it. It is missing where there is no such place. */
  findings: list(z.object({ text: z.string(), place: z.string().optional(), quote: z.string().optional() })),
  commands: list(z.object({ command: z.string(), output: z.string() })),
  /** What was empty, when it only claims success. */
  hollow: z.string().optional(),
  isSkipped: z.boolean().optional(),
});
export type Result = z.infer<typeof Result>;

/** A workstream that came back with changed files. */
export const Change = Sprint.required({ contract: true, decision: true });
export type Change = z.infer<typeof Change>;

export const Dispatch = z.object({
  /** How often the request was split on the way to this run. */
  depth: z.int().default(0),
  /** A workstream's id, after those of the workstreams that it was split from. */
  name: z.string().optional(),
  kind: Kind.optional(),
  /** A workstream that its parent's classifier found to need no split. */
  isWhole: z.boolean().default(false),
  /** A workstream's task, or at the top what the last round left. */
  task: z.string().optional(),
  /** What a workstream is told of the request and of earlier work. */
  background: z.string().optional(),
  /** The first classification fixes these. */
  goal: z.string().optional(),
  criteria: list(z.string()),

  /** This round's workstreams. */
  parts: list(Part.extend({ status: z.enum(['pending', 'started', 'done', 'skipped']).default('pending') })),
  /** Changes that came back and are not merged yet. */
  arrived: list(Change),
  /** The gates are proving a merge, which needs none of the judges that follow them in a sprint. */
  isMerging: z.boolean().default(false),
  results: list(Result),
  /** How many of the results came in earlier rounds. */
  reviewed: z.int().default(0),
  review: z
    .object({
      ruling: z.enum(['ACHIEVED', 'PARTIAL', 'NOT_ACHIEVED']),
      summary: z.string(),
      criteria: z.array(Ruling),
      findings: list(Finding),
    })
    .optional(),
  /** Markdown, each a comment of its own. */
  notices: list(z.string()),
});
export type Dispatch = z.infer<typeof Dispatch>;

/** `/dev` and each of its workstreams. Their changes, once joined, are proved and shipped as one sprint's. */
export const Dev = Sprint.extend({ dev: Dispatch.prefault({}) });
export type Dev = z.infer<typeof Dev>;

export const withDev = <State extends Dev>(work: State, change: Partial<Dispatch>): State => ({
  ...work,
  dev: { ...work.dev, ...change },
});

export const withNotice = <State extends Dev>(work: State, notice: string): State =>
  withDev(work, { notices: [...work.dev.notices, notice] });

export const isTop = ({ dev }: Dev): boolean => dev.name === undefined;

export const successId = (index: number): string => `SC-${index + 1}`;

/** The first classification fixes it, and no change arrives before that. */
export const goalOf = (work: Dev): string => work.dev.goal ?? taskOf(work);

type Splitting = 'classify' | 'dispatch' | 'workstreams' | 'merge';
export type DevPhase = SprintPhase | Splitting | 'goal-review' | 'analyze' | 'investigate' | 'operate';
export const isDevPhase = isPhase<DevPhase>;

/** With no words after the command, the issue is the request. */
export const taskOf = (work: Dev): string => work.dev.task ?? (work.request.text || work.story.title);
