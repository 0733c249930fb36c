import { timestamp } from './hub.ts';
import type { Repository } from './repository.ts';

export interface NewStatus {
  context: string;
  state: 'error' | 'failure' | 'pending' | 'success';
  description?: string;
}

export type Status = ReturnType<typeof statusOf>;

const statusOf = (id: number, sha: string, { description, ...status }: NewStatus) => ({
  ...{ id, sha, node_id: `status-${id}`, url: '', target_url: null, avatar_url: null },
  ...{ ...status, description: description ?? null, created_at: timestamp(), updated_at: timestamp() },
});

/** What a CI service outside GitHub does. */
export function reportStatus(repository: Repository, sha: string, fields: NewStatus): Promise<void> {
  const status = statusOf(repository.hub.nextId(), sha, fields);
  repository.statuses.push(status);
  const branches = repository.git
    .lines(['for-each-ref', '--count=10', '--contains', sha, '--format=%(refname:lstrip=2)', 'refs/heads'])
    .map((name) => ({ name, commit: { sha: repository.tip(`refs/heads/${name}`) }, protected: false }));
  return repository.emit('status', 'some-ci[bot]', { ...status, name: repository.fullName, branches });
}
