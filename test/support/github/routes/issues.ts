import { reaches } from '../hub.ts';
import { Issue } from '../issue.ts';
import { found, limitLength, Redirect, Refusal } from '../refusal.ts';
import { created, ok, page, type RepositoryCall, route } from '../route.ts';
import { issueJson, labelJson } from '../shapes.ts';

type Labels = (string | { name: string })[];

export interface IssueFields {
  title?: string | number | null;
  body?: string | null;
  state?: string;
  state_reason?: string | null;
  labels?: Labels;
}

export const READ_EITHER = ['issues:read', 'pull_requests:read'];
export const WRITE_EITHER = ['issues:write', 'pull_requests:write'];

const namesOf = (labels: Labels = []): string[] =>
  labels.map((label) => (typeof label === 'string' ? label : label.name));

/** The issues API serves pull requests too. */
export const threadsOf = ({ repository }: RepositoryCall): Issue[] =>
  [...repository.issues, ...repository.pulls].filter(({ deleted, transferredTo }) => !deleted && !transferredTo);

export function issueOf(call: RepositoryCall): Issue {
  const isAsked = ({ number }: Issue) => number === Number(call.params.issue_number);
  const { deleted, transferredTo: moved } = call.repository.issues.find(isAsked) ?? {};
  if (deleted) throw new Refusal(410, 'This issue was deleted');
  if (moved && (moved.repository.isPublic || reaches(call.token, moved.repository))) {
    const rest = call.url.pathname.replace(/.*?\/issues\/\d+/, '');
    throw new Redirect(`${call.hub.apiUrl}/repositories/${moved.repository.id}/issues/${moved.number}${rest}`);
  }
  return found(threadsOf(call).find(isAsked));
}

export function unlocked<Thread extends Issue>(thread: Thread): Thread {
  if (thread.locked) throw new Refusal(403, 'Unable to create comment because issue is locked.');
  return thread;
}

export function inListOrder<Thread extends Issue>(threads: Thread[], { query }: RepositoryCall): Thread[] {
  const { state = 'open', direction = 'desc' } = query;
  return threads
    .filter((thread) => state === 'all' || thread.state === state)
    .sort((a, b) => (a.number - b.number) * (direction === 'asc' ? 1 : -1));
}

export function update(issue: Issue, { body: fields, bot }: RepositoryCall<IssueFields>): void {
  const title = fields.title?.toString();
  limitLength('Issue', 'title', title, 256);
  limitLength('Issue', 'body', fields.body);
  void issue.edit({ title, body: fields.body }, bot);
  if (fields.labels) {
    const wanted = namesOf(fields.labels);
    for (const name of issue.labels) if (!wanted.includes(name)) void issue.unlabel(name, bot);
    for (const name of wanted) void issue.label(name, bot);
  }
  if (fields.state === 'closed') void issue.close({ ...bot, reason: fields.state_reason ?? undefined });
  if (fields.state === 'open') void issue.reopen(bot);
}

function list(call: RepositoryCall) {
  const { labels, creator, since } = call.query;
  const issues = inListOrder(threadsOf(call), call)
    .filter((issue) => !labels || labels.split(',').every((name) => issue.labelNamed(name)))
    .filter(({ author }) => !creator || author === creator)
    .filter(({ updatedAt }) => !since || Date.parse(updatedAt) >= Date.parse(since));
  return page(call, issues, (issue) => issueJson(issue, call.accept));
}

function create({ repository, body: { title, body, labels }, bot }: RepositoryCall<IssueFields>) {
  const issue = new Issue(repository, { title: String(title), body, labels: namesOf(labels), author: bot.as });
  repository.issues.push(issue);
  void issue.announceOpening();
  return created(issueJson(issue));
}

export const issueRoutes = [
  route('GET /issues', ['issues:read'], list),
  route('POST /issues', ['issues:write'], create),
  route('GET /issues/{issue_number}', ['issues:read'], (call) => ok(issueJson(issueOf(call), call.accept))),
  route<IssueFields>('PATCH /issues/{issue_number}', WRITE_EITHER, (call) => {
    update(issueOf(call), call);
    return ok(issueJson(issueOf(call)));
  }),
  route('GET /issues/{issue_number}/labels', READ_EITHER, (call) => page(call, issueOf(call).labels, labelJson)),
  route<IssueFields>('POST /issues/{issue_number}/labels', WRITE_EITHER, (call) => {
    const issue = issueOf(call);
    for (const name of namesOf(call.body.labels)) void issue.label(name, call.bot);
    return ok(issue.labels.map(labelJson));
  }),
  route('DELETE /issues/{issue_number}/labels/{name}', WRITE_EITHER, (call) => {
    const issue = issueOf(call);
    void issue.unlabel(found(issue.labelNamed(call.params.name ?? ''), 'Label does not exist'), call.bot);
    return ok(issue.labels.map(labelJson));
  }),
  route('GET /issues/{issue_number}/sub_issues', ['issues:read'], (call) =>
    page(call, issueOf(call).subIssues, (issue) => issueJson(issue, call.accept)),
  ),
  route<{ sub_issue_id: number }>('POST /issues/{issue_number}/sub_issues', ['issues:write'], (call) => {
    issueOf(call).subIssues.push(found(call.repository.issues.find(({ id }) => id === call.body.sub_issue_id)));
    return created(issueJson(issueOf(call)));
  }),
  route('GET /issues/{issue_number}/dependencies/blocked_by', ['issues:read'], (call) =>
    page(call, issueOf(call).blockedBy, (issue) => issueJson(issue, call.accept)),
  ),
];
