import { branchName } from '../../../domain/records/ids.ts';
import { contractOf } from '../../../domain/records/ticket.ts';
import { prepareEnvironment } from '../../kit/environment/prepare.ts';
import { lessonsAt } from '../../kit/shipping/gotchas.ts';
import { assignIds } from '../../kit/shipping/ids.ts';
import { takeKeptTicket } from '../kept-ticket.ts';
import { openingOf } from '../phase-order.ts';
import { toPhase } from '../route.ts';
import type { Sprint } from '../state.ts';
import { lightweightPhase, sprintPhase } from '../work.ts';

/** Apart from `prepare`, so that a Handoff Document about a failing set-up can name the ticket. */
export const identify = lightweightPhase(async (context, sprint) => {
  const { storedTicket, base } = sprint;
  const kept = storedTicket || sprint.request.workflow ? undefined : await takeKeptTicket(context, sprint);
  if (kept) {
    const { ids, contract, offers } = kept;
    const forced = [...sprint.forced, ...kept.forced];
    const advice = kept.advice.filter((words) => words !== sprint.request.text);
    return { to: 'prepare', state: { ...sprint, ids, contract, offers, forced, advice, contractBy: 'dry-run' } };
  }
  const ids = await assignIds(context, await context.host.branches(), base.commit, storedTicket?.ticket_id);
  const stored: Partial<Sprint> | undefined = storedTicket && {
    contract: contractOf(storedTicket),
    contractBy: 'ticket',
  };
  return { to: 'prepare', state: { ...sprint, ids, ...stored } };
});

/** Finds what would doom the sprint before any model is paid. */
export const prepare = sprintPhase(async (context, sprint) => {
  const { host, gateContext } = context;
  const likelyBranch = branchName(sprint.config.branchTemplate, sprint.ids?.ticket ?? '', sprint.story.title);
  await host.forge?.checkRules(likelyBranch);
  const warnings = [...sprint.warnings, ...(await lessonsAt(gateContext.repository, gateContext.base)).warnings];
  const state = await prepareEnvironment(context, { ...sprint, warnings });
  return toPhase(sprint.contract ? 'tier' : openingOf(sprint)[0], state);
});
