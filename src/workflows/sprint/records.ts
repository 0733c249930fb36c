import { writeRecord } from '../../domain/records/records.ts';
import { type SprintRecord, sprintPath, writeSprintRecord } from '../../domain/records/sprint-record.ts';
import { type TicketStatus, ticketPath } from '../../domain/records/ticket.ts';
import { spentOn } from '../../domain/usage.ts';
import type { ProofRecord } from '../../gates/proof/record.ts';
import { keysOf, lessonFiles } from '../kit/shipping/gotchas.ts';
import { withOwnFiles } from '../kit/shipping/own-files.ts';
import { pushTree } from '../kit/shipping/push.ts';
import { ticketOf, timestamp } from '../kit/shipping/records.ts';
import { roundsOf } from '../kit/state/work.ts';
import type { SprintContext } from './phase.ts';
import { deliveredBy } from './proof/criteria.ts';
import type { Recordable } from './state.ts';

/**
 * Pushes the tree with the ticket, the sprint record and the gotchas; a `proof` makes the verdict `PASS`.
 * They are written afresh on the base's each time, so they never conflict with it.
 */
export async function pushWithRecords<State extends Recordable>(
  context: SprintContext,
  sprint: State,
  tree: string,
  { status, proof, note }: { status: TicketStatus; proof?: ProofRecord; note: string | undefined },
): Promise<State> {
  const { repository, run } = context;
  const { history } = sprint;
  const { ids } = sprint;
  const { decision } = sprint;
  const [createdAt, updatedAt] = [timestamp(run.createdAt), timestamp(run.enteredAt)];
  const notes = (proof && sprint.chain?.memory) ?? [];
  const learned = {
    ticket: ids.ticket,
    date: updatedAt.slice(0, 10),
    lessons: [],
    cited: [],
    ...sprint.lessons,
    notes,
  };
  const gotchas = await lessonFiles(context, sprint, learned, proof !== undefined);
  const contract = { ...sprint.contract, ...(proof && deliveredBy(sprint)) };
  const ticket = ticketOf(
    run,
    { ...sprint, contract },
    { status, gotchaEntries: gotchas.hashes, stored: sprint.storedTicket },
  );
  const record: SprintRecord = {
    sprint_id: ids.sprint,
    ticket_id: ids.ticket,
    story_id: ticket.story_id,
    tier: decision.tier,
    cold_start_override: decision.coldStart !== undefined,
    manual_force: decision.forced ?? null,
    started_at: createdAt,
    completed_at: updatedAt,
    iterations: Object.fromEntries(history.map(({ phase }) => [phase, roundsOf(sprint, phase)])),
    verdict: proof ? 'PASS' : 'ESCALATED',
    affected_files: await repository.changedPaths(sprint.base.commit, tree),
    post_mortem_executed: sprint.lessons !== undefined,
    gotcha_entries_added: gotchas.hashes,
    proof,
    usage: spentOn(run),
  };
  const recorded = await withOwnFiles(repository, tree, {
    ...gotchas.files,
    [ticketPath(ids.ticket)]: writeRecord(ticket),
    [sprintPath(ids.sprint)]: writeSprintRecord(record),
  });
  return { ...(await pushTree(context, sprint, recorded, note)), pushedLessons: keysOf(learned) };
}
