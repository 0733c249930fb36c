import { type Context, Hono } from 'hono';
import { z } from 'zod';
import type { Run } from '../../engine/run.ts';
import { type AccessPolicy, type PageEnv, show } from './access-policy.ts';
import { changesOf } from './data/changes.ts';
import { detailsOf, findRun, type RunDetails } from './data/details.ts';
import type { RunSource } from './data/source.ts';
import { imageOf, transcriptOf } from './data/transcript.ts';
import { evidencePanel } from './html/evidence.ts';
import { notice } from './html/layout.ts';
import { changesPanel, costPanel } from './html/panels.ts';
import { type Panel, runPage } from './html/run.ts';
import { TURNS_PER_PAGE, transcriptPanel } from './html/transcript.ts';
import { imageResponse } from './screenshots.ts';

const Turn = z.coerce.number().int().positive().optional().catch(undefined);

/** One answer for both causes, so that it does not tell a stranger which runs exist. */
const NO_RUN = notice(
  'No such run',
  'It does not exist, it was removed with age, or you do not have access to its repository.',
);

type Answer = (c: Context<PageEnv>, details: RunDetails, run: Run) => Promise<Panel | Response | undefined>;

export function runRoutes(source: RunSource, { guard }: AccessPolicy): Hono<PageEnv> {
  const routes = new Hono<PageEnv>();
  const route = (path: string, answer: Answer): void => {
    routes.get(`/:id${path}`, guard, async (c) => {
      const found = await findRun(source, c.req.param('id') ?? '');
      if (!found || !c.var.mayRead(found.run.group)) return show(c, NO_RUN, 404);
      const details = await detailsOf(source, found);
      const answered = await answer(c, details, found.run);
      if (!answered) return c.notFound();
      return 'tab' in answered ? show(c, runPage(c.var.frame, details, answered)) : answered;
    });
  };
  const forkAsked = (c: Context, { forks }: RunDetails) => forks.find(({ key }) => key === c.req.param('fork'));
  const transcript: Answer = async (c, run) => {
    const isAsked = c.req.param('fork') !== undefined;
    const fork = isAsked ? forkAsked(c, run) : run.forks.at(-1);
    if (isAsked && !fork) return undefined;
    const turns = { last: Turn.parse(c.req.query('last')), count: TURNS_PER_PAGE };
    const body = transcriptPanel(c.var.frame, run, fork && (await transcriptOf(source, run.id, fork, turns)));
    return { tab: 'Transcript', body, fork: fork?.key };
  };

  route('', transcript);
  route('/forks/:fork', transcript);
  route('/changes', async (_, details, run) => ({
    tab: 'Changes',
    body: changesPanel(details, await changesOf(source, run)),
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
