import { z } from 'zod';
import { quoted } from '../../workspace/environment/stacks/kit/shell.ts';
import type { Invocation } from '../../workspace/environment/stacks/stack.ts';
import { type Baseline, standingOf } from '../checks/baseline.ts';
import { whyLacking } from '../checks/optional-tools.ts';
import { type GateContext, projectAt } from '../runtime/context.ts';
import { code } from '../runtime/words.ts';

const Check = z.object({
  run: z.string(),
  cwd: z.string().optional(),
  paths: z.array(z.string()).optional(),
  report: z.string().optional(),
  base: z.enum(['passes', 'fails', 'dead', 'slow']),
});

/** The base's environment in the configuration's form, with what each check did there. */
export const EnvironmentSummary = z.object({
  tools: z.record(z.string(), z.string()),
  setup: z.array(z.string()),
  services: z.record(z.string(), z.object({ run: z.string(), ready: z.string() })),
  checks: z.record(z.string(), Check),
  format: z.array(z.string()),
  testPaths: z.array(z.string()).optional(),
  notRun: z.array(z.string()),
});
export type EnvironmentSummary = z.infer<typeof EnvironmentSummary>;

const fromRoot = ({ run, cwd }: Invocation): string => (cwd === '.' ? run : `cd ${quoted(cwd)} && { ${run}; }`);

/** A check that `baseline` lacks never started. */
export async function summarise(context: GateContext, baseline: Baseline | undefined): Promise<EnvironmentSummary> {
  const { preparation, checks, scopes, format, rules, notRun } = await projectAt(context, context.base);
  const known = baseline?.optionalTools ?? {};
  const tools = preparation.tools.filter((tool) => !whyLacking(known, tool));
  const measured = checks.map(({ name, run, cwd, report }) => {
    const before = baseline?.checks.find((other) => other.name === name);
    const base = before ? standingOf(before) : 'dead';
    return {
      name,
      why: before?.why,
      check: { run, cwd: cwd === '.' ? undefined : cwd, paths: scopes[name], report, base },
    };
  });
  return {
    tools: Object.fromEntries(tools.map(({ name, version }) => [name, version])),
    setup: preparation.setup.map(fromRoot),
    services: Object.fromEntries(preparation.services.map(({ name, ...service }) => [name, service])),
    checks: Object.fromEntries(measured.map(({ name, check }) => [name, check])),
    format: format.map(fromRoot),
    testPaths: context.recipe?.testPaths?.length ? rules.testPaths : undefined,
    notRun: [
      ...notRun,
      ...preparation.tools.flatMap((tool) => whyLacking(known, tool) ?? []),
      ...measured.flatMap(({ name, why }) => (why ? `The check ${code(name)}: ${why}` : [])),
    ],
  };
}
