import { ForkFailure } from '../fork/failure.ts';
import { runFork } from '../fork/fork.ts';
import { Journal } from '../fork/journal.ts';
import { type Bench, openCheckout, projectAt } from '../gates/bench.ts';
import { environmentBuilder as role } from '../roles/environment-builder.ts';
import { budgetOf, outOfTime } from '../workflows/budget.ts';
import type { Builder } from '../workflows/environment/builder.ts';
import { missingForModel } from './model-settings.ts';
import { type Environment, servicesOf } from './settings.ts';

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

/** The environment-builder for a command that has no run. Its rounds share one sprint's budget. */
export function localBuilder(env: Environment, bench: Bench): Builder {
  const { config, base } = bench;
  const spent: number[] = [];
  const started = Date.now();
  return async ({ round, brief, preparation, extraTools }) => {
    const missing = missingForModel(env);
    if (missing) throw new ForkFailure('failed', `It needs a model. Set ${missing}`);
    const { model, prices, ceilings } = servicesOf(env);
    const budget = budgetOf(config.budget, ceilings, { grants: 0 });
    const usd = Math.min(budget.usd, budget.dailyUsd);
    const signal = bench.signal ?? new AbortController().signal;
    const { report } = await runFork({
      ...{ role, model, prices, extraTools, signal },
      modelId: config.models[role.name] ?? config.models.default ?? model.defaultId,
      rules: (await projectAt(bench, base)).rules,
      brief: async () => [{ type: 'text', text: brief }],
      journal: journalInMemory(),
      meter: {
        turns: budget.turns,
        async check() {
          if (Date.now() - started > budget.minutes * 60_000) throw outOfTime(budget);
          if (spent.reduce((sum, amount) => sum + amount, 0) < usd) return;
          throw new ForkFailure('budget', `The budget of $${usd.toFixed(2)} is spent (\`budget.usd\`).`);
        },
        async record(usage) {
          spent[round] = usage.usd;
        },
      },
      open: () => openCheckout(bench, { tree: base, preparation }),
      share: async () => {},
    });
    return report;
  };
}
