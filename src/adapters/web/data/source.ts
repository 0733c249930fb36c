import type { Engine } from '../../../engine/engine.ts';
import type { RestingSince } from '../../../engine/readings.ts';
import type { Run } from '../../../engine/run.ts';
import type { CommentView, WorkView } from '../../../workflows/kit/views/work.ts';
import type { Clean } from './clean.ts';

export interface Home {
  repository: string;
  issue?: { number: number; url: string };
}

/** Where runs are kept: the App's Redis, or this machine's files. */
export interface RunSource {
  engine: Pick<Engine, 'ids' | 'family' | 'store' | 'workflow'>;
  homeOf(run: Run): Home;
  /** What people were told, and how they can reply. */
  viewOf(family: readonly Run[]): Pick<WorkView, 'comments' | 'replies'>;
  /** Undefined until it is published. */
  commentUrl?(run: Run, comment: CommentView): Promise<string | undefined>;
  /** Whether a process is at work on a run. In the App some worker always will be. */
  isDriven?(rootId: string): Promise<boolean>;
  restingSince?(): Promise<RestingSince>;
  clean: Clean;
}
