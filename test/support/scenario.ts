import { afterAll, beforeAll, expect, vi } from 'vitest';
import { FILES, HONEST, STORY } from './doubling.ts';
import type { Files, NewRepository, Repository } from './github/repository.ts';
import type { Forks } from './model/script.ts';
import type { Env } from './program.ts';
import { type Stage, startStage } from './stage.ts';

export interface Scenario {
  /** In place of the honest ones. */
  roles?: Forks;
  /** On top of the sample repository's. */
  files?: Files;
  /** The text of `.github/sprintwright.yml`. */
  config?: string;
  body?: string;
  repository?: Partial<NewRepository>;
}

export const HANDOFF = '## /generate Escalation';

export const recordAt = (repo: Repository, ref: string, path: string) =>
  JSON.parse(repo.file(ref, `.agent-core/${path}.json`) ?? 'null');

/** A held-out file, as the first sprint's record keeps it. */
export const heldOutAt = (repo: Repository, ref: string, path: string): string | undefined =>
  recordAt(repo, ref, 'sprints/S-0001').proof.heldOutFiles?.find((file) => file.path === path)?.text;

/** What `SHOW_COMMENTS=1` prints, to be read as its readers would. */
const transcriptOf = ({ name, issues, pulls }: Repository): string =>
  [
    `======== ${name}`,
    ...issues.flatMap(({ comments }) => comments.map(({ author, body }) => `---- ${author}\n${body}`)),
    ...pulls.map(({ title, body }) => `---- ${title}\n${body}`),
  ].join('\n');

/** One App for a test file. Each scenario gets a repository, an issue and a script of its own. */
export function useStage(env?: Env) {
  // Concurrent scenarios share the machine, so each takes as long as several.
  vi.setConfig({ testTimeout: 600_000 });
  const stage = {} as Stage;
  const repositories: Repository[] = [];
  let count = 0;
  beforeAll(async () => void Object.assign(stage, await startStage(env)));
  afterAll(async () => {
    if (process.env.SHOW_COMMENTS) for (const repo of repositories) console.error(transcriptOf(repo));
    await stage.close();
    expect([...stage.github.violations, ...stage.model.violations]).toEqual([]);
  });

  async function scenario({ roles, files, config, body = STORY, repository }: Scenario = {}) {
    const name = `numbers-${++count}-x`;
    // The file's name is in every brief, which is how the script knows its own forks.
    const all = { ...FILES, [`${name}.txt`]: '', ...(config && { '.github/sprintwright.yml': config }), ...files };
    const repo = stage.github.createRepository({ name, files: all, ...repository });
    repositories.push(repo);
    const script = stage.model.script(name, { ...HONEST, ...roles });
    const issue = await repo.openIssue({ title: 'Double numbers', body });
    return { repo, issue, script };
  }
  return { stage, scenario };
}
