import { Problem } from '../../../domain/problem.ts';
import { redact } from '../../../domain/secrets.ts';
import { inCode } from '../../../domain/text/text.ts';
import type { Step } from '../../../engine/workflow.ts';
import { codes, counted } from '../../../gates/runtime/words.ts';
import { scanSecrets } from '../../../gates/secrets.ts';
import { modelFor } from '../../kit/agents/fork-role.ts';
import { styleFor } from '../../kit/shipping/convention.ts';
import { timestamp } from '../../kit/shipping/records.ts';
import { has, roundsOf } from '../../kit/state/work.ts';
import { commitMessage } from '../../kit/views/commit.ts';
import { blocks, sentence } from '../../kit/views/parts.ts';
import { offerOf } from '../../revise/offer.ts';
import { whyNotPushed } from '../../revise/phases/append.ts';
import { offerReport, suggestionsReview } from '../../revise/view.ts';
import { lightweightPhase, type SprintContext } from '../../sprint/phase.ts';
import { implementer } from '../../sprint/roles/implementer.ts';
import { tester } from '../../sprint/roles/tester.ts';
import type { Agreed } from '../../sprint/state.ts';
import { actionOf, isMending, type Located, Prove } from '../state.ts';
import { joinTests } from '../trees.ts';
import { changeNow } from './locate.ts';

export const MOST_MOVES = 3;

type Next = Step<Prove, 'locate' | 'ended'>;

export function ending(prove: Prove): Step<Prove, 'ended'> {
  const { undecided, headProof } = prove;
  const hasFailed = undecided ? undecided.isUnfinished : headProof?.status !== 'proved';
  return { to: 'ended', state: { ...prove, outcome: hasFailed ? 'failed' : undecided ? 'aborted' : 'answered' } };
}

/** Begins anew on the head that there is now. The tests come back from the store. */
function again(prove: Prove, done = prove.done): Step<Prove, 'locate'> {
  const { request, story, config, base, advice, sandboxed, pull, origin, head } = prove;
  const replaced = [...prove.replaced, ...(head ? [head] : [])];
  const kept = { request, story, config, base, advice, sandboxed, pull, origin, replaced, done };
  return { to: 'locate', state: Prove.parse(kept) };
}

async function push(context: SprintContext, prove: Located & Agreed, tree: string): Promise<string> {
  const { host, repository, run, gateContext } = context;
  const secrets = await scanSecrets({ ...gateContext, base: prove.head }, tree);
  if (!secrets.passed) throw new Problem(secrets.summary);
  const isFix = isMending(prove);
  const work = {
    ...prove,
    contract: { ...prove.contract, type: isFix ? ('fix' as const) : ('test' as const) },
    model: modelFor(context, prove.config, isFix ? implementer : tester),
  };
  const note = isFix ? prove.summary : `Add tests: ${prove.contract.title}`;
  const message = await redact(commitMessage(work, host.author, note, await styleFor(repository, prove, tree)));
  const date = timestamp(run.enteredAt);
  const commit = await repository.commit({ tree, parents: [prove.head], message, author: host.author, date });
  return (await host.push(commit, prove.branch ?? '')).head;
}

async function offer(context: SprintContext, prove: Located, tree: string): Promise<string> {
  const { host, repository, run } = context;
  const { pull, head, onHead } = prove;
  if (!pull) return offerReport({ suggestions: [], patch: await repository.diff(head, tree) });
  const offered = await offerOf(repository, onHead.start, head, tree);
  if (offered.suggestions.length > 0)
    await host.forge?.ensureReview(pull, { key: `${run.id}/suggestions`, head, ...suggestionsReview(offered) });
  return offerReport(offered);
}

/** Why the reply leaves the branch as it is. */
function whyNothing(prove: Prove): string | undefined {
  if (actionOf(prove) !== 'fix') return undefined;
  if (!isMending(prove)) return 'Nothing fails, so nothing was mended.';
  const last = prove.history.at(-1);
  if (last?.verdict !== 'fail') return undefined;
  return `${counted(roundsOf(prove, 'implement'), 'round')} did not mend it, so nothing was pushed. ${sentence(last.summary)}`;
}

/** Appends the tests, or the mend with the tests, to the branch. It never forces. */
async function carryOut(context: SprintContext, prove: Located & Agreed, now: string): Promise<Next> {
  const { repository } = context;
  const { shipped, conflicts } = await joinTests(context, prove);
  const what = isMending(prove) ? 'The mend, with the tests,' : 'The commit with the tests';
  const left = conflicts.length > 0 && sentence(`These stay as the pull request has them: ${codes(conflicts)}.`);
  const pushed = (head: string): Next => again(prove, blocks(`${what} is ${head}.`, left));
  const isThere = (await repository.treeOf(now)) === shipped;
  // The phase may run again after its own push.
  if (now !== prove.head) return isThere ? pushed(now) : again(prove);
  const nothing = whyNothing(prove) ?? (isThere && blocks('There are no tests to add to the branch.', left));
  if (nothing) return ending({ ...prove, done: nothing });

  let why = prove.pull ? await whyNotPushed(context, prove) : 'A local run never moves the branch that is checked out.';
  if (!why) {
    try {
      return pushed(await push(context, prove, shipped));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if ((await changeNow(context, prove)).head !== prove.head) return again(prove);
      why = `The push to ${inCode(prove.branch ?? '')} failed. ${error.message.split('\n')[0]}`;
    }
  }
  const passes = isMending(prove) && 'This mend passes the gates. The head does not have it.';
  return ending({ ...prove, done: blocks(passes, sentence(why), await offer(context, prove, shipped), left) });
}

export const conclude = lightweightPhase(async (context, prove: Prove): Promise<Next> => {
  const { pull, config } = prove;
  if (pull && (await context.host.forge?.readPullRequest(pull, config))?.state !== 'open') return ending(prove);
  const { head } = await changeNow(context, prove);
  if (head !== prove.head && prove.replaced.length >= MOST_MOVES) {
    const reason = `The head moved more than ${MOST_MOVES} times meanwhile. Ask again once it is at rest.`;
    return ending({ ...prove, undecided: { reason }, headProof: undefined });
  }
  if (actionOf(prove) && has(prove, 'head', 'theirs', 'onHead', 'contract', 'headProof'))
    return carryOut(context, prove, head);
  return head === prove.head ? ending(prove) : again(prove);
});
