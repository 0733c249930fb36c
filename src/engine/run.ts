import { z } from 'zod';

export const Message = z.object({
  /** Chosen by the sender, so that a repeated delivery is taken once. */
  id: z.string(),
  /** When it was written, which can be long before it arrives. */
  at: z.number(),
  from: z.string(),
  body: z.unknown(),
  /** Opens any answer to it. */
  preface: z.string().optional(),
});
export type Message = z.infer<typeof Message>;

export const Child = z.object({ id: z.string(), workflow: z.string(), state: z.unknown() });
export type Child = z.infer<typeof Child>;

/** The step that a phase is in, in words for a person who waits. */
export const Activity = z.object({ text: z.string(), since: z.number() });
export type Activity = z.infer<typeof Activity>;

export const Run = z.object({
  id: z.string(),
  workflow: z.string(),
  /** The version of the workflow's phase names and state. */
  version: z.int(),
  /** Where the run came from. Only the adapters know its shape. */
  origin: z.unknown(),
  /** Runs of one group share one turn in the queue. */
  group: z.string(),
  parent: z.string().optional(),
  /** Other runs of its family may be at work beside it. */
  isParallel: z.boolean().optional(),
  phase: z.string(),
  status: z.enum(['working', 'waiting', 'joining', 'ended']),
  /** Rises on every move, so that a job or result for an earlier phase is ignored. */
  visit: z.int(),
  enteredAt: z.number(),
  createdAt: z.number(),
  /** The latest phases and when each began, oldest first. */
  trail: z.array(z.object({ phase: z.string(), visit: z.int(), at: z.number() })).default([]),
  state: z.unknown(),
  /** How often this visit's work was started, and how often a worker gave it back on purpose. */
  starts: z.int(),
  releases: z.int(),
  workingSince: z.number().optional(),
  workedMs: z.number(),
  activity: Activity.optional(),
  /** Every child so far, and those that the present phase waits for. */
  children: z.array(z.string()),
  awaited: z.array(Child.extend({ hasEnded: z.boolean() })),
  inbox: z.array(Message),
  /** The ids of the messages that it has taken. */
  heard: z.array(z.string()),
  answers: z.array(z.object({ to: z.string(), text: z.string() })),
  /** Counts that outlive a failed or stopped phase, by a key of the counter's choice. */
  tallies: z.record(z.string(), z.record(z.string(), z.number())),
});
export type Run<Phase extends string = string> = Omit<z.infer<typeof Run>, 'phase'> & { phase: Phase };

/** A child's id extends its parent's, so a repeated start makes the same run. */
export const childId = (parent: string, number: number): string => `${parent}.${number}`;
export const runKey = (id: string): string => `run/${id}`;
export const rootOf = (id: string): string => id.replace(/\..*/, '');
