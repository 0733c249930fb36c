import { Octokit } from '@octokit/rest';
import { messageOf, Problem } from '../../../domain/problem.ts';
import { RestIssue } from '../source.ts';
import { orGone } from './refusals.ts';

/** Reads issues with a workflow's token, where there is no App. One that does not exist is left out. */
export async function issuesByToken(
  { apiUrl, token, repository }: { apiUrl: string; token: string | undefined; repository: string },
  numbers: number[],
): Promise<RestIssue[]> {
  const [owner = '', repo = ''] = repository.split('/');
  const { issues } = new Octokit({ baseUrl: apiUrl, auth: token });
  const read = async (number: number): Promise<RestIssue[]> => {
    const reply = await issues.get({ owner, repo, issue_number: number }).catch(orGone);
    return reply ? [RestIssue.parse(reply.data)] : [];
  };
  const found = await Promise.all(numbers.map(read)).catch((error: unknown) => {
    throw new Problem(`The linked issue cannot be read (${messageOf(error)}). Give the job \`issues: read\`.`);
  });
  return found.flat();
}
