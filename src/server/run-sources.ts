import { basename, join } from 'node:path';
import { pino } from 'pino';
import { webUrlOf } from '../adapters/github/api/addresses.ts';
import { Memory } from '../adapters/github/publish/publisher.ts';
import { Origin as GitHubOrigin } from '../adapters/github/repo-ref.ts';
import { FileStore } from '../adapters/local/file-store.ts';
import { Origin as LocalOrigin } from '../adapters/local/host.ts';
import { isDriven, NO_QUEUE } from '../adapters/local/loop.ts';
import { type Connection, connect } from '../adapters/redis/connection.ts';
import { redisAt } from '../adapters/redis/private-redis.ts';
import { RedisStore } from '../adapters/redis/redis-store.ts';
import { cleaner } from '../adapters/web/data/clean.ts';
import type { RunSource } from '../adapters/web/data/source.ts';
import { rootOf } from '../engine/run.ts';
import {
  dataDirOf,
  type Environment,
  loadDotEnv,
  readEnvironment,
  readLocalEnvironment,
  secretsOf,
} from '../settings/settings.ts';
import { createEngine } from '../workflows/all.ts';
import { view } from '../workflows/view.ts';

export function appRuns(env: Environment, redis: Connection): RunSource {
  const store = new RedisStore(redis);
  const urlOf = ({ owner, repo, issue }: GitHubOrigin): string =>
    `${webUrlOf(env.GITHUB_API_URL)}/${owner}/${repo}/issues/${issue}`;
  return {
    engine: createEngine(store, NO_QUEUE),
    clean: cleaner(secretsOf(env)),
    viewOf: view,
    homeOf(run) {
      const origin = GitHubOrigin.parse(run.origin);
      return { repository: `${origin.owner}/${origin.repo}`, issue: { number: origin.issue, url: urlOf(origin) } };
    },
    async commentUrl(run, { key }) {
      const id = Memory.parse((await store.read(`published/${rootOf(run.id)}`))?.value)[key]?.id;
      return id ? `${urlOf(GitHubOrigin.parse(run.origin))}#issuecomment-${id}` : undefined;
    },
  };
}

function localRuns(env: Environment): RunSource {
  const folder = join(dataDirOf(env), 'runs');
  return {
    engine: createEngine(new FileStore(folder), NO_QUEUE),
    clean: cleaner(secretsOf(env)),
    viewOf: view,
    homeOf: ({ origin }) => ({ repository: basename(LocalOrigin.parse(origin).root) }),
    isDriven: (id) => isDriven(folder, id),
  };
}

/** This machine's runs, or with `app` those of the App that `.env` describes. */
export async function withRuns(
  { app }: { app?: boolean },
  use: (source: RunSource, redis?: Connection) => Promise<void>,
): Promise<void> {
  if (!app) return use(localRuns(readLocalEnvironment()));
  loadDotEnv();
  const env = readEnvironment();
  const log = pino({ level: 'silent' });
  const server = await redisAt(env.SPRINTWRIGHT_REDIS_URL, dataDirOf(env), log);
  try {
    const redis = await connect(server.address, log, { enableOfflineQueue: false });
    await use(appRuns(env, redis), redis).finally(() => redis.disconnect());
  } finally {
    await server.stop();
  }
}
