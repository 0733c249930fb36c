import { Problem } from '../../../domain/problem.ts';
import { highestId } from '../../../domain/records/ids.ts';
import { readTicket, type Ticket, ticketPath } from '../../../domain/records/ticket.ts';
import { writeTerms } from '../../../domain/records/ticket-body.ts';
import { inCode } from '../../../domain/text/text.ts';
import type { PhaseContext } from '../../kit/host.ts';
import { working } from '../../kit/phase.ts';
import { requireFields } from '../../kit/state/work.ts';
import { Kept } from '../../sprint/kept-ticket.ts';
import { ending } from '../phase.ts';
import type { SingleStep } from '../state.ts';
import { ticketIssue, ticketReport } from '../views/reports.ts';

/** The base's, else the one on a sprint's branch. */
async function committed({ host }: PhaseContext, base: string, id: string): Promise<Ticket | undefined> {
  const branches = [...(await host.branches()).heads].filter(
    ([name]) => highestId('T', [name]) === highestId('T', [id]),
  );
  for (const commit of [base, ...branches.map(([, tip]) => tip)]) {
    const text = await host.repository.readText(commit, ticketPath(id));
    if (text !== undefined) return readTicket(text, ticketPath(id));
  }
  return undefined;
}

async function fromDryRun({ store, run }: PhaseContext, id: string): Promise<Ticket | undefined> {
  for (const key of await store.keys(`kept/${run.group}/`)) {
    const kept = Kept.parse((await store.read(key))?.value);
    if (kept?.ids.ticket === id)
      return { ticket_id: id, title: kept.contract.title, body: writeTerms(kept.contract), status: 'open' };
  }
  return undefined;
}

export const publishTicket = working(
  async (context, step: SingleStep) => {
    const { base, config, request } = step;
    const { id } = requireFields(request, ['target']).target;
    const ticket = (await committed(context, base.commit, id)) ?? (await fromDryRun(context, id));
    if (!ticket) {
      throw new Problem(
        `There is no ticket ${inCode(id)}: ${inCode(ticketPath(id))} is neither on ${inCode(base.branch)} nor on a branch of that ticket, and no dry run made it. Check the id, or make a ticket with \`/generate --dry-run\`.`,
      );
    }
    // With the trigger on the issue already, nobody could add it.
    const labels = (ticket.labels ?? []).filter((label) => label.toLowerCase() !== config.label.toLowerCase());
    const draft = { ...ticketIssue(ticket), key: `ticket/${id}`, labels };
    const number = ticket.github_issue_number ?? (await context.host.forge?.ensureIssue(draft))?.number;
    return ending(step, ticketReport(ticket, number));
  },
  { isLightweight: true },
);
