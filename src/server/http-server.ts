import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf, Problem } from '../domain/problem.ts';

/** Returns false for a request that is not its own. */
export type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<boolean> | boolean;

export interface ServerSettings {
  host: string;
  port: number;
  /** The settings that choose the address, for when it is taken. */
  chosenBy: string;
  handlers: Handler[];
  onError(error: unknown): void;
}

/** A live page never ends its reply by itself. A webhook that is cut short is asked for again. */
const DRAIN_MS = 1000;

export function sendText(response: ServerResponse, status: number, text: string): true {
  response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
  return true;
}

export async function startServer(settings: ServerSettings): Promise<{ origin: string; close(): Promise<void> }> {
  const { host, port, chosenBy, handlers, onError } = settings;
  const server = createServer(async (request, response) => {
    try {
      for (const handle of handlers) if (await handle(request, response)) return;
      sendText(response, 404, 'Not found');
    } catch (error) {
      onError(error);
      if (response.headersSent) response.destroy();
      else sendText(response, 500, 'Something went wrong. The log says what.');
    }
  });
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new Problem(`Cannot listen on ${host}:${port} (${messageOf(error)}). Set ${chosenBy} to a free address.`);
  });
  const bound = server.address() as AddressInfo;
  return {
    origin: `http://${bound.family === 'IPv6' ? `[${bound.address}]` : bound.address}:${bound.port}`,
    async close() {
      setTimeout(() => server.closeAllConnections(), DRAIN_MS).unref();
      await once(server.close(), 'close');
    },
  };
}
