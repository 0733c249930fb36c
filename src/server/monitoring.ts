import { createHash, timingSafeEqual } from 'node:crypto';
import { type Handler, sendText } from './http-server.ts';
import { METRICS_TYPE } from './metrics.ts';

export interface Monitoring {
  /** Undefined while the process can take work. */
  whyNotReady(): string | undefined;
  metrics(): Promise<string>;
  token: string | undefined;
}

export const ALIVE = 'Sprintwright is alive';

const digestOf = (text: string): Buffer => createHash('sha256').update(text).digest();

/** Health is anyone's to see. Metrics need the token if there is one, and else a port that is not the public one. */
export const monitoringRoutes =
  ({ whyNotReady, metrics, token }: Monitoring, port: 'public' | 'private'): Handler =>
  async ({ url = '', headers }, response) => {
    const [path] = url.split('?');
    if (path === '/livez') return sendText(response, 200, ALIVE);
    if (path === '/readyz' || path === '/healthz') {
      const reason = whyNotReady();
      return sendText(response, reason ? 503 : 200, reason ?? 'Ready');
    }
    if (path !== '/metrics') return false;
    if (!token && port === 'public') {
      return sendText(
        response,
        403,
        'Metrics are off here. Set SPRINTWRIGHT_MONITOR_PORT or SPRINTWRIGHT_METRICS_TOKEN.',
      );
    }
    if (token && !timingSafeEqual(digestOf(headers.authorization ?? ''), digestOf(`Bearer ${token}`))) {
      response.setHeader('www-authenticate', 'Bearer');
      return sendText(response, 401, 'Send SPRINTWRIGHT_METRICS_TOKEN as a bearer token.');
    }
    const text = await metrics();
    response.writeHead(200, { 'content-type': METRICS_TYPE }).end(text);
    return true;
  };
