import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { type Answer, type Incoming, toJson } from './exchange.ts';
import { GIT_PATH, serveGit } from './git-http.ts';
import type { Hub } from './hub.ts';
import { LFS_PATH, serveLfs } from './lfs.ts';
import { NEW_APP_PATH, serveNewApp } from './manifest.ts';
import { found, Redirect, Refusal } from './refusal.ts';
import { serveRest, Violation } from './rest.ts';
import { ATTACHMENTS, SIGNED_IMAGES } from './shapes.ts';
import { SIGN_IN_PATH, serveSignIn } from './sign-in.ts';
import type { RecordedRequest, Traffic } from './traffic.ts';

function serveImage(hub: Hub, { url, headers }: Incoming): Answer {
  if (headers.authorization) throw new Violation(400, 'A token was sent to an image URL');
  const image = url.searchParams.has('jwt') ? hub.downloads.get(url.pathname) : undefined;
  return { status: 200, headers: { 'content-type': 'application/octet-stream' }, body: found(image) };
}

function dispatch(hub: Hub, incoming: Incoming, request: RecordedRequest): Answer | Promise<Answer> {
  const { path } = request;
  if (path === '/favicon.ico') return { status: 404 };
  if (GIT_PATH.test(path)) return serveGit(hub, incoming);
  if (NEW_APP_PATH.test(path)) return serveNewApp(hub, incoming);
  if (LFS_PATH.test(path)) return serveLfs(hub, incoming);
  if (path.startsWith(SIGN_IN_PATH)) return serveSignIn(hub, incoming);
  if (path.startsWith(ATTACHMENTS) || path.startsWith(SIGNED_IMAGES)) return serveImage(hub, incoming);
  const log = hub.downloads.get(path);
  return log
    ? { status: 200, headers: { 'content-type': 'text/plain' }, body: log }
    : serveRest(hub, incoming, request);
}

function send(response: ServerResponse, { status, headers, body }: Answer): void {
  if (body === undefined || Buffer.isBuffer(body)) response.writeHead(status, headers).end(body);
  else response.writeHead(status, { 'content-type': 'application/json; charset=utf-8', ...headers }).end(toJson(body));
}

export function createListener(hub: Hub, traffic: Traffic, violations: string[]) {
  function answerTo(error: unknown, { method, url }: IncomingMessage): Answer {
    const refusal = error instanceof Refusal ? error : new Violation(500, String((error as Error).stack ?? error));
    if (refusal instanceof Violation) violations.push(`${method} ${url}: ${refusal.message}`);
    const { status, message, errors } = refusal;
    const headers = refusal instanceof Redirect ? { location: refusal.location } : undefined;
    return { status, headers, body: { message, errors, status: String(status) } };
  }

  async function serve(message: IncomingMessage, body: Buffer): Promise<Answer> {
    const { method = 'GET', headers } = message;
    const url = new URL(hub.url + message.url);
    const isJson = body.length > 0 && ![GIT_PATH, LFS_PATH, NEW_APP_PATH].some((path) => path.test(url.pathname));
    const query = Object.fromEntries(url.searchParams);
    const request = { method, path: url.pathname, query, headers, body: isJson ? JSON.parse(String(body)) : undefined };
    return traffic.pass(request, async () => {
      try {
        return await dispatch(hub, { method, url, headers, body }, request);
      } catch (error) {
        return answerTo(error, message);
      } finally {
        hub.notify();
      }
    });
  }

  return async (message: IncomingMessage, response: ServerResponse): Promise<void> => {
    // A client that is killed halfway through its request has asked for nothing.
    const body = await buffer(message).catch(() => undefined);
    if (!body) return;
    send(response, await serve(message, body).catch((error) => answerTo(error, message)));
    hub.notify();
  };
}
