#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Argument, Command, CommanderError, InvalidArgumentError } from 'commander';
import { messageOf, Problem } from '../domain/problem.ts';
import { EXIT, UsageError } from '../settings/usage-error.ts';
import type { DoctorFlags } from './doctor/doctor.ts';
import type { InitFlags } from './init.ts';
import type { RunFlags } from './local/local.ts';
import type { Outcome } from './local/outcome.ts';
import type { Flags } from './show-runs.ts';

const APP_FLAG = ['--app', 'the App’s runs, by the settings of `serve`, and not the local ones'] as const;
const JSON_FLAG = ['--json', 'print one JSON object'] as const;

const upTo =
  (most: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from 1 to ${most}.`);
  };

function positive(text: string): number {
  if (/^\d{0,4}\.?\d+$/.test(text) && Number(text) > 0 && Number(text) <= 1000) return Number(text);
  throw new InvalidArgumentError('Give a number above 0, and at most 1000.');
}

/** The commands that look at runs. */
function addRunCommands(program: Command): void {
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
    .action(async (flags: Flags & { port?: number }) => (await import('./show-runs.ts')).servePages(flags));
}

// Each command imports what it needs, so that a small one starts fast.

interface Json {
  json?: boolean;
}

async function local(
  { json }: Json,
  act: (commands: typeof import('./local/local.ts')) => Promise<Outcome>,
): Promise<void> {
  const [{ closingLines }, commands] = await Promise.all([import('./local/outcome.ts'), import('./local/local.ts')]);
  const outcome = await act(commands);
  console.log(json ? JSON.stringify(outcome, null, 2) : outcome.report);
  const closing = closingLines(outcome);
  if (closing) console.error(closing);
  process.exitCode = EXIT[outcome.status];
}

/** A program that asked for `--json` gets its one object whatever went wrong, even the flags. */
async function printFailure(message: string): Promise<void> {
  const [command = '', ...args] = process.argv.slice(2);
  if (!args.includes('--json')) return;
  if (['story', 'runs', 'stats', 'doctor', 'init'].includes(command)) console.log(JSON.stringify({ error: message }));
  if (['run', 'reply', 'resume'].includes(command)) {
    console.log(JSON.stringify((await import('./local/outcome.ts')).withoutRun('failed', message), null, 2));
  }
}

/** `setup`, `doctor`, `serve` and `worker` do this themselves, once they have read .env. */
async function prepareNetwork(command: Command): Promise<void> {
  if (!['init', 'replay', 'run', 'reply', 'resume', 'verify', 'action'].includes(command.name())) return;
  const { joinNetwork } = await import('../settings/network.ts');
  await joinNetwork({ SPRINTWRIGHT_DATA_DIR: process.env.SPRINTWRIGHT_DATA_DIR?.trim() || undefined });
}

const { version, description } = createRequire(import.meta.url)('../../package.json');
const program = new Command('sprintwright')
  .description(description)
  .version(version)
  .showHelpAfterError('`sprintwright --help` lists the commands, and `sprintwright help COMMAND` their flags.')
  .exitOverride()
  .hook('preAction', (_, command) => prepareNetwork(command));

program
  .command('setup')
  .description('register a private GitHub App, and store its key and settings in this folder')
  .option('--url <address>', 'where GitHub and people will reach `serve`')
  .option('--relay [address]', 'for a laptop: take webhooks through a relay, by default https://smee.io')
  .option('--org <name>', 'the organisation that owns the App; by default your own account does')
  .option('--github <address>', 'your Enterprise Server')
  .option('--host <address>', 'for the set-up page; by default 127.0.0.1. A container needs 0.0.0.0.')
  .option('--port <number>', 'for the set-up page; by default a free one')
  .option('--if-needed', 'for a script that runs `serve` next: do nothing if an App is set up here')
  .option('--replace', 'register another App although one is set up here')
  .action(async (flags: unknown) => (await import('./setup/setup.ts')).setup(flags));

program
  .command('doctor')
  .description('check the App, the model, Redis and this machine, and name each cure')
  .option('--local', 'check only what `run` needs')
  .option('--sprint <owner/name>', 'run one tiny real sprint there through the running App, and clean up')
  .option('--budget <usd>', 'the most that it may spend on the model; by default 2', positive)
  .option('--minutes <count>', 'the longest to wait for it; by default 20', positive)
  .option('--yes', 'do not ask first')
  .option(...JSON_FLAG)
  .action(async (flags: DoctorFlags) => {
    const isWell = await (await import('./doctor/doctor.ts')).doctor(flags);
    process.exitCode = isWell ? EXIT.done : EXIT.failed;
  });

program
  .command('init')
  .description('find and prove the environment of the repository in this folder, and print it as a sprintwright.yml')
  .option('--write', 'save it as .github/sprintwright.yml, adding to what is there')
  .option('--no-model', 'never call the environment-builder')
  .option(...JSON_FLAG)
  .action(async (flags: InitFlags) => {
    process.exitCode = (await (await import('./init.ts')).init(flags)) ? EXIT.done : EXIT.failed;
  });

program
  .command('replay')
  .description('show what the gates would have said of past commits')
  .argument('<repository>', 'the root folder of a git repository')
  .argument('[commit...]', 'by default the ten most recent that change code and tests')
  .option('--with-model', 'call the environment-builder where the tests do not run')
  .action(async (path: string, commits: string[], { withModel = false }: { withModel?: boolean }) => {
    process.exitCode = (await (await import('./replay.ts')).replay(path, commits, withModel)) ? EXIT.done : EXIT.failed;
  });

program
  .command('serve')
  .description('run the App: webhooks and a worker')
  .option('--no-worker', 'leave the worker out')
  .action(async ({ worker }: { worker: boolean }) => {
    await (await import('../server/serve.ts')).serve({ webhooks: true, worker });
    process.exit();
  });

program
  .command('worker')
  .description('run one more worker, on any machine that reaches Redis')
  .action(async () => {
    await (await import('../server/serve.ts')).serve({ webhooks: false, worker: true });
    process.exit();
  });

program
  .command('run')
  .description('run a sprint, or any other workflow, on the git repository in this folder, with no GitHub or Redis')
  .argument('<story>', 'a Markdown file whose first line is "# <title>"')
  .argument('[command...]', 'as on GitHub; by default "/generate"')
  .option('--dry-run', 'stop after the contract and the tier')
  .option('--force-tier <tier>', 'T1, T2 or T3')
  .option('--base <branch>', 'start from this branch, not the checked-out one')
  .option('--budget <usd>', 'the most to spend on the model')
  .option(...JSON_FLAG)
  .action((story: string, words: string[], flags: RunFlags & Json) =>
    local(flags, ({ runStory }) => runStory(story, words.join(' ') || '/generate', flags)),
  );

program
  .command('reply')
  .description('answer a local run that waits, and carry on')
  .argument('<run>', 'the id that `run` printed')
  .argument('<words...>', 'your answer, or a command such as "/escalate retry"')
  .option(...JSON_FLAG)
  .action((run: string, words: string[], flags: Json) => local(flags, ({ reply }) => reply(run, words.join(' '))));

program
  .command('resume')
  .description('carry on a local run that was interrupted, or all of this repository’s')
  .argument('[run]')
  .option(...JSON_FLAG)
  .action((run: string | undefined, flags: Json) => local(flags, ({ resume }) => resume(run)));

addRunCommands(program);

program
  .command('story')
  .description('show how a Story is read')
  .argument('<story>')
  .option(...JSON_FLAG)
  .action(async (story: string, { json = false }: Json) => {
    const { showStory } = await import('./story.ts');
    // A file that cannot be read is this command's finding, not a mistake in its use.
    console.log(
      await showStory(story, json).catch((error: unknown) => {
        throw error instanceof UsageError ? new Problem(error.message) : error;
      }),
    );
  });

program
  .command('verify')
  .description('replay the proof of the checked-out commit, with no model')
  .argument('[sprint]', 'such as S-0001; by default the newest')
  .action(async (sprint: string | undefined) => {
    const [{ verify }, { dataDirOf, readLocalEnvironment, sandboxOf }, { checkSandbox }] = await Promise.all([
      import('./verify.ts'),
      import('../settings/settings.ts'),
      import('../workspace/sandbox/probe.ts'),
    ]);
    const env = readLocalEnvironment();
    await checkSandbox(sandboxOf(env));
    const holds = await verify({
      cwd: process.cwd(),
      dataDir: dataDirOf(env),
      sandbox: sandboxOf(env),
      sprint,
      print: console.log,
    });
    process.exitCode = holds ? EXIT.done : EXIT.failed;
  });

program
  .command('action')
  .description('what the GitHub Action runs: one of the two, on the pull request of its job')
  .addArgument(new Argument('<command>').choices(['verify', 'prove']))
  .action(async (command: 'verify' | 'prove') => {
    process.exitCode = (await (await import('./action/action.ts')).action(command)) ? EXIT.done : EXIT.failed;
  });

try {
  await program.parseAsync();
} catch (error) {
  const isCommanders = error instanceof CommanderError;
  if (isCommanders && error.exitCode === 0) process.exit(EXIT.done);
  await printFailure(messageOf(error));
  if (!isCommanders) console.error(error instanceof Problem ? error.message : error);
  process.exit(isCommanders || error instanceof UsageError ? EXIT.usage : EXIT.failed);
}
