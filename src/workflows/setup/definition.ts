import { ForkFailure } from '../../agent/failure.ts';
import { CONFIG_PATH } from '../../domain/config/config.ts';
import { configText } from '../../domain/config/config-text.ts';
import { Problem } from '../../domain/problem.ts';
import { branchName } from '../../domain/records/ids.ts';
import type { Step, Workflow } from '../../engine/workflow.ts';
import { summarise } from '../../gates/proof/environment-summary.ts';
import { baseNow } from '../kit/base.ts';
import { prepareEnvironment } from '../kit/environment/prepare.ts';
import { failIn, framed, onMessageBeside } from '../kit/frame.ts';
import type { PhaseContext } from '../kit/host.ts';
import { working } from '../kit/phase.ts';
import { known } from '../kit/state/work.ts';
import { pushOffer } from './branch.ts';
import { Setup } from './state.ts';
import { nothingToAdd, setupFailure, setupReport, setupTitle } from './view.ts';

const end = (setup: Setup, outcome: Setup['outcome'], report = setup.report): Step<Setup> => ({
  to: 'ended',
  state: { ...setup, outcome, report },
});

const prepare = working<Setup>(async (context, before) => {
  const setupAdvice = [...before.advice, before.request.text].filter(Boolean);
  const proved = await prepareEnvironment(context, { ...before, setupAdvice });
  const found = await summarise({ ...context.gateContext, recipe: proved.recipe }, known(proved, 'baseline'));
  return { to: 'ship', state: { ...proved, found } };
});

const ship = working<Setup>(
  async (context, before) => {
    const { forge } = context.host;
    const { base, config } = before;
    const existing = await context.repository.readText(base.commit, CONFIG_PATH);
    const text = configText(known(before, 'found'), existing);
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

const openPull = working<Setup>(
  async ({ host }, setup) => {
    const { forge } = host;
    if (!forge) throw new Error('A local run has no pull request');
    const { warnings, ...pullRequest } = await forge.ensurePullRequest({
      branch: known(setup, 'branch'),
      head: known(setup, 'pushed'),
      base: (await baseNow(host, setup)).branch,
      title: setupTitle(setup),
      body: known(setup, 'report'),
      settings: setup.config.pullRequest,
      mustBeOpen: true,
    });
    return end({ ...setup, pullRequest, warnings: [...setup.warnings, ...warnings] }, 'proposed');
  },
  { isLightweight: true },
);

export const setupWorkflow: Workflow<Setup, PhaseContext> = framed<Setup>({
  name: 'setup',
  state: Setup,
  first: 'prepare',
  phases: { prepare, ship, 'open-pull': openPull },
  onMessage: onMessageBeside,
  fail(setup, phase, failure) {
    const error = failure.kind === 'threw' && failure.error;
    // The cure is mostly a commit to the base, which only a new run would see.
    return error instanceof Problem && !(error instanceof ForkFailure)
      ? end(setup, 'failed', setupFailure(setup, error.message))
      : failIn(setup, phase, failure);
  },
});
