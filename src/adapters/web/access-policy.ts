import type { Context, Hono, MiddlewareHandler } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { type Frame, layout, type Page } from './html/layout.ts';

export interface Visit {
  Variables: {
    frame: Frame;
    /** Set by the door. `group` is a run's. */
    mayRead(group: string): boolean;
  };
}

/** Decides who comes in, and what they may read. */
export interface AccessPolicy {
  guard: MiddlewareHandler<Visit>;
  /** Served under `/auth`. */
  routes?: Hono<Visit>;
}

export const show = async (c: Context<Visit>, page: Page, status: ContentfulStatusCode = 200): Promise<Response> =>
  c.html(await layout(c.var.frame, page), status);
