// Times the overview over many stored runs, in a Redis of its own.
//   npx tsx tools/bench/pages.ts [RUNS]
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { connect } from '../../src/adapters/redis/connection.ts';
import { startPrivateRedis } from '../../src/adapters/redis/private-redis.ts';
import { loopbackSite } from '../../src/adapters/web/loopback.ts';
import { Run } from '../../src/engine/run.ts';
import { startServer } from '../../src/server/http-server.ts';
import { appRuns } from '../../src/server/run-sources.ts';
import { Environment } from '../../src/settings/settings.ts';
import { load } from '../../test/upgrade/fixtures.ts';

const count = Number(process.argv[2] ?? 10_000);
const WAITING = 100;

const folder = await mkdtemp(join(tmpdir(), 'pages-'));
const log = pino({ level: 'silent' });
const own = await startPrivateRedis(folder, log);
const redis = await connect(own.address, log);
const source = appRuns(Environment.parse({}), redis);

async function timeOverview(...labels: string[]): Promise<void> {
  const { base, pages } = loopbackSite({ source, onError: console.error });
  const settings = { host: '127.0.0.1', port: 0, chosenBy: 'port', handlers: [pages], onError: console.error };
  const server = await startServer(settings);
  for (const label of labels) {
    const [began, cpu] = [performance.now(), process.cpuUsage()];
    const page = await (await fetch(`${server.origin}${base}/?days=all`)).text();
    const { user, system } = process.cpuUsage(cpu);
    if (!page.includes(count.toLocaleString('en'))) throw new Error('The overview does not count every run');
    const times = `${Math.round(performance.now() - began)} ms, ${Math.round((user + system) / 1000)} ms of CPU`;
    console.log(`${label}: ${times}, ${Math.round(page.length / 1000)} kB`);
  }
  await server.close();
}

try {
  const family = Object.values(load('sprint-v1/in-review').documents).flatMap((each) => Run.safeParse(each).data ?? []);
  for (let index = 0; index < count; index++) {
    const copies = family.map((run) => {
      const id = run.id.replace(/^[^.]+/, `run-${index}`);
      const ending = index >= WAITING && { status: 'ended', phase: 'ended' };
      return { ...run, ...ending, id, children: run.children.map((_, child) => `${id}.${child + 1}`) };
    });
    await Promise.all(copies.map((run) => source.engine.store.write(`run/${run.id}`, 0, run)));
  }
  await timeOverview('The first look ever', 'A reload');
  await timeOverview('The first look after a restart');
} finally {
  redis.disconnect();
  await own.stop();
  await rm(folder, { recursive: true });
}
