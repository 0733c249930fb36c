import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { describeRequest, type ModelRequest } from '../../../test/support/model/request.ts';
import { sendError, sendReply } from '../../../test/support/model/stream.ts';
import type { ToolCall } from '../../../test/support/model/turns.ts';
import { TEN_CALLS } from '../ten-calls/sample.ts';
import type { PeerSample } from './peer.ts';

// One run of the peer with its scripted server, inside their network namespace. Prints a `PeerSample`.

const [program = '', work = '', home = ''] = process.argv.slice(2);

function inPeersTerms({ name, input }: ToolCall): ToolCall {
  const { command, path, content, old, new: replacement } = input as Record<string, string | undefined>;
  return {
    name: name.replace(/^./, (first) => first.toUpperCase()),
    input: { command, file_path: path && join(work, path), content, old_string: old, new_string: replacement },
  };
}

const sample: PeerSample = { firstRequestBytes: 0, peakBytes: 0 };
let last: ModelRequest | undefined;

const server = createServer(async (incoming, response) => {
  const sent = await text(incoming);
  if (incoming.url?.split('?')[0] !== '/v1/messages') return sendError(response, 404, 'Not scripted');
  last = describeRequest(JSON.parse(sent), incoming.url, incoming.headers);
  sample.firstRequestBytes ||= Buffer.byteLength(sent);
  const call = TEN_CALLS[last.turn];
  if (call) return sendReply(response, { calls: [inPeersTerms(call)] }, last, 'peer');
  sample.peakBytes = 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${peer.pid}/status`, 'utf8'))?.[1]);
  sendReply(response, { text: 'Done.' }, last, 'peer');
});
await once(server.listen(0, '127.0.0.1'), 'listening');

const peer = execa(program, ['--print', 'Double a number.', '--allowedTools', 'Bash,Read,Write,Edit'], {
  cwd: work,
  stdin: 'ignore',
  timeout: 120_000,
  extendEnv: false,
  env: {
    PATH: '/usr/bin:/bin',
    HOME: home,
    TMPDIR: home,
    ANTHROPIC_API_KEY: 'a-dummy-key',
    ANTHROPIC_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    // So that it loses no time on hosts that it cannot reach.
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  },
});
await peer;
server.close();

if (last?.toolResults.filter(({ isError }) => !isError).length !== TEN_CALLS.length) {
  throw new Error(`The peer did not make every call: ${JSON.stringify(last?.toolResults)}`);
}
console.log(JSON.stringify(sample));
