import { stringify } from 'yaml';
import { proposalFrom } from '../../../domain/contract.ts';
import type { Usage } from '../../../domain/usage.ts';
import { bullets, code, details, fence, prose, text } from '../../../markdown/markdown.ts';
import { failingWord } from '../../sprint/phase-order.ts';
import type { Sprint } from '../../sprint/state.ts';
import type { StoryRun } from '../../story/state.ts';
import type { Escalation } from '../state/escalation.ts';
import { sprintReplies, storyReplies, workReplies } from '../state/replies.ts';
import { commandOf, type Round, storyName, type Work } from '../state/work.ts';
import { blocks, changeList, cost, counted, dotted, evidenceBlock, findingList, sentence } from './parts.ts';

const MAX_ROUNDS = 24;

const EFFECTS: Record<string, string> = {
  '/escalate retry': 'Run the failed phase again. Add your advice or answer after it.',
  '/escalate resume': 'Push a fix to the branch first. The sprint goes on from its gates.',
  '/escalate renegotiate': 'Ask for a new contract. Add your advice after it.',
  '/escalate edit': 'Write the contract yourself.',
  '/escalate force': 'Go on anyway. The pull request will say so, and every other gate still applies.',
  '/escalate skip': 'Leave this Story, and go on to the next if there is one.',
  '/escalate abort': 'End the run. The ticket is open again, and the branch stays.',
};

/** Between sprints there is no failed phase, ticket or branch to speak of. */
const STORY_EFFECTS: Record<string, string> = {
  ...EFFECTS,
  '/escalate retry':
    'Read the Story again, and start its next sprint if nothing stands in the way. Add any advice after it.',
  '/escalate abort': 'End the run.',
};

const HINTS: Partial<Record<Escalation['kind'], string>> = {
  budget: '`/escalate retry` grants the budget once more, though never past the operator’s daily ceiling.',
  blocked: 'Give your answer after `/escalate retry`.',
  secrets: '`/escalate retry` has its author remove it or, once that path is allowed, goes on with the work as it is.',
  degraded: 'The last sprint showed these signs that the work is going stale. Look at it before the next one starts.',
};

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

interface Sections {
  command: string;
  names: string;
  escalation: Escalation;
  history: string;
  cause: string;
  state: string[];
  replies: string[];
  effects?: Record<string, string>;
  contract?: object;
}

function document({
  command,
  names,
  escalation,
  history,
  cause,
  state,
  replies,
  effects = EFFECTS,
  contract,
}: Sections): string {
  const actions = replies.map((reply) => {
    const typed =
      reply === '/escalate edit' ? `${reply}\n${fence(stringify(contract, { lineWidth: 0 }), 'yaml')}` : reply;
    return `${effects[reply]}\n${fence(typed)}`;
  });
  const reason =
    escalation.kind === 'degraded'
      ? bullets(escalation.reason.split('\n').map((sign) => sentence(sign)))
      : prose(escalation.reason);
  return blocks(
    `## ${command} Escalation`,
    names,
    `### Failure Phase\n\n${code(escalation.phase)}, round ${escalation.round}`,
    `### History\n\n${history || 'No round was finished.'}`,
    `### Root Cause Hypothesis\n\n${blocks(reason, cause, HINTS[escalation.kind])}`,
    `### Current State\n\n${bullets(state)}`,
    `### Recommended Action\n\n${bullets(actions)}`,
  );
}

function roundLine(work: Work, { phase, round, verdict, summary, findings }: Round): string {
  const word = verdict === 'fail' ? ` **${failingWord(work, phase)}**` : '';
  const why =
    verdict === 'fail' && findings.length > 0
      ? `\n${bullets(findings.slice(0, 3).map((finding) => sentence(finding.text, 300)))}`
      : '';
  return `${code(phase)} ${round}:${word} ${sentence(summary, 300)}${why}`;
}

function historyOf(work: Work): string {
  const { history } = work;
  return blocks(
    history.length > MAX_ROUNDS && `${counted(history.length - MAX_ROUNDS, 'earlier round')} not shown.`,
    bullets(history.slice(-MAX_ROUNDS).map((round) => roundLine(work, round))),
  );
}

