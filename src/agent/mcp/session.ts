import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { type CallToolResult, McpError, type Tool } from '@modelcontextprotocol/sdk/types.js';
import { Problem } from '../../domain/problem.ts';
import { lastLines } from '../../domain/text/text.ts';
import { describeFault } from '../model/faults.ts';
import { connectTo, type McpConnection } from './connection.ts';
import { type McpServer, secretsOfServer } from './settings.ts';

const MAX_PAGES = 20;
const LAST_LINES = 5;

/** One connection to one server. It throws a `Problem` for every fault, and is closed after one that breaks it. */
export class McpSession {
  readonly tools: Tool[] = [];
  readonly #server: McpServer;
  readonly #signal: AbortSignal;
  readonly #connection: McpConnection;
  readonly #client = new Client({ name: 'sprintwright', version: '1' });
  #closing: Promise<void> | undefined;

  constructor(server: McpServer, signal: AbortSignal) {
    this.#server = server;
    this.#signal = signal;
    this.#connection = connectTo(server);
  }

  get isOpen(): boolean {
    return !this.#closing && this.#client.transport !== undefined;
  }

  open(): Promise<void> {
    return this.#within(async (options) => {
      await this.#client.connect(this.#connection.transport, options);
      let cursor: string | undefined;
      for (let page = 0; page === 0 || (cursor && page < MAX_PAGES); page++) {
        const { tools, nextCursor } = await this.#client.listTools({ cursor }, options);
        this.tools.push(...tools.filter(({ name }) => this.#server.tools?.includes(name) ?? true));
        cursor = nextCursor;
      }
    });
  }

  call(name: string, input: unknown): Promise<CallToolResult> {
    const call = { name, arguments: input as Record<string, unknown> };
    return this.#within((options) => this.#client.callTool(call, undefined, options) as Promise<CallToolResult>);
  }

  close(): Promise<void> {
    this.#closing ??= this.#connection.end().then(() => this.#client.close());
    return this.#closing;
  }

  async #within<Result>(ask: (options: { timeout: number }) => Promise<Result>): Promise<Result> {
    const { timeoutSeconds } = this.#server;
    const timeout = timeoutSeconds * 1000;
    let isLate = false;
    // The SDK's own limit leaves out the notification that ends its handshake. Closing ends every wait.
    const hangUp = (): void => void this.close();
    const timer = setTimeout(() => {
      isLate = true;
      hangUp();
    }, timeout);
    this.#signal.addEventListener('abort', hangUp);
    try {
      this.#signal.throwIfAborted();
      return await ask({ timeout });
    } catch (error) {
      this.#signal.throwIfAborted();
      if (isLate) throw new Problem(`it gave no answer in ${timeoutSeconds} s`);
      if (!(error instanceof McpError)) hangUp();
      const hasEnded = error instanceof McpError && !this.isOpen;
      const said = lastLines(this.#connection.stderrTail(), LAST_LINES);
      const cause = hasEnded ? `it ended${said && `, saying: ${said}`}` : error;
      throw new Problem(await describeFault(cause, secretsOfServer(this.#server)));
    } finally {
      clearTimeout(timer);
      this.#signal.removeEventListener('abort', hangUp);
    }
  }
}
