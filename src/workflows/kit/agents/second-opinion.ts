import { ModelUnavailable } from '../../../agent/failure.ts';
import type { Role } from '../../../agent/role.ts';
import type { WorkContext } from '../phase.ts';
import type { Opinions } from '../state/work.ts';
import type { Briefing } from './brief.ts';
import { defaultModel, type Forked } from './fork-role.ts';

/** Forks a role on `models.secondOpinion`, or on the usual model when that is unset or away. */
export async function secondOpinion<Report>(
  context: WorkContext,
  earlier: Opinions | undefined,
  role: Role<Report>,
  task: Briefing,
): Promise<Forked<Report> & { opinions: Opinions }> {
  const { config } = context.gateContext;
  const wanted = config.models[role.name] ?? config.models.secondOpinion;
  const usual = defaultModel(context, config);
  const askOf = async (model: string, standsInFor?: string | null, label?: string) => ({
    ...(await context.fork(role, { ...task, modelId: model, label })),
    opinions: { ...earlier, [role.name]: { model, standsInFor } },
  });
  if (!wanted) return askOf(usual, null);
  return askOf(wanted).catch((error: unknown) => {
    if (!(error instanceof ModelUnavailable) || wanted === usual) throw error;
    return askOf(usual, wanted, 'stand-in');
  });
}
