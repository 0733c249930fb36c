import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { SupervisorClient } from '../../src/workspace/sandbox/supervisor-client.ts';

const MINUTE = 60_000;

/** A stand-in for a supervisor, which gives each message to `answer`. */
function clientOf(answer: (message, send, received: unknown[]) => void) {
  const program = `const received = [];
    process.on('message', (message) => (${answer})(message, (reply) => process.send(reply), received));`;
  const client = new SupervisorClient({ argv: [process.execPath, '-e', program] });
  onTestFinished(() => client.stop(new Error('The test is over')));
  return client;
}
const list = (client: SupervisorClient, deadlineMs = MINUTE) =>
  client.call('list', { folders: [] }, z.array(z.string()), deadlineMs);

test('the worker answers no request from a sandbox, and passes over what is not a reply', async () => {
  const client = clientOf(({ t, i }, send, received) => {
    received.push(t);
    if (t !== 'q') return;
    for (const m of ['constructor', 'stop']) send({ t: 'q', i: 'own', m, a: [] });
    for (const other of [null, 'text', { t: 's', i, e: 'not an error' }]) send(other);
    send({ t: 's', i, r: received });
  });
  for (const expected of [['q'], ['q', 'q'], ['q', 'q', 'q']]) expect(await list(client)).toEqual(expected);
});

test('a result of the wrong shape is refused', async () => {
  await expect(list(clientOf(({ i }, send) => send({ t: 's', i, r: [1] })))).rejects.toBeInstanceOf(z.ZodError);
});

test('a missed deadline ends the sandbox, with its other calls and later ones', async () => {
  const client = clientOf(() => {});
  const calls = [list(client), list(client, 1)];
  await Promise.all(calls.map((call) => expect(call).rejects.toThrow('stopped answering')));
  await expect(list(client)).rejects.toThrow('stopped answering');
});
