import { z } from 'zod';
import { Problem } from '../problem.ts';
import { blocksOf } from '../text/markdown-blocks.ts';
import { nearest, typosBetween } from '../text/nearest.ts';
import { halfWidth, inCode } from '../text/text.ts';
import { commandLines, mentionLines } from './command-lines.ts';
import { withoutAnsweredMail } from './email.ts';
import { Flags, takeFlags } from './flags.ts';
import { unknown } from './mistakes.ts';
import { Target, targetIn } from './target.ts';

export const EscalateReply = z.enum(['retry', 'resume', 'renegotiate', 'skip', 'abort', 'edit', 'force']);
export type EscalateReply = z.infer<typeof EscalateReply>;

export const SprintAction = z.enum(['status', 'stop', 'approve', 'answer', 'note', 'help']);
export type SprintAction = z.infer<typeof SprintAction>;

/** What the reader must know of a command that starts a workflow. */
export interface WorkflowCommand {
  /** As typed after the slash. */
  name: string;
  /** What must follow its name: one of these words, or a ticket's id. */
  takes?: readonly string[] | 'ticket';
  /** One of these may follow its name, with nothing else on that line. A space may stand for a hyphen. */
  mayTake?: readonly string[];
  /** A mention of the App that holds no command is a request to this one, where no model sorts it. */
  takesMentions?: boolean;
}
type Workflows = readonly WorkflowCommand[];

/** What a command that starts work says besides its name. `text` is the request: the words after it, without flags. */
export const Arguments = Flags.extend({
  target: Target.optional(),
  /** The word that a command such as `/crucible` takes. */
  action: z.string().optional(),
  text: z.string().default(''),
});

/** Words that stand beside what the command itself takes, such as those above it. */
const advice = z.string().optional();

export const Command = z.discriminatedUnion('name', [
  Arguments.extend({ name: z.literal('generate'), advice }),
  Arguments.extend({ name: z.literal('workflow'), workflow: z.string(), advice }),
  z.object({ name: z.literal('escalate'), reply: EscalateReply, text: z.string(), advice }),
  /** `only` is the command whose run a stop is for. */
  z.object({ name: z.literal('sprint'), action: SprintAction, text: z.string(), only: z.string().optional() }),
  z.object({ name: z.literal('revise'), text: z.string() }),
]);
export type Command = z.infer<typeof Command>;

const GENERATE_NAMES = ['generate', 'tdd-cycle', 'ticket-cycle', 'create-ticket'];
/** Every first word of a command. */
export const namesOf = (workflows: Workflows): string[] => [
  ...GENERATE_NAMES,
  ...['escalate', 'sprint'],
  ...workflows.flatMap(({ name }) => (name.includes(' ') ? [] : name)),
];

const named = (workflows: Workflows, name: string): WorkflowCommand | undefined =>
  workflows.find((one) => one.name === name);

/** Words that are one or two letters from a command of ours, and are not slips. */
const LOOKALIKES = [
  'preview',
  'print',
  'revive',
  'features',
  'generated',
  'generator',
  'prone',
  'probe',

  'prose',
  'proven',
];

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
function runNamedIn(workflows: Workflows, text: string): { only?: string } {
  const name = /^[`/]*(?:sprint +)?([\w-]+)[`.]* *(?:\n|$)/i.exec(text)?.[1]?.toLowerCase();
  if (!name) return {};
  if (name === 'setup') return { only: '/sprint setup' };
  if (GENERATE_NAMES.includes(name)) return { only: '/generate' };
  if (named(workflows, name)) return { only: `/${name}` };
  const meant = misspeltAs(workflows, name);
  if (meant && meant !== name) throw unknown('a command', name, [meant]);
  return {};
}

