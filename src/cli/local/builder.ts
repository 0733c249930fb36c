import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { FileStore } from '../../adapters/local/file-store.ts';
import { ForkFailure } from '../../agent/failure.ts';
import { runFork } from '../../agent/fork.ts';
import { Journal } from '../../agent/journal.ts';
import { effortFor } from '../../domain/config/effort.ts';
import { type GateContext, openCheckout, projectAt } from '../../gates/runtime/context.ts';
import { missingForModel } from '../../settings/model.ts';
import { dataDirOf, type Environment, servicesOf } from '../../settings/settings.ts';
import type { Builder } from '../../workflows/kit/environment/builder.ts';
import { environmentBuilder as role } from '../../workflows/kit/environment/role.ts';
import { budgetOf, outOfTime } from '../../workflows/kit/limits/budget.ts';
import { DailySpend, dollars, type Wish } from '../../workflows/kit/limits/daily-spend.ts';

function journalInMemory(): Journal {
  const pages = new Map<string, Buffer>();
  return new Journal({
    get: async (name) => pages.get(name),
    async put(name, bytes) {
      if (!pages.has(name)) pages.set(name, bytes);
      return pages.get(name) ?? bytes;
    },
  });
}

/** The environment-builder for a command that has no run. Its rounds share one sprint's budget, and count in `group`'s day. */
export function localBuilder(env: Environment, gateContext: GateContext, group: string): Builder {
  const { config, base } = gateContext;
  const spent: number[] = [];
  const started = Date.now();
  return async ({ round, brief, preparation, extraTools }) => {
    const missing = missingForModel(env);
    if (missing) throw new ForkFailure('failed', `It needs a model. Set ${missing}`);
    const { model, prices, ceilings } = servicesOf(env);
    const budget = budgetOf(config.budget, ceilings, { grants: 0 });
    const daily = new DailySpend(new FileStore(join(dataDirOf(env), 'runs')), group, randomUUID());
    const own: Wish['own'] = async () => {
      if (Date.now() - started > budget.minutes * 60_000) throw outOfTime(budget);
      const left = spent.reduce((rest, amount) => rest - amount, budget.usd);
      if (left > 0) return { left, prefixes: [] };
      throw new ForkFailure('budget', `The budget of ${dollars(budget.usd)} is spent (\`budget.usd\`).`);
    };
    const signal = gateContext.signal ?? new AbortController().signal;
    const { report } = await runFork({
      ...{ role, model, prices, extraTools, signal },
      modelId: config.models[role.name] ?? config.models.default ?? model.defaultId,
      effort: effortFor(config.effort, role.name),
      rules: (await projectAt(gateContext, base)).rules,
      brief: async () => [{ type: 'text', text: brief }],
      journal: journalInMemory(),
      meter: {
        turns: budget.turns,
        reserve: (usd) => daily.reserve({ usd, dailyUsd: budget.dailyUsd, ceiling: ceilings.dailyUsd, signal, own }),
        release: () => daily.settle(),
        record(usage) {
          spent[round] = usage.usd;
          return daily.settle(usage.usd);
        },
      },
      open: () => openCheckout(gateContext, { tree: base, preparation }),
      share: async () => {},
    });
    return report;
  };
}
