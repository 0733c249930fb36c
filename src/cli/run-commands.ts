import { type Command, InvalidArgumentError } from 'commander';
import type { Flags } from './show-runs.ts';

const APP_FLAG = ['--app', 'the App’s runs, by the settings of `serve`, and not the local ones'] as const;
export const JSON_FLAG = ['--json', 'print one JSON object'] as const;

const upTo =
  (most: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from 1 to ${most}.`);
  };

/** The commands that look at runs. */
export function addRunCommands(program: Command): void {
  program
    .command('runs')
    .description('list runs, or show one, or the transcript of one of its forks')
    .argument('[run]', 'an id from the list')
    .argument('[fork]', 'such as 3-planner')
    .option('--limit <count>', 'how many ended runs to list', upTo(1_000_000), 20)
    .option(...APP_FLAG)
    .option(...JSON_FLAG)
    .action(async (run: string | undefined, fork: string | undefined, flags: Flags & { limit: number }) => {
      const { listRuns, showRun } = await import('./show-runs.ts');
      await (run === undefined ? listRuns(flags) : showRun(run, fork, flags));
    });

  program
    .command('stats')
    .description('show pass rate, rounds and cost by tier')
    .option('--days <count>', 'count only runs that moved in the last days', upTo(100_000))
    .option(...APP_FLAG)
    .option(...JSON_FLAG)
    .action(async (flags: Flags & { days?: number }) => (await import('./show-runs.ts')).showStats(flags));

  program
    .command('pages')
    .description('serve the run pages to this machine alone')
    .option('--port <port>', 'by default any free one', upTo(65_535))
    .option(...APP_FLAG)
    .action(async (flags: Flags & { port?: number }) => (await import('./local/pages.ts')).servePages(flags));
}
