import { Problem } from '../../../domain/problem.ts';
import { inCode } from '../../../domain/text/text.ts';
import { testMatcher } from '../../../gates/runtime/context.ts';
import { isDoc } from '../../../workspace/environment/stacks/kit/paths.ts';
import { checkedOut, tipOf } from '../../kit/base.ts';
import { requireSandbox } from '../../kit/environment/untrusted.ts';
import type { PhaseContext, ProposedChange } from '../../kit/host.ts';
import { workContext, working } from '../../kit/phase.ts';
import { configAt, RECORDS } from '../../kit/shipping/records.ts';
import { openSignatures, storyFor } from '../brief.ts';
import { withKeptTests } from '../kept-tests.ts';
import { actionOf, type Located, type Prove } from '../state.ts';

export const MOST_FILES = 300;

/** The change as it is now, and the newest commit of its base. */
export async function changeNow({ host }: PhaseContext, prove: Prove): Promise<ProposedChange & { tip: string }> {
  const pull = prove.pull && (await host.forge?.fetchPullRequest(prove.pull));
  const branches = await host.branches();
  const change = pull || { ...checkedOut(branches, prove), branch: branches.defaultBranch };
  // GitHub's own idea of the head can lag behind the branch.
  const head = (!change.isForeign && branches.heads.get(change.branch ?? '')) || change.head;
  const isForeign = change.isForeign || Boolean(prove.request.isFork);
  return { ...change, head, isForeign, tip: tipOf(branches, change.base) };
}

function whyNotProvable({ base }: Prove, changed: string[], code: string[]): string | undefined {
  if (changed.length === 0) return `There is no change against ${inCode(base.branch)}.`;
  if (changed.length > MOST_FILES)
    return `It changes ${changed.length} files, and the limit is ${MOST_FILES}. Split it into smaller pull requests.`;
  if (code.length > 0) return undefined;
  return 'It changes only documents or tests, so there is no behaviour to test. `/verify-local` runs the repository’s checks on it.';
}

const NOTHING_ASKED =
  'It closes no issue and has no description, so nothing says what it should do. Link an issue with `Closes #N`, describe it, or write what it should do after `/prove`.';

/** The work's base is where the change left its base branch, under that branch's configuration. */
export const locate = working(
  async (given, before: Prove) => {
    const { host, repository } = given;
    const pull = before.pull ?? before.story.issue ?? undefined;
    const { head, base: branch, tip, isForeign, mayBeOurs, ...change } = await changeNow(given, { ...before, pull });
    if (isForeign) requireSandbox(host.workspace);
    // Its record has the held-out tests, which no role that writes code may read.
    if (pull && mayBeOurs && actionOf(before) === 'fix')
      throw new Problem('This pull request is Sprintwright’s own. Ask for the mend with `/revise`.');
    const commit = await repository.mergeBase(tip, head);
    if (!commit) throw new Problem(`The change has no history in common with ${inCode(branch)}. Choose another base.`);
    const placed = {
      ...before,
      ...{ pull, head, branch: change.branch, base: { branch, commit }, config: await configAt(repository, tip) },
      onHead: { start: commit, isFork: isForeign },
    };
    const context = workContext(given, placed);
    const changed = await repository.changedPaths(commit, head);
    const isTest = await testMatcher(context.gateContext);
    const paths = changed.filter((path) => !isTest(path) && !isDoc(path) && !path.startsWith(`${RECORDS}/`));
    const neutral = (reason: string) => ({ to: 'conclude' as const, state: { ...placed, undecided: { reason } } });
    const reason = whyNotProvable(placed, changed, paths);
    if (reason) return neutral(reason);

    const files = await repository.addedLines(commit, await repository.overlay(commit, head, paths));
    const added = new Set(files.flatMap(({ lines }) => lines.map(({ text }) => text.trim())));
    const { story, origin } = before.origin ? before : await storyFor(host.forge, before.story, added);
    const located: Located = {
      ...{ ...placed, story, origin },
      theirs: await context.share(await repository.treeOf(head)),
      signatures: await openSignatures(repository, { base: commit, head, paths }, story),
      decision: { classified: 'T2', tier: 'T2', reason: 'the change is someone else’s' },
    };
    const state = await withKeptTests(context, located);
    const isAsked = state.contract || story.body.trim() || before.request.text;
    return isAsked ? { to: 'prepare' as const, state } : neutral(NOTHING_ASKED);
  },
  { isLightweight: true },
);
