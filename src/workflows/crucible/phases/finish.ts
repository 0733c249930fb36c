import { criterionId } from '../../../domain/contract.ts';
import { branchName } from '../../../domain/records/ids.ts';
import { ticketPath } from '../../../domain/records/ticket.ts';
import { oneLine } from '../../../domain/text/text.ts';
import { spentOn } from '../../../domain/usage.ts';
import { changesOf, filesLeftBy } from '../../kit/agents/fork-role.ts';
import { type WorkContext, withChanges, working } from '../../kit/phase.ts';
import { assignIds } from '../../kit/shipping/ids.ts';
import { withOwnFiles } from '../../kit/shipping/own-files.ts';
import { pushWithTicket } from '../../kit/shipping/propose.ts';
import { has, treeOf, type With } from '../../kit/state/work.ts';
import { gather } from '../../kit/trees.ts';
import { takeTurn } from '../../kit/turn.ts';
import { MEMORY_PATH } from '../files/memory.ts';
import { SETUP_PATH } from '../files/setup.ts';
import { keep, keyOf, sharedFiles, waitingFiles } from '../memory.ts';
import { crucibleGenerator } from '../roles/generator.ts';
import { bestOf, passes } from '../scores.ts';
import { type Attempt, type Crucible, lastAttempt, type Running } from '../state.ts';
import { cruciblePullRequest } from '../view.ts';

type Chosen = Pick<Attempt, 'title' | 'summary' | 'tree'>;

const NOT_OUR_TURN =
  'Another change has `.crucible/config.md` and `memory.md` in hand, so this one leaves them alone. Any lessons wait in `.crucible/lessons/`, and an approved set-up stays with this issue.';

/** The work as it is to be pushed: the chosen attempt, the set-up and the memory. */
async function assembled(
  context: WorkContext,
  crucible: Running,
  { title, summary, tree }: Chosen,
): Promise<With<Running, 'contract'>> {
  const { setupText, learned, base } = crucible;
  const { task, checklist } = crucible.setup;
  const ids = crucible.ids ?? (await assignIds(context, await context.host.branches(), base.commit));
  const hasTurn = await takeTurn(context, crucible, {
    name: 'crucible',
    isShared: (path) => path === SETUP_PATH || path === MEMORY_PATH,
    owner: keyOf(context, crucible),
    branch: branchName(crucible.config.branchTemplate, ids.ticket, oneLine(title)),
    record: ticketPath(ids.ticket),
  });
  await keep(context, crucible, ({ setup }) => ({
    setup: hasTurn && setup && setup.text === setupText ? { ...setup, tickets: [...setup.tickets, ids.ticket] } : setup,
    memory: { learned, ticket: ids.ticket },
  }));

  await gather(context, { trees: [tree] });
  const files = hasTurn ? await sharedFiles(context, crucible) : await waitingFiles(context, crucible, ids.ticket);
  const contract = {
    title: oneLine(title),
    type: 'docs' as const,
    items: [],
    completes: false,
    scope: [oneLine(task)],
    criteria: checklist.map((text, index) => ({ id: criterionId(index), kind: 'assert' as const, text })),
    storyProgress: summary,
    newDesign: false,
  };
  return {
    ...crucible,
    ids,
    contract,
    summary,
    warnings: hasTurn ? crucible.warnings : [...crucible.warnings, NOT_OUR_TURN],
    tree: await context.share(await withOwnFiles(context.repository, tree, files)),
  };
}

export const conclude = working(
  async (context, before: Running) => {
    const { setup } = before;
    const chosen = bestOf(before.attempts, setup) ?? lastAttempt(before);
    const work = await assembled(context, before, chosen);
    const report = cruciblePullRequest(work, chosen, spentOn(context.run));
    return {
      to: 'ship',
      state: { ...work, report, isDraft: !passes(chosen.marks, setup) },
    };
  },
  { isLightweight: true },
);

/** Takes in the files of a generator that failed or was stopped in the phase before this one. */
async function salvage(context: WorkContext, crucible: Crucible): Promise<Crucible> {
  const files = await filesLeftBy(context, crucibleGenerator);
  const agentRequest = { role: crucibleGenerator, tree: treeOf(crucible) };
  return files ? withChanges(context, crucible, await changesOf(context.gateContext, agentRequest, files)) : crucible;
}

export const handOff = working(
  async (context, crucible: Crucible) => ({ to: 'escalated', state: await salvage(context, crucible) }),
  { isLightweight: true },
);

/** The way out for `stop`, `skip` and `abort`. What was learned is kept first, since a push can be refused. */
export const leave = working(
  async (context, before: Crucible) => {
    const crucible = await salvage(context, before);
    const { attempts, learned, tree, made, pushed, contract } = crucible;
    if (attempts.length > 0 && !contract) await keep(context, crucible, () => ({ memory: { learned } }));
    if (!tree || pushed || !has(crucible, 'setup')) return { to: 'ended', state: crucible };
    const { setup } = crucible;
    const chosen = bestOf(attempts, setup) ?? { title: setup.type, summary: '', ...made, tree };
    const work = contract ? { ...crucible, contract } : await assembled(context, crucible, chosen);
    return {
      to: 'ended',
      state: await pushWithTicket(context, work, 'open', `Unfinished: the crucible was ${work.outcome}.`),
    };
  },
  { isLightweight: true },
);
