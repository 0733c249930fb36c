import { Problem } from '../../domain/problem.ts';
import type { Checkout } from '../../workspace/ports.ts';
import { type Call, resultOf } from '../calls.ts';
import { ForkFailure, isMendable } from '../failure.ts';
import type { Opening, ToolResult } from '../model/model.ts';
import { withLongSaved } from '../tools/long-output.ts';
import type { Output } from '../tools/tool.ts';
import { definitionFrom, nameOf, outputFrom, PREFIX, serverIn } from './convert.ts';
import type { McpSession } from './session.ts';
import type { McpServer, McpServers } from './settings.ts';

export const isMcpName = (name: string): boolean => name.startsWith(PREFIX);

/** One fork's MCP servers. Each is connected when it is needed: at the start, after a takeover, or after it died. */
export class McpTools {
  readonly #servers: Map<string, McpServer>;
  readonly #signal: AbortSignal;
  readonly #sessions = new Map<string, McpSession>();

  constructor(servers: McpServers, signal: AbortSignal) {
    this.#servers = new Map(Object.entries(servers));
    this.#signal = signal;
  }

  /** A conversation's tools cannot change later, so a server that is down now stops the fork, unless it is optional. */
  async definitions(): Promise<Opening['tools']> {
    const lists = [...this.#servers].map(([name, server]) => this.#definitionsOf(name, server));
    await Promise.allSettled(lists);
    return (await Promise.all(lists)).flat();
  }

  async use(call: Call, checkout: () => Promise<Checkout>): Promise<ToolResult> {
    const { output, isError } = await this.#answer(call);
    return resultOf(call, await withLongSaved(output, checkout), isError);
  }

  async #answer(call: Call): Promise<{ output: Output; isError: boolean | undefined }> {
    const name = serverIn(call.name);
    const server = this.#servers.get(name);
    try {
      const session = server && (await this.#session(name, server));
      const tool = session?.tools.find((each) => nameOf(name, each.name) === call.name);
      if (!session || !tool)
        return { output: `There is no tool \`${call.name}\` now. Go on without it.`, isError: true };
      const result = await session.call(tool.name, call.input);
      return { output: outputFrom(result), isError: result.isError };
    } catch (error) {
      if (!isMendable(error)) throw error;
      const advice =
        'Try once more if that is safe. Else go on without it and say so in your report, or call `blocked`.';
      return { output: `The MCP server \`${name}\` failed: ${error.message}\n${advice}`, isError: true };
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#sessions.values()].map((session) => session.close()));
  }

  async #definitionsOf(name: string, server: McpServer): Promise<Opening['tools']> {
    try {
      const { tools } = await this.#session(name, server);
      const absent = server.tools?.find((wanted) => !tools.some((tool) => tool.name === wanted));
      if (absent) throw new Problem(`it has no tool \`${absent}\``);
      return [...new Map(tools.map((tool) => [tool.name, definitionFrom(name, tool)])).values()];
    } catch (error) {
      if (!isMendable(error)) throw error;
      if (server.optional) return [];
      const cure = 'The operator should check the server, and its entry in `SPRINTWRIGHT_MCP_SERVERS`.';
      throw new ForkFailure('failed', `The MCP server \`${name}\` cannot be used: ${error.message}\n\n${cure}`);
    }
  }

  async #session(name: string, server: McpServer): Promise<McpSession> {
    const known = this.#sessions.get(name);
    if (known?.isOpen) return known;
    await known?.close();
    // Loaded here, so that only those who use MCP wait for its SDK.
    const { McpSession } = await import('./session.ts');
    const session = new McpSession(server, this.#signal);
    this.#sessions.set(name, session);
    await session.open().catch(async (error) => {
      await session.close();
      throw error;
    });
    return session;
  }
}
