/** The part of the agent that carries connections to the proxy, so that commands need no proxy setting. */
export const NETWORK_SCRIPT = String.raw`
const MAX_ROUTES = 250;
const [TYPE_A, TYPE_AAAA, SERVER_FAILURE, NO_SUCH_NAME] = [1, 28, 2, 3];
const OWN_NAME = /^(sandbox|(.+\.)?localhost)$/;
const routes = new Map();

// With a target, the port stands for that host and port, and the proxy's answer to CONNECT is not passed on.
function bridge(port, target, address = '127.0.0.1') {
  const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    const proxy = net.connect({ path: config.proxy.socket, allowHalfOpen: true });
    const join = () => client.pipe(proxy).pipe(client);
    client.on('error', () => proxy.destroy());
    proxy.on('error', () => client.destroy());
    if (!target) return join();
    proxy.write('CONNECT ' + target + ' HTTP/1.1\r\nHost: ' + target + '\r\n\r\n');
    // The client may speak TLS, so a failure is a reset and never text.
    const fail = () => {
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
  return events.once(server.listen(port, address), 'listening');
}

// The proxy notes a name that is not listed as refused.
async function portsOf(name) {
  const asking = require('node:http').get({ socketPath: config.proxy.socket, path: '/ports/' + name, agent: false });
  const [answer] = await events.once(asking.on('error', () => {}), 'response');
  return JSON.parse(Buffer.concat(await answer.toArray()));
}

// Each allowed name gets a loopback address of its own, whose ports lead to that name and to no other.
async function addressOf(name) {
  if (OWN_NAME.test(name)) return [127, 0, 0, 1];
  const ports = routes.has(name) ? [] : await portsOf(name);
  if (ports.length > 0 && !routes.has(name) && routes.size < MAX_ROUTES) {
    const address = [127, 187, 31, routes.size + 1];
    const bridges = ports.map((port) => bridge(port, name + ':' + port, address.join('.')));
    routes.set(name, Promise.allSettled(bridges).then(() => address));
  }
  return routes.get(name);
}

// RFC 1035: a header of 12 bytes, then the name as labels, each after its length, then the type and the class.
async function replyTo(query) {
  const labels = [];
  let at = 12;
  for (; query[at]; at += query[at] + 1) labels.push(query.toString('latin1', at + 1, at + 1 + query[at]));
  const [name, type] = [labels.join('.').toLowerCase(), query.readUInt16BE(at + 1)];
  const reply = (code, record = []) => {
    const header = [query[0], query[1], 0x81, 0x80 | code, 0, 1, 0, record.length > 0 ? 1 : 0, 0, 0, 0, 0];
    return Buffer.concat([Buffer.from(header), query.subarray(12, at + 5), Buffer.from(record)]);
  };
  if (!/^[\w.-]{1,253}$/.test(name) || name.endsWith('.arpa')) return reply(NO_SUCH_NAME);
  if (type !== TYPE_A && type !== TYPE_AAAA) return reply(0);
  const address = await addressOf(name).catch(() => null);
  if (!address) return reply(address === null ? SERVER_FAILURE : NO_SUCH_NAME);
  // A pointer to the question's name, type A, class IN, a minute to live, and four bytes.
  return reply(0, type === TYPE_A ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, ...address] : []);
}

async function startNetwork({ port, forwards }) {
  const names = require('node:dgram').createSocket('udp4').on('error', () => {});
  names.on('message', (query, from) =>
    replyTo(query).then((reply) => names.send(reply, from.port, from.address)).catch(() => {}),
  );
  await Promise.all([events.once(names.bind(53, '127.0.0.1'), 'listening'), bridge(port)]);
  await Promise.allSettled(forwards.map((target) => bridge(Number(target.split(':').pop()), target)));
}
`;
