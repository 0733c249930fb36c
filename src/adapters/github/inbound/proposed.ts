import type { Config } from '../../../domain/config/config.ts';
import { Prove } from '../../../workflows/prove/state.ts';
import { latestRun } from '../registry.ts';
import { botName, maySteer, triggerConfig } from './access.ts';
import { deliver, type EventContext } from './context.ts';
import type { EventOf } from './events.ts';
import { start } from './start.ts';

export const PROVE = { name: 'workflow', workflow: 'prove', text: '' } as const;

function isConfigured({ issue, label }: EventOf<'proposed'>, { prove }: Config): boolean {
  const isListed = (name = ''): boolean => prove.labels.some((one) => one.toLowerCase() === name.toLowerCase());
  if (label !== undefined) return isListed(label);
  const isByListed = prove.authors.some((author) => botName(author) === botName(issue.user?.login ?? ''));
  return isByListed || (issue.labels ?? []).some((one) => isListed(one?.name));
}

/** Starts `/prove` for a pull request that the configuration names, and for a new head of one that has been proved. */
export async function onProposed(context: EventContext, event: EventOf<'proposed'>): Promise<void> {
  const { engine, client } = context;
  const { place, issue, sender, head, isFork, label } = event;
  const run = await latestRun(engine.store, { place, issue: issue.number, step: 'prove' });
  // A run that is going looks at the head again before it ends.
  if (run && (await deliver(engine, run, event, { name: 'pull-request', isClosed: false }))) return;
  const [, child] = run ? await engine.family(run) : [];
  const last = child && Prove.parse(child.state);
  const isFollowed = last !== undefined && last.outcome !== 'stopped' && label === undefined;
  const isOurs = issue.user?.login === (await client.app.login());
  if (last?.head === head || issue.state !== 'open' || (isOurs && !isFollowed)) return;
  const config = await triggerConfig(client);
  // Whoever can push to a fork may not spend the repository's money by doing so.
  const isAsked = isConfigured(event, config) || (isFollowed && (!isFork || (await maySteer(client, sender, config))));
  if (isAsked) await start(context, { ...event, kind: 'labeled', label: '' }, PROVE, config);
}
