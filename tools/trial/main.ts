import { access, appendFile, constants, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Command } from 'commander';
import { z } from 'zod';
import { fromCaller, print } from '../../src/cli/script.ts';
import { messageOf, Problem } from '../../src/domain/problem.ts';
import { counted } from '../../src/gates/runtime/words.ts';
import { shutdownSignal } from '../../src/server/signals.ts';
import { missingForModel } from '../../src/settings/model.ts';
import { joinNetwork } from '../../src/settings/network.ts';
import { readLocalEnvironment, sandboxOf } from '../../src/settings/settings.ts';
import { EXIT } from '../../src/settings/usage-error.ts';
import { positive } from '../../src/settings/variable-kinds.ts';
import { Mirrors } from '../../src/workspace/git/mirrors.ts';
import { checkSandbox } from '../../src/workspace/sandbox/probe.ts';
import { gradeTask, readPatches, tallyOf } from './grade.ts';
import { totalsOf } from './tally.ts';
import { Prediction, readLines, readTasks, type Task } from './tasks.ts';
import { checkTask, type Result, type Trial, tryTask } from './trial.ts';

const signal = shutdownSignal();

const Flags = z.object({
  out: z.string(),
  only: z.array(z.string()).optional(),
  jobs: positive.int().default(1),
  minutes: positive.optional(),
  usd: positive.optional(),
  defaults: z.boolean().default(false),
  solo: z.boolean().default(false),
  judge: z.string().optional(),
  check: z.boolean().default(false),
  grade: z.string().optional(),
});

async function withoutPrediction(tasks: Task[], out: string): Promise<Task[]> {
  await appendFile(out, '');
  const done = new Set(
    (await readLines(out, Prediction.pick({ instance_id: true }))).map(({ instance_id }) => instance_id),
  );
  const left = tasks.filter(({ instance_id }) => !done.has(instance_id));
  if (left.length < tasks.length)
    print([`Left out, as already in ${out}: ${counted(tasks.length - left.length, 'task')}.`]);
  return left;
}

/** One task's error does not end the others. */
async function inParallel(tasks: Task[], jobs: number, perform: (task: Task) => Promise<Result>): Promise<Result[]> {
  const results: Result[] = [];
  const queue = tasks.values();
  const work = async (): Promise<void> => {
    for (const task of queue) {
      const result = await perform(task).catch((error: unknown): Result => {
        process.exitCode = EXIT.failed;
        return { isGood: false, line: `error · ${messageOf(error)}` };
      });
      if (signal.aborted) return;
      print([`${task.instance_id}: ${result.line}`]);
      results.push(result);
    }
  };
  await Promise.all(tasks.slice(0, jobs).map(work));
  signal.throwIfAborted();
  return results;
}

async function main(path: string, given: unknown): Promise<void> {
  const { data: flags, error } = Flags.safeParse(given);
  if (!flags)
    throw new Problem(error.issues.map((issue) => `--${issue.path.join()} is wrong: ${issue.message}.`).join('\n'));
  if ([flags.check, flags.grade, flags.solo].filter(Boolean).length > 1)
    throw new Problem('Give only one of --check, --grade and --solo.');
  const env = readLocalEnvironment();
  await joinNetwork(env);
  const missing = flags.solo && missingForModel(env);
  if (missing) throw new Problem(`--solo needs a model. Set ${missing}`);
  const sandbox = sandboxOf(env);
  const judge = flags.judge && fromCaller(sandbox, flags.judge);
  if (judge)
    await access(judge, constants.X_OK).catch(() => {
      throw new Problem(`${judge} cannot be run. Give --judge the path of a program.`);
    });
  const all = await readTasks(fromCaller(sandbox, path), flags.only);
  const patches = flags.grade && (await readPatches(fromCaller(sandbox, flags.grade), all));
  await checkSandbox(sandbox);
  const out = fromCaller(sandbox, flags.out);
  const kept = `${out}.d`;
  await mkdir(kept, { recursive: true, mode: 0o700 }).catch((cause: unknown) => {
    throw new Problem(`Cannot make ${kept} (${messageOf(cause)}). Give --out another place.`);
  });
  const trial: Trial = {
    out,
    folder: join(kept, 'tasks'),
    dataDir: join(kept, 'data'),
    mirrors: new Mirrors({ dataDir: join(kept, 'upstream'), settings: sandbox }),
    settings: { coldStart: flags.defaults ? undefined : 'off', budget: { minutes: flags.minutes, usd: flags.usd } },
    isSolo: flags.solo,
    judge,
    signal,
  };
  const tasks = flags.check ? all : await withoutPrediction(all, out);
  if (patches) {
    await inParallel(tasks, flags.jobs, (task) => gradeTask(task, patches, trial));
    return print([...(await tallyOf(out)), `Details are in ${trial.folder}.`]);
  }
  const results = await inParallel(tasks, flags.jobs, (task) => (flags.check ? checkTask : tryTask)(task, trial));
  const judged = results.filter(({ isGood }) => isGood !== undefined);
  const sound = `${judged.filter(({ isGood }) => isGood).length} of ${counted(judged.length, 'task')} with tests`;
  print([
    ...(flags.check
      ? [`Tests fail on the base and pass with the patch: ${sound}.`]
      : await totalsOf(all, trial.folder)),
    `Details are in ${trial.folder}.`,
    ...(flags.check || flags.solo
      ? []
      : [`To read the runs: SPRINTWRIGHT_DATA_DIR=${trial.dataDir} sprintwright runs`]),
  ]);
}

const command = new Command('npm run trial --')
  .description('Run tasks in SWE-bench’s form, and write its predictions file.')
  .argument('<tasks>', 'a file with one task on each line')
  .requiredOption('--out <file>', 'the predictions file; all else is kept in FILE.d')
  .option('--only <id...>', 'the tasks to run; by default all')
  .option('--jobs <number>', 'how many tasks run at once; by default 1')
  .option('--minutes <number>', 'the working time that one sprint may take')
  .option('--usd <number>', 'what one sprint may cost')
  .option('--defaults', 'leave `coldStart` as the repository has it')
  .option('--solo', 'give each task to one role, with no sprint')
  .option('--judge <program>', 'is given a task’s id and a patch file, and exits with 0 for a pass and 1 for a failure')
  .option('--check', 'call no model: see whether each task’s tests fail on the base and pass with its patch')
  .option('--grade <file>', 'run /prove on the patches of this predictions file; --out then gets the verdicts')
  .action(main);
try {
  await command.exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.done : EXIT.usage)).parseAsync();
} catch (error) {
  if (!(error instanceof Problem) && !signal.aborted) throw error;
  const interrupted = 'The trial was interrupted. The same command goes on with the tasks that are left.';
  console.error(error instanceof Problem && !signal.aborted ? error.message : interrupted);
  process.exitCode = EXIT.failed;
}
