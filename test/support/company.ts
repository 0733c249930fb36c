import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { type AddressInfo, connect, type Server, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { until } from './cluster/cluster.ts';
import { Hub } from './github/hub.ts';
import { GitHubStandIn } from './github/server.ts';
import { makePrivateCa } from './private-ca.ts';

export const PROXY_PASSWORD = 'horse-battery';
const GITHUB = 'github.corp.test';

async function listen(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

function splice(client: Socket, port: number): void {
  const server = connect(port, '127.0.0.1');
  client.on('error', () => server.destroy()).pipe(server);
  server.on('error', () => client.destroy()).pipe(client);
}

/**
 * A network whose hosts have certificates from a private CA, and names that only its proxy knows. The proxy is
 * tinyproxy, with a login. It hands each tunnel to a gateway, which ends its TLS and leads to a port on loopback.
 */
export async function startCompany() {
  const dir = await mkdtemp(join(tmpdir(), 'company-'));
  const { ca, cert, key } = makePrivateCa(join(dir, 'ca'), ['*.corp.test', 'conda.anaconda.org']);
  const identity = { cert: readFileSync(cert), key: readFileSync(key) };
  const ports = new Map<string, number>();
  const reached: string[] = [];
  const inside = createTlsServer(identity, (client) => {
    const host = String(client.servername);
    reached.push(host);
    if (ports.has(host)) splice(client, ports.get(host));
    else client.destroy();
  });
  const gateway = createServer().on('connect', (_, client) => {
    client.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    inside.emit('connection', client);
  });

  const placeholder = createServer();
  const port = await listen(placeholder);
  const settings = [
    `Port ${port}`,
    'Listen 127.0.0.1',
    'Timeout 600',
    'MaxClients 200',
    `BasicAuth worker ${PROXY_PASSWORD}`,
  ];
  await writeFile(join(dir, 'conf'), [...settings, `Upstream http 127.0.0.1:${await listen(gateway)}`, ''].join('\n'));
  await once(placeholder.close(), 'close');
  const tinyproxy = spawn('tinyproxy', ['-d', '-c', join(dir, 'conf')], { stdio: 'ignore' });
  await once(tinyproxy, 'spawn');
  await until(() => {
    const socket = connect(port, '127.0.0.1');
    return once(socket, 'connect').then(
      () => socket.destroy(),
      () => false,
    );
  }, 60_000);
  const secureProxy = createTlsServer(identity, (client) => splice(client, port));
  const login = `worker:${PROXY_PASSWORD.replace('-', '%2D')}`;

  const server = createServer({ keepAliveTimeout: 0 });
  ports.set(GITHUB, await listen(server));
  const github = new GitHubStandIn(server, new Hub(`https://${GITHUB}`, await mkdtemp(join(dir, 'github-')), {}));
  return {
    ca,
    github,
    proxyUrl: `http://${login}@127.0.0.1:${port}`,
    /** The same proxy, spoken to in TLS. */
    secureProxyUrl: `https://${login}@127.0.0.1:${await listen(secureProxy)}`,
    /** The host of each connection whose client trusted the certificate. */
    reached,
    /** Gives a server on loopback a name in this network. */
    host(name: string, url: string): string {
      ports.set(name, Number(new URL(url).port));
      return `https://${name}`;
    },
    /** For the test's own requests, which stand for a person's browser. */
    direct: (url: string) => url.replace(github.url, `http://127.0.0.1:${ports.get(GITHUB)}`),
    async close() {
      if (tinyproxy.kill('SIGKILL')) await once(tinyproxy, 'exit');
      for (const each of [gateway, secureProxy]) each.close();
      await github.close();
      await rm(dir, { recursive: true, force: true });
    },
  };
}
