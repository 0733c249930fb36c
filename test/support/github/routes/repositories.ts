import { basename } from 'node:path';
import { complete } from '../openapi.ts';
import { found, Redirect } from '../refusal.ts';
import { ok, page, type RepositoryCall, route } from '../route.ts';
import { type Rule, rulesFor } from '../rules.ts';
import { repositoryJson, userJson } from '../shapes.ts';

const BASE_ROLES = { admin: 'admin', maintain: 'write', write: 'write', triage: 'read', read: 'read' };

function getPermission({ hub, repository, params: { username = '' } }: RepositoryCall) {
  const role = found(repository.collaborators[username], `${username} is not a user`);
  const user = { ...userJson(hub, username), role_name: role };
  return ok({ permission: BASE_ROLES[role], role_name: role, user });
}

function getContent({ repository: { git }, params: { path = '' }, query: { ref = 'HEAD' }, accept }: RepositoryCall) {
  const commit = found(git.resolve(ref), `No commit found for the ref ${ref}`);
  const sha = found(git.ask(['rev-parse', '--verify', `${commit}:${path}`]));
  if (git.resolve(sha, 'tree')) {
    const entries = git.lines(['ls-tree', sha]).map((line) => {
      const [, type, entrySha, name] = /^\d+ (\w+) (\w+)\t(.+)/.exec(line) ?? [];
      return { type: type === 'tree' ? 'dir' : 'file', sha: entrySha, name, path: `${path}/${name}` };
    });
    return ok(complete('content-directory', entries));
  }
  const bytes = git.bytes(['cat-file', 'blob', sha]);
  if (/\.raw\b/.test(accept)) return { ...ok(bytes), headers: { 'content-type': `${accept}; charset=utf-8` } };
  const content = bytes.toString('base64').replace(/.{1,60}/g, '$&\n');
  return ok(
    complete('content-file', { name: basename(path), path, sha, size: bytes.length, encoding: 'base64', content }),
  );
}

function getBranch({ hub, repository, params: { branch = '' } }: RepositoryCall) {
  const sha = repository.git.resolve(`refs/heads/${branch}`);
  const renamed = repository.renamedBranches.get(branch);
  if (!sha && renamed) throw new Redirect(`${hub.apiUrl}/repositories/${repository.id}/branches/${renamed}`);
  return ok(complete('branch-with-protection', { name: branch, commit: { sha: found(sha, 'Branch not found') } }));
}

export const repositoryRoutes = [
  route('GET /', ['metadata:read'], ({ repository }) => ok(complete('full-repository', repositoryJson(repository)))),
  route('GET /collaborators/{username}/permission', ['metadata:read'], getPermission),
  route('GET /branches/{branch}', ['contents:read'], getBranch),
  route('GET /contents/{path}', ['contents:read'], getContent),
  route('GET /rules/branches/{branch}', ['metadata:read'], (call) => {
    const ruleset = { ruleset_source_type: 'Repository', ruleset_source: call.repository.fullName };
    const rules = rulesFor(call.repository, call.params.branch ?? '');
    const idOf = (rule: Rule) => call.repository.rules.indexOf(rule) + 1;
    return page(call, rules, (rule) => ({
      type: rule.type,
      parameters: rule.parameters,
      ...ruleset,
      ruleset_id: idOf(rule),
    }));
  }),
  route('GET /rulesets/{ruleset_id}', ['metadata:read'], ({ repository, params }) => {
    const id = Number(params.ruleset_id);
    const { type, isBypassed } = found(repository.rules[id - 1]);
    const bypass = isBypassed ? 'always' : 'never';
    return ok({ id, name: type, source: repository.fullName, enforcement: 'active', current_user_can_bypass: bypass });
  }),
];
