import { CONFIG_PATH } from '../../domain/config/config.ts';
import { configText } from '../../domain/config/config-text.ts';
import { branchName } from '../../domain/records/ids.ts';
import type { Step } from '../../engine/workflow.ts';
import { summarise } from '../../gates/proof/environment-summary.ts';
import { baseNow } from '../kit/base.ts';
import { prepareEnvironment } from '../kit/environment/prepare.ts';
import { working } from '../kit/phase.ts';
import type { With } from '../kit/state/fields.ts';
import { pushOffer } from './branch.ts';
import type { Examined, Setup } from './state.ts';
import { nothingToAdd, setupReport, setupTitle } from './view.ts';

export const end = (setup: Setup, outcome: Setup['outcome'], report = setup.report): Step<Setup, 'ended'> => ({
  to: 'ended',
  state: { ...setup, outcome, report },
});

export const prepare = working(async (context, before: Setup) => {
  const setupAdvice = [...before.advice, before.request.text].filter(Boolean);
  const proved = await prepareEnvironment(context, { ...before, setupAdvice });
  const found = await summarise({ ...context.gateContext, recipe: proved.recipe }, proved.baseline);
  return { to: 'ship', state: { ...proved, found } };
});

export const ship = working(
  async (context, before: Examined) => {
    const { forge } = context.host;
    const { base, config } = before;
    const existing = await context.repository.readText(base.commit, CONFIG_PATH);
    const text = configText(before.found, existing);
    if (text === (existing ?? '')) return end(before, 'answered', nothingToAdd(before));
    // The same for every request, so that there is one pull request for each base.
    const branch = branchName(config.branchTemplate, 'setup', base.branch);
    await forge?.checkRules(branch);
    const pushed = await pushOffer(context, { ...before, branch, offer: { text, isAddition: existing !== undefined } });
    const setup = { ...pushed, report: setupReport(pushed) };
    return forge ? { to: 'open-pull', state: setup } : end(setup, 'proposed');
  },
  { isLightweight: true },
);

export const openPull = working(
  async ({ host }, setup: With<Setup, 'offer' | 'branch' | 'pushed' | 'report'>) => {
    const { forge } = host;
    if (!forge) throw new Error('A local run has no pull request');
    const { warnings, ...pullRequest } = await forge.ensurePullRequest({
      branch: setup.branch,
      head: setup.pushed,
      base: (await baseNow(host, setup)).branch,
      title: setupTitle(setup),
      body: setup.report,
      settings: setup.config.pullRequest,
      mustBeOpen: true,
    });
    return end({ ...setup, pullRequest, warnings: [...setup.warnings, ...warnings] }, 'proposed');
  },
  { isLightweight: true },
);
