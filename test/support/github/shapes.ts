import { micromark } from 'micromark';
import { gfm, gfmHtml } from 'micromark-extension-gfm';
import type { Installation } from './app.ts';
import { NO_COMMIT } from './git.ts';
import type { Hub } from './hub.ts';
import type { Comment, Issue } from './issue.ts';
import { complete } from './openapi.ts';
import type { Repository } from './repository.ts';
import type { RefUpdate } from './rules.ts';

export const ATTACHMENTS = '/user-attachments/assets/';
export const SIGNED_IMAGES = '/private-user-images/';

export const htmlUrl = ({ hub, fullName }: Repository): string => `${hub.url}/${fullName}`;
export const apiUrl = ({ hub, fullName }: Repository): string => `${hub.url}/repos/${fullName}`;

export const userJson = (hub: Hub, login: string, type = login.endsWith('[bot]') ? 'Bot' : 'User') =>
  complete('simple-user', { login, id: hub.userId(login), type });

export const labelJson = (name: string) => complete('label', { name, color: 'ededed', description: '' });

export function appJson(hub: Hub) {
  const { id, slug, clientId, permissions, events, installations } = hub.app;
  const identity = { id, slug, name: 'Sprintwright', client_id: clientId, html_url: `${hub.url}/apps/${slug}` };
  const owner = userJson(hub, 'acme', 'Organization');
  return complete('integration', {
    ...identity,
    owner,
    permissions,
    events,
    installations_count: installations.length,
  });
}

export const installationJson = (hub: Hub, { id, owner }: Installation) =>
  complete('installation', {
    id,
    account: userJson(hub, owner, 'Organization'),
    target_type: 'Organization',
    app_id: hub.app.id,
    app_slug: hub.app.slug,
    permissions: hub.app.permissions,
    events: hub.app.events,
  });

export const repositoryJson = (repository: Repository) =>
  complete('repository', {
    id: repository.id,
    name: repository.name,
    full_name: repository.fullName,
    owner: userJson(repository.hub, repository.owner, 'Organization'),
    private: !repository.isPublic,
    has_issues: true,
    has_pull_requests: repository.hasPullRequests,
    created_at: repository.createdAt,
    updated_at: repository.createdAt,
    pushed_at: repository.createdAt,
    default_branch: repository.defaultBranch,
    clone_url: repository.cloneUrl,
    html_url: htmlUrl(repository),
    url: apiUrl(repository),
  });

export function pushJson(repository: Repository, { ref, before, after }: RefUpdate, sender: string) {
  const created = before === NO_COMMIT;
  const deleted = after === NO_COMMIT;
  const forced = !created && !deleted && !repository.git.isAncestor(before, after);
  const head = deleted ? null : { id: after, message: repository.git.run(['log', '-1', '--format=%B', after]) };
  const pusher = repository.identity(sender);
  return { ref, before, after, created, deleted, forced, pusher, head_commit: head, commits: head ? [head] : [] };
}

/** The body in the forms that the media type asks for. Only its HTML holds image URLs that can be fetched. */
export function bodyFields(body: string | null, accept: string) {
  if (!/\.(full|html)\b/.test(accept)) return { body };
  const html = micromark(body ?? '', { allowDangerousHtml: true, extensions: [gfm()], htmlExtensions: [gfmHtml()] });
  const signed = html.replace(new RegExp(`${ATTACHMENTS}([\\w-]+)`, 'g'), `${SIGNED_IMAGES}$1.png?jwt=signed`);
  const rendered = body === null ? {} : { body_html: signed };
  return accept.includes('.full') ? { body, ...rendered } : rendered;
}

export function association({ collaborators }: Repository, login: string | null): string {
  return ['admin', 'maintain', 'write', 'triage'].includes(collaborators[login ?? ''] ?? '') ? 'COLLABORATOR' : 'NONE';
}

const pageOf = (issue: Issue): string =>
  `${htmlUrl(issue.repository)}/${'head' in issue ? 'pull' : 'issues'}/${issue.number}`;

/** What an issue and a pull request have in common. */
export const threadFields = (issue: Issue) => ({
  id: issue.id,
  number: issue.number,
  title: issue.title,
  state: issue.state,
  locked: issue.locked,
  user: userJson(issue.repository.hub, issue.author),
  author_association: association(issue.repository, issue.author),
  labels: issue.labels.map(labelJson),
  comments: issue.comments.length,
  html_url: pageOf(issue),
  created_at: issue.createdAt,
  updated_at: issue.updatedAt,
  closed_at: issue.closedAt,
});

export const issueJson = (issue: Issue, accept = '') =>
  complete('issue', {
    ...threadFields(issue),
    ...bodyFields(issue.body, accept),
    url: `${apiUrl(issue.repository)}/issues/${issue.number}`,
    repository_url: apiUrl(issue.repository),
    state_reason: issue.stateReason,
    closed_by: issue.closedBy && userJson(issue.repository.hub, issue.closedBy),
    sub_issues_summary: {
      total: issue.subIssues.length,
      completed: issue.subIssues.filter(({ state }) => state === 'closed').length,
    },
    ...('head' in issue && {
      pull_request: { html_url: pageOf(issue), merged_at: 'merged' in issue && issue.merged ? issue.closedAt : null },
    }),
  });

export function commentJson(issue: Issue, comment: Comment, accept = '') {
  const { repository } = issue;
  const { hub } = repository;
  return complete('issue-comment', {
    id: comment.id,
    ...bodyFields(comment.body, accept),
    user: comment.author && userJson(hub, comment.author),
    author_association: association(repository, comment.author),
    performed_via_github_app: comment.author === hub.app.login ? appJson(hub) : null,
    html_url: `${pageOf(issue)}#issuecomment-${comment.id}`,
    issue_url: `${apiUrl(repository)}/issues/${issue.number}`,
    created_at: comment.createdAt,
    updated_at: comment.updatedAt,
  });
}
