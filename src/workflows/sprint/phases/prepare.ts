import { branchName } from '../../../domain/records/ids.ts';
import { contractOf } from '../../../domain/records/ticket.ts';
import { decideTier } from '../../../domain/tier.ts';
import { modelFor } from '../../kit/agents/fork-role.ts';
import { tipOf } from '../../kit/base.ts';
import { canMeasureLater, prepareEnvironment } from '../../kit/environment/prepare.ts';
import { lessonsAt } from '../../kit/shipping/gotchas.ts';
import { assignIds } from '../../kit/shipping/ids.ts';
import { branchIsTaken } from '../../kit/shipping/push.ts';
import { sprintsAt } from '../../kit/shipping/records.ts';
import type { With } from '../../kit/state/work.ts';
import { keepTicket, takeKeptTicket } from '../kept-ticket.ts';
import { beginWork, lightweightPhase, sprintPhase, toPhase } from '../phase.ts';
import { openingOf } from '../phase-order.ts';
import { planner } from '../roles/planner.ts';
import type { Agreed, Sprint } from '../state.ts';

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
  const next = sprint.contract ? 'tier' : openingOf(sprint)[0];
  const state = { ...sprint, warnings };
  const isLeftToContract = next === 'contract' && !sprint.baseline && (await canMeasureLater(context, sprint));
  return toPhase(next, isLeftToContract ? state : await prepareEnvironment(context, state));
});

/** Work that never `pushes` has no need of a free branch. */
export const tier = ({ pushes }: { pushes: boolean }) =>
  sprintPhase(async (context, sprint: With<Agreed, 'ids'>) => {
    const { host, repository } = context;
    const { config, request } = sprint;
    const { contract } = sprint;
    const branches = await host.branches();
    const { records, warnings } = await sprintsAt(repository, tipOf(branches, branches.defaultBranch));
    const experience = {
      sprints: records.length,
      postMortems: records.filter((past) => past.post_mortem_executed).length,
    };
    const decision = decideTier(contract.metadata, {
      coldStart: config.coldStart,
      experience,
      forced: request.forceTier,
    });
    // After a new contract, work goes on where it was already pushed.
    const branch =
      ((sprint.pushed || !pushes) && sprint.branch) ||
      branchName(config.branchTemplate, sprint.ids.ticket, contract.title);
    const state = {
      ...sprint,
      decision,
      branch,
      model: sprint.model ?? modelFor(context, config, planner),
      warnings: [...new Set([...sprint.warnings, ...warnings])],
    };

    if (request.dryRun) {
      if (!sprint.storedTicket) await keepTicket(context, state);
      return { to: 'ended', state: { ...state, outcome: 'dry-run' } };
    }
    if (pushes && !sprint.pushed && branches.heads.has(branch)) throw branchIsTaken(branch);
    if (!sprint.onHead) await host.forge?.checkRules(branch);
    const isApproved =
      config.contract.approval === 'auto' || sprint.contractBy === 'person' || sprint.forced.includes('contract');
    return isApproved || request.isCheckup ? beginWork(state) : { to: 'approval', state };
  });
