import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { z } from 'zod';
import { FileStore } from '../../src/adapters/local/file-store.ts';
import { NO_QUEUE } from '../../src/adapters/local/loop.ts';
import { Problem } from '../../src/domain/problem.ts';
import { lastLines } from '../../src/domain/text/text.ts';
import type { Tier } from '../../src/domain/tier.ts';
import { Usage } from '../../src/domain/usage.ts';
import type { Run } from '../../src/engine/run.ts';
import { json } from '../../src/settings/variable-kinds.ts';
import { createEngine } from '../../src/workflows/all.ts';
import { closesIssue } from '../../src/workflows/sprint/proof/criteria.ts';
import { Sprint } from '../../src/workflows/sprint/state.ts';
import type { Clone } from './clone.ts';

const PROGRAM = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const MOST_SPRINTS = 10;

const Printed = json.pipe(
  z.object({
    run: z.string().nullable(),
    status: z.string(),
    branch: z.string().nullable(),
    report: z.string(),
    replies: z.array(z.string()),
    usage: Usage,
  }),
);

export interface Setting {
  clone: Clone;
  /** Gets the Story, the runs' progress and what each run says at its end. */
  folder: string;
  dataDir: string;
  signal: AbortSignal;
}

export interface Worked {
  /** `PR` is a Story whose every sprint ended in one. */
  ending: 'PR' | 'escalation' | 'question' | 'no PR' | 'unfinished';
  merged: number;
  runs: string[];
  tiers: Tier[];
  /** By phase. */
  rounds: Record<string, number>;
  /** Those runs, and all below them. */
  family: Run[];
}

/** The trial uses the program as a person at a terminal would. */
export async function sprintwright({ clone, folder, dataDir, signal }: Setting, ...args: string[]) {
  const { stdout, stderr } = await execa(process.execPath, [PROGRAM, ...args, '--json'], {
    cwd: clone.root,
    env: { SPRINTWRIGHT_DATA_DIR: dataDir },
    stdin: 'ignore',
    stderr: ['pipe', { file: join(folder, 'progress.log'), append: true }],
    cancelSignal: signal,
    reject: false,
  });
  signal.throwIfAborted();
  const outcome = Printed.safeParse(stdout).data;
  if (!outcome?.run) throw new Problem(outcome?.report ?? lastLines(stderr, 5));
  return { ...outcome, run: outcome.run };
}

export const familyOf = (dataDir: string, run: string): Promise<Run[]> =>
  createEngine(new FileStore(join(dataDir, 'runs')), NO_QUEUE).family(run);

/** Runs the Story, and again after each merge, until it is finished or a person is needed. */
export async function workThrough(story: string, setting: Setting): Promise<Worked> {
  const { clone, folder, dataDir } = setting;
  const path = join(folder, 'story.md');
  await writeFile(path, story);
  const worked: Worked = { ending: 'unfinished', merged: 0, runs: [], tiers: [], rounds: {}, family: [] };
  const keep = (name: string, text: string): Promise<void> => writeFile(join(folder, `${name}.md`), `${text}\n`);

  while (worked.merged < MOST_SPRINTS) {
    let outcome = await sprintwright(setting, 'run', path);
    while (outcome.replies.includes('/sprint approve'))
      outcome = await sprintwright(setting, 'reply', outcome.run, '/sprint approve');
    const { run, status, branch, report } = outcome;
    if (status === 'failed') throw new Problem(report);
    const family = await familyOf(dataDir, run);
    const sprints = family.filter(({ workflow }) => workflow === 'sprint').map(({ state }) => Sprint.parse(state));
    worked.runs.push(run);
    worked.family.push(...family);
    worked.tiers.push(...sprints.flatMap(({ decision }) => decision?.tier ?? []));
    for (const { phase } of sprints.flatMap(({ history }) => history))
      worked.rounds[phase] = (worked.rounds[phase] ?? 0) + 1;

    if (status === 'waiting') {
      const isEscalated = family.some(({ phase }) => phase === 'escalated');
      await keep(isEscalated ? 'handoff' : 'question', report);
      return { ...worked, ending: isEscalated ? 'escalation' : 'question' };
    }
    const last = sprints.at(-1);
    if (!branch || last?.outcome !== 'proposed') {
      await keep('ending', report);
      return { ...worked, ending: worked.merged > 0 ? 'PR' : 'no PR' };
    }
    await clone.merge(branch);
    await keep(`pr-${++worked.merged}`, report);
    if (closesIssue(last)) return { ...worked, ending: 'PR' };
  }
  return worked;
}
