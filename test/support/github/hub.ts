import { EventEmitter, once } from 'node:events';
import { App, type AppOptions, type Token } from './app.ts';
import { found } from './refusal.ts';
import type { Repository } from './repository.ts';
import { Webhooks } from './webhooks.ts';

export interface As {
  /** Who acts: by default `maintainer`, who has write access. */
  as?: string;
}

export const MAINTAINER = 'maintainer';

/** GitHub's clock has whole seconds. */
export const timestamp = (time = Date.now()): string => new Date(time).toISOString().replace(/\.\d+/, '');

export const reaches = (token: Token, repository: Repository): boolean =>
  repository.isInstalled &&
  token.installationId === repository.installationId &&
  (token.repositoryIds?.includes(repository.id) ?? true);

/** The state that all of the stand-in's resources share. */
export class Hub {
  readonly url: string;
  readonly apiUrl: string;
  readonly directory: string;
  readonly app: App;
  readonly webhooks: Webhooks;
  readonly repositories: Repository[] = [];
  /** Signed URLs (job logs, images), by path. */
  readonly downloads = new Map<string, Buffer>();
  readonly #changes = new EventEmitter().setMaxListeners(0);
  readonly #userIds = new Map<string, number>();
  /** Past 32 bits, as GitHub's are. */
  #lastId = 5_000_000_000;

  constructor(url: string, directory: string, options: AppOptions) {
    this.url = url;
    this.apiUrl = options.isEnterprise ? `${url}/api/v3` : url;
    this.directory = directory;
    this.app = new App(options);
    this.webhooks = new Webhooks(this.app, () => this.notify());
  }

  nextId(): number {
    return ++this.#lastId;
  }

  userId(login: string): number {
    const id = this.#userIds.get(login) ?? this.nextId();
    this.#userIds.set(login, id);
    return id;
  }

  /** A repository that the token cannot reach looks like one that does not exist. A former name serves until it is reused. */
  repository(fullName: string, token?: Token): Repository {
    const isAsked = (name: string) => name.toLowerCase() === fullName.toLowerCase();
    const named =
      this.repositories.find((each) => isAsked(each.fullName)) ??
      this.repositories.findLast(({ formerNames }) => formerNames.some(isAsked));
    return found(named && (!token || reaches(token, named)) ? named : undefined);
  }

  notify(): void {
    this.#changes.emit('change');
  }

  async changed(signal?: AbortSignal): Promise<void> {
    await once(this.#changes, 'change', { signal });
  }

  async until<Value>(
    look: () => Value,
    describe = () => String(look),
    timeoutMs = 300_000,
  ): Promise<NonNullable<Value>> {
    const signal = AbortSignal.timeout(timeoutMs);
    for (;;) {
      const value = look();
      if (value) return value;
      if (signal.aborted) throw new Error(`Waited ${timeoutMs} ms for ${describe()}`);
      await this.changed(signal).catch(() => undefined);
    }
  }
}
