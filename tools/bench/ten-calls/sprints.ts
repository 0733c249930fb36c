import { type Cluster, until } from '../../../test/support/cluster/cluster.ts';
import { STORY } from '../../../test/support/doubling.ts';
import type { Repository } from '../../../test/support/github/repository.ts';
import type { ModelRequest } from '../../../test/support/model/request.ts';
import { millisecondsOf } from '../row.ts';
import { comeToRest } from '../sprint.ts';
import { CONFIG, ROLES, SOURCES } from './sample.ts';

export interface SprintSample {
  /** From the label to the pull request. */
  ms: number;
  /** From queueing the `implement` phase to queueing the next. */
  implementMs: number;
  requests: ModelRequest[];
}

export const ISSUE = { title: 'Double numbers', body: STORY };

export const sampleRepository = ({ github }: Cluster): Repository =>
  github.createRepository({ name: 'numbers', files: { ...SOURCES, '.github/sprintwright.yml': CONFIG } });

/** The repository's first sprint also makes the mirror and runs `setup`. */
export async function nextSprint(cluster: Cluster, repository: Repository): Promise<SprintSample> {
  // With a new base every tree is new too, so nothing that is remembered of the last sprint's helps.
  await repository.commit('main', { 'CHANGES.md': `${repository.issues.length} sprints so far.\n` });
  const script = cluster.model.script('', ROLES);
  const issue = await repository.openIssue(ISSUE);
  await cluster.github.delivered();
  const ms = await millisecondsOf(() => Promise.all([issue.label('generate'), repository.nextPull()]));
  await comeToRest(cluster, issue);

  const failed = script.forks().flatMap(({ toolResults }) => toolResults.filter(({ isError }) => isError));
  if (script.forks().length !== Object.keys(ROLES).length || failed.length > 0) {
    throw new Error(`The sprint left its script: ${script.forks().map(({ role }) => role)} ${failed[0]?.text ?? ''}`);
  }
  const { trail } = await cluster.runOf(issue);
  // An open pull request would be looked at again during the next sprint, whose base has moved.
  await repository.pulls.at(-1)?.close();
  await until(async () => (await cluster.runOf(issue))?.status === 'ended');
  const startOf = (name: string): number => Number(trail.find(({ phase }) => phase === name)?.at);
  return { ms, implementMs: startOf('verify-test') - startOf('implement'), requests: script.requests };
}
