import type { IncomingMessage, ServerResponse } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { compress } from 'hono/compress';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import { type AccessPolicy, type PageEnv, show } from './access-policy.ts';
import { assets } from './asset-routes.ts';
import { Catalogue } from './data/catalogue.ts';
import type { RunSource } from './data/source.ts';
import { notice } from './html/layout.ts';
import { OverviewQuery, overviewPage } from './html/overview.ts';
import { type Queue, queueBoard } from './queue-board.ts';
import { runRoutes } from './run-routes.ts';
import { SCREENSHOT_ROUTE, serveScreenshot } from './screenshots.ts';

export interface SiteSettings {
  source: RunSource;
  policy: AccessPolicy;
  /** The path under which a browser finds the pages. Requests come without it. */
  base: string;
  queues?: readonly Queue[] | undefined;
  onError(error: unknown): void;
}

/** Returns false for a request that is not its own. */
export type PageHandler = (request: IncomingMessage, response: ServerResponse) => Promise<boolean>;

const SITE_PATHS = /^\/($|\?|(runs|auth|assets|queues)\b)/;

const [SELF, NONE] = [["'self'"], ["'none'"]];

const headers = (more: { styleSrc?: string[]; imgSrc?: string[]; baseUri?: string[] } = {}) =>
  secureHeaders({
    contentSecurityPolicy: {
      defaultSrc: SELF,
      objectSrc: NONE,
      baseUri: NONE,
      formAction: SELF,
      frameAncestors: NONE,
      ...more,
    },
    referrerPolicy: 'same-origin',
    // That is for whoever ends TLS to decide, for the whole domain.
    strictTransportSecurity: false,
  });

const NOT_FOUND = notice('No such page', 'Check the address, or start from the list of runs.');
const NOT_OPERATOR = notice('Only operators see the queues', 'SPRINTWRIGHT_OPERATORS names their GitHub logins.');
const TROUBLE = notice('This page cannot be shown just now', 'Try again in a moment. The server’s log has the cause.');

export function site({ source, policy, base, queues, onError }: SiteSettings): PageHandler {
  const catalogue = new Catalogue(source);
  const [strict, forBoard] = [
    headers(),
    headers({ styleSrc: [...SELF, "'unsafe-inline'"], imgSrc: [...SELF, 'data:'], baseUri: SELF }),
  ];
  const app = new Hono<PageEnv>();
  app.use(async (c, next) => {
    c.set('frame', { base });
    await next();
    if (!c.res.headers.has('cache-control')) c.header('cache-control', 'no-store');
  });
  // Before the headers, which would keep a pull request from showing it.
  app.get(SCREENSHOT_ROUTE, serveScreenshot(source.engine.store));
  app.use(compress(), (c, next) => (c.req.path.startsWith('/queues') ? forBoard : strict)(c, next));

  app.route('/assets', assets);
  if (policy.routes) app.route('/auth', policy.routes);
  app.get('/', policy.guard, async (c) => {
    const runs = (await catalogue.recent()).filter(({ group }) => c.var.mayRead(group));
    return show(c, await overviewPage(c.var.frame, runs, OverviewQuery.parse(c.req.query()), source.clean));
  });
  app.route('/runs', runRoutes(source, policy));
  if (queues) {
    app.use('/queues/*', policy.guard, async (c, next) => {
      if (!c.var.frame.seesQueues) return show(c, NOT_OPERATOR, 403);
      return c.req.method === 'GET' ? next() : c.text('The queues can only be looked at.\n', 405);
    });
    app.route('/queues', queueBoard(queues, base));
  }

  app.notFound((c) => show(c, NOT_FOUND, 404));
  app.onError((error, c) => {
    if (error instanceof HTTPException) return error.getResponse();
    onError(error);
    return show(c, TROUBLE, 503);
  });
  // Octokit and the model's SDK share this process, and need Node's own `Response`.
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  return async (request, response) => {
    const isOurs = SITE_PATHS.test(request.url ?? '');
    if (isOurs) await listener(request, response);
    return isOurs;
  };
}
