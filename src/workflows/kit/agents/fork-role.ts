import type { Config } from '../../../domain/config/config.ts';
import { whyRefused } from '../../../domain/write-policy.ts';
import { runFork } from '../../../agent/fork.ts';
import type { Image } from '../../../agent/image.ts';
import type { Block } from '../../../agent/model/model.ts';
import type { Tool } from '../../../agent/tools/tool.ts';
import { type Bench, openCheckout, projectAt } from '../../../gates/runtime/context.ts';
import { type Formatting, formatChange } from '../../../gates/format.ts';
import type { Role } from '../../../agent/role.ts';
import type { Preparation } from '../../../workspace/ports.ts';
import { meterFor, msLeft, outOfTime } from '../limits/budget.ts';
import { journalIn, markUnsealed } from './run-artifacts.ts';
import type { Tools } from '../host.ts';
import { checkNotFull, checkRoomFor } from '../limits/store-limit.ts';
import { gather, shareTree } from '../trees.ts';

export interface Errand<Report> {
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

export const defaultModel = ({ model }: Tools, { models }: Config): string => models.default ?? model.defaultId;

export const modelFor = (tools: Tools, config: Config, role: Role): string =>
  config.models[role.name] ?? defaultModel(tools, config);

export const forkKey = (visit: number, role: Role, label?: string): string =>
  `${visit}-${role.name}${label ? `~${label}` : ''}`;

/** The files that `role` left, if it was at work in the phase before this one. */
export async function filesLeftBy(tools: Tools, role: Role, label?: string): Promise<string | undefined> {
  const tree = await journalIn(tools.store, tools.run.id, forkKey(tools.run.visit - 1, role, label)).lastFiles();
  await gather(tools, { trees: [tree] });
  return tree;
}

/** Applies the write policy to the diff, however the change was made. */
export async function changesOf(
  bench: Bench,
  errand: Pick<Errand<unknown>, 'role' | 'tree'>,
  tree: string,
  refused: string[] = [],
): Promise<Changes> {
  const { rules } = await projectAt(bench, bench.base);
  const { name, writes } = errand.role;
  const changed = await bench.repository.changedPaths(errand.tree, tree);
  const dropped = [...new Set([...changed, ...refused])].flatMap((path) => {
    const reason = whyRefused(writes, path, rules);
    return reason ? { role: name, path, reason } : [];
  });
  const isDropped = new Set(dropped.map(({ path }) => path));
  return { tree, kept: changed.filter((path) => !isDropped.has(path)), dropped };
}

/** Code runs the formatter, so that no round is spent on layout. */
async function formatted(bench: Bench, { tree, visible }: Formatting['checkout'], changes: Changes): Promise<Changes> {
  if (changes.kept.length === 0) return changes;
  const { repository } = bench;
  const formatting = await formatChange(
    bench,
    { tree, visible },
    await repository.overlay(tree, changes.tree, changes.kept),
  );
  return { ...changes, tree: formatting.formatted, formatting };
}

/** Runs one role in its own checkout. */
export async function forkRole<Report>(tools: Tools, bench: Bench, errand: Errand<Report>): Promise<Forked<Report>> {
  const { role, budget, preparation } = errand;
  const key = forkKey(tools.run.visit, role, errand.label);
  if (errand.tree === errand.visible && role.writes !== 'tests') await markUnsealed(tools, key);
  const meter = meterFor(tools, key, budget);
  const deadline = new AbortController();
  const timer = setTimeout(
    () => deadline.abort(outOfTime(budget)),
    Math.min(Math.max(msLeft(tools, budget), 0), LONGEST_TIMER_MS),
  );
  const signal = AbortSignal.any([tools.signal, deadline.signal]);
  try {
    const { report, tree, refusedWrites, images } = await runFork({
      role,
      model: tools.model,
      modelId: errand.modelId ?? modelFor(tools, bench.config, role),
      prices: tools.prices,
      rules: (await projectAt(bench, bench.base)).rules,
      brief: errand.brief,
      extraTools: errand.extraTools,
      objection: errand.objection,
      meter: { ...meter, reserve: (usd) => checkNotFull(tools).then(() => meter.reserve(usd)) },
      journal: journalIn(tools.store, tools.run.id, key),
      async open(files = errand.draft) {
        await gather(tools, { trees: [files] });
        return openCheckout({ ...bench, signal }, { tree: errand.tree, visible: errand.visible, files, preparation });
      },
      share: async (snapshot) =>
        void (await shareTree(tools, bench.base, snapshot, (bytes) => checkRoomFor(tools, bytes))),
      signal,
    });
    await gather(tools, { trees: [tree, errand.draft] });
    const changes = await changesOf(bench, errand, tree ?? errand.draft ?? errand.tree, refusedWrites);
    return { report, images, ...(await formatted(bench, errand, changes)) };
  } finally {
    clearTimeout(timer);
  }
}
