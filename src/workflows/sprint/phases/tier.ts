import { branchName } from '../../../domain/records/ids.ts';
import { decideTier } from '../../../domain/tier.ts';
import { modelFor } from '../../kit/agents/fork-role.ts';
import { tipOf } from '../../kit/base.ts';
import { branchIsTaken } from '../../kit/shipping/push.ts';
import { sprintsAt } from '../../kit/shipping/records.ts';
import { known } from '../../kit/state/work.ts';
import { keepTicket } from '../kept-ticket.ts';
import { planner } from '../roles/planner.ts';
import { beginForks } from '../route.ts';
import { work } from '../work.ts';

export const tier = work(async (context, sprint) => {
  const { host, repository } = context;
  const { config, request } = sprint;
  const contract = known(sprint, 'contract');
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
    (sprint.pushed && sprint.branch) || branchName(config.branchTemplate, known(sprint, 'ids').ticket, contract.title);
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
  if (!sprint.pushed && branches.heads.has(branch)) throw branchIsTaken(branch);
  await host.forge?.checkRules(branch);
  const isApproved =
    config.contract.approval === 'auto' || sprint.contractBy === 'person' || sprint.forced.includes('contract');
  return isApproved ? beginForks(state) : { to: 'approval', state };
});
