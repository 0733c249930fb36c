import { Problem } from '../../../domain/problem.ts';
import { contractOf, readTicket, type Ticket, ticketPath } from '../../../domain/records/ticket.ts';
import { isFor, keysOf } from '../../../domain/story/identity.ts';
import { readStories } from '../../../domain/story/story.ts';
import { oneLine } from '../../../domain/text/text.ts';
import { visibleText } from '../../../domain/text/visible-text.ts';
import type { Step } from '../../../engine/workflow.ts';
import type { Repository } from '../../../workspace/git/repository.ts';
import { findBase } from '../../kit/base.ts';
import type { Forge } from '../../kit/host.ts';
import type { Working } from '../../kit/phase.ts';
import { type Found, ticketsAt } from '../../kit/shipping/records.ts';
import type { Source } from '../../kit/state/source.ts';
import { type Assignment, commandOf, type Escalation, Work } from '../../kit/state/work.ts';
import type { RegisteredCommand } from '../../kit/table.ts';
import { Sprint } from '../../sprint/state.ts';
import { type Backlog, type Entry, findIn, homeOf, readBacklog } from '../backlog.ts';
import { unfinishedDependencies } from '../dependencies.ts';
import { isAbout, isSameStory, type StoryPhase, type StoryRun } from '../state.ts';
import { endings } from '../view.ts';

/** A set is taken as one text, since only `/generate` works through its Stories one by one. */
function assignmentOf(source: Source): Assignment {
  const { stories, isSet } = readStories(source);
  const [own] = isSet ? [] : stories;
  const title = own?.title ?? oneLine(visibleText(source.title));
  const { issue, isPull, comments, images } = source;
  return {
    id: own?.id ?? (issue ? `#${issue}` : title),
    keys: own && keysOf(own, { ...homeOf(source), isMember: false }),
    metUnticked: [],
    title,
    body: own?.body ?? visibleText(source.body),
    items: stories.flatMap(({ items }) => items),
    dependsOn: [],
    issue,
    isPull,
    isLast: !isSet && !isPull && source.subIssues.length === 0,
    specReference: source.path ?? null,
    finishedTickets: [],
    comments,
    images,
  };
}

/** A Story that is split into sub-issues has its items there. */
function withSubIssues(story: Assignment, { subIssues }: Source): Assignment {
  if (subIssues.length === 0) return story;
  const parts = subIssues.flatMap((issue) => readStories(issue).stories);
  const own = story.items.filter(({ text }) => text !== story.title);
  const body = [story.body, ...parts.map((part) => `## ${part.title}\n\n${part.body}`)].join('\n\n');
  return { ...story, body, items: [...own, ...parts.flatMap(({ items }) => items)] };
}

function storyFor({ reads }: RegisteredCommand, source: Source): Assignment {
  if (reads === 'sub-issues too') return withSubIssues(assignmentOf(source), source);
  if (reads !== 'nothing') return assignmentOf(source);
  // It is about the repository, so nothing that the issue says is read.
  const title = 'The repository’s environment';
  return { ...assignmentOf({ ...source, title, body: '', comments: [], images: [] }), id: title };
}

/** Starts any workflow but `/generate`, as the run's one child. */
function beginWorkflow(
  run: StoryRun,
  command: RegisteredCommand,
  setting: Pick<Work, 'base' | 'config'>,
): Step<StoryRun, 'sprint'> {
  const { source, advice, request } = run;
  const story = storyFor(command, source);
  if (command.ifEmpty && !request.text && !story.body.trim()) throw new Problem(command.ifEmpty);
  const work = Work.parse({ ...setting, request, story, advice, warnings: source.warnings });
  const { id, title, issue } = story;
  const state = { ...run, current: { id, title, issue }, advice: [], escalation: undefined };
  return { to: 'sprint', state, children: [{ workflow: command.workflow, state: work }] };
}

export const end = (
  story: StoryRun,
  status: 'done' | 'stopped' | 'failed',
  text?: string,
): Step<StoryRun, 'ended'> => ({
  to: 'ended',
  state: { ...story, ending: { status, text } },
});

