import { type Cluster, until } from '../../../test/support/cluster/cluster.ts';
import { STORY } from '../../../test/support/doubling.ts';
import type { Repository } from '../../../test/support/github/repository.ts';
import type { ModelRequest } from '../../../test/support/model/request.ts';
import type { Forks } from '../../../test/support/model/script.ts';
import { comeToRest } from '../sprint.ts';
import { CONFIG, ROLES, SOURCES } from './sample.ts';

export const ISSUE = { title: 'Double numbers', body: STORY };

export const sampleRepository = ({ github }: Cluster): Repository =>
  github.createRepository({ name: 'numbers', files: { ...SOURCES, '.github/sprintwright.yml': CONFIG } });

/** Returns what the sprint asked of the model. */
export async function nextSprint(
  cluster: Cluster,
  repository: Repository,
  roles: Forks = ROLES,
): Promise<ModelRequest[]> {
  const script = cluster.model.script('', roles);
  const issue = await repository.openIssue(ISSUE);
  await cluster.github.delivered();
  await Promise.all([issue.label('generate'), repository.nextPull()]);
  await comeToRest(cluster, issue);

  const failed = script.forks().flatMap(({ toolResults }) => toolResults.filter(({ isError }) => isError));
  if (script.forks().length !== Object.values(roles).flat().length || failed.length > 0) {
    throw new Error(`The sprint left its script: ${script.forks().map(({ role }) => role)} ${failed[0]?.text ?? ''}`);
  }
  await repository.pulls.at(-1)?.close();
  await until(async () => (await cluster.runOf(issue))?.status === 'ended');
  return script.requests;
}
