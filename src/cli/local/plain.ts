import { randomUUID } from 'node:crypto';
import { ForkFailure } from '../../agent/failure.ts';
import type { Command } from '../../domain/commands/commands.ts';
import { parseConfig } from '../../domain/config/config.ts';
import { askerOf } from '../../engine/family.ts';
import { UsageError } from '../../settings/usage-error.ts';
import { Work } from '../../workflows/kit/state/work.ts';
import { plainAnswers } from '../../workflows/sorting/answers.ts';
import { commandFor, type Situation, standingAt } from '../../workflows/sorting/choices.ts';
import { StoryRun } from '../../workflows/story/state.ts';
import type { LocalRuns } from './runs.ts';

const Asker = Work.pick({ config: true, question: true, escalation: true }).partial();

/** Too short to be an answer that only begins with such a word. */
const ENDS_OR_FORCES =
  /^(?:(?:please|just|ok)\W+)?(?:stop|abort|skip|force|cancel)(?:\W+(?:it|this|that|now|please|the \w+))*\W*$/i;

/** The command that plain words stand for, or why there is none. */
export async function commandInWords(runs: LocalRuns, id: string, words: string): Promise<Command | string> {
  const text = words.trim();
  if (!text) throw new UsageError('The reply is empty. Give your answer, or a command such as "/escalate retry".');
  const family = await runs.engine.family(id);
  const situation: Situation = { place: 'terminal', isAddressed: true, ...standingAt([family], Date.now()) };
  const [root, asker] = [family[0], askerOf(family)];
  if (!root || !asker || !situation.asked) {
    throw new UsageError(
      `Run ${id} waits for no answer, and "${text}" is not a command. One starts with a slash, as "/sprint status" does.`,
    );
  }
  if (ENDS_OR_FORCES.test(text)) return plainAnswers.needsCommand(situation);

  const { config = parseConfig(undefined), question, escalation } = Asker.parse(asker.state);
  const isBlocked = escalation?.kind === 'blocked' && situation.asked.replies.includes('/escalate retry');
  const asAnswer = question ? 'answer' : isBlocked ? 'retry' : undefined;
  // Here nobody else can be meant, so the answer to an open question needs no model.
  const isOpen = asAnswer && !question?.recommended;
  const { title } = StoryRun.parse(root.state).source;
  const message = { id: randomUUID(), author: 'local', text, situation, title, earlier: [] };
  const sorted = isOpen ? asAnswer : await runs.sort(root.group, config, message);
  const choice = sorted instanceof ForkFailure || sorted === 'not-for-us' ? (asAnswer ?? sorted) : sorted;
  if (choice instanceof ForkFailure) return plainAnswers.notSorted(situation, choice.message);
  if (choice === 'needs-command') return plainAnswers.needsCommand(situation);
  if (choice === 'not-for-us') return plainAnswers.nothingAsked(situation);
  const takenAs = plainAnswers.takenAs(choice);
  if (takenAs) console.error(takenAs);
  return commandFor(choice, text);
}
