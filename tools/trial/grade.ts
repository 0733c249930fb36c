import { appendFile, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { Problem } from '../../src/domain/problem.ts';
import { counted } from '../../src/gates/runtime/words.ts';
import { Prove } from '../../src/workflows/prove/state.ts';
import { conclusionOf } from '../../src/workflows/prove/view.ts';
import { removeFolder } from '../../src/workspace/checkout/folders.ts';
import { cloneAtBase } from './clone.ts';
import { familyOf, sprintwright } from './sprints.ts';
import { Prediction, readLines, storyOf, type Task } from './tasks.ts';
import type { Result, Trial } from './trial.ts';
import { benchFor, patched } from './upstream.ts';

/** `resolved` is SWE-bench's verdict on it, which no run is given. */
const Patch = Prediction.pick({ instance_id: true, model_patch: true }).extend({ resolved: z.boolean().optional() });
type Patches = Map<string, z.infer<typeof Patch>>;

const Graded = Patch.omit({ model_patch: true }).extend({ verdict: z.enum(['success', 'failure', 'neutral']) });
const WORDS = { success: 'proved', failure: 'failed', neutral: 'no verdict' };

export async function readPatches(path: string, tasks: Task[]): Promise<Patches> {
  const lines = await readLines(path, Patch);
  const faulty = tasks.find((task) => lines.filter(({ instance_id }) => instance_id === task.instance_id).length !== 1);
  if (faulty) throw new Problem(`${path} must have one patch for ${faulty.instance_id}. Mend it, or use --only.`);
  return new Map(lines.map((patch) => [patch.instance_id, patch]));
}

export async function gradeTask(task: Task, patches: Patches, trial: Trial): Promise<Result> {
  const { instance_id } = task;
  const { dataDir, signal } = trial;
  const { model_patch = '', resolved } = patches.get(instance_id) ?? {};
  const gateContext = await benchFor(task, trial.mirrors, signal);
  const tree = await patched(gateContext, { ...task, patch: model_patch }, 'patch');
  const folder = join(trial.folder, instance_id);
  await removeFolder(folder);
  await mkdir(folder, { recursive: true });
  const clone = await cloneAtBase(gateContext, folder, trial.settings);
  await clone.propose(tree);
  const story = join(folder, 'story.md');
  await writeFile(story, storyOf(task));

  const { run, report, usage } = await sprintwright(
    { clone, folder, dataDir, signal },
    'run',
    story,
    '/prove',
    '--base=main',
  );
  await writeFile(join(folder, 'result.md'), `${report}\n`);
  const [, child] = await familyOf(dataDir, run);
  const verdict = child && conclusionOf(Prove.parse(child.state));
  if (!verdict || verdict === 'cancelled') throw new Problem(report);
  await appendFile(trial.out, `${JSON.stringify({ instance_id, resolved, verdict })}\n`);
  return { line: [WORDS[verdict], counted(usage.calls, 'model call'), run].join(' · ') };
}

/** Of all that the file holds, so that a trial which was interrupted is counted whole. */
export async function tallyOf(out: string): Promise<string[]> {
  const graded = await readLines(out, Graded);
  const groups = [
    ['Known to be wrong', false],
    ['Known to pass', true],
    ['With no label', undefined],
  ] as const;
  return groups.flatMap(([name, label]) => {
    const own = graded.filter(({ resolved }) => resolved === label);
    const counts = Object.entries(WORDS).map(
      ([wanted, words]) => `${words} ${own.filter(({ verdict }) => verdict === wanted).length}`,
    );
    return own.length > 0 ? `${name}: ${own.length} (${counts.join(', ')}).` : [];
  });
}
