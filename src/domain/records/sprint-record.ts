import { z } from 'zod';
import { Tier } from '../tier.ts';
import { readRecord, writeRecord } from './records.ts';

/** Other tools write these too, so only what names the sprint is required. */
export const SprintRecord = z.looseObject({
  sprint_id: z.string(),
  ticket_id: z.string(),
  story_id: z.string().nullish(),
  tier: Tier,
  cold_start_override: z.boolean().optional(),
  manual_force: Tier.nullish(),
  started_at: z.string().optional(),
  completed_at: z.string().nullish(),
  /** Rounds by phase. */
  iterations: z.record(z.string(), z.number()).optional(),
  verdict: z.enum(['PASS', 'ESCALATED']),
  affected_files: z.array(z.string()).optional(),
  post_mortem_executed: z.boolean().optional(),
  gotcha_entries_added: z.array(z.string()).optional(),
  proof: z.unknown().optional(),
  usage: z.unknown().optional(),
});
export type SprintRecord = z.infer<typeof SprintRecord>;

export const sprintPath = (id: string): string => `.agent-core/sprints/${id}.json`;

export const readSprintRecord = (text: string, path: string): SprintRecord => readRecord(SprintRecord, text, path);

/** The plugin's fields keep its layout. Of ours, each gate, file and term of the contract takes one line. */
export const writeSprintRecord = (record: SprintRecord): string =>
  writeRecord(record, (path) => path[0] === 'usage' || path.length === 3);
