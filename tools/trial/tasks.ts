import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { messageOf, Problem } from '../../src/domain/problem.ts';
import { fileText } from '../../src/domain/text/text.ts';
import { json } from '../../src/settings/variable-kinds.ts';

/** SWE-bench stores these lists as JSON inside a string. */
const testNames = z.preprocess((value) => json.safeParse(value).data ?? value, z.array(z.string())).default([]);

/** The fields of SWE-bench that a trial uses. Of these, a run is given only the statement and the base. */
const Task = z.object({
  instance_id: z.string().regex(/^\w[\w.-]*$/, 'must be letters, digits, dots, dashes and underscores'),
  repo: z.string().min(1),
  base_commit: z.string(),
  problem_statement: z.string().trim().min(1),
  patch: z.string().default(''),
  test_patch: z.string().default(''),
  FAIL_TO_PASS: testNames,
  PASS_TO_PASS: testNames,
});
export type Task = z.infer<typeof Task>;

export const Prediction = z.object({
  instance_id: z.string(),
  model_name_or_path: z.string(),
  model_patch: z.string(),
});
export type Prediction = z.infer<typeof Prediction>;

export async function readLines<T>(path: string, schema: z.ZodType<T>): Promise<T[]> {
  const content = await readFile(path, 'utf8').catch((error: unknown) => {
    throw new Problem(`Cannot read ${path} (${messageOf(error)}). Give a file with one JSON object on each line.`);
  });
  return fileText(content, path)
    .split(/\r\n?|\n/)
    .flatMap((line, index) => {
      if (!line.trim()) return [];
      const { data, error } = json
        .transform((value): unknown => value)
        .pipe(schema)
        .safeParse(line.trim());
      if (!error) return [data];
      const faults = error.issues.map((issue) => [...issue.path, issue.message].join(': '));
      throw new Problem(`Mend line ${index + 1} of ${path}: ${faults.join('; ')}.`);
    });
}

function addressOf(repo: string, taskFile: string): string {
  const folder = resolve(dirname(taskFile), repo);
  return !existsSync(folder) && /^\w[\w-]*\/[\w.-]+$/.test(repo) ? `https://github.com/${repo}.git` : folder;
}

/** `repo` comes back as an address that git can fetch. */
export async function readTasks(path: string, only: string[] | undefined): Promise<Task[]> {
  const tasks = await readLines(path, Task);
  const ids = tasks.map(({ instance_id }) => instance_id);
  if (ids.length === 0) throw new Problem(`${path} has no task. Give one JSON object on each line.`);
  const repeated = ids.find((id, index) => ids.indexOf(id) !== index);
  if (repeated) throw new Problem(`${path} has two tasks named ${repeated}. Give each its own \`instance_id\`.`);
  const unknown = only?.find((id) => !ids.includes(id));
  if (unknown) throw new Problem(`${path} has no task ${unknown}. Give --only the \`instance_id\` of one.`);
  return tasks
    .filter(({ instance_id }) => only?.includes(instance_id) ?? true)
    .map((task) => ({ ...task, repo: addressOf(task.repo, path) }));
}

/** The first line of an issue's text is its title. */
export const storyOf = ({ problem_statement }: Task): string => `# ${problem_statement.replace(/^#+\s+/, '')}\n`;
