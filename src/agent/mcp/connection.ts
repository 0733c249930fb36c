import { spawn } from 'node:child_process';
import { homedir } from 'node:os';
import { getDefaultEnvironment } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { McpServer } from './settings.ts';

export interface McpConnection {
  transport: Transport;
  /** The end of what a program wrote to its standard error. */
  stderrTail(): string;
  end(): Promise<void>;
}

const KEPT_CHARS = 4000;
const GOODBYE_MS = 1000;

/**
 * Ends the whole process group when the server exits, or a second after our end of its input closes, as it does even
 * when we are killed. The SDK's own launcher signals only its child, which is often just `npx`.
 */
const GUARD = '{ cat; exec >&-; sleep 1; kill -KILL 0; } | { "$@"; kill -KILL 0; }';

function toProgram({ command = '', args, env }: McpServer): McpConnection {
  const child = spawn('/bin/sh', ['-c', GUARD, 'sh', command, ...args], {
    detached: true,
    // Not our own folder, which for a local run is the repository: `npx` and `python -m` would run its code.
    cwd: homedir(),
    env: { ...getDefaultEnvironment(), ...env },
  });
  let said = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    said = (said + text).slice(-KEPT_CHARS);
  });
  // A write to a server that has died. Its exit tells the client.
  child.stdin.on('error', () => {});
  // Despite its name, this is the SDK's transport over any pair of streams.
  const transport = new StdioServerTransport(child.stdout, child.stdin);
  const exited = new Promise((resolve) => child.once('exit', resolve).once('error', resolve));
  child.once('close', () => void transport.close());
  return {
    transport,
    stderrTail: () => said,
    async end() {
      child.stdin.destroy();
      await exited;
      child.stdout.destroy();
      child.stderr.destroy();
    },
  };
}

function toAddress(url: string, headers: Record<string, string>): McpConnection {
  const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
  return {
    transport,
    stderrTail: () => '',
    async end() {
      const impatience = setTimeout(() => void transport.close(), GOODBYE_MS);
      // A server that is gone has no session left to end.
      await transport.terminateSession().catch(() => {});
      clearTimeout(impatience);
    },
  };
}

export const connectTo = (server: McpServer): McpConnection =>
  server.url ? toAddress(server.url, server.headers) : toProgram(server);