export function ask(
  story: StoryRun,
  cause: Pick<Escalation, 'kind' | 'reason'>,
  phase: StoryPhase = 'read',
): Step<StoryRun, 'escalated'> {
  const number = story.escalations + 1;
  const escalation = { ...cause, number, phase, round: 1, retryAt: phase };
  return { to: 'escalated', state: { ...story, escalation, escalations: number } };
}

async function storedTicket(
  repository: Repository,
  commit: string,
  id: string,
  { records }: Found<Ticket>,
): Promise<Ticket> {
  const ticket = records.find(({ ticket_id }) => ticket_id === id);
  if (!ticket) {
    const text = await repository.readText(commit, ticketPath(id));
    // A file that is there and cannot be read throws its own fault.
    if (text !== undefined) readTicket(text, ticketPath(id));
    throw new Problem(`There is no \`${ticketPath(id)}\` on the base branch. Commit it, or leave the id out.`);
  }
  if (ticket.status === 'done')
    throw new Problem(`\`${id}\` is done already. Set its \`status\` to \`open\` to run it again.`);
  if (contractOf(ticket).criteria.length === 0) {
    throw new Problem(`\`${id}\` has no criteria. Add a \`## Acceptance Criteria\` list to its \`body\`.`);
  }
  return ticket;
}

const leftToPerson = ({ settled }: StoryRun, entry: Entry): string[] =>
  settled.filter((item) => isAbout(item, entry) && item.how === 'needs_person').map(({ text }) => text);

/** The Story in hand while it has work left, else the first whose dependencies are met, else the first. */
async function choose(story: StoryRun, backlog: Backlog, forge: Forge | undefined): Promise<Entry | undefined> {
  const open = backlog.entries.filter(
    (entry) =>
      !entry.isFinished &&
      !story.skipped.some((skipped) => isSameStory(entry, skipped)) &&
      entry.items.some(({ met, text }) => !met && !leftToPerson(story, entry).includes(text)),
  );
  const wanted = story.current?.id ?? story.request.target?.id;
  const inHand = story.current
    ? open.find((entry) => isSameStory(entry, story.current))
    : wanted && findIn(open, wanted)[0];
  if (inHand || (wanted && !story.current)) return inHand || undefined;
  for (const entry of open.length > 1 ? open : []) {
    if ((await unfinishedDependencies(entry, backlog, forge)).names.length === 0) return entry;
  }
  return open[0];
}

/** A ticket that does not say where its Story stands goes by its id, where that is enough. */
function storyOfTicket(ticket: Ticket, { entries, filed }: Backlog): Entry | undefined {
  const [here] = findIn(entries, ticket.story_id ?? '');
  const [elsewhere, another] = findIn(filed, ticket.story_id ?? '');
  return (
    [...entries, ...filed].find((entry) => isFor(ticket, entry)) ??
    here ??
    (another ? undefined : elsewhere) ??
    entries[0]
  );
}

/** Someone who reopens a finished issue and asks for work has said that its tickets did not finish it. */
function overruledIn({ entries }: Backlog): string[] {
  const isLeft = (issue: number | null): boolean => entries.some((entry) => entry.issue === issue && !entry.isFinished);
  return entries.flatMap(({ isReopened, issue, tickets }) =>
    isReopened && !isLeft(issue) ? tickets.map(({ ticket_id }) => ticket_id) : [],
  );
}

/** Somebody may be doing this work already. */
async function waitIfTaken(
  forge: Forge | undefined,
  story: StoryRun,
  issue: number | null,
): Promise<Step<StoryRun, 'confirm'> | undefined> {
  const closing = (issue && (await forge?.pullsClosing(issue))) || [];
  const openPulls = closing.filter((number) => !story.knownPulls?.includes(number));
  return openPulls.length > 0 ? { to: 'confirm', state: { ...story, openPulls } } : undefined;
}

