import { z } from 'zod';
import { Problem } from '../problem.ts';
import { blocksOf } from '../text/markdown-blocks.ts';
import { nearest, typosBetween } from '../text/nearest.ts';
import { halfWidth, inCode } from '../text/text.ts';
import { commandLines, mentionLines } from './command-lines.ts';
import { Flags, takeFlags } from './flags.ts';
import { unknown } from './mistakes.ts';
import { Target, targetIn } from './target.ts';

export const EscalateReply = z.enum(['retry', 'resume', 'renegotiate', 'skip', 'abort', 'edit', 'force']);
export type EscalateReply = z.infer<typeof EscalateReply>;

export const SprintAction = z.enum(['status', 'stop', 'approve', 'answer', 'note', 'help']);
export type SprintAction = z.infer<typeof SprintAction>;

/** A single step touches no sprint's code, so it can run beside an issue's main run. A name is as typed after the slash. */
export const StepName = z.enum([
  'verify-local',
  'e2e-evaluate',
  'pr-review',
  'pr-description',
  'ticket-publish',
  'sprint setup',
]);
export type StepName = z.infer<typeof StepName>;

export const isStep = (name: string | undefined): name is StepName => StepName.safeParse(name).success;

export const needsPull = (step: StepName | undefined): boolean =>
  step === 'verify-local' || step === 'pr-review' || step === 'pr-description';

export const WorkflowName = z.enum(['feature', 'bugfix', 'refactor', 'crucible', 'dev', ...StepName.options]);
export type WorkflowName = z.infer<typeof WorkflowName>;

/** What a command that starts work says besides its name. `text` is the request: the words after it, without flags. */
export const Arguments = Flags.extend({
  target: Target.optional(),
  /** Of `/crucible`. */
  action: z.enum(['setup', 'run']).optional(),
  text: z.string().default(''),
});

/** Words that stand beside what the command itself takes, such as those above it. */
const advice = z.string().optional();

export const Command = z.discriminatedUnion('name', [
  Arguments.extend({ name: z.literal('generate'), advice }),
  Arguments.extend({ name: z.literal('workflow'), workflow: WorkflowName, advice }),
  z.object({ name: z.literal('escalate'), reply: EscalateReply, text: z.string(), advice }),
  /** `only` is the command whose run a stop is for. */
  z.object({ name: z.literal('sprint'), action: SprintAction, text: z.string(), only: z.string().optional() }),
  z.object({ name: z.literal('revise'), text: z.string() }),
]);
export type Command = z.infer<typeof Command>;

const GENERATE_NAMES = ['generate', 'tdd-cycle', 'ticket-cycle', 'create-ticket'];
export const NAMES = [
  ...GENERATE_NAMES,
  'escalate',
  'sprint',
  'revise',
  ...WorkflowName.exclude(['sprint setup']).options,
];

/** Words that are one or two letters from a command of ours, and are not slips. */
const LOOKALIKES = ['preview', 'print', 'revive', 'features', 'generated', 'generator'];

/** Takes off the word that says what a command is to do. */
function choose<T extends string>(name: string, text: string, choices: readonly T[]): [choice: T, rest: string] {
  const [typed = '', word = ''] = /^\s*([^\s.,:!、。]*)[.,:!、。]?/.exec(halfWidth(text)) ?? [];
  const choice = choices.find((one) => one === word.toLowerCase());
  if (choice) return [choice, text.slice(typed.length)];
  const all = choices.map((one) => `/${name} ${one}`);
  if (word === '') throw new Problem(`Say which: ${all.map(inCode).join(', ')}.`);
  throw unknown('a command', `/${name} ${word}`, all);
}

const joined = (...parts: string[]): string =>
  parts
    .map((part) => part.trim())
    .filter(Boolean)
    .join('\n\n');

const adviceOf = (...parts: string[]): { advice?: string } => (joined(...parts) ? { advice: joined(...parts) } : {});

/** The text of a command that steers a run, and so has no flags. */
const wordsAfter = (word: string, typed: string): string => takeFlags({ word, startsWork: false }, typed).text.trim();

function readEscalate(typed: string, above: string): Command {
  const [reply, rest] = choose('escalate', typed, EscalateReply.options);
  if (reply !== 'edit') return { name: 'escalate', reply, text: joined(above, wordsAfter(`/escalate ${reply}`, rest)) };
  const fence = blocksOf(rest).find(({ kind }) => kind === 'fence');
  const yaml = fence?.content ?? rest;
  if (yaml.trim() === '') throw new Problem('`/escalate edit` needs the contract, as a YAML block below it.');
  const around = fence ? rest.split('\n').toSpliced(fence.start, fence.end - fence.start) : [];
  const text = yaml.replace(/^\s*\n|^ (?=\S)/, '').trimEnd();
  return { name: 'escalate', reply, text, ...adviceOf(above, wordsAfter('/escalate edit', around.join('\n'))) };
}

/** The command that `/sprint stop pr-review` names. A slip must not stop another run in its place. */
function runNamedIn(text: string): { only?: string } {
  const name = /^[`/]*(?:sprint +)?([\w-]+)[`.]* *(?:\n|$)/i.exec(text)?.[1]?.toLowerCase();
  if (!name) return {};
  if (name === 'setup') return { only: '/sprint setup' };
  if (GENERATE_NAMES.includes(name)) return { only: '/generate' };
  if (WorkflowName.safeParse(name).success) return { only: `/${name}` };
  const meant = misspeltAs(name);
  if (meant && meant !== name) throw unknown('a command', name, [meant]);
  return {};
}

