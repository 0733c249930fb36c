import { cutMiddle } from '../../../domain/text/text.ts';
import { counted } from '../../../gates/runtime/words.ts';
import { RECORDS } from '../../../workflows/kit/shipping/records.ts';
import type { Remark } from '../../../workflows/kit/state/conversation.ts';
import type { Repository } from '../../../workspace/git/repository.ts';
import type { Client } from '../api/client.ts';
import { fetchPullRequest } from '../api/pulls.ts';
import { gap } from './select.ts';

const MAX_COMMITS = 10;
const MAX_CHARS = 3000;

/** The commits that others made on a pull request. On one of ours they are corrections, so their changes are shown. */
export async function pushesTo(
  client: Client,
  repository: Repository,
  number: number,
  ourEmail: string,
): Promise<Remark[]> {
  const { head, base, isForeign, mayBeOurs } = await fetchPullRequest(client, repository, number);
  const tip = (await repository.fetch()).get(base);
  if (!tip) return [];
  const log = await repository.git.line(['log', '--no-merges', '--reverse', '--format=%H %ae', `${tip}..${head}`]);
  const theirs = log.split('\n').flatMap((line) => (line && !line.endsWith(` ${ourEmail}`) ? line.split(' ', 1) : []));
  const rest = theirs.length - MAX_COMMITS;
  const remarks = rest > 0 ? [gap(`Left out here: ${counted(rest, 'older commit')}`)] : [];
  for (const commit of theirs.slice(-MAX_COMMITS)) {
    // A message on a fork is the text of someone who need not have write access.
    const form = [isForeign ? '--format=' : '--format=%an: %B', mayBeOurs ? '--patch' : '--name-status', '-M'];
    const args = ['log', '-1', '--full-history', '--sparse', '--no-ext-diff', '--no-textconv', ...form, commit];
    const shown = await repository.git.line([...args, '--', `:(exclude)${RECORDS}/sprints`], {
      env: { GIT_LITERAL_PATHSPECS: '0' },
    });
    const heading = `Commit ${commit.slice(0, 7)}, which someone else pushed to this pull request`;
    remarks.push({ author: '', kind: 'code', heading, body: cutMiddle(shown, MAX_CHARS) });
  }
  return remarks;
}
