import { allows } from '../app.ts';
import { type Identity, NO_COMMIT, type TreeEntry, WEB_FLOW } from '../git.ts';
import { complete } from '../openapi.ts';
import { found, Refusal } from '../refusal.ts';
import type { Repository } from '../repository.ts';
import { created, ok, type RepositoryCall, route } from '../route.ts';
import { ruleBreaches, workflowRefusal } from '../rules.ts';
import { htmlUrl } from '../shapes.ts';

interface CommitRequest {
  message: string;
  tree: string;
  parents?: string[];
  author?: Identity;
  committer?: Identity;
}

const READ = ['contents:read'];
const WRITE = ['contents:write'];

function existing({ git }: Repository, sha: string, type: string): string {
  const object = /^[0-9a-f]{40}$/.test(sha) && git.resolve(sha, type);
  if (!object) throw new Refusal(422, `${sha} does not exist or is not a ${type} object`);
  return object;
}

function commitJson(repository: Repository, sha: string) {
  const format = ['%T', '%P', '%an', '%ae', '%aI', '%cn', '%ce', '%cI', '%B'].join('%x00');
  const [tree, parents = '', ...rest] = repository.git.run(['log', '-1', `--format=${format}`, sha]).split('\0');
  const person = ([name, email, date]: string[]) => ({ name, email, date });
  const isSigned = repository.git.isSigned(sha);
  const verified = isSigned && (repository.knowsSigningKeys || rest[4] === WEB_FLOW.email);
  return complete('git-commit', {
    sha,
    html_url: `${htmlUrl(repository)}/commit/${sha}`,
    tree: { sha: tree },
    parents: parents.split(' ').flatMap((parent) => (parent ? { sha: parent } : [])),
    author: person(rest),
    committer: person(rest.slice(3)),
    message: rest[6],
    verification: { verified, reason: verified ? 'valid' : isSigned ? 'unknown_key' : 'unsigned' },
  });
}

const refJson = (repository: Repository, ref: string) =>
  complete('git-ref', { ref, object: { type: 'commit', sha: found(repository.git.resolve(ref)) } });

function createTree({ repository, body, token }: RepositoryCall<{ base_tree?: string; tree: TreeEntry[] }>) {
  const { git } = repository;
  const base = body.base_tree && existing(repository, body.base_tree, 'tree');
  if (body.tree.length === 0) throw new Refusal(422, 'Invalid tree info');
  for (const { path, mode, sha, content } of body.tree) {
    if (!path || !mode) throw new Refusal(422, 'Must supply a valid tree.path and tree.mode');
    if (path.startsWith('.github/workflows/') && !allows(token.permissions, 'workflows:write')) {
      throw new Refusal(403, 'Resource not accessible by integration');
    }
    if ((sha === undefined) === (content === undefined)) {
      throw new Refusal(422, 'Must supply either tree.sha or tree.content');
    }
    if (sha === null && !git.ask(['rev-parse', '--verify', `${base}:${path}`])) {
      throw new Refusal(422, 'GitRPC::BadObjectState');
    }
    if (sha && mode !== '160000') existing(repository, sha, mode === '040000' ? 'tree' : 'blob');
  }
  const sha = git.writeTree(base, body.tree);
  const tree = git.lines(['ls-tree', sha]).map((line) => {
    const [, mode, type, entrySha, path] = /^(\d+) (\w+) (\w+)\t(.+)/.exec(line) ?? [];
    return { mode, type, sha: entrySha, path };
  });
  return created(complete('git-tree', { sha, tree }));
}

function createCommit({
  repository,
  body: { message, tree, parents = [], author, committer },
  bot,
}: RepositoryCall<CommitRequest>) {
  const sha = repository.git.writeCommit({
    message,
    tree: existing(repository, tree, 'tree'),
    parents: parents.map((parent) => existing(repository, parent, 'commit')),
    author: author ?? repository.identity(bot.as),
    committer: committer ?? author ?? WEB_FLOW,
    signed: repository.signsApiCommits && !author && !committer,
  });
  return created(commitJson(repository, sha));
}

function writeRef({ repository, token, bot }: RepositoryCall, ref: string, sha: string) {
  const update = { ref, before: repository.tip(ref), after: sha };
  const breaches = ruleBreaches(repository, update);
  if (breaches.length > 0) throw new Refusal(422, ['Repository rule violations found', ...breaches].join('\n\n'));
  if (workflowRefusal(repository, update, token)) throw new Refusal(403, 'Resource not accessible by integration');
  try {
    void repository.moveRef(ref, sha, bot.as);
  } catch {
    throw new Refusal(422, 'Reference update failed');
  }
  return refJson(repository, ref);
}

function createRef(call: RepositoryCall<{ ref: string; sha: string }>) {
  const { repository, body } = call;
  if (!/^refs\/.+\/./.test(body.ref)) throw new Refusal(422, `${body.ref} is not a valid ref name.`);
  if (repository.tip(body.ref) !== NO_COMMIT) throw new Refusal(422, 'Reference already exists');
  return created(writeRef(call, body.ref, existing(repository, body.sha, 'commit')));
}

function updateRef(call: RepositoryCall<{ sha: string; force?: boolean }>) {
  const { repository, params, body } = call;
  const ref = `refs/${params.ref}`;
  const sha = existing(repository, body.sha, 'commit');
  if (repository.tip(ref) === NO_COMMIT) throw new Refusal(422, 'Reference does not exist');
  if (!body.force && !repository.git.isAncestor(ref, sha)) throw new Refusal(422, 'Update is not a fast forward');
  return ok(writeRef(call, ref, sha));
}

export const gitDataRoutes = [
  route<{ content: string; encoding?: string }>('POST /git/blobs', WRITE, ({ repository, body }) => {
    const bytes = Buffer.from(body.content, body.encoding === 'base64' ? 'base64' : 'utf8');
    return created(complete('short-blob', { sha: repository.git.writeBlob(bytes) }));
  }),
  route('POST /git/trees', WRITE, createTree),
  route('POST /git/commits', WRITE, createCommit),
  route('GET /git/commits/{commit_sha}', READ, ({ repository, params }) =>
    ok(commitJson(repository, found(repository.git.resolve(params.commit_sha ?? '')))),
  ),
  route('POST /git/refs', WRITE, createRef),
  route('GET /git/ref/{ref}', READ, ({ repository, params }) => ok(refJson(repository, `refs/${params.ref}`))),
  route('GET /git/matching-refs/{ref}', READ, ({ repository, params }) => {
    const refs = repository.git.lines(['for-each-ref', '--format=%(refname)']);
    return ok(refs.filter((ref) => ref.startsWith(`refs/${params.ref}`)).map((ref) => refJson(repository, ref)));
  }),
  route('PATCH /git/refs/{ref}', WRITE, updateRef),
  route('DELETE /git/refs/{ref}', WRITE, ({ repository, params, bot }) => {
    const ref = `refs/${params.ref}`;
    if (repository.tip(ref) === NO_COMMIT) throw new Refusal(422, 'Reference does not exist');
    void repository.moveRef(ref, NO_COMMIT, bot.as);
    return { status: 204 };
  }),
];
