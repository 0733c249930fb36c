import { parseCommand } from '../domain/commands/commands.ts';
import { code, table } from '../markdown/markdown.ts';
import { COMMANDS } from './all.ts';
import type { RegisteredCommand } from './kit/table.ts';
import { blocks } from './kit/views/parts.ts';

const GENERATE = ['/generate [S-02 | T-0002] [--dry-run] [--force-tier=T3]', 'Starts a sprint'] as const;

const STEERING = [
  ['/sprint status', 'Says where each run is'],
  ['/sprint note TEXT', 'Gives advice to the roles that start after it'],
  ['/sprint answer TEXT', 'Answers a question'],
  ['/sprint approve', 'Accepts what is proposed or recommended'],
  ['/sprint stop [COMMAND]', 'Ends the run and pushes its work. Single steps are stopped first.'],
  ['/sprint help', 'Shows this list'],
  ['/escalate retry | resume | renegotiate | edit | force | skip | abort', 'Answers a Handoff Document'],
] as const;

export const readCommand = (body: string, slug?: string): ReturnType<typeof parseCommand> =>
  parseCommand(COMMANDS, body, slug);

const WITHOUT_MENTIONS = COMMANDS.map((command) => ({ ...command, takesMentions: false }));

/** The same, but a mention with plain words is no command. */
export const readSlashCommand = (body: string, slug: string): ReturnType<typeof parseCommand> =>
  parseCommand(WITHOUT_MENTIONS, body, slug);

/** The command of this name, if it runs beside the main run of its issue. */
export const stepNamed = (name: string | undefined): RegisteredCommand | undefined =>
  COMMANDS.find((command) => command.isStep && command.name === name);

export function help(): string {
  const starting = COMMANDS.map(({ name, usage, does }) => [usage ? `/${name} ${usage}` : `/${name}`, does] as const);
  return blocks(
    table(
      ['Command', 'Does'],
      [GENERATE, ...starting, ...STEERING].map(([command, does]) => [code(command, { inTable: true }), does]),
    ),
    'Every command that starts work takes `--base=BRANCH` and `--budget=USD`.',
    'You can also mention this App, and say what you want in your own words.',
  );
}
