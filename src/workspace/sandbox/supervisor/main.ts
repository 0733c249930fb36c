// The first program in each sandbox. It is bundled into one file, because none of our packages are there.
import fs from 'node:fs';
import path from 'node:path';
import { createBirpc } from 'birpc';
import { makePipes } from './capture.ts';
import { endAll, endCommands, run, running } from './commands.ts';
import { type Config, configure } from './config.ts';
import { contents, list, read, write } from './files.ts';
import { startNetwork } from './network.ts';
import { watchMemory } from './processes.ts';

async function start(config: Config): Promise<void> {
  configure(config);
  for (const [name, text] of Object.entries(config.homeFiles)) {
    const file = path.join(config.home, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    const draft = `${file}.${config.id}`;
    fs.writeFileSync(draft, text);
    fs.renameSync(draft, file);
  }
  makePipes();
  if (!config.proxy) return void process.on('exit', endAll);
  watchMemory(() => {
    for (const command of running) command.outOfMemory = true;
  });
  await startNetwork(config.proxy);
}

const operations = { start, run, read, write, list, contents, endCommands };
export type Operations = typeof operations;

// A command that ends every "node", or signals all it can see, must not end the sandbox or open a debugger in it.
process.title = 'sandbox';
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2']) process.on(signal, () => {});

process.on('disconnect', () => process.exit());
createBirpc(operations, {
  on: (receive) => process.on('message', receive),
  post: (reply) => process.send?.(reply),
  // An Error would lose its code on the way.
  serialize: ({ e, ...reply }) => (e ? { ...reply, e: { code: e.code ?? e.message, message: e.message } } : reply),
});
