import { randomBytes, randomUUID } from 'node:crypto';
import { realpath } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import { groupOf, Origin, originAt, refuseCheckedOut } from '../../adapters/local/host.ts';
import { type Command, spell } from '../../domain/commands/commands.ts';
import { type Flags, readFlags } from '../../domain/commands/flags.ts';
import { messageOf, Problem } from '../../domain/problem.ts';
import { readStories } from '../../domain/story/story.ts';
import { type Run, rootOf } from '../../engine/run.ts';
import { UsageError } from '../../settings/usage-error.ts';
import { help, readCommand } from '../../workflows/commands.ts';
import { type Source, startOf } from '../../workflows/kit/state/source.ts';
import { StoryRun } from '../../workflows/story/state.ts';
import { readStoryFile } from '../story.ts';
import { type Outcome, withoutRun } from './outcome.ts';
import { commandInWords } from './plain.ts';
import { LocalRuns } from './runs.ts';

const ENDING = ['/sprint stop', '/escalate abort'];

function commandFrom(text: string): Command {
  const read = readCommand(text.trim());
  if (!read) throw new UsageError(`"${text}" is not a command. One starts with a slash, as "/generate S-02" does.`);
  if ('problem' in read) throw new UsageError(read.problem);
  return read.command;
}

export interface RunFlags {
  dryRun?: boolean;
  forceTier?: string;
  base?: string;
  budget?: string;
}

function flagsFrom(command: Command, { dryRun, forceTier, base, budget }: RunFlags): Flags {
  const values = Object.entries({ '--force-tier': forceTier, '--base': base, '--budget': budget });
  const given = values.filter(([, value]) => value !== undefined);
  try {
    return readFlags({ word: spell(command), startsWork: true }, dryRun ? [['--dry-run', undefined], ...given] : given);
  } catch (error) {
    throw error instanceof Problem ? new UsageError(error.message) : error;
  }
}

export async function runStory(path: string, commandText: string, flags: RunFlags): Promise<Outcome> {
  const command = commandFrom(commandText);
  if (spell(command) === '/sprint help') return withoutRun('done', help());
  if (command.name !== 'generate' && command.name !== 'workflow')
    throw new UsageError(`${spell(command)} steers a run. Give it to \`sprintwright reply\`.`);
  const start = startOf({ ...command, ...flagsFrom(command, flags) });
  const text = await readStoryFile(path);
  readStories(text);
  const { root } = await originAt(process.cwd());
  const file = await realpath(path).catch(() => resolve(path));
  const inRepository = relative(root, file);
  const place = inRepository.startsWith('..') ? { outsidePath: file } : { path: inRepository };
  return (await startRun(root, start, { ...text, ...place })).outcome;
}

/** Works until the run ends or waits, on the repository that `folder` is in. */
export async function startRun(
  folder: string,
  start: ReturnType<typeof startOf>,
  story: Pick<Source, 'title' | 'body'> & Partial<Source>,
): Promise<{ outcome: Outcome; family: Run[] }> {
  const origin = await originAt(folder);
  const source = { issue: null, frozenAt: Date.now(), comments: [], subIssues: [], images: [], warnings: [], ...story };
  const runs = new LocalRuns();
  await runs.checkMachine();
  const id = `run-${randomBytes(4).toString('hex')}`;
  const state = StoryRun.parse({ ...start, source });
  await runs.engine.start({ id, workflow: 'story', state, origin, group: groupOf(origin) });
  await runs.work(id);
  return { outcome: await runs.outcome(id), family: await runs.engine.family(id) };
}

/** What would stop the work that a reply sets off is found now, while the run still waits and nothing is paid. */
async function obstacleTo(runs: LocalRuns, id: string, word: string): Promise<string | undefined> {
  const { replies, branch } = await runs.outcome(id);
  if (!replies.includes(word) || ENDING.includes(word)) return undefined;
  await runs.checkMachine();
  const { root } = Origin.parse((await runs.engine.read(id))?.origin);
  return branch ? refuseCheckedOut(root, branch).then(() => undefined, messageOf) : undefined;
}

export async function reply(given: string, commandText: string): Promise<Outcome> {
  const typed =
    /^\s*\/[\w-]+(\s|$)/.test(commandText) || readCommand(commandText) ? commandFrom(commandText) : undefined;
  const runs = new LocalRuns();
  const { engine } = runs;
  const id = await runs.find(given);
  const body = typed ?? (await commandInWords(runs, id, commandText));
  if (typeof body === 'string') return runs.outcome(id, body);
  const word = spell(body);
  if (word === '/sprint help') return runs.outcome(id, help());
  const hadWork = await runs.hasWork(id);
  const obstacle = await obstacleTo(runs, id, word);
  if (obstacle) return runs.outcome(id, obstacle);

  const visits = async (): Promise<string> => (await engine.family(id)).map(({ visit }) => visit).join();
  const before = await visits();
  const message = { id: randomUUID(), at: Date.now(), from: 'local', body };
  if (!(await engine.deliver(id, message))) {
    if (word === '/sprint status') return runs.outcome(id);
    throw new UsageError(`Run ${id} has ended, so ${word} does not apply. Start another with \`sprintwright run\`.`);
  }
  // A run that another terminal works on moves by itself, and only a stop changes its way.
  const isMoved = hadWork ? word === '/sprint stop' : before !== (await visits());
  if (isMoved) await runs.work(id);
  const answer = (await engine.family(id)).flatMap((run) => run.answers).find(({ to }) => to === message.id)?.text;
  return runs.outcome(id, isMoved ? undefined : answer);
}

async function idsHere({ engine }: LocalRuns): Promise<string[]> {
  const group = groupOf(await originAt(process.cwd()));
  const roots = await Promise.all([...new Set((await engine.ids()).map(rootOf))].map((id) => engine.read(id)));
  return roots.flatMap((run) => (run?.group === group ? run.id : []));
}

/** With no id, every interrupted run of the repository in this folder. The outcome is the first that needs attention. */
export async function resume(given: string | undefined): Promise<Outcome> {
  const runs = new LocalRuns();
  const outcomes: Outcome[] = [];
  for (const id of given ? [await runs.find(given)] : await idsHere(runs)) {
    const hasWork = await runs.hasWork(id);
    if (hasWork) {
      await runs.checkMachine();
      await runs.work(id);
    }
    if (hasWork || given) outcomes.push(await runs.outcome(id));
  }
  return (
    outcomes.find(({ status }) => status !== 'done') ??
    outcomes.at(-1) ??
    withoutRun('done', 'No run of this repository was interrupted.')
  );
}
