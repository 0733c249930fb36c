import { ModelUnavailable } from '../../../agent/failure.ts';
import type { Role } from '../../../agent/role.ts';
import type { Chain } from '../../chains/state.ts';
import type { Sprint } from '../../sprint/state.ts';
import type { WorkContext } from '../phase.ts';
import type { Briefing } from './brief.ts';
import { defaultModel, type Forked } from './fork-role.ts';

/** Forks a role on `models.secondOpinion`, or on the usual model when that is unset or away. */
export async function secondOpinion<Report>(
  context: WorkContext,
  { config, chain }: Pick<Sprint, 'config' | 'chain'>,
  role: Role<Report>,
  task: Briefing,
): Promise<Forked<Report> & Pick<Chain, 'opinions'>> {
  const wanted = config.models[role.name] ?? config.models.secondOpinion;
  const usual = defaultModel(context, config);
  const askOf = async (model: string, standsInFor?: string | null, label?: string) => ({
    ...(await context.fork(role, { ...task, modelId: model, label })),
    opinions: { ...chain?.opinions, [role.name]: { model, standsInFor } },
  });
  if (!wanted) return askOf(usual, null);
  return askOf(wanted).catch((error: unknown) => {
    if (!(error instanceof ModelUnavailable) || wanted === usual) throw error;
    return askOf(usual, wanted, 'stand-in');
  });
}
