import { allows } from './app.ts';
import { type Answer, type Incoming, toJson } from './exchange.ts';
import { type Hub, reaches } from './hub.ts';
import { replyMismatch, requestMismatch } from './openapi.ts';
import { found, Redirect, Refusal } from './refusal.ts';
import type { RepositoryCall, Route } from './route.ts';
import { routes } from './routes.ts';
import type { RecordedRequest } from './traffic.ts';

/** A refusal that no correct client, or correct stand-in, would ever cause. */
export class Violation extends Refusal {}

function authorise(hub: Hub, route: Route, params: Record<string, string>, authorization = '') {
  if (route.needs === 'own') return { authorization };
  const [, scheme = '', credential = ''] = /^(bearer|token) (.+)/i.exec(authorization) ?? [];
  if (route.needs === 'jwt') {
    hub.app.verifyJwt(scheme.toLowerCase() === 'bearer' ? credential : '');
    return {};
  }
  const token = hub.app.verifyToken(credential);
  const named = params.repo ? hub.repository(`${params.owner}/${params.repo}`) : undefined;
  // Any token reads a public repository.
  const isOutside = named !== undefined && !reaches(token, named);
  const repository = isOutside ? found(named.isPublic ? named : undefined) : named;
  if ((isOutside && !route.name.startsWith('GET')) || !route.needs.some((need) => allows(token.permissions, need))) {
    throw new Refusal(403, 'Resource not accessible by integration');
  }
  return { token, repository, bot: { as: hub.app.login } };
}

/** The REST API, with both the request and the reply held to GitHub's description. */
export function serveRest(hub: Hub, { url, headers }: Incoming, request: RecordedRequest): Answer {
  const { method, path, query, body = {} } = request;
  if (!url.href.startsWith(`${hub.apiUrl}/`)) throw new Violation(404, `Not Found: the API is at ${hub.apiUrl}`);
  const plain = path.replace(/^\/api\/v3\//, '/');
  const nameOf = (id: string) => found(hub.repositories.find((each) => each.id === Number(id))).fullName;
  // Redirects lead to a repository's id.
  const line = `${method} ${plain.replace(/^\/repositories\/(\d+)/, (_, id: string) => `/repos/${nameOf(id)}`)}`;
  const route = routes.find(({ pattern }) => pattern.test(line));
  if (!route) throw new Violation(404, 'Not Found: the stand-in has no such route');
  const encoded = Object.entries(route.pattern.exec(line)?.groups ?? {});
  const params = Object.fromEntries(encoded.map(([name, value]) => [name, decodeURIComponent(value)]));
  const caller = authorise(hub, route, params, headers.authorization);
  if (
    caller.repository &&
    caller.repository.fullName.toLowerCase() !== `${params.owner}/${params.repo}`.toLowerCase()
  ) {
    const rest = plain
      .split('/')
      .slice(4)
      .map((part) => `/${part}`)
      .join('');
    throw new Redirect(
      `${hub.apiUrl}/repositories/${caller.repository.id}${rest}${url.search}`,
      method === 'GET' ? 301 : 307,
    );
  }

  const wrongRequest = requestMismatch(route.name, query, body);
  if (wrongRequest) throw new Violation(422, `Invalid request: ${wrongRequest}`);
  const call = { hub, url, params, query, body, accept: headers.accept ?? '', ...caller };
  const answer = route.handle(call as RepositoryCall<never>);
  if (Buffer.isBuffer(answer.body)) return answer;
  const wrongReply = replyMismatch(route.name, answer.status, JSON.parse(toJson(answer.body)));
  if (wrongReply) throw new Violation(422, `The stand-in's own reply is wrong: ${wrongReply}`);
  return answer;
}