/** Code writes this from the rounds' findings, so it needs no model. */
function hypothesis({ history, feedback }: Work, { kind, phase }: Escalation): string {
  const failures = history.filter((round) => round.phase === phase && round.verdict === 'fail');
  const [last, before] = [failures.at(-1), failures.at(-2)];
  if (kind !== 'rounds' || !last) return '';
  // A red gate fails on a command that passed.
  const evidence = (feedback?.evidence ?? []).filter(
    ({ exitCode, label }) => (exitCode !== 0 || phase === 'red-test') && !label.startsWith('held-out'),
  );
  const isSame = JSON.stringify([last.summary, last.findings]) === JSON.stringify([before?.summary, before?.findings]);
  return blocks(
    isSame && 'The last two rounds failed alike, so another is unlikely to help without advice or a new contract.',
    `**Round ${last.round}:** ${sentence(last.summary, 2000)}`,
    findingList(last.findings.slice(0, 10)),
    evidence.length > 0 && details('Output', blocks(...evidence.slice(-3).map(evidenceBlock))),
  );
}

const spentLine = (usage: Usage): string => `Spent: ${cost(usage)} on ${counted(usage.calls, 'model call')}`;

function stateOf(sprint: Sprint, usage: Usage): string[] {
  const { pushed, branch, notPushed, changes, contract, ids, pullRequest, plan, report } = sprint;
  const where =
    pushed && branch
      ? code(branch) + (pullRequest ? `, in pull request #${pullRequest.number}` : '')
      : 'none is pushed';
  const heldOut = plan?.kind === 'tests' && !report ? ', and the held-out tests, which stay in the run' : '';
  return [
    `Branch: ${where}${notPushed ? `. The latest work stays in the run. ${sentence(notPushed)}` : ''}`,
    `Diff: ${changes.length > 0 ? `${counted(changes.length, 'file')}${heldOut}\n${changeList(changes)}` : 'no changes'}`,
    `Ticket: ${ids?.ticket ?? 'none'} is ${contract ? '`in_progress`' : '`open`, with no agreed contract'}`,
    spentLine(usage),
  ];
}

export function sprintHandoff(sprint: Sprint, escalation: Escalation, usage: Usage, own?: Sections['effects']): string {
  const { ids, decision, story } = sprint;
  const proposed = sprint.offers.findLast((offer) => offer.contract)?.contract;
  return document({
    command: commandOf(sprint),
    names: dotted(
      `Sprint ${ids?.sprint ?? 'not yet numbered'}`,
      !sprint.chain && `Tier ${decision?.tier ?? 'not yet decided'}`,
      ids && `Ticket ${ids.ticket}`,
      `Story ${text(storyName(story))}`,
    ),
    escalation,
    history: historyOf(sprint),
    cause: hypothesis(sprint, escalation),
    state: stateOf(sprint, usage),
    replies: sprintReplies(sprint, 'escalated'),
    effects: {
      ...EFFECTS,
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

/** For work that is no sprint. `state` says, a line each, what it has so far. */
export const workHandoff = (
  work: Work,
  escalation: Escalation,
  usage: Usage,
  state: string[],
  own?: Sections['effects'],
): string =>
  document({
    command: commandOf(work),
    names: text(storyName(work.story)),
    escalation,
    history: historyOf(work),
    cause: hypothesis(work, escalation),
    state: [...state, spentLine(usage)],
    replies: workReplies(work, 'escalated'),
    effects: {
      ...EFFECTS,
      '/escalate skip': 'End the run, and label the issue as skipped.',
      '/escalate abort': 'End the run.',
      ...own,
    },
  });

export const storyHandoff = (story: StoryRun, escalation: Escalation): string =>
  document({
    command: commandOf(story),
    names: `Story ${text(story.current ? storyName(story.current) : story.source.title)}`,
    escalation,
    history: '',
    cause: '',
    state: ['No sprint is under way, so there is no ticket, branch or diff.'],
    replies: storyReplies(story, 'escalated'),
    effects: STORY_EFFECTS,
  });
