import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DOCS, QUICK } from '../support/doubling.ts';
import { startProgram } from '../support/program.ts';
import { useStage } from '../support/scenario.ts';

const { stage, scenario } = useStage({
  LOG_LEVEL: 'trace',
  SPRINTWRIGHT_MONITOR_PORT: '0',
  SPRINTWRIGHT_UPKEEP_MS: '1000',
  SPRINTWRIGHT_SETUP_ENV: '{"NPM_TOKEN": "a-token-for-packages"}',
});
const PATIENCE = { timeout: 120_000, interval: 200 };

const monitorOf = ({ log } = stage.app) => log.find(({ msg }) => msg === 'Listening for monitors')?.url as string;
const statusOf = async (path: string, base?: string, headers = {}) =>
  (await fetch(new URL(path, base), { headers })).status;
const metrics = async () => (await fetch(`${monitorOf()}/metrics`)).text();

test('a sprint shows in the metrics, and in the log under its id', async () => {
  const { repo, issue } = await scenario({ roles: DOCS, config: QUICK });
  stage.github.fault({ method: 'POST', path: /\/pulls$/, status: 502 });
  await issue.label('generate');
  await repo.nextPull();

  await vi.waitFor(async () => {
    expect(await metrics()).toContain('sprintwright_runs{workflow="sprint",status="waiting",phase="in-review"} 1');
  }, PATIENCE);
  const text = await metrics();
  expect(text).toContain('sprintwright_phase_seconds_count{workflow="sprint",phase="contract"} 1');
  expect(text).toContain('sprintwright_webhooks_total{kind="labeled"} 1');
  expect(text).toContain('sprintwright_jobs{queue="work",state="waiting"} 0');
  expect(text).toContain('sprintwright_redis_up 1');
  expect(Number(/^sprintwright_model_usd_total (.+)/m.exec(text)?.[1])).toBeGreaterThan(0);
  expect(text).not.toContain(repo.name);
  const retry = stage.app.log.find(({ msg }) => msg === 'Trying GitHub again');
  expect(retry?.run).toMatch(new RegExp(`${repo.id}-1-1\\.1$`));
});

test('the log shows no secret, even when a server repeats one', async () => {
  const { github, env } = stage;
  const { issue } = await scenario();
  const echo = [github.app.tokens[0].value, env.WEBHOOK_SECRET, env.ANTHROPIC_API_KEY, env.PRIVATE_KEY];
  github.fault({ method: 'POST', path: /\/reactions$/, status: 500, message: `${echo} a-token-for-packages` });
  await issue.comment('/sprint help');
  await issue.nextComment();

  const log = JSON.stringify(stage.app.log);
  expect(log).toContain('[redacted],[redacted],[redacted],[redacted]');
  const sent = github.requests.flatMap(({ headers }) => headers.authorization?.split(' ')[1] ?? []);
  const secrets = [env.ANTHROPIC_API_KEY, env.WEBHOOK_SECRET, env.PRIVATE_KEY.split('\n')[3], 'a-token-for-packages'];
  expect([...secrets, ...sent].filter((secret) => log.includes(secret))).toEqual([]);
});

test('an old run is dropped, a waiting one is kept, and the issue’s next run has a new id', async () => {
  const redis = new Redis(join(stage.dataDir, 'redis/socket'));
  onTestFinished(() => redis.disconnect());
  const { repo, issue } = await scenario({ roles: DOCS, config: QUICK });
  const keysOf = async (pattern: string) => (await redis.keys(`sprintwright:${pattern}`)).sort();
  const dryRun = async (count: number) => {
    await issue.comment('/generate --dry-run');
    await vi.waitFor(async () => {
      expect(await keysOf(`document:run/*${repo.id}-1-${count}*`)).toHaveLength(2);
      expect((await redis.smembers('sprintwright:unfinished')).join()).not.toContain(`${repo.id}-1`);
    }, PATIENCE);
  };
  const waiting = await scenario({ roles: DOCS, config: `${QUICK}contract: {approval: required}\n` });
  await waiting.issue.label('generate');
  await Promise.all([dryRun(1), waiting.issue.nextComment('/sprint approve')]);

  for (const key of await keysOf('document:run/*')) {
    const run = JSON.parse(await redis.hget(key, 'value'));
    await redis.hset(key, 'value', JSON.stringify({ ...run, enteredAt: Date.now() - 91 * 86_400_000 }));
  }
  await vi.waitFor(async () => {
    // Each time, another day's look is due. A late publication can spare the run from one.
    await redis.del('sprintwright:document:retention');
    expect(stage.app.log.filter(({ msg }) => msg === 'Dropped an old run')).toHaveLength(1);
  }, PATIENCE);
  expect(await keysOf(`document:*${repo.id}-1-1*`)).toEqual([expect.stringContaining(':dropped/')]);
  expect(await keysOf(`blobs:*${repo.id}-1-1*`)).toEqual([]);
  expect(await keysOf(`document:run/*${waiting.repo.id}-*`)).toHaveLength(2);
  await dryRun(2);
});

test('health is anyone’s to see, and metrics need the private port or the token', async () => {
  const paths = ['/livez', '/readyz', '/healthz', '/metrics'];
  expect(await Promise.all(paths.map((path) => statusOf(path, stage.app.url)))).toEqual([200, 200, 200, 403]);

  const token = 'a-token-for-prometheus';
  const worker = await startProgram(['worker'], { ...stage.env, SPRINTWRIGHT_METRICS_TOKEN: token }, stage.dataDir);
  onTestFinished(() => worker.stop());
  expect(await Promise.all(paths.map((path) => statusOf(path, monitorOf(worker))))).toEqual([200, 200, 200, 401]);
  expect(await statusOf('/metrics', monitorOf(worker), { authorization: 'Bearer another' })).toBe(401);
  expect(await statusOf('/metrics', monitorOf(worker), { authorization: `Bearer ${token}` })).toBe(200);
});
