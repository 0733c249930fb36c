import { proposalFrom } from '../../../domain/contract.ts';
import type { Usage } from '../../../domain/usage.ts';
import { counted } from '../../../gates/runtime/words.ts';
import { code, text } from '../../../markdown/markdown.ts';
import { commandOf, type Escalation, storyName } from '../../kit/state/work.ts';
import { handoffDocument, historyOf, hypothesis, spentLine } from '../../kit/views/handoff.ts';
import { changeList, dotted, sentence } from '../../kit/views/parts.ts';
import type { CommentView } from '../../kit/views/work.ts';
import { failingWord } from '../phase-order.ts';
import { type Sprint, sprintReplies } from '../state.ts';

const BLANK_CONTRACT = {
  title: 'One line that names the value',
  type: 'feat',
  dod_items: [1],
  completes: true,
  scope: ['What will be true afterwards'],
  acceptance_criteria: [{ exec: 'a command that exits 0' }, { assert: 'a statement to judge' }],
  risk_layer: 'logic',
  surface: 1,
  story_progress: 'What the Story gains',
};

function stateOf(sprint: Sprint, usage: Usage): string[] {
  const { pushed, branch, notPushed, changes, contract, ids, pullRequest, plan, report, unshipped } = sprint;
  const where =
    pushed && branch
      ? code(branch) + (pullRequest ? `, in pull request #${pullRequest.number}` : '')
      : 'none is pushed';
  const heldOut =
    plan?.kind === 'tests' && (!report || unshipped?.length) ? ', and the held-out tests, which stay in the run' : '';
  return [
    `Branch: ${where}${notPushed ? `. The latest work stays in the run. ${sentence(notPushed)}` : ''}`,
    `Diff: ${changes.length > 0 ? `${counted(changes.length, 'file')}${heldOut}\n${changeList(changes)}` : 'no changes'}`,
    `Ticket: ${ids?.ticket ?? 'none'} is ${contract ? '`in_progress`' : '`open`, with no agreed contract'}`,
    spentLine(usage),
  ];
}

/** A revision's Handoff Document is also where the revision was asked for. */
export function alsoWhereAsked({ followUp, pullRequest }: Sprint, comments: CommentView[]): CommentView[] {
  if (followUp?.kind !== 'revision' || !pullRequest) return comments;
  const copies = comments
    .filter(({ key }) => /\/handoff-\d+$/.test(key))
    .map(({ key, body }) => ({ key: `${key}-asked`, body, answers: followUp.askedBy, on: pullRequest.number }));
  return [...comments, ...copies];
}

export function sprintHandoff(
  sprint: Sprint,
  escalation: Escalation,
  usage: Usage,
  own?: Record<string, string>,
  replies = sprintReplies(sprint, 'escalated'),
): string {
  const { ids, decision, story } = sprint;
  const proposed = sprint.offers.findLast((offer) => offer.contract)?.contract;
  return handoffDocument({
    command: commandOf(sprint),
    names: dotted(
      `Sprint ${ids?.sprint ?? 'not yet numbered'}`,
      !sprint.chain && `Tier ${decision?.tier ?? 'not yet decided'}`,
      ids && `Ticket ${ids.ticket}`,
      `Story ${text(storyName(story))}`,
    ),
    escalation,
    history: historyOf(sprint, (phase) => failingWord(sprint, phase)),
    cause: hypothesis(sprint, escalation),
    state: stateOf(sprint, usage),
    replies,
    effects: {
      ...(!sprint.pushed && { '/escalate abort': 'End the run. The ticket is open again.' }),
      ...own,
    },
    contract: proposed
      ? proposalFrom(
          proposed,
          story.items.map((item) => item.text),
        )
      : BLANK_CONTRACT,
  });
}
