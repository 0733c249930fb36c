import { z } from 'zod';
import { CommitType, type Contract } from '../contract.ts';
import { withoutInvisible } from '../text/invisible.ts';
import { oneLine } from '../text/text.ts';
import { TierMetadata } from '../tier.ts';
import { readRecord } from './records.ts';
import { readTerms, writeTerms } from './ticket-body.ts';

export const TicketStatus = z.enum(['open', 'in_progress', 'done']);
export type TicketStatus = z.infer<typeof TicketStatus>;

/** Other tools write these too, so little is required and unknown fields are kept. */
const TicketFields = z.looseObject({
  ticket_id: z.string().regex(/^T-\d+$/, 'expected an id such as T-0001'),
  story_id: z.string().nullish(),
  title: z.string(),
  body: z.string(),
  status: z.string(),
  phase: z.union([z.string(), z.number()]).nullish(),
  labels: z.array(z.string()).optional(),
  branch: z.string().nullish(),
  github_issue_number: z.int().nullish(),
  created_at: z.string().optional(),
  updated_at: z.string().optional(),
  spec_reference: z.string().nullish(),
  tier_metadata: TierMetadata.loose().nullish(),
  estimated_sprints: z.number().optional(),
  gotcha_entries: z.array(z.string()).optional(),
  dod_items: z.array(z.string()).optional(),
  /** A criterion is named by its text, since a person may reorder the body's list. */
  criterion_items: z.array(z.object({ criterion: z.string(), items: z.array(z.string()) })).optional(),
  completes: z.boolean().optional(),
  story_issue_number: z.int().nullish(),
  /** The identity of a Story that is in a file. */
  story_keys: z.array(z.string()).optional(),
  commit_type: CommitType.optional(),
  new_design: z.boolean().optional(),
});
export type Ticket = z.infer<typeof TicketFields>;

/** Checks a ticket without copying it, so that its keys keep their order while it lives in a run. */
export const Ticket = z.custom<Ticket>().superRefine((value, context) => {
  for (const { path, message } of TicketFields.safeParse(value).error?.issues ?? []) {
    context.addIssue({ code: 'custom', path, message });
  }
});

export const ticketPath = (id: string): string => `.agent-core/tickets/${id}.json`;

export const readTicket = (text: string, path: string): Ticket => readRecord(Ticket, text, path);

const TYPE_PREFIX = new RegExp(`^(${CommitType.options.join('|')})(?:\\([^)]*\\))?!?:\\s+`);

export function contractOf(ticket: Ticket): Contract {
  const written = oneLine(withoutInvisible(ticket.title));
  // Older tickets carry their type in the title.
  const [prefix = '', type = 'feat'] = ticket.commit_type ? [] : (TYPE_PREFIX.exec(written) ?? []);
  const title = written.slice(prefix.length) || ticket.ticket_id;
  const { scope, criteria, storyProgress } = readTerms(ticket.body);
  return {
    title,
    type: ticket.commit_type ?? CommitType.parse(type),
    items: ticket.dod_items ?? [],
    completes: ticket.completes ?? false,
    scope: scope.length > 0 ? scope : [title],
    criteria: criteria.map((criterion) => {
      const links = ticket.criterion_items?.filter((link) => link.criterion === criterion.text) ?? [];
      return links.length > 0 ? { ...criterion, items: links.flatMap(({ items }) => items) } : criterion;
    }),
    ...(ticket.tier_metadata && { metadata: TierMetadata.parse(ticket.tier_metadata) }),
    storyProgress,
    newDesign: ticket.new_design ?? false,
  };
}

export interface TicketFacts {
  id: string;
  storyId: string | null;
  contract: Contract;
  status: TicketStatus;
  branch: string | null;
  createdAt: string;
  updatedAt: string;
  storyIssueNumber: number | null;
  storyKeys?: string[] | undefined;
  specReference: string | null;
  gotchaEntries: string[];
  /** The ticket as the repository has it, when the sprint runs a stored one. */
  stored?: Ticket | undefined;
}

/** A stored ticket keeps its own title and body for as long as they still state the contract. */
function wordingOf(contract: Contract, stored: Ticket | undefined): { title: string; body: string } {
  const fresh = { title: contract.title, body: writeTerms(contract) };
  if (!stored) return fresh;
  const before = contractOf(stored);
  return {
    title: before.title === fresh.title && before.type === contract.type ? stored.title : fresh.title,
    body: writeTerms(before) === fresh.body ? stored.body : fresh.body,
  };
}

export function ticketFrom(facts: TicketFacts): Ticket {
  const { contract, stored } = facts;
  const { title, body } = wordingOf(contract, stored);
  const links = contract.criteria.flatMap(({ text, items }) => (items ? { criterion: text, items } : []));
  return {
    ...stored,
    ticket_id: facts.id,
    story_id: stored?.story_id ?? facts.storyId,
    title,
    body,
    status: facts.status,
    phase: stored?.phase ?? 'lazy',
    labels: stored?.labels ?? [],
    branch: facts.branch,
    github_issue_number: stored?.github_issue_number ?? null,
    created_at: stored?.created_at ?? facts.createdAt,
    updated_at: facts.updatedAt,
    spec_reference: stored?.spec_reference ?? facts.specReference,
    ...(contract.metadata && { tier_metadata: { ...stored?.tier_metadata, ...contract.metadata } }),
    estimated_sprints: stored?.estimated_sprints ?? 1,
    gotcha_entries: [...new Set([...(stored?.gotcha_entries ?? []), ...facts.gotchaEntries])],
    dod_items: contract.items,
    ...((links.length > 0 || stored?.criterion_items) && { criterion_items: links }),
    completes: contract.completes,
    story_issue_number: facts.storyIssueNumber ?? stored?.story_issue_number ?? null,
    ...(facts.storyKeys && { story_keys: facts.storyKeys }),
    // Without it, a title that has no type prefix reads as `feat`.
    ...(title === contract.title && { commit_type: contract.type }),
    ...((contract.newDesign || stored?.new_design) && { new_design: contract.newDesign }),
  };
}