function readSprint(typed: string, above = ''): Command {
  const [action, rest] = choose('sprint', typed.trim() || 'help', [...SprintAction.options, 'setup']);
  if (action === 'setup') return readWorkflow('sprint setup', rest, above);
  const after = wordsAfter(`/sprint ${action}`, rest);
  const text = joined(above, after);
  if ((action === 'answer' || action === 'note') && text === '') {
    throw new Problem(`\`/sprint ${action}\` needs your ${action} after it.`);
  }
  return { name: 'sprint', action, text, ...(action === 'stop' && runNamedIn(after)) };
}

function splitLine(text: string): [words: string[], below: string] {
  const [line = ''] = text.split('\n', 1);
  return [line.match(/\S+/g) ?? [], text.slice(line.length).trim()];
}

/** Other words on its line are refused, since a slip in an id would start the wrong Story. */
function readGenerate(typed: string, above: string): Extract<Command, { name: 'generate' }> {
  const { flags, text: rest } = takeFlags({ word: '/generate', startsWork: true }, typed);
  const [own, below] = splitLine(rest);
  const [next, further] = splitLine(below);
  const isIdBelow = own.length === 0 && next.length > 0 && next.every(targetIn);
  const [words, text] = isIdBelow ? [next, further] : [own, below];
  const stray = words.find((word) => !targetIn(word));
  if (stray) {
    throw new Problem(
      `${inCode(stray)} is not a Story such as \`S-02\`, a ticket such as \`T-0002\` or a flag. Put other words on a line of their own.`,
    );
  }
  const [target, ...more] = words.map(targetIn);
  if (more.length > 0) throw new Problem('`/generate` takes one Story or ticket. Give each its own command.');
  return { name: 'generate', ...flags, ...(target && { target }), text, ...adviceOf(above) };
}

/** Flags may stand on either side of its `setup` or `run`. */
function readCrucible(typed: string): Pick<z.infer<typeof Arguments>, keyof Flags | 'action' | 'text'> {
  const taker = { word: '/crucible', startsWork: true };
  const before = /^\s*[a-z]/i.test(halfWidth(typed)) ? { flags: {}, text: typed } : takeFlags(taker, typed);
  const [action, rest] = choose('crucible', before.text, ['setup', 'run']);
  const { flags, text } = takeFlags(taker, rest);
  return { ...before.flags, ...flags, action, text: text.trim() };
}

function readWorkflow(workflow: WorkflowName, typed: string, above: string): Command {
  if (workflow === 'crucible') return { name: 'workflow', workflow, ...readCrucible(typed), ...adviceOf(above) };
  const { flags, text } = takeFlags({ word: `/${workflow}`, startsWork: true }, typed);
  const command = { name: 'workflow', workflow, ...flags, text: text.trim(), ...adviceOf(above) } as const;
  if (workflow !== 'ticket-publish') return command;
  const [words, below] = splitLine(text);
  const target = targetIn(words.join(' '));
  if (target?.kind === 'ticket') return { ...command, target, text: below };
  throw new Problem('`/ticket-publish` needs the id of one ticket after it, as in `/ticket-publish T-0001`.');
}

function commandOf(name: string, typed: string, above: string): Command | undefined {
  if (name === 'create-ticket') return { ...readGenerate(typed, above), dryRun: true };
  if (GENERATE_NAMES.includes(name)) return readGenerate(typed, above);
  if (name === 'escalate') return readEscalate(typed, above);
  if (name === 'sprint') return readSprint(typed, above);
  if (name === 'revise') return { name, text: joined(above, wordsAfter('/revise', typed)) };
  const workflow = WorkflowName.safeParse(name).data;
  return workflow && readWorkflow(workflow, typed, above);
}

/** Short names get little tolerance, or other bots' commands would be taken for slips. */
function misspeltAs(name: string): string | undefined {
  const meant = nearest(name, NAMES) ?? '';
  const tolerance = meant.length >= 8 ? 2 : 1;
  const isClose =
    typosBetween(name, meant) <= tolerance && (meant.length > 3 || [...meant].every((letter) => name.includes(letter)));
  return isClose && !LOOKALIKES.includes(name) ? meant : undefined;
}

function firstCommand(body: string, earlier = ''): Command | undefined {
  for (const { name, text, above } of commandLines(body)) {
    if (NAMES.includes(name)) return commandOf(name, text, joined(earlier, above()));
    const meant = misspeltAs(name);
    if (meant) throw unknown('a command', `/${name}`, [`/${meant}`]);
  }
  return undefined;
}

/** A mention that asks for nothing gets the help, and starts no work. */
function mentionOf(slug: string, body: string): Command | undefined {
  const mention = [...mentionLines(body)].find(({ name }) => name === slug.toLowerCase());
  if (!mention) return undefined;
  const [text, above] = [mention.text.trim(), mention.above()];
  if (/^(-{0,2}help\W*)?$/i.test(text)) return readSprint('help');
  return firstCommand(text, above) ?? readWorkflow('dev', text, above);
}

export const mentionsAnyone = (body: string): boolean => !mentionLines(body).next().done;

/**
 * The first command of ours in a comment, else a mention of the App named `slug`.
 * A `problem` is plain text with code spans, for its author.
 */
export function readCommand(body: string, slug?: string): { command: Command } | { problem: string } | undefined {
  try {
    const command = firstCommand(body) ?? (slug ? mentionOf(slug, body) : undefined);
    return command && { command };
  } catch (error) {
    if (error instanceof Problem) return { problem: error.message };
    throw error;
  }
}

/** The command's name as a person types it, without flags or text. */
export function spell(command: Command): string {
  if (command.name === 'escalate') return `/escalate ${command.reply}`;
  if (command.name === 'sprint') return `/sprint ${command.action}`;
  return `/${command.name === 'workflow' ? command.workflow : command.name}`;
}
