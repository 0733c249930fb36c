import { once } from 'node:events';
import { Queues } from '../adapters/redis/queues.ts';
import { Catalogue, hasEnded } from '../adapters/web/data/catalogue.ts';
import { changesOf } from '../adapters/web/data/changes.ts';
import { detailsOf, findRun } from '../adapters/web/data/details.ts';
import { branchOf } from '../adapters/web/data/facts.ts';
import { statsOf } from '../adapters/web/data/stats.ts';
import { transcriptOf } from '../adapters/web/data/transcript.ts';
import { loopbackSite } from '../adapters/web/loopback.ts';
import { messageOf } from '../domain/problem.ts';
import { inCode } from '../domain/text/text.ts';
import { startServer } from '../server/http-server.ts';
import { withRuns } from '../server/run-sources.ts';
import { shutdownSignal } from '../server/signals.ts';
import { UsageError } from '../settings/usage-error.ts';
import { listText, runText, statsText, transcriptText } from './run-text.ts';

const onError = (error: unknown): void => console.error(messageOf(error));

/** Returns after SIGTERM or SIGINT. */
export function servePages({ app, port = 0 }: { app?: boolean; port?: number }): Promise<void> {
  const stopped = once(shutdownSignal(), 'abort');
  return withRuns({ app }, async (source, redis) => {
    const queues = redis && (await Queues.open(redis)).all();
    const { base, pages } = loopbackSite({ source, queues, onError });
    const server = await startServer({ host: '127.0.0.1', port, chosenBy: '--port', handlers: [pages], onError });
    console.log(`${server.origin}${base}/`);
    console.error('Open that address. It holds a secret, and works until you press Ctrl-C.');
    await stopped;
    await server.close();
  });
}

export interface Flags {
  app?: boolean;
  json?: boolean;
}

const print = <Value>({ json }: Flags, value: Value, textOf: (value: Value) => string): void =>
  console.log(json ? JSON.stringify(value, null, 2) : textOf(value));

export const listRuns = (flags: Flags & { limit: number }): Promise<void> =>
  withRuns(flags, async (source) => {
    const all = await new Catalogue(source).list();
    const shown = [...all.filter((run) => !hasEnded(run)), ...all.filter(hasEnded).slice(0, flags.limit)];
    print(flags, { total: all.length, runs: await source.clean(shown) }, (list) => listText(list, flags.app));
  });

export const showStats = (flags: Flags & { days?: number }): Promise<void> =>
  withRuns(flags, async (source) => print(flags, statsOf(await new Catalogue(source).list(), flags.days), statsText));

export const showRun = (id: string, forkKey: string | undefined, flags: Flags): Promise<void> =>
  withRuns(flags, async (source) => {
    const command = `sprintwright runs${flags.app ? ' --app' : ''}`;
    const found = await findRun(source, id);
    if (!found) {
      const hint = flags.app ? '' : ', and with --app the App’s';
      throw new UsageError(`There is no run ${inCode(id)}. \`${command}\` lists the runs${hint}.`);
    }
    // A Story's own run has little to show, so it comes with the runs under it.
    const runs = await Promise.all(
      branchOf(found.family, found.run).map(async (run) => ({
        ...(await detailsOf(source, { ...found, run })),
        changes: (await changesOf(source, run)).map(({ lines: _, ...file }) => file),
      })),
    );
    if (forkKey === undefined)
      return print(flags, { runs }, () => runs.map((run) => runText(run, command)).join('\n\n'));
    const owners = runs.filter(({ forks }) => forks.some(({ key }) => key === forkKey));
    const owner = owners.length === 1 || owners[0]?.id === id ? owners[0] : undefined;
    const fork = owner?.forks.find(({ key }) => key === forkKey);
    if (owner && fork) return print(flags, await transcriptOf(source, owner.id, fork), transcriptText);
    throw new UsageError(
      owners.length > 1
        ? `Several runs have that fork. Name one: ${owners.map((run) => run.id).join(', ')}.`
        : `Run ${id} has no fork ${inCode(forkKey)}. \`${command} ${id}\` lists its forks.`,
    );
  });
