import { WEB_FLOW } from './git.ts';
import type { Pull } from './pull.ts';

const QUEUE = 'github-merge-queue[bot]';

/** Makes the pull request's merge group, behind the group `ahead` if there is one. Resolves to its commit. */
export async function enqueue(pull: Pull, ahead = pull.baseSha): Promise<string> {
  const { repository, number, base, title } = pull;
  const tree = repository.git.mergedTree(ahead, pull.headSha);
  if (!tree) throw new Error(`#${number} conflicts with the queue`);
  const message = `${title} (#${number})\n`;
  const head = repository.git.writeCommit({ tree, parents: [ahead], message, author: WEB_FLOW });
  const ref = `refs/heads/gh-readonly-queue/${base}/pr-${number}-${ahead}`;
  const group = { head_sha: head, head_ref: ref, base_sha: ahead, base_ref: `refs/heads/${base}` };
  await Promise.all([
    repository.moveRef(ref, head, QUEUE),
    repository.emit('merge_group', QUEUE, { action: 'checks_requested', merge_group: group }),
  ]);
  return head;
}
