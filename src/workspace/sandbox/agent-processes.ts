/** The part of the agent that runs commands. */
export const PROCESSES_SCRIPT = String.raw`
const MARK = 'SPRINTWRIGHT_COMMAND';
const running = new Set();
let commandCount = 0;

function processes() {
  const pids = attempt(() => fs.readdirSync('/proc')) ?? [];
  return pids.filter((pid) => /^\d+$/.test(pid)).flatMap((pid) => {
    const stat = attempt(() => fs.readFileSync('/proc/' + pid + '/stat', 'latin1'));
    if (!stat) return [];
    const [state, parent, , session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return state === 'Z' ? [] : [{ pid: Number(pid), parent: Number(parent), session: Number(session) }];
  });
}

// A process that left the session is still known by its parent, or by the mark in its environment.
function endProcesses(mark, leader) {
  const doomed = new Set();
  const isMarked = (pid) => attempt(() => fs.readFileSync('/proc/' + pid + '/environ').includes(MARK + '=' + mark));
  for (let round = 0, known = -1; known < doomed.size && round < 50; round++) {
    known = doomed.size;
    for (const { pid, parent, session } of processes()) {
      if (doomed.has(pid) || !(session === leader || doomed.has(parent) || isMarked(pid))) continue;
      doomed.add(pid);
      attempt(() => process.kill(pid, 'SIGSTOP'));
    }
  }
  for (const pid of leader ? [-leader, ...doomed] : doomed) attempt(() => process.kill(pid, 'SIGKILL'));
}

const procText = (name) => attempt(() => fs.readFileSync('/proc/' + name, 'latin1')) ?? '';
const sumOf = (amounts) => amounts.reduce((sum, amount) => sum + amount, 0);

// Memory that several processes map is divided among them, where the kernel tells us how.
function memoryOf(pid) {
  const bytesIn = (text, field) => 1024 * Number(new RegExp(field + ':\\s*(\\d+)').exec(text)?.[1]);
  const status = procText(pid + '/status');
  const mapped = bytesIn(status, 'RssShmem') || 0;
  const share = mapped && bytesIn(procText(pid + '/smaps_rollup'), 'Pss_Shmem');
  const descriptors = (attempt(() => fs.readdirSync('/proc/' + pid + '/fd')) ?? []).map((fd) => '/proc/' + pid + '/fd/' + fd);
  const files = descriptors
    .flatMap((fd) => attempt(() => fs.readlinkSync(fd).startsWith('/memfd:') && fs.statSync(fd)) || [])
    .map(({ ino, blocks }) => [ino, blocks * 512]);
  return { pid, own: bytesIn(status, 'RssAnon') || 0, mapped: Number.isNaN(share) ? mapped : share, files };
}

// The kernel's limit is for each process's own memory; this one is for their sum, and for what they share.
function watchMemory(limit) {
  const watch = () => {
    const users = processes().filter(({ pid }) => pid !== 1 && pid !== process.pid).map(({ pid }) => memoryOf(pid));
    // A memory file or a System V segment takes room although nobody maps it. One that is mapped must not count twice.
    const segments = sumOf(procText('sysvipc/shm').trim().split('\n').slice(1).map((row) => Number(row.trim().split(/\s+/)[14])));
    const held = segments + sumOf([...new Map(users.flatMap(({ files }) => files)).values()]);
    const shared = Math.max(held, sumOf(users.map(({ mapped }) => mapped)));
    if (shared + sumOf(users.map(({ own }) => own)) <= limit) return;
    const sizeOf = ({ own, mapped, files }) => own + Math.max(mapped, sumOf(files.map(([, bytes]) => bytes)));
    attempt(() => process.kill(users.sort((a, b) => sizeOf(b) - sizeOf(a))[0].pid, 'SIGKILL'));
    if (segments > 0) attempt(() => childProcess.execFileSync('ipcrm', ['--all=shm'], { cwd: '/', env: { PATH: config.path } }));
    for (const command of running) command.outOfMemory = true;
  };
  setInterval(watch, 500);
}

// Named pipes, because Node's own are sockets, on which "> /dev/stderr" fails. Making them costs a process.
const sparePipes = [];
function makePipes() {
  const fifos = Array.from({ length: 24 }, (_, index) => path.join(config.scratch, commandCount + '.' + index));
  childProcess.execFileSync('mkfifo', fifos, { cwd: '/', env: { PATH: config.path } });
  for (const fifo of fifos) {
    sparePipes.push({ reader: fs.openSync(fifo, O_RDONLY | O_NONBLOCK), writer: fs.openSync(fifo, O_WRONLY) });
    fs.unlinkSync(fifo);
  }
}

function capture(limit) {
  if (sparePipes.length === 0) makePipes();
  const { reader, writer } = sparePipes.pop();
  const half = Math.ceil(limit / 2);
  const head = [];
  const tail = [];
  let total = 0;
  let tailBytes = 0;
  const keep = (chunk) => {
    const room = Math.max(0, half - total);
    total += chunk.length;
    if (room > 0) head.push(chunk.subarray(0, room));
    if (room >= chunk.length) return;
    tail.push(chunk.subarray(room));
    tailBytes += chunk.length - room;
    while (tailBytes - tail[0].length >= half) tailBytes -= tail.shift().length;
  };
  const stream = new net.Socket({ fd: reader, writable: false }).on('data', keep).on('error', () => {});
  // Does not wait for the end: a background job may hold the pipe. What it writes later is read and dropped.
  const finish = () => {
    for (let reads = 0; reads < 32 && !stream.destroyed; reads++) {
      const buffer = Buffer.allocUnsafe(65536);
      const count = attempt(() => fs.readSync(reader, buffer));
      if (!count) break;
      keep(buffer.subarray(0, count));
    }
    stream.off('data', keep).resume();
    return { head: Buffer.concat(head), tail: Buffer.concat(tail).subarray(-half), total };
  };
  return { writer, finish };
}

async function run({ argv, cwd, env, input, timeoutMs, outputBytes, isService }) {
  const id = ++commandCount;
  const [stdout, stderr] = [capture(outputBytes), capture(outputBytes)];
  const mark = config.id + (isService ? '.service.' : '.command.') + id + '.';
  const command = { timedOut: false, outOfMemory: false };
  let child;
  let timer;
  try {
    if (!attempt(() => fs.statSync(cwd).isDirectory())) throw new Error('there is no folder ' + cwd);
    const stdio = [input ? 'pipe' : 'ignore', stdout.writer, stderr.writer];
    child = childProcess.spawn(argv[0], argv.slice(1), { cwd, env: { ...env, [MARK]: mark }, stdio, detached: true });
    child.stdin?.on('error', () => {}).end(input);
    leaders.set(child.pid, mark);
    running.add(command);
    if (timeoutMs) {
      timer = setTimeout(() => {
        command.timedOut = true;
        endProcesses(mark, child.pid);
      }, timeoutMs);
    }
    const [code, signal] = await events.once(child, 'exit');
    command.exitCode = command.timedOut ? 124 : (code ?? 128 + os.constants.signals[signal]);
  } catch (error) {
    fs.writeSync(stderr.writer, 'Cannot start the command: ' + error.message + '\n');
    command.exitCode = 126;
  }
  clearTimeout(timer);
  running.delete(command);
  if (child && !attempt(() => process.kill(-child.pid, 0))) leaders.delete(child.pid);
  for (const { writer } of [stdout, stderr]) fs.closeSync(writer);
  return { ...command, stdout: stdout.finish(), stderr: stderr.finish() };
}

const leaders = new Map();
function endMarked(start) {
  endProcesses(start);
  for (const [leader, mark] of leaders) if (mark.startsWith(start)) attempt(() => process.kill(-leader, 'SIGKILL'));
}

const endCommands = () => endMarked(config.id + '.command.');
// With no sandbox, no namespace ends these for us.
const endAll = () => endMarked(config.id + '.');
`;
