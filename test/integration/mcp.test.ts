import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { execa } from 'execa';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { ForkFailure } from '../../src/agent/failure.ts';
import { checkModelExtras } from '../../src/settings/model.ts';
import { PIXEL } from '../support/doubling.ts';
import { DONE, errorWith, forkFixture } from '../support/fork.ts';
import { mcpServer } from '../support/mcp-server.mjs';
import { fork } from '../support/model/turns.ts';

const { forkOf, settings } = forkFixture();
const folder = mkdtempSync(join(tmpdir(), 'mcp-'));
afterAll(() => rmSync(folder, { recursive: true }));

const TOKEN = 'a-token-for-the-mcp-server';
const call = (tool: string, input = {}) => ({ name: `mcp__sample__${tool}`, input });
const serving = (server) => ({ SPRINTWRIGHT_MCP_SERVERS: { sample: { roles: ['implementer'], ...server } } });

function isRunning(pid: string): boolean {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

function program() {
  const PIDS = join(folder, randomUUID());
  const started = () => (existsSync(PIDS) ? readFileSync(PIDS, 'utf8').trim().split('\n') : []);
  return {
    server: {
      command: process.execPath,
      args: [resolve(import.meta.dirname, '../support/mcp-server.mjs')],
      env: { PIDS, TOKEN },
    },
    started,
    allEnded: () => expect.poll(() => started().filter(isRunning), { timeout: 20_000 }).toEqual([]),
  };
}

async function webService() {
  const sessions = new Map<string, StreamableHTTPServerTransport>();
  const http = createServer(async (request, response) => {
    const { authorization, 'mcp-session-id': id } = request.headers;
    if (authorization !== `Bearer ${TOKEN}`) return response.writeHead(401).end(`Who is ${authorization}?`);
    if (id)
      return sessions.get(String(id))?.handleRequest(request, response) ?? response.writeHead(404).end('No session');
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (made) => void sessions.set(made, transport),
      onsessionclosed: (ended) => void sessions.delete(ended),
    });
    await mcpServer().connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const stop = () => void http.close().closeAllConnections();
  onTestFinished(stop);
  return {
    server: { url: `http://127.0.0.1:${http.address().port}/mcp`, headers: { Authorization: `Bearer ${TOKEN}` } },
    sessions,
    stop,
  };
}

describe('a server that is a program', () => {
  test('gets only its own variables, is started again after it dies, and ends with the fork', async () => {
    vi.stubEnv('ANTHROPIC_API_KEY', 'the-operator-s-key');
    onTestFinished(() => void vi.unstubAllEnvs());
    const { server, started, allEnded } = program();
    const turns = fork([call('surroundings'), call('die'), call('bash', { words: 'back' })], DONE);
    const { run, results } = forkOf(turns, { variables: serving(server) });
    expect((await run()).tree).toBeUndefined();
    const [surroundings, ...rest] = results();
    expect(JSON.parse(surroundings)).toMatchObject({ cwd: homedir(), env: { TOKEN } });
    expect(surroundings).not.toContain('the-operator-s-key');
    expect(rest).toEqual([errorWith('`sample` failed: it ended, saying: Lost the database'), 'echo: back']);
    expect(rest[0]).not.toContain(TOKEN);
    expect(started()).toHaveLength(4);
    await allEnded();
  });

  test('ends when the process that started it is killed', async () => {
    const { server, started, allEnded } = program();
    const module = resolve(import.meta.dirname, '../../src/agent/mcp/connection.ts');
    const code = `import('${module}').then(({ connectTo }) => connectTo(${JSON.stringify(server)}))`;
    const worker = execa(process.execPath, ['--import', 'tsx', '-e', code], { reject: false, timeout: 60_000 });
    await expect.poll(started, { timeout: 60_000 }).toHaveLength(2);
    expect(started().filter(isRunning)).toHaveLength(2);
    worker.kill('SIGKILL');
    await allEnded();
  });

  test('that cannot start stops the fork before it costs anything, unless it is optional', async () => {
    const command = join(folder, 'not-installed');
    const { run, script } = forkOf(fork(DONE), { variables: serving({ command }) });
    await expect(run()).rejects.toThrow(/`sample` cannot be used: .*not-installed.*SPRINTWRIGHT_MCP_SERVERS/s);
    expect(script.requests).toEqual([]);
    await run(undefined, serving({ command, optional: true }));
    expect(script.requests[0].tools).toHaveLength(8);
  });

  test('is not started for another role', async () => {
    const { server, started } = program();
    const { run, results } = forkOf(fork(call('bash'), DONE), {
      variables: serving({ ...server, roles: ['reviewer'] }),
    });
    await run();
    expect([started(), results()]).toEqual([[], [errorWith('There is no tool')]]);
  });
});

describe('a server at an address', () => {
  test('has names that collide with none, and output that is cut and fit to send', async () => {
    const { server, sessions } = await webService();
    const answer = (...content) => call('answer', { content });
    const long = { type: 'text', text: 'x'.repeat(40_000) };
    const calls = ({ tools }) => [
      ...tools.filter(({ name }) => name.includes('docs_find')).map(({ name }) => ({ name, input: {} })),
      call('bash', { words: 'hi' }),
      answer(long),
      answer(
        long,
        { type: 'image', mimeType: 'image/jpeg', data: PIXEL },
        { type: 'audio', mimeType: 'audio/wav', data: '' },
      ),
      call('answer', { content: [], structuredContent: { rows: 2 } }),
      call('answer', { content: [], isError: true }),
    ];
    const { run, results } = forkOf(fork(calls, DONE), { variables: serving(server) });
    expect((await run()).images).toMatchObject([{ format: 'png' }]);
    expect(results()).toEqual([
      'with a dot',
      'with an underscore',
      'echo: hi',
      expect.stringContaining('characters cut'),
      expect.stringMatching(/characters cut.*\[audio left out\]$/s),
      '{"rows":2}',
      'error: [no text]',
    ]);
    expect(sessions.size).toBe(0);
  });

  test('offers only the tools that the operator lists', async () => {
    const { server } = await webService();
    const { run, results } = forkOf(fork(call('answer'), DONE), { variables: serving({ ...server, tools: ['bash'] }) });
    await run();
    expect(results()).toEqual([errorWith('There is no tool')]);
    const check = (tools: string[]) => checkModelExtras(settings(serving({ ...server, tools })));
    expect(await check(['bash'])).toBe('The MCP server sample offers 1 tool.');
    await expect(check(['bsah'])).rejects.toThrow('it has no tool `bsah`');
  });

  test('may be slow, forget its session or go down, and the fork goes on', async () => {
    const { server, sessions, stop } = await webService();
    const echo = call('bash', { words: 'hi' });
    const echoAfter = (mishap: () => void) => () => {
      mishap();
      return [echo, echo];
    };
    const turns = fork(
      [call('hang'), echo],
      echoAfter(() => sessions.clear()),
      echoAfter(stop),
      DONE,
    );
    const { run, results } = forkOf(turns, { variables: serving({ ...server, timeoutSeconds: 3 }) });
    await run();
    expect(results()).toEqual([
      errorWith('no answer in 3 s'),
      'echo: hi',
      errorWith('No session'),
      'echo: hi',
      errorWith('fetch failed'),
      errorWith('ECONNREFUSED'),
    ]);
  });

  test('that refuses a token does not get it shown', async () => {
    const { server } = await webService();
    const { run } = forkOf(fork(DONE), {
      variables: serving({ ...server, headers: { Authorization: 'Bearer a-stale-token' } }),
    });
    await expect(run()).rejects.toThrow(/Who is Bearer (?!a-stale)/);
  });

  test('serves a fork that is taken over, which also goes on once the server is no longer set up', async () => {
    const { server, sessions } = await webService();
    const crash = new AbortController();
    const { run, results, pages, script } = forkOf(
      fork(
        call('bash', { words: 'one' }),
        () => {
          if (crash.signal.aborted) return call('bash', { words: 'two' });
          crash.abort(new ForkFailure('budget', 'Stopped.'));
          return { hang: true };
        },
        DONE,
      ),
      { variables: serving(server) },
    );
    await expect(run(crash.signal)).rejects.toThrow('Stopped.');
    expect(sessions.size).toBe(0);
    await run();
    expect([results(), script.replies]).toEqual([['echo: one', 'echo: two'], 3]);
    for (const name of ['outcome-1', 'reply-2', 'outcome-2']) pages.delete(name);
    await run(undefined, {});
    expect(results()).toEqual(['echo: one', errorWith('There is no tool')]);
  });
});

test.for([
  [{ sample: { command: 'x' } }, 'must list the roles'],
  [{ sample: { command: 'x', roles: ['implementor'] } }, 'implementer'],
  [{ sample: { roles: ['reviewer'] } }, 'either a `command` or a `url`'],
  [{ a__b: { command: 'x', roles: ['reviewer'] } }, 'a name must be'],
] as const)('%j is refused', ([servers, cure]) => {
  expect(() => settings({ SPRINTWRIGHT_MCP_SERVERS: servers })).toThrow(cure);
});
