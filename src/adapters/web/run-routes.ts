import { type Context, Hono } from 'hono';
import { z } from 'zod';
import { type AccessPolicy, type PageEnv, show } from './access-policy.ts';
import { diffsOf } from './data/changes.ts';
import { detailsOf, type Found, findRun, type RunDetails } from './data/details.ts';
import type { RunSource } from './data/source.ts';
import { imageOf, transcriptOf } from './data/transcript.ts';
import { childrenOf, childrenPanel } from './html/children.ts';
import { evidencePanel } from './html/evidence.ts';
import { notice } from './html/layout.ts';
import { changesPanel, costPanel } from './html/panels.ts';
import { type Panel, runPage } from './html/run.ts';
import { forkPath } from './html/sidebar.ts';
import { TURNS_PER_PAGE, transcriptPanel } from './html/transcript.ts';
import { imageResponse } from './screenshots.ts';

const Turn = z.coerce.number().int().positive().optional().catch(undefined);

/** A page that is left open gains turns, and loses none, up to this many. */
const MAX_LIVE_TURNS = 5 * TURNS_PER_PAGE;

/** One answer for both causes, so that it does not tell a stranger which runs exist. */
const NO_RUN = notice(
  'No such run',
  'It does not exist, it was removed with age, or you do not have access to its repository.',
);

type Answer = (c: Context<PageEnv>, details: RunDetails, found: Found) => Promise<Panel | Response | undefined>;

export function runRoutes(source: RunSource, { guard }: AccessPolicy): Hono<PageEnv> {
  const routes = new Hono<PageEnv>();
  const route = (path: string, answer: Answer): void => {
    routes.get(`/:id${path}`, guard, async (c) => {
      const found = await findRun(source, c.req.param('id') ?? '');
      if (!found || !c.var.mayRead(found.run.group)) return show(c, NO_RUN, 404);
      const details = await detailsOf(source, found);
      const answered = await answer(c, details, found);
      if (!answered) return c.notFound();
      return 'tab' in answered ? show(c, runPage(c.var.frame, details, answered)) : answered;
    });
  };
  const forkAsked = (c: Context, { forks }: RunDetails) => forks.find(({ key }) => key === c.req.param('fork'));
  const transcript: Answer = async (c, run) => {
    const isAsked = c.req.param('fork') !== undefined;
    const fork = isAsked ? forkAsked(c, run) : run.forks.at(-1);
    if (isAsked && !fork) return undefined;
    const { frame } = c.var;
    if (!fork) return { tab: 'Transcript', body: transcriptPanel(frame, run, undefined) };
    const [asked, pinned] = [Turn.parse(c.req.query('last')), Turn.parse(c.req.query('first'))];
    const last = Math.min(asked ?? (pinned ? pinned + MAX_LIVE_TURNS - 1 : Infinity), fork.usage.calls);
    const first = Math.max(pinned ?? last - TURNS_PER_PAGE + 1, last - MAX_LIVE_TURNS + 1, 1);
    const shown = await transcriptOf(source, run.id, fork, { last, count: last - first + 1 });
    const again = `${forkPath(frame, run, fork.key)}?first=${first}${asked ? `&last=${asked}` : ''}`;
    return { tab: 'Transcript', body: transcriptPanel(frame, run, shown), fork: fork.key, source: again };
  };

  route('', async (c, run, found) =>
    childrenOf(run).length > 0
      ? { tab: 'Summary', body: childrenPanel(c.var.frame, run, 'The work') }
      : transcript(c, run, found),
  );
  route('/transcript', transcript);
  route('/forks/:fork', transcript);
  route('/changes', async (_, details, { family, run }) => ({
    tab: 'Changes',
    body: changesPanel(details, await diffsOf(source, family, run)),
  }));
  route('/evidence', async (c, run) => ({ tab: 'Evidence', body: evidencePanel(c.var.frame, run) }));
  route('/cost', async (c, run) => ({ tab: 'Cost', body: costPanel(c.var.frame, run) }));
  route('/forks/:fork/images/:turn/:index', async (c, run) => {
    const fork = forkAsked(c, run);
    const place = { turn: Number(c.req.param('turn')), index: Number(c.req.param('index')) };
    const image = fork && (await imageOf(source, run.id, fork, place));
    return image && imageResponse(image.format, image.bytes);
  });
  return routes;
}
