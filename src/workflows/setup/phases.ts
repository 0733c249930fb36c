import { CONFIG_PATH } from '../../domain/config/config.ts';
import { configText } from '../../domain/config/config-text.ts';
import { Problem } from '../../domain/problem.ts';
import { branchName } from '../../domain/records/ids.ts';
import type { Step } from '../../engine/workflow.ts';
import { summarise } from '../../gates/proof/environment-summary.ts';
import { scanSecrets } from '../../gates/secrets.ts';
import { mergeTrees } from '../../workspace/git/merge.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { baseNow } from '../kit/base.ts';
import { prepareEnvironment } from '../kit/environment/prepare.ts';
import { type WorkContext, working } from '../kit/phase.ts';
import { timestamp } from '../kit/shipping/records.ts';
import type { With } from '../kit/state/work.ts';
import type { Examined, Offered, Setup } from './state.ts';
import { nothingToAdd, setupReport, setupTitle } from './view.ts';

/** It names the file's content and not the commit's author, since an amended commit keeps its author and message. */
const TRAILER = 'Generated-Config';

interface Start {
  tree: string;
  parents: string[];
}

const configIn = async (repository: Repository, treeish: string): Promise<string | undefined> =>
  (await repository.entries(treeish)).get(CONFIG_PATH)?.id;

/** What the next commit builds on. Missing when it would replace something that a person wrote. */
async function startOf(
  { repository, gateContext: { base } }: WorkContext,
  branch: string,
  head: string | undefined,
): Promise<Start | undefined> {
  if (!head || (await repository.isAncestor(head, base))) return { tree: base, parents: [base] };
  const messages = await repository.git.line(['log', '--format=%B', `--grep=^${TRAILER}: `, `${base}..${head}`]);
  const generated = new RegExp(`^${TRAILER}: (\\w+)`, 'm').exec(messages)?.[1];
  const ancestor = generated && (await repository.mergeBase(base, head));
  if (!ancestor) {
    throw new Problem(`The branch \`${branch}\` exists, and has no commit of \`/sprint setup\`. Delete or rename it.`);
  }
  const [onHead, onBase, onAncestor] = await Promise.all([head, base, ancestor].map((at) => configIn(repository, at)));
  if (!onHead || (onHead !== generated && onHead !== onBase)) return undefined;
  if (onBase === onAncestor) return { tree: head, parents: [head] };
  // The file has changed on the base too, so without a merge the pull request would conflict.
  const { tree, conflicts } = await mergeTrees(repository, ancestor, head, base);
  if (conflicts.every((path) => path === CONFIG_PATH)) return { tree, parents: [head, base] };
  throw new Problem(`The branch \`${branch}\` conflicts with its base. Resolve that or delete it.`);
}

/** Appends the offered file to the branch, unless that has it already or a person has changed it there. */
async function pushOffer(context: WorkContext, setup: Offered): Promise<Offered> {
  const { host, repository, gateContext, run } = context;
  const { branch } = setup;
  const file = { [CONFIG_PATH]: setup.offer.text };
  const secrets = await scanSecrets(gateContext, await repository.withFiles(gateContext.base, file));
  if (!secrets.passed) throw new Problem(secrets.summary);

  const headNow = async (): Promise<string | undefined> => (await host.branches()).heads.get(branch);
  const head = await headNow();
  const start = await startOf(context, branch, head);
  if (!start) return { ...setup, pushed: head, isEdited: true };
  const tree = await repository.withFiles(start.tree, file);
  if (head && start.tree === head && tree === (await repository.treeOf(head))) return { ...setup, pushed: head };

  const { author } = host;
  const signOff = setup.config.pullRequest.signOff ? `Signed-off-by: ${author.name} <${author.email}>\n` : '';
  const message = `${setupTitle(setup)}\n\n${TRAILER}: ${await configIn(repository, tree)}\n${signOff}`;
  const date = timestamp(run.enteredAt);
  const commit = await repository.commit({ tree, parents: start.parents, message, author, date });
  context.signal.throwIfAborted();
  try {
    const { head: pushed, warning } = await host.push(commit, branch);
    return { ...setup, pushed, warnings: warning ? [...setup.warnings, warning] : setup.warnings };
  } catch (error) {
    // A person was faster, or the same command on another issue.
    if (error instanceof Problem && (await headNow()) !== head) return pushOffer(context, setup);
    throw error;
  }
}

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
