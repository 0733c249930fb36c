import { basename, join } from 'node:path';
import { pino } from 'pino';
import { webUrlOf } from '../adapters/github/api/addresses.ts';
import { Origin as GitHubOrigin } from '../adapters/github/repo-ref.ts';
import { FileStore } from '../adapters/local/file-store.ts';
import { Origin as LocalOrigin } from '../adapters/local/host.ts';
import { isDriven, NO_QUEUE } from '../adapters/local/loop.ts';
import { type Connection, connect } from '../adapters/redis/connection.ts';
import { redisAt } from '../adapters/redis/private-redis.ts';
import { RedisStore } from '../adapters/redis/redis-store.ts';
import { cleaner } from '../adapters/web/data/clean.ts';
import type { RunSource } from '../adapters/web/data/source.ts';
import {
  dataDirOf,
  type Environment,
  loadDotEnv,
  readEnvironment,
  readLocalEnvironment,
  secretsOf,
} from '../settings/settings.ts';
import { createEngine } from '../workflows/all.ts';

export const appRuns = (env: Environment, redis: Connection): RunSource => ({
  engine: createEngine(new RedisStore(redis), NO_QUEUE),
  clean: cleaner(secretsOf(env)),
  homeOf({ origin }) {
    const { owner, repo, issue } = GitHubOrigin.parse(origin);
    const url = `${webUrlOf(env.GITHUB_API_URL)}/${owner}/${repo}/issues/${issue}`;
    return { repository: `${owner}/${repo}`, issue: { number: issue, url } };
  },
});

function localRuns(env: Environment): RunSource {
  const folder = join(dataDirOf(env), 'runs');
  return {
    engine: createEngine(new FileStore(folder), NO_QUEUE),
    clean: cleaner(secretsOf(env)),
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
