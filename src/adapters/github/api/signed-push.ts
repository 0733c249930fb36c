import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { messageOf, Problem } from '../../../domain/problem.ts';
import type { Pushed } from '../../../workflows/kit/host.ts';
import type { Repository } from '../../../workspace/git/repository.ts';
import { type SigningKey, signedWith } from '../../../workspace/git/signing.ts';
import { GITLINK } from '../../../workspace/git/trees.ts';
import type { Client } from './client.ts';
import { statusOf } from './refusals.ts';
import { requiresSignatures } from './rules.ts';

export interface Push {
  client: Client;
  repository: Repository;
  commit: string;
  branch: string;
}

type Mode = '100644' | '100755' | '120000' | '160000';

const Created = z.object({
  sha: z.string(),
  verification: z.object({ verified: z.boolean(), reason: z.string() }).optional(),
});

/** Each binary file costs one of the 80 writes that GitHub allows a minute. */
const MAX_BLOBS = 40;
const MAX_INLINE_BYTES = 512 * 1024;

const WORKFLOWS = '.github/workflows/';

class NotSigned extends Error {}

const lacksPermission = (error: unknown): boolean => /not accessible by integration/.test(messageOf(error));

/** The parent from which the tree differs least. The API takes no change to a workflow without that permission. */
async function nearestParent({ repository, commit }: Push): Promise<string> {
  let nearest = { parent: '', cost: Infinity };
  for (const parent of await repository.parentsOf(commit)) {
    const changes = await repository.changes(parent, commit);
    const cost = changes.some(({ path }) => path.startsWith(WORKFLOWS)) ? Number.MAX_SAFE_INTEGER : changes.length;
    if (cost < nearest.cost) nearest = { parent, cost };
  }
  return nearest.parent;
}

async function entriesOf({ client, repository, commit }: Push, base: string) {
  const [before, after] = await Promise.all([repository.entries(base), repository.entries(commit)]);
  const entries = [];
  let blobs = 0;
  for (const { path } of await repository.changes(base, commit)) {
    const entry = after.get(path);
    const mode = (entry ?? before.get(path))?.mode as Mode;
    const place = { path, mode, type: mode === GITLINK ? ('commit' as const) : ('blob' as const) };
    const bytes = await repository.readFile(commit, path);
    if (!entry || !bytes) entries.push({ ...place, sha: entry?.id ?? null });
    else if (isUtf8(bytes) && !bytes.includes(0) && bytes.length > 0 && bytes.length <= MAX_INLINE_BYTES) {
      entries.push({ ...place, content: bytes.toString() });
    } else {
      if (++blobs > MAX_BLOBS) throw new NotSigned(`it has more than ${MAX_BLOBS} binary or large files`);
      await client.octokit.git.createBlob({ ...client.repo, content: bytes.toString('base64'), encoding: 'base64' });
      entries.push({ ...place, sha: entry.id });
    }
  }
  // Deletions go first, so that a file can take a folder's place.
  return entries.toSorted((a, b) => Number('sha' in b && b.sha === null) - Number('sha' in a && a.sha === null));
}

/** GitHub signs a commit that the App makes through the API with no author of its own. */
async function signedCopy(push: Push): Promise<string> {
  const { client, repository, commit } = push;
  const base = await nearestParent(push);
  const { git } = client.octokit;
  try {
    const made = await git.createTree({
      ...client.repo,
      base_tree: await repository.treeOf(base),
      tree: await entriesOf(push, base),
    });
    const tree = Created.parse(made.data).sha;
    if (tree !== (await repository.treeOf(commit))) throw new NotSigned('the API could not reproduce the proved tree');
    const [message, parents] = await Promise.all([repository.messageOf(commit), repository.parentsOf(commit)]);
    const { sha, verification } = Created.parse(
      (await git.createCommit({ ...client.repo, tree, message, parents })).data,
    );
    if (!verification?.verified) throw new NotSigned(`GitHub did not sign it (${verification?.reason})`);
    return sha;
  } catch (error) {
    if ([404, 413, 422].includes(statusOf(error) ?? 0) || lacksPermission(error))
      throw new NotSigned(`the API refused it (${messageOf(error)})`);
    throw error;
  }
}

async function pushUnsigned({ client, repository, commit, branch }: Push, cause: string): Promise<Pushed> {
  const cure = 'The operator can set `SPRINTWRIGHT_SIGNING_KEY` to sign with git.';
  if (await requiresSignatures(client, branch)) {
    throw new Problem(`A rule requires signed commits, and this one is not signed because ${cause}. ${cure}`);
  }
  await repository.push(commit, branch);
  return { head: commit, warning: `A commit is not signed, because ${cause}. ${cure}` };
}

/** Puts a Verified commit with the same tree, message and parents on the branch. It never forces. */
export async function pushVerified(push: Push): Promise<Pushed> {
  const { client, repository, commit, branch } = push;
  const head = (await repository.fetch()).get(branch);
  if (head && (await repository.treeOf(head)) === (await repository.treeOf(commit))) return { head };
  await repository.lfs.upload(commit);
  let sha: string;
  try {
    sha = await signedCopy(push);
  } catch (error) {
    if (error instanceof NotSigned) return pushUnsigned(push, error.message);
    throw error;
  }
  const { git } = client.octokit;
  try {
    if (head) await git.updateRef({ ...client.repo, ref: `heads/${branch}`, sha, force: false });
    else await git.createRef({ ...client.repo, ref: `refs/heads/${branch}`, sha });
  } catch (error) {
    if (lacksPermission(error) && !head) {
      throw new Problem(
        `GitHub refused to create \`${branch}\`, as it does when its workflow files are on no other branch and the App lacks the \`workflows\` permission. Grant that permission, and retry.`,
      );
    }
    if (lacksPermission(error)) {
      const cause = `GitHub refused to move \`${branch}\`, as it does when a commit brings in a change under \`.github/workflows/\` and the App lacks the \`workflows\` permission.`;
      throw new Problem(
        `${cause} Merge the base into the branch yourself and reply \`/escalate resume\`, or grant that permission and retry.`,
      );
    }
    if (statusOf(error) !== 422 && statusOf(error) !== 409) throw error;
    throw new Problem(
      `GitHub refused the push to \`${branch}\`: ${messageOf(error)}\nThe commit is kept. Change the rule, and retry.`,
    );
  }
  await repository.fetch();
  return { head: sha };
}

/** Signs with the operator's key, which GitHub may not know. */
export async function pushWithKey({ client, repository, commit, branch }: Push, key: SigningKey): Promise<Pushed> {
  const head = await signedWith(repository, commit, key);
  await repository.push(head, branch);
  const reply = await client.octokit.git.getCommit({ ...client.repo, commit_sha: head });
  const { verification } = Created.parse(reply.data);
  if (verification?.verified) return { head };
  const cure = `The operator should add the key, as a signing key, to the account of ${key.author.email}.`;
  return { head, warning: `A commit is signed, but GitHub does not verify it (${verification?.reason}). ${cure}` };
}
