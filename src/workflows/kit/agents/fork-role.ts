import { runFork } from '../../../agent/fork.ts';
import type { Image } from '../../../agent/image.ts';
import type { Block } from '../../../agent/model/model.ts';
import type { Role } from '../../../agent/role.ts';
import type { Tool } from '../../../agent/tools/tool.ts';
import type { Config } from '../../../domain/config/config.ts';
import { effortFor } from '../../../domain/config/effort.ts';
import { whyRefused } from '../../../domain/write-policy.ts';
import { type Formatting, formatChange } from '../../../gates/format.ts';
import { type GateContext, openCheckout, projectAt } from '../../../gates/runtime/context.ts';
import type { Preparation } from '../../../workspace/ports.ts';
import type { PhaseContext } from '../host.ts';
import { checkNotFull, checkRoomFor, meterFor, msLeft, outOfTime } from '../limits/budget.ts';
import { gather, shareTree } from '../trees.ts';
import { journalIn, markUnsealed } from './run-artifacts.ts';

export interface AgentRequest<Report> {
  role: Role<Report>;
  /** Tells apart the forks of one role in one phase. */
  label?: string | undefined;
  /** In place of the role's configured model. */
  modelId?: string | undefined;
  /** What the role is given, and the same without held-out tests, which is all that `setup` may see. */
  tree: string;
  visible: string;
  /** In place of the project's own. */
  preparation?: Preparation | undefined;
  /** Uncommitted files to start from. */
  draft?: string | undefined;
  brief(): Promise<Block[]>;
  budget: Config['budget'];
  extraTools?: readonly Tool[] | undefined;
  objection?(report: Report): string | undefined;
}

export interface Changes {
  /** The fork's files. Only `kept` may be taken from it. */
  tree: string;
  kept: string[];
  dropped: { role: string; path: string; reason: string }[];
  formatting?: Formatting;
}

export interface Forked<Report> extends Changes {
  report: Report;
  images: Image[];
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const defaultModel = ({ model }: PhaseContext, { models }: Config): string => models.default ?? model.defaultId;

export const modelFor = (context: PhaseContext, config: Config, role: Role): string =>
  config.models[role.name] ?? defaultModel(context, config);

export const forkKey = (visit: number, role: Role, label?: string): string =>
  `${visit}-${role.name}${label ? `~${label}` : ''}`;

/** The files that `role` left, if it was at work in the phase before this one. */
export async function filesLeftBy(context: PhaseContext, role: Role, label?: string): Promise<string | undefined> {
  const tree = await journalIn(context.store, context.run.id, forkKey(context.run.visit - 1, role, label)).lastFiles();
  await gather(context, { trees: [tree] });
  return tree;
}

/** Applies the write policy to the diff, however the change was made. */
export async function changesOf(
  gateContext: GateContext,
  agentRequest: Pick<AgentRequest<unknown>, 'role' | 'tree'>,
  tree: string,
  refused: string[] = [],
): Promise<Changes> {
  const { rules } = await projectAt(gateContext, gateContext.base);
  const { name, writes } = agentRequest.role;
  const changed = await gateContext.repository.changedPaths(agentRequest.tree, tree);
  const dropped = [...new Set([...changed, ...refused])].flatMap((path) => {
    const reason = whyRefused(writes, path, rules);
    return reason ? { role: name, path, reason } : [];
  });
  const isDropped = new Set(dropped.map(({ path }) => path));
  return { tree, kept: changed.filter((path) => !isDropped.has(path)), dropped };
}

/** Code runs the formatter, so that no round is spent on layout. */
async function formatted(
  gateContext: GateContext,
  { tree, visible }: Formatting['checkout'],
  changes: Changes,
): Promise<Changes> {
  if (changes.kept.length === 0) return changes;
  const { repository } = gateContext;
  const formatting = await formatChange(
    gateContext,
    { tree, visible },
    await repository.overlay(tree, changes.tree, changes.kept),
  );
  return { ...changes, tree: formatting.formatted, formatting };
}

/** Runs one role in its own checkout. */
export async function forkRole<Report>(
  context: PhaseContext,
  gateContext: GateContext,
  agentRequest: AgentRequest<Report>,
): Promise<Forked<Report>> {
  const { role, budget, preparation } = agentRequest;
  const key = forkKey(context.run.visit, role, agentRequest.label);
  if (agentRequest.tree === agentRequest.visible && role.writes !== 'tests') await markUnsealed(context, key);
  const meter = meterFor(context, key, budget);
  const deadline = new AbortController();
  const timer = setTimeout(
    () => deadline.abort(outOfTime(budget, context.ceilings)),
    Math.min(Math.max(msLeft(context, budget), 0), LONGEST_TIMER_MS),
  );
  const signal = AbortSignal.any([context.signal, deadline.signal]);
  try {
    const { report, tree, refusedWrites, images } = await runFork({
      role,
      model: context.model,
      modelId: agentRequest.modelId ?? modelFor(context, gateContext.config, role),
      effort: effortFor(gateContext.config.effort, role.name),
      prices: context.prices,
      rules: (await projectAt(gateContext, gateContext.base)).rules,
      brief: agentRequest.brief,
      extraTools: agentRequest.extraTools,
      objection: agentRequest.objection,
      meter: { ...meter, reserve: (usd) => checkNotFull(context).then(() => meter.reserve(usd)) },
      journal: journalIn(context.store, context.run.id, key),
      async open(files = agentRequest.draft) {
        await gather(context, { trees: [files] });
        return openCheckout(
          { ...gateContext, signal },
          { tree: agentRequest.tree, visible: agentRequest.visible, files, preparation },
        );
      },
      share: async (snapshot) =>
        void (await shareTree(context, gateContext.base, snapshot, (bytes) => checkRoomFor(context, bytes))),
      signal,
    });
    await gather(context, { trees: [tree, agentRequest.draft] });
    const changes = await changesOf(
      gateContext,
      agentRequest,
      tree ?? agentRequest.draft ?? agentRequest.tree,
      refusedWrites,
    );
    return { report, images, ...(await formatted(gateContext, agentRequest, changes)) };
  } finally {
    clearTimeout(timer);
  }
}
