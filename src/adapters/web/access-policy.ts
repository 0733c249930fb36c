import type { Context, Hono, MiddlewareHandler } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { type Frame, layout, type Page } from './html/layout.ts';

export interface PageEnv {
  Variables: {
    frame: Frame;
    /** Set by the access policy. `group` is a run's. */
    mayRead(group: string): boolean;
  };
}

/** Decides who comes in, and what they may read. */
export interface AccessPolicy {
  guard: MiddlewareHandler<PageEnv>;
  /** Served under `/auth`. */
  routes?: Hono<PageEnv>;
}

export const show = async (c: Context<PageEnv>, page: Page, status: ContentfulStatusCode = 200): Promise<Response> =>
  c.html(await layout(c.var.frame, page), status);
