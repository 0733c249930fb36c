import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import type { Checkout } from '../../src/workspace/ports.ts';
import type { SandboxSettings } from '../../src/workspace/sandbox/settings.ts';
import { workspaceFixture } from '../support/workspace.ts';

export async function fixtureForTest(settings: Partial<SandboxSettings> = {}) {
  const fixture = await workspaceFixture(settings);
  onTestFinished(() => fixture.dispose());
  return fixture;
}

export async function checkoutForTest(settings: Partial<SandboxSettings> = {}) {
  const fixture = await fixtureForTest(settings);
  return fixture.checkout(await fixture.commit({ 'src/a.txt': 'a' }));
}

/** The output of a command that must succeed. */
export async function sh(checkout: Checkout, command: string) {
  const { exitCode, stdout, stderr } = await checkout.run(command);
  if (exitCode !== 0) throw new Error(`${command} exited with ${exitCode}: ${stderr}`);
  return stdout.trim();
}

export async function listen(handler: RequestListener) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  return { server, port: (server.address() as AddressInfo).port };
}

/** A `sleep` that no other test runs, and a count of those alive on the host. */
export function uniqueSleep() {
  const seconds = `300.${process.pid}${process.hrtime.bigint() % 1_000_000n}`;
  const isOurs = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8') === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  };
  return { sleep: `sleep ${seconds}`, alive: () => readdirSync('/proc').filter(isOurs) };
}

export const EVENTUALLY = { timeout: 30_000 };
