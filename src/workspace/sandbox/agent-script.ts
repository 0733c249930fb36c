import { FILES_SCRIPT } from './agent-files.ts';
import { NETWORK_SCRIPT } from './agent-network.ts';
import { PROCESSES_SCRIPT } from './agent-processes.ts';

/** The small server that lives in each sandbox and answers `Agent`. It is text, because none of our files are there. */
export const AGENT_SCRIPT = `
const childProcess = require('node:child_process');
const events = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');
const { O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_TRUNC, O_WRONLY } = fs.constants;

let config;

function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}
${PROCESSES_SCRIPT}
${FILES_SCRIPT}
${NETWORK_SCRIPT}

async function start(request) {
  config = request;
  for (const [name, text] of Object.entries(config.homeFiles)) {
    const file = path.join(config.home, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    const draft = file + '.' + config.id;
    fs.writeFileSync(draft, text);
    fs.renameSync(draft, file);
  }
  makePipes();
  if (!config.proxy) return void process.on('exit', endAll);
  watchMemory(config.memoryBytes);
  await startNetwork(config.proxy);
}

// A command that ends every "node", or signals all it can see, must not end the sandbox or open a debugger in it.
process.title = 'sandbox';
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2']) process.on(signal, () => {});

const operations = { start, run, read, write, list, contents, endCommands };
process.on('disconnect', () => process.exit());
process.on('message', async ({ id, operation, request }) => {
  try {
    process.send({ id, value: await operations[operation](request) });
  } catch (error) {
    process.send({ id, error: { code: error.code ?? error.message, message: error.message } });
  }
});
`;