export const read: Working<StoryRun, Step<StoryRun, 'sprint' | 'confirm' | 'escalated' | 'ended'>> = {
  kind: 'work',
  isLightweight: true,
  async perform({ host, commands }, given) {
    const { request, source } = given;
    const { base, config } = await findBase(host, request.base);
    if (request.workflow) {
      const command = commands.find(({ name }) => name === request.workflow?.name);
      if (!command) throw new Problem(`This Sprintwright has no command \`${commandOf(given)}\`. Upgrade it.`);
      const wait = command.closesIssue && (await waitIfTaken(host.forge, given, source.issue));
      return wait || beginWorkflow(given, command, { base, config });
    }
    const tickets = await ticketsAt(host.repository, base.commit);
    const backlogOf = (run: StoryRun): Promise<Backlog> =>
      readBacklog(host.repository, base.commit, run, tickets.records);
    const asWritten = await backlogOf(given);
    const overruled = given.current ? [] : overruledIn(asWritten);
    const before = overruled.length > 0 ? { ...given, overruled } : given;
    const backlog = before === given ? asWritten : await backlogOf(before);
    const ticket =
      request.target?.kind === 'ticket'
        ? await storedTicket(host.repository, base.commit, request.target.id, tickets)
        : undefined;
    const entry = ticket ? storyOfTicket(ticket, backlog) : await choose(before, backlog, host.forge);
    if (!entry) return end(before, 'done', endings.nothingLeft(before, backlog.entries));

    const { id, title, issue, specReference } = entry;
    const forced = isSameStory(entry, before.current) ? before.forced : [];
    const story: StoryRun = { ...before, forced, current: { id, title, issue, specReference }, escalation: undefined };
    // The sprint that was merged may have been told of the closing, and then this run has not.
    if (story.followsMerge && source.issue && (await host.forge?.findIssues(`#${source.issue}`))?.[0]?.isClosed)
      return end(story, 'stopped', endings.stopped(story));
    if (story.signs.length > 0) return ask(story, { kind: 'degraded', reason: story.signs.join('\n') });
    if (story.followsMerge && !config.autoContinue)
      return end(story, 'done', endings.notContinuing(entry, backlog.isSet));
    const { names: waitingFor, remarks } = await unfinishedDependencies(entry, backlog, host.forge);
    if (waitingFor.length > 0 && !story.forced.includes(id)) {
      return ask(story, {
        kind: 'dependency',
        reason: [`\`${id}\` depends on unfinished work: ${waitingFor.join(', ')}.`, ...remarks].join('\n\n'),
      });
    }
    if (backlog.isSet && !request.target && !story.isConfirmed) return { to: 'confirm', state: story };
    const wait = !request.dryRun && entry.belongsToIssue && (await waitIfTaken(host.forge, story, issue));
    if (wait) return wait;

    const others = backlog.entries.filter((other) => other !== entry && other.issue === issue);
    const sprint = Sprint.parse({
      request,
      config,
      base,
      storedTicket: ticket,
      story: {
        ...entry,
        isLast: entry.belongsToIssue && others.every(({ isFinished }) => isFinished),
        metUnticked: [entry, ...others].flatMap(({ metUnticked }) => metUnticked),
        finishedTickets: entry.tickets.map((done) => done.title),
        comments: source.comments,
        images: source.images,
      },
      hasUnread: story.advice.length > 0 || undefined,
      forced: waitingFor.length > 0 ? ['dependency'] : [],
      advice: [
        ...story.advice,
        ...leftToPerson(story, entry).map((text) => `This item is left to a person: ${text}`),
        ...entry.undone.map(
          (text) => `Work on this item was merged, but a person has since unticked it or reopened its issue: ${text}`,
        ),
      ],
      warnings: [...source.warnings, ...tickets.warnings, ...backlog.warnings],
    });
    const state = { ...story, isConfirmed: true, followsMerge: false, advice: [] };
    return { to: 'sprint', state, children: [{ workflow: 'sprint', state: sprint }] };
  },
};
