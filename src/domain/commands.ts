import { z } from 'zod';
import { commandLines, mentionLines } from './commands/command-lines.ts';
import { readGenerate, readTicketId } from './commands/generate.ts';
import { FLAG, unknown } from './commands/mistakes.ts';
import { blocksOf } from './markdown-blocks.ts';
import { nearest, typosBetween } from './nearest.ts';
import { Problem } from './problem.ts';
import { halfWidth, inCode } from './text.ts';
import { Tier } from './tier.ts';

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

/** `text` is the rest of the command's line and the lines after it. */
export const Command = z.discriminatedUnion('name', [
  z.object({
    name: z.literal('generate'),
    target: z.object({ kind: z.enum(['story', 'ticket']), id: z.string() }).optional(),
    dryRun: z.boolean(),
    forceTier: Tier.optional(),
    base: z.string().optional(),
    budgetUsd: z.number().positive().optional(),
  }),
  z.object({ name: z.literal('escalate'), reply: EscalateReply, text: z.string() }),
  z.object({ name: z.literal('sprint'), action: SprintAction, text: z.string() }),
  z.object({ name: z.literal('revise'), text: z.string() }),
  /** `text` starts with the workflow's own flag or word, if given, as documented: `--single`, `setup`, `T-0001`. */
  z.object({ name: z.literal('workflow'), workflow: WorkflowName, text: z.string() }),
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
const WORKFLOW_FLAGS: Partial<Record<WorkflowName, string>> = { feature: '--interview', dev: '--single' };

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

function readEscalate(text: string): Command {
  const [reply, rest] = choose('escalate', text, EscalateReply.options);
  if (reply !== 'edit') return { name: 'escalate', reply, text: rest.trim() };
  const yaml = blocksOf(rest).find(({ kind }) => kind === 'fence')?.content ?? rest;
  if (yaml.trim() === '') throw new Problem('`/escalate edit` needs the contract, as a YAML block below it.');
  return { name: 'escalate', reply, text: yaml.replace(/^\s*\n|^ (?=\S)/, '').trimEnd() };
}

function readSprint(text: string): Command {
  const [action, rest] = choose('sprint', text.trim() || 'help', [...SprintAction.options, 'setup']);
  if (action === 'setup') return { name: 'workflow', workflow: 'sprint setup', text: rest.trim() };
  if ((action === 'answer' || action === 'note') && rest.trim() === '') {
    throw new Problem(`\`/sprint ${action}\` needs your ${action} after it.`);
  }
  return { name: 'sprint', action, text: rest.trim() };
}

function workflowText(workflow: WorkflowName, text: string): string {
  if (workflow === 'crucible') return choose(workflow, text, ['setup', 'run']).join('');
  if (workflow === 'ticket-publish') return readTicketId(text.split('\n', 1)[0] ?? '');
  const [flag, typed] = [WORKFLOW_FLAGS[workflow], /^ *\S+/.exec(halfWidth(text))?.[0] ?? ''];
  const given = FLAG.exec(typed.trim())?.[1]?.toLowerCase();
  if (!flag || !given) return text;
  if (`--${given}` !== flag) throw unknown(`a flag of \`/${workflow}\``, typed.trim(), [flag]);
  return flag + text.slice(typed.length);
}

function commandOf(name: string, text: string): Command | undefined {
  if (GENERATE_NAMES.includes(name)) return readGenerate(text.split('\n', 1)[0] ?? '', name === 'create-ticket');
  if (name === 'escalate') return readEscalate(text);
  if (name === 'sprint') return readSprint(text);
  if (name === 'revise') return { name, text: text.trim() };
  const workflow = WorkflowName.safeParse(name).data;
  return workflow && { name: 'workflow', workflow, text: workflowText(workflow, text).trim() };
}

/** Short names get little tolerance, or other bots' commands would be taken for slips. */
function misspeltAs(name: string): string | undefined {
  const meant = nearest(name, NAMES) ?? '';
  const tolerance = meant.length >= 8 ? 2 : 1;
  const isClose =
    typosBetween(name, meant) <= tolerance && (meant.length > 3 || [...meant].every((letter) => name.includes(letter)));
  return isClose && !LOOKALIKES.includes(name) ? meant : undefined;
}

function firstCommand(body: string): Command | undefined {
  for (const { name, text } of commandLines(body)) {
    const command = commandOf(name, text);
    if (command) return command;
    const meant = misspeltAs(name);
    if (meant) throw unknown('a command', `/${name}`, [`/${meant}`]);
  }
  return undefined;
}

/** A mention that asks for nothing gets the help, and starts no work. */
function mentionOf(slug: string, body: string): Command | undefined {
  const text = [...mentionLines(body)].find(({ name }) => name === slug.toLowerCase())?.text.trim();
  if (text === undefined) return undefined;
  return /^(help\W*)?$/i.test(text) ? readSprint('help') : (firstCommand(text) ?? commandOf('dev', text));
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
