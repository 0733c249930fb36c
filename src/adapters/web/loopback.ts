import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { AccessPolicy } from './access-policy.ts';
import { type PageHandler, type SiteSettings, site } from './site.ts';

/** A site that points its own name at this machine still sends that name. Any port will do, for a tunnel's sake. */
const LOOPBACK = /^(127\.0\.0\.1|localhost)(:\d+)?$/;

/**
 * The pages for whoever has their address, whose path is a secret. A cookie would be sent to every other server on
 * this machine too.
 */
export function loopbackSite(settings: Omit<SiteSettings, 'policy' | 'base'>): { base: string; pages: PageHandler } {
  const base = `/${randomBytes(16).toString('hex')}`;
  const policy: AccessPolicy = {
    guard(c, next) {
      c.set('frame', { base, seesQueues: settings.queues !== undefined });
      c.set('mayRead', () => true);
      return next();
    },
  };
  const pages = site({ ...settings, policy, base });
  return {
    base,
    async pages(request, response) {
      const { url = '', headers } = request;
      const hasSecret = timingSafeEqual(Buffer.alloc(base.length, url), Buffer.from(base));
      if (!hasSecret || !LOOPBACK.test(headers.host ?? '')) {
        response.writeHead(403).end('Open the address that `sprintwright pages` printed.\n');
        return true;
      }
      request.url = url.slice(base.length).replace(/^\/?/, '/');
      return pages(request, response);
    },
  };
}
