import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { cloudOf, cloudRefusalOf, GOOGLE, isAdmitted } from './clouds.ts';
import { refusalOf } from './refusals.ts';
import { describeRequest, type ModelRequest, requestBody } from './request.ts';
import { type Forks, Script } from './script.ts';
import { sendError, sendFailure, sendReply } from './stream.ts';

export interface ModelStandIn {
  url: string;
  requests: ModelRequest[];
  /** Requests that the real API would refuse, or that no script answers. A healthy test ends with none. */
  violations: string[];
  /** Answers the conversations whose first message contains `match`. The longest match wins, then the newest. */
  script(match: string, forks: Forks): Script;
  close(): Promise<void>;
}

const MAX_REQUEST_MB = { anthropic: 32, vertex: 30, bedrock: 20 };

/** Google's exchange of a workload's own token for an access token. */
function exchangeToken(form: string, response: ServerResponse): void {
  const isKnown = new URLSearchParams(form).get('subject_token') === GOOGLE.subject;
  const granted = { access_token: GOOGLE.access, token_type: 'Bearer', expires_in: 3600 };
  response.writeHead(isKnown ? 200 : 400, { 'content-type': 'application/json' });
  response.end(JSON.stringify(isKnown ? granted : { error: 'invalid_grant' }));
}

/** A scripted Messages API on loopback, by Anthropic's route, Bedrock's and Vertex AI's. */
export async function startModel(): Promise<ModelStandIn> {
  const requests: ModelRequest[] = [];
  const violations: string[] = [];
  const scripts: Script[] = [];

  function refuse(response: ServerResponse, message: string, status = 400): void {
    violations.push(message);
    sendError(response, status, message);
  }

  async function play(request: ModelRequest, response: ServerResponse): Promise<void> {
    const script = scripts.find(({ match }) => request.brief.includes(match));
    if (!script) return refuse(response, `No script matches the ${request.role}'s "${request.brief.slice(0, 200)}"`);
    script.requests.push(request);
    const conversation = script.conversationOf(request);
    if (!conversation) return refuse(response, `The script "${script.match}" has no role "${request.role}"`);

    const isFirst = request.turn === 0;
    const onHangUp = () => {
      conversation.awaitsRepeat = isFirst;
    };
    conversation.awaitsRepeat = false;
    response.once('close', onHangUp);
    const answer = await conversation.answer(request);
    response.off('close', onHangUp);
    if (response.destroyed) return;

    if (!answer) {
      const lastResult = request.toolResults.at(-1)?.text.slice(0, 500) ?? 'none';
      const missing = `The script "${script.match}" has no turn ${request.turn + 1} for the ${request.role}`;
      return refuse(response, `${missing}. Last tool result: ${lastResult}`);
    }
    if ('failure' in answer) {
      conversation.awaitsRepeat = isFirst;
      return sendFailure(response, answer.failure, request);
    }
    const unoffered = answer.reply.web?.find(({ name }) => !request.tools.some((tool) => tool.name === name));
    if (unoffered) return refuse(response, `The ${request.role} was not offered ${unoffered.name}`);
    // The first refusal is followed by the same request to another model.
    conversation.awaitsRepeat =
      isFirst && answer.reply.stopReason === 'refusal' && request.model === conversation.model;
    script.replies += 1;
    sendReply(response, answer.reply, request, conversation.id);
  }

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const route = `${incoming.method} ${incoming.url?.split('?')[0]}`;
    const sent = await text(incoming);
    if (route === 'POST /token') return exchangeToken(sent, response);
    if (route === 'GET /v1/models') return sendError(response, 404, 'This server offers only /v1/messages');
    const { cloud, model } = cloudOf(incoming) ?? {};
    if (!cloud && route !== 'POST /v1/messages') return refuse(response, `Unknown route: ${route}`, 404);
    const key = incoming.headers.authorization ?? incoming.headers['x-api-key'];
    if (!key) return sendError(response, 401, 'An API key is required');
    if (cloud && !isAdmitted(cloud, incoming, sent)) return sendError(response, 403, 'The credentials are not valid');
    const body = requestBody.safeParse({ ...JSON.parse(sent), ...(cloud && { model, stream: true }) });
    const most = MAX_REQUEST_MB[cloud ?? 'anthropic'];
    if (Buffer.byteLength(sent) > most * 1e6) return refuse(response, `Over ${most} MB`, 413);
    if (!body.success) {
      return refuse(response, body.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
    }
    const request = describeRequest(body.data, incoming.url ?? '', incoming.headers);
    // A check that the model answers needs no script, and is no part of any conversation.
    if (body.data.max_tokens === 1) return sendReply(response, { stopReason: 'max_tokens' }, request, '');
    requests.push(request);
    const refusal = (cloud && cloudRefusalOf(cloud, body.data)) ?? refusalOf(body.data);
    return refusal ? refuse(response, refusal) : play(request, response);
  }

  const server = createServer({ keepAliveTimeout: 0 }, (incoming, response) => {
    serve(incoming, response).catch((error) => {
      if (incoming.complete) refuse(response, String(error));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    violations,
    script(match, forks) {
      const script = new Script(match, forks);
      scripts.unshift(script);
      scripts.sort((a, b) => b.match.length - a.match.length);
      return script;
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
