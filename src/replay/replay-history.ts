import { mkdir, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { FileStore } from '../adapters/local/file-store.ts';
import { CONFIG_PATH, parseConfig } from '../domain/config/config.ts';
import { Problem } from '../domain/problem.ts';
import { type GateContext, projectAt } from '../gates/runtime/context.ts';
import type { Builder } from '../workflows/kit/environment/builder.ts';
import { establishEnvironment, tried, withNewerTools } from '../workflows/kit/environment/establish.ts';
import { keptIn } from '../workflows/kit/environment/kept.ts';
import { removeFolder } from '../workspace/checkout/folders.ts';
import { Repository } from '../workspace/git/repository.ts';
import type { SandboxSettings } from '../workspace/sandbox/settings.ts';
import { createWorkspace } from '../workspace/workspace.ts';
import { namedCommits, recentCommits, whyPassedOver } from './history.ts';
import { type PastSprint, reachesPullRequest, sprintOf } from './past-sprint.ts';
import { describePassedOver, describeProject, describeSprint, describeTotal } from './report.ts';

export interface ReplayOptions {
  /** The folder of a git repository. It is only fetched from. */
  folder: string;
  /** Empty for the most recent that change code and tests. */
  commits: string[];
  dataDir: string;
  sandbox: SandboxSettings;
  signal?: AbortSignal;
  /** Without it no model is called. */
  builderFor?: ((context: GateContext) => Builder) | undefined;
  onStep?(step: string): void;
  print(lines: string[]): void;
}

async function replayMirrored(options: ReplayOptions): Promise<boolean> {
  const { folder, commits: names, dataDir, sandbox, signal, print, onStep, builderFor } = options;
  const repository = await Repository.open(join(dataDir, 'mirror.git'), { url: folder });
  await repository.fetch();
  const head = await repository.resolve('origin/HEAD');
  if (!head) throw new Problem(`${folder} has no commit checked out, and so no history to replay.`);
  // Today's configuration, so that a team can try one on commits that were made before it.
  const config = parseConfig(await repository.readText(head, CONFIG_PATH));
  const workspace = createWorkspace({ repository, dataDir, settings: sandbox });
  if (!workspace.sandboxed) print(['The commands run without a sandbox.']);
  const contextOn = (base: string) => ({ repository, workspace, config, base, signal, onStep });
  const kept = keptIn(new FileStore(join(dataDir, 'store')), 'replay');
  const { rules } = await projectAt(contextOn(head), head);
  const commits = names.length
    ? await namedCommits(repository, head, names)
    : await recentCommits(repository, head, rules);

  const sprints: PastSprint[] = [];
  let shown = '';
  for (const commit of commits) {
    const reason = whyPassedOver(commit, rules);
    if (reason) print(describePassedOver(commit, reason));
    if (reason || !commit.parent) continue;
    const unproved = contextOn(commit.parent);
    const found = await tried(unproved, establishEnvironment(unproved, { kept, builder: builderFor?.(unproved) }));
    const context = found instanceof Problem ? unproved : { ...unproved, recipe: found.recipe };
    const project = describeProject(await projectAt(context, context.base));
    if (String(project) !== shown) print(project);
    shown = String(project);
    let sprint =
      found instanceof Problem ? { problem: found.message } : await sprintOf(context, commit, found.baseline);
    const newer = 'gates' in sprint && sprint.gates[0]?.wasSkipped && (await withNewerTools(context, kept));
    if (newer) {
      print([`Its new tests are skipped, so it is tried with newer tools: ${JSON.stringify(newer.recipe.tools)}`]);
      sprint = await sprintOf({ ...context, recipe: newer.recipe }, commit, newer.baseline);
    }
    print(describeSprint(commit, sprint));
    sprints.push(sprint);
  }
  if (sprints.length === 0) throw new Problem('Nothing was replayed. Name commits that change both code and tests.');
  print(describeTotal(sprints));
  return sprints.every(reachesPullRequest);
}

/** Prints what the gates would have said of past commits. True when each would have reached a pull request. */
export async function replayHistory(options: ReplayOptions): Promise<boolean> {
  await mkdir(options.dataDir, { recursive: true, mode: 0o700 });
  const dataDir = await mkdtemp(join(options.dataDir, 'replay-'));
  try {
    return await replayMirrored({ ...options, dataDir });
  } finally {
    await removeFolder(dataDir);
  }
}
