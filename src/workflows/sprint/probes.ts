import { createHash } from 'node:crypto';
import { z } from 'zod';
import { type Image, imagesIn } from '../../agent/image.ts';
import { browser } from '../../agent/tools/browser.ts';
import type { Tool } from '../../agent/tools/tool.ts';
import type { Contract } from '../../domain/contract.ts';
import { Problem } from '../../domain/problem.ts';
import { type Comparison, compareOn, MOST_PROBES, PROBE_SECONDS, type Probe } from '../../gates/probes.ts';
import { openCheckout } from '../../gates/runtime/context.ts';
import { describeEvidence } from '../kit/agents/describe.ts';
import type { PhaseContext } from '../kit/host.ts';
import type { WorkContext } from '../kit/phase.ts';
import type { AskedProbe } from './roles/acceptance-tester.ts';

const MAX_SCREENSHOTS = 10;

/** Gives the names of their blobs. */
export async function keepScreenshots({ store, run }: PhaseContext, images: Image[]): Promise<string[]> {
  const names = new Set<string>();
  for (const { format, bytes } of images.slice(-MAX_SCREENSHOTS)) {
    const name = `screenshot/${createHash('sha256').update(bytes).digest('hex')}.${format}`;
    await store.putBlob(run.id, name, bytes);
    names.add(name);
  }
  return [...names];
}

/** Undefined where the page cannot be shown. The probe's own output stands without it. */
async function screenshotOn(context: WorkContext, tree: string, probe: AskedProbe): Promise<string | undefined> {
  const { command, url, script, width } = probe;
  if (!url) return undefined;
  const checkout = await openCheckout(context.gateContext, { tree }, { isThrowaway: true });
  try {
    await checkout.run(command, { timeoutSeconds: PROBE_SECONDS });
    const output = await browser.use({ url, script, width }, { checkout, allowWrite: () => {} });
    const result = { type: 'tool_result', tool_use_id: 'probe', content: output } as const;
    return (await keepScreenshots(context, imagesIn([result])))[0];
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  } finally {
    await checkout.close();
  }
}

const RESULTS: Record<Comparison['result'], string> = {
  same: 'The exit code and stdout are the same before and after.',
  differs: 'The exit code or stdout differs.',
  varies: 'It varies from run to run, or does not end, so it shows nothing.',
};

export const describeComparison = ({ result, before, after }: Comparison): string =>
  `${RESULTS[result]}\n\n${describeEvidence([before, { ...after, command: '(the same)' }])}`;

interface Prober {
  /** Lets a judge see what code will see. */
  tool: Tool<{ command: string }>;
  run(contract: Contract, asked: AskedProbe[] | undefined): Promise<Probe[]>;
}

/** Runs commands on the base and on `tree`, each only once. */
export function proberFor(context: WorkContext, tree: string): Prober {
  const seen = new Map<string, Comparison>();
  async function compared(command: string): Promise<Comparison> {
    const comparison = seen.get(command) ?? (await compareOn(context.gateContext, tree, command));
    seen.set(command, comparison);
    return comparison;
  }
  return {
    tool: {
      name: 'probe',
      description: `Runs a bash command in a clean checkout without the change, and in one with it, for at most ${PROBE_SECONDS} s each. Shows both results.`,
      input: z.object({ command: z.string().trim().min(1) }),
      use: async ({ command }) => describeComparison(await compared(command)),
    },
    async run({ criteria }, asked = []) {
      const probes: Probe[] = [];
      for (const probe of asked.slice(0, MOST_PROBES)) {
        const criterion = criteria.find(({ id }) => id === probe.criterion?.toUpperCase())?.id;
        const screenshots = probe.url && {
          before: await screenshotOn(context, context.gateContext.base, probe),
          after: await screenshotOn(context, tree, probe),
        };
        probes.push({ ...(await compared(probe.command)), criterion, ...(screenshots && { screenshots }) });
      }
      return probes;
    },
  };
}
