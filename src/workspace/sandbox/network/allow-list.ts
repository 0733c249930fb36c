import { lookup } from 'node:dns/promises';
import { BlockList, isIPv4 } from 'node:net';
import { networkInterfaces } from 'node:os';
import { Problem } from '../../../domain/problem.ts';

export interface Target {
  host: string;
  port: number;
}

export const WEB_PORTS = [80, 443];
const LOOPBACK = ['localhost', '127.0.0.1'];

export function targetOf(authority: string, defaultPort?: number): Target | undefined {
  // A scheme with no default port, so that ":80" is kept.
  const port = URL.parse(`any://${authority}`)?.port;
  const host = URL.parse(`http://${authority}`)?.hostname.replace(/\.$/, '');
  return host ? { host, port: Number(port || defaultPort || 0) } : undefined;
}

export const nameOf = ({ host, port }: Target): string => (WEB_PORTS.includes(port) ? host : `${host}:${port}`);

/** `host` and `*.host` allow ports 80 and 443; `host:port` allows that port. */
export class AllowList {
  private readonly entries: Target[];

  constructor(hosts: string[]) {
    this.entries = hosts.map((text) => {
      const entry = targetOf(
        text
          .normalize('NFKC')
          .trim()
          .replace(/^https?:\/\//i, ''),
      );
      if (entry) return entry;
      throw new Problem(`"${text}" in SPRINTWRIGHT_ALLOWED_HOSTS is not a host. Write host, *.host or host:port.`);
    });
  }

  /** The listed ports of the host's own loopback. */
  get loopbackTargets(): string[] {
    const isLoopback = ({ host, port }: Target): boolean => port > 0 && LOOPBACK.includes(host);
    return this.entries.filter(isLoopback).map(({ host, port }) => `${host}:${port}`);
  }

  /**
   * Whether an entry is reached only by a command that knows of the proxy. An address has no name to look up, and to
   * listen for a name on a port such as 8080 would take that port from the repository's own servers.
   */
  get needsProxyVariables(): boolean {
    return this.entries
      .filter(({ host }) => !LOOPBACK.includes(host))
      .some(({ host, port }) => host.startsWith('[') || isIPv4(host) || (port > 0 && !WEB_PORTS.includes(port)));
  }

  portsOf(host: string): number[] {
    const entries = this.entries.filter((entry) =>
      entry.host.startsWith('*.') ? host.endsWith(entry.host.slice(1)) : entry.host === host,
    );
    return [...new Set(entries.flatMap(({ port }) => port || WEB_PORTS))];
  }

  names({ host, port }: Target): boolean {
    return this.portsOf(host).includes(port);
  }

  /** Where the target may be reached. Connect to these, since a second look-up could give another answer. */
  async addressesOf(target: Target): Promise<{ address: string; family: number }[]> {
    if (!this.names(target)) return [];
    const addresses = await lookup(target.host.replace(/^\[|\]$/g, ''), { all: true });
    if (this.entries.some(({ host, port }) => host === target.host && port === target.port)) return addresses;
    const own = ownAddresses();
    return addresses.filter(({ address, family }) => !own.check(address, family === 6 ? 'ipv6' : 'ipv4'));
  }
}

/** This machine, and the link-local range where clouds serve its credentials. */
function ownAddresses(): BlockList {
  const own = new BlockList();
  own.addSubnet('0.0.0.0', 8);
  own.addSubnet('127.0.0.0', 8);
  own.addSubnet('169.254.0.0', 16);
  own.addSubnet('::', 127, 'ipv6');
  own.addSubnet('fe80::', 10, 'ipv6');
  for (const { address, family } of Object.values(networkInterfaces()).flatMap((list) => list ?? [])) {
    own.addAddress(address, family === 'IPv6' ? 'ipv6' : 'ipv4');
  }
  return own;
}
