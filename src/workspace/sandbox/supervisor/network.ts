// Carries connections to the proxy, so that commands need no proxy setting.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { get } from 'node:http';
import { connect, createServer } from 'node:net';
import type { ProxyConfig } from './config.ts';

const MAX_ROUTES = 250;
const [TYPE_A, TYPE_AAAA, SERVER_FAILURE, NO_SUCH_NAME] = [1, 28, 2, 3];
const OWN_NAME = /^(sandbox|(.+\.)?localhost)$/;
const routes = new Map<string, Promise<number[]>>();

/** With a target, the port stands for that host and port, and the proxy's answer to CONNECT is not passed on. */
function bridge(socket: string, port: number, target?: string, address = '127.0.0.1'): Promise<unknown> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    const proxy = connect({ path: socket, allowHalfOpen: true });
    const join = (): void => void client.pipe(proxy).pipe(client);
    client.on('error', () => proxy.destroy());
    proxy.on('error', () => client.destroy());
    if (!target) return join();
    proxy.write(`CONNECT ${target} HTTP/1.1\r\nHost: ${target}\r\n\r\n`);
    // The client may speak TLS, so a failure is a reset and never text.
    const fail = (): void => {
      proxy.destroy();
      if (!client.destroyed) client.resetAndDestroy();
    };
    proxy.once('end', fail).once('data', (answer) => {
      proxy.off('end', fail);
      if (!answer.toString('latin1').startsWith('HTTP/1.1 200 ')) return fail();
      client.write(answer.subarray(answer.indexOf('\r\n\r\n') + 4));
      join();
    });
  });
  return once(server.listen(port, address), 'listening');
}

/** The proxy notes a name that is not listed as refused. */
async function portsOf(socketPath: string, name: string): Promise<number[]> {
  const asking = get({ socketPath, path: `/ports/${name}`, agent: false }).on('error', () => {});
  const [answer] = await once(asking, 'response');
  return JSON.parse(Buffer.concat(await answer.toArray()).toString());
}

/** Each allowed name gets a loopback address of its own, whose ports lead to that name and to no other. */
async function addressOf(socket: string, name: string): Promise<number[] | undefined> {
  if (OWN_NAME.test(name)) return [127, 0, 0, 1];
  const ports = routes.has(name) ? [] : await portsOf(socket, name);
  if (ports.length > 0 && !routes.has(name) && routes.size < MAX_ROUTES) {
    const address = [127, 187, 31, routes.size + 1];
    const bridges = ports.map((port) => bridge(socket, port, `${name}:${port}`, address.join('.')));
    const route = Promise.allSettled(bridges).then(() => address);
    routes.set(name, route);
  }
  return routes.get(name);
}

/** RFC 1035: a header of 12 bytes, then the name as labels, each after its length, then the type and the class. */
async function replyTo(socket: string, query: Buffer): Promise<Buffer> {
  const labels: string[] = [];
  let at = 12;
  for (let length = query[at]; length; length = query[at]) {
    labels.push(query.toString('latin1', at + 1, at + 1 + length));
    at += length + 1;
  }
  const [name, type] = [labels.join('.').toLowerCase(), query.readUInt16BE(at + 1)];
  const reply = (code: number, record: number[] = []): Buffer => {
    const header = [...query.subarray(0, 2), 0x81, 0x80 | code, 0, 1, 0, record.length > 0 ? 1 : 0, 0, 0, 0, 0];
    return Buffer.concat([Buffer.from(header), query.subarray(12, at + 5), Buffer.from(record)]);
  };
  if (!/^[\w.-]{1,253}$/.test(name) || name.endsWith('.arpa')) return reply(NO_SUCH_NAME);
  if (type !== TYPE_A && type !== TYPE_AAAA) return reply(0);
  const address = await addressOf(socket, name).catch(() => null);
  if (!address) return reply(address === null ? SERVER_FAILURE : NO_SUCH_NAME);
  // A pointer to the question's name, type A, class IN, a minute to live, and four bytes.
  return reply(0, type === TYPE_A ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, ...address] : []);
}

export async function startNetwork({ socket, port, forwards }: ProxyConfig): Promise<void> {
  const names = createSocket('udp4').on('error', () => {});
  names.on('message', (query, from) =>
    replyTo(socket, query)
      .then((reply) => names.send(reply, from.port, from.address))
      .catch(() => {}),
  );
  await Promise.all([once(names.bind(53, '127.0.0.1'), 'listening'), bridge(socket, port)]);
  await Promise.allSettled(forwards.map((target) => bridge(socket, Number(target.split(':').pop()), target)));
}