function readSprint(workflows: Workflows, typed: string, above = ''): Command {
  const [action, rest] = choose('sprint', typed.trim() || 'help', [...SprintAction.options, 'setup']);
  if (action === 'setup') return readWorkflow({ name: 'sprint setup' }, rest, above);
  const after = wordsAfter(`/sprint ${action}`, rest);
  const text = joined(above, after);
  if ((action === 'answer' || action === 'note') && text === '') {
    throw new Problem(`\`/sprint ${action}\` needs your ${action} after it.`);
  }
  return { name: 'sprint', action, text, ...(action === 'stop' && runNamedIn(workflows, after)) };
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

/** Flags may stand on either side of the word that it takes. */
function readAction(
  name: string,
  actions: readonly string[],
  typed: string,
): Pick<z.infer<typeof Arguments>, keyof Flags | 'action' | 'text'> {
  const taker = { word: `/${name}`, startsWork: true };
  const before = /^\s*[a-z]/i.test(halfWidth(typed)) ? { flags: {}, text: typed } : takeFlags(taker, typed);
  const [action, rest] = choose(name, before.text, actions);
  const { flags, text } = takeFlags(taker, rest);
  return { ...before.flags, ...flags, action, text: text.trim() };
}

function readWorkflow({ name: workflow, takes, mayTake }: WorkflowCommand, typed: string, above: string): Command {
  if (takes && takes !== 'ticket')
    return { name: 'workflow', workflow, ...readAction(workflow, takes, typed), ...adviceOf(above) };
  const { flags, text } = takeFlags({ word: `/${workflow}`, startsWork: true }, typed);
  const command = { name: 'workflow', workflow, ...flags, text: text.trim(), ...adviceOf(above) } as const;
  const [words, below] = splitLine(text);
  const action = mayTake?.find((word) => word === words.join('-').toLowerCase().replace(/[.!]$/, ''));
  if (!takes) return action ? { ...command, action, text: below } : command;
  const target = targetIn(words.join(' '));
  if (target?.kind === 'ticket') return { ...command, target, text: below };
  throw new Problem(`\`/${workflow}\` needs the id of one ticket after it, as in \`/${workflow} T-0001\`.`);
}

function commandOf(workflows: Workflows, name: string, typed: string, above: string): Command | undefined {
  if (name === 'create-ticket') return { ...readGenerate(typed, above), dryRun: true };
  if (GENERATE_NAMES.includes(name)) return readGenerate(typed, above);
  if (name === 'escalate') return readEscalate(typed, above);
  if (name === 'sprint') return readSprint(workflows, typed, above);
  if (name === 'revise') return { name, text: joined(above, wordsAfter('/revise', typed)) };
  const workflow = named(workflows, name);
  return workflow && readWorkflow(workflow, typed, above);
}

/** Short names get little tolerance, or other bots' commands would be taken for slips. */
function misspeltAs(workflows: Workflows, name: string): string | undefined {
  const meant = nearest(name, namesOf(workflows)) ?? '';
  const tolerance = meant.length >= 8 ? 2 : 1;
  const isClose =
    typosBetween(name, meant) <= tolerance && (meant.length > 3 || [...meant].every((letter) => name.includes(letter)));
  return isClose && !LOOKALIKES.includes(name) ? meant : undefined;
}

function firstCommand(workflows: Workflows, body: string, earlier = ''): Command | undefined {
  for (const { name, text, above } of commandLines(body)) {
    if (namesOf(workflows).includes(name)) return commandOf(workflows, name, text, joined(earlier, above()));
    const meant = misspeltAs(workflows, name);
    if (meant) throw unknown('a command', `/${name}`, [`/${meant}`]);
  }
  return undefined;
}

/** A mention that asks for nothing gets the help, and starts no work. */
function mentionOf(workflows: Workflows, slug: string, body: string): Command | undefined {
  const mention = [...mentionLines(body)].find(({ name }) => name === slug.toLowerCase());
  if (!mention) return undefined;
  const [text, above] = [mention.text.trim(), mention.above()];
  if (/^(-{0,2}help\W*)?$/i.test(text)) return text || !above.trim() ? readSprint(workflows, 'help') : undefined;
  const taker = workflows.find(({ takesMentions }) => takesMentions);
  return firstCommand(workflows, text, above) ?? (taker && readWorkflow(taker, text, above));
}

export const mentionsAnyone = (body: string): boolean => !mentionLines(body).next().done;

/**
 * The first command of ours in a comment, else a mention of the App named `slug`.
 * A `problem` is plain text with code spans, for its author.
 */
export function parseCommand(
  workflows: Workflows,
  body: string,
  slug?: string,
): { command: Command } | { problem: string } | undefined {
  try {
    const own = withoutAnsweredMail(body);
    const command = firstCommand(workflows, own) ?? (slug ? mentionOf(workflows, slug, own) : undefined);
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
