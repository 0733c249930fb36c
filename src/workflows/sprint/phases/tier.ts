import { branchName } from '../../../domain/records/ids.ts';
import { decideTier } from '../../../domain/tier.ts';
import { modelFor } from '../../kit/agents/fork-role.ts';
import { tipOf } from '../../kit/base.ts';
import { branchIsTaken } from '../../kit/shipping/push.ts';
import { sprintsAt } from '../../kit/shipping/records.ts';
import type { With } from '../../kit/state/fields.ts';
import { keepTicket } from '../kept-ticket.ts';
import { planner } from '../roles/planner.ts';
import { beginWork } from '../route.ts';
import type { Agreed } from '../state.ts';
import { sprintPhase } from '../work.ts';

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
    await host.forge?.checkRules(branch);
    const isApproved =
      config.contract.approval === 'auto' || sprint.contractBy === 'person' || sprint.forced.includes('contract');
    return isApproved ? beginWork(state) : { to: 'approval', state };
  });
