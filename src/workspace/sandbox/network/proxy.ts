import { once } from 'node:events';
import { chmod, open } from 'node:fs/promises';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { request as secureRequest } from 'node:https';
import { connect, isIP, type LookupFunction, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { HostEnv } from '../settings.ts';
import { type AllowList, nameOf, type Target, targetOf, WEB_PORTS } from './allow-list.ts';

export const PROXY_SOCKET = 'proxy.sock';
const MAX_CONNECTIONS = 256;
/** What the sandbox's name server asks. The answer comes from the list alone, so no look-up carries anything out. */
const PORTS_OF = /^\/ports\/([\w.-]{1,253})$/;

export interface ProxyOptions {
  dir: string;
  allowList: AllowList;
  hostEnv: HostEnv;
  onRefusal(host: string): void;
}

class Refused extends Error {}

/** One sandbox's only way out, on a unix socket in `dir`. Returns the function that stops it. */
export async function startProxy({ dir, allowList, hostEnv, onRefusal }: ProxyOptions): Promise<() => Promise<void>> {
  const sockets = new Set<Duplex>();
  const track = <T extends Duplex>(socket: T): T => {
    sockets.add(socket);
    return socket.on('error', () => socket.destroy()).on('close', () => sockets.delete(socket));
  };

  async function reach(target: Target | undefined): Promise<Socket> {
    if (!target) throw new Refused('This is a proxy: ask it for a whole http URL, or CONNECT.');
    const upstream = allowList.names(target) && upstreamFor(target, hostEnv);
    if (upstream) return track(await tunnel(upstream, target));
    const addresses = await allowList.addressesOf(target);
    if (addresses.length === 0) {
      onRefusal(nameOf(target));
      throw new Refused(`The sandbox does not allow ${nameOf(target)}.`);
    }
    const lookup: LookupFunction = (_host, _options, found) => found(null, addresses);
    const host = target.host.replace(/^\[|\]$/g, '');
    const socket = track(connect({ host, port: target.port, lookup, autoSelectFamily: true, allowHalfOpen: true }));
    await once(socket, 'connect');
    return socket;
  }

  function tellPorts(name: string, outgoing: ServerResponse): void {
    const ports = allowList.portsOf(name);
    if (ports.length === 0) onRefusal(name);
    outgoing.end(JSON.stringify(ports.filter((port) => WEB_PORTS.includes(port))));
  }

  async function forward(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const name = PORTS_OF.exec(incoming.url ?? '')?.[1];
    if (name) return tellPorts(name, outgoing);
    const url = URL.parse(incoming.url ?? '');
    const socket = await reach(url?.protocol === 'http:' ? targetOf(url.host, 80) : undefined);
    outgoing.on('close', () => socket.destroy());
    const { 'proxy-connection': _hop, ...headers } = incoming.headers;
    const options = { method: incoming.method, headers: { ...headers, host: url?.host, connection: 'close' } };
    const outward = request(url as URL, { ...options, createConnection: () => socket });
    incoming.pipe(outward.on('error', () => outgoing.destroy()));
    const [answer] = (await once(outward, 'response')) as [IncomingMessage];
    answer.on('error', () => outgoing.destroy()).pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.rawHeaders));
  }

  async function splice(incoming: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const socket = await reach(targetOf(incoming.url ?? '', 443));
    if (client.destroyed) return void socket.destroy();
    client.write('HTTP/1.1 200 Connection established\r\n\r\n');
    socket.write(head);
    client.on('close', () => socket.destroy());
    socket.on('error', () => client.destroy());
    client.pipe(socket).pipe(client);
  }

  const statusOf = (error: Error): number => (error instanceof Refused ? 403 : 502);
  const server = createServer({ requestTimeout: 0 }, (incoming, outgoing) => {
    forward(incoming, outgoing).catch((error: Error) => {
      if (outgoing.headersSent) outgoing.destroy();
      else outgoing.writeHead(statusOf(error)).end(`${error.message}\n`);
    });
  });
  server.on('connect', (incoming, client, head) => {
    splice(incoming, client, head).catch((error: Error) => {
      client.resume().end(`HTTP/1.1 ${statusOf(error)} Not connected\r\nConnection: close\r\n\r\n${error.message}\n`);
    });
  });
  server.on('connection', track).maxConnections = MAX_CONNECTIONS;

  // A socket's path may have only 107 bytes, and the data folder's may be longer.
  const folder = await open(dir, 'r');
  const path = `/proc/self/fd/${folder.fd}/${PROXY_SOCKET}`;
  await once(server.listen(path), 'listening');
  await chmod(path, 0o666);
  return async () => {
    server.close();
    for (const socket of sockets) socket.destroy();
    await folder.close();
  };
}

/**
 * The proxy that this machine must itself go through, if any. A name in NO_PROXY covers its subdomains, which it does
 * not for the proxy-from-env package.
 */
export function upstreamFor({ host }: Target, env: HostEnv): URL | undefined {
  const proxy = env.https_proxy || env.HTTPS_PROXY || env.http_proxy || env.HTTP_PROXY;
  const direct = `localhost,127.0.0.1,[::1],${env.no_proxy ?? env.NO_PROXY ?? ''}`.split(/[\s,]+/);
  const isDirect = direct.some((name) => name === '*' || `.${host}`.endsWith(`.${name.replace(/^\*?\./, '')}`));
  return proxy && !isDirect ? new URL(proxy.includes('://') ? proxy : `http://${proxy}`) : undefined;
}

async function tunnel(upstream: URL, { host, port }: Target): Promise<Socket> {
  const login = Buffer.from(decodeURIComponent(`${upstream.username}:${upstream.password}`)).toString('base64');
  const path = `${host}:${port}`;
  const headers = { host: path, ...(upstream.username && { 'proxy-authorization': `Basic ${login}` }) };
  // Node would check the proxy's certificate against the name in `headers`.
  const servername = isIP(upstream.hostname) ? '' : upstream.hostname;
  const options = { method: 'CONNECT', path, headers, servername, agent: false };
  const asking = (upstream.protocol === 'https:' ? secureRequest : request)(upstream.origin, options).end();
  const [answer, socket, head] = (await once(asking, 'connect')) as [IncomingMessage, Socket, Buffer];
  socket.unshift(head);
  if (answer.statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`This machine's own proxy answered ${answer.statusCode} for ${host}.`);
}
