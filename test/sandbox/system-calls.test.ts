import { execa } from 'execa';
import { expect, test } from 'vitest';
import { REFUSED_CALLS, systemCallFilter } from '../../src/workspace/sandbox/system-calls.ts';
import { checkoutForTest, sh } from './support.ts';

const python = (code: string) => `python3 - <<'END'\n${code}\nEND`;

test('commands and the supervisor run under the filter, and a refused call looks like one that the kernel lacks', async () => {
  const checkout = await checkoutForTest();
  const filters = await sh(checkout, 'grep -h ^Seccomp: /proc/[0-9]*/status | sort -u');
  expect(filters).toBe('Seccomp:\t2');
  // The numbers are the C library's. With these arguments each call does nothing, and fails with another error.
  const calls = ['bpf', 'keyctl', 'add_key', 'io_uring_setup', 'perf_event_open', 'userfaultfd', 'syslog'];
  const body = calls.map((name) => `syscall(SYS_${name}, -1L, 0L, 0L, 0L, 0L); puts(strerror(errno));`).join(' ');
  const headers = ['errno', 'stdio', 'string', 'unistd', 'sys/syscall'].map((name) => `-include ${name}.h`).join(' ');
  const errors = await sh(checkout, `echo 'int main() { ${body} }' | cc ${headers} -xc - -o /tmp/try && /tmp/try`);
  expect(errors.split('\n')).toEqual(calls.map(() => 'Function not implemented'));
});

test('only the ordinary kinds of socket can be made', async () => {
  const code = `import errno
from socket import *
for kind in [(AF_UNIX, SOCK_STREAM), (AF_INET, SOCK_DGRAM), (AF_NETLINK, SOCK_RAW, 0), (AF_NETLINK, SOCK_RAW, 12), (AF_PACKET, SOCK_RAW)]:
    try: socket(*kind).close(); print('made')
    except OSError as error: print(errno.errorcode[error.errno])`;
  const made = await sh(await checkoutForTest(), python(code));
  expect(made.split('\n')).toEqual(['made', 'made', 'made', 'EPROTONOSUPPORT', 'EAFNOSUPPORT']);
});

test('a debugger can trace its child, and a browser can make its own namespaces', async () => {
  const checkout = await checkoutForTest();
  const traceMe = python('import ctypes\nprint(ctypes.CDLL(None).ptrace(0, 0, 0, 0))');
  expect(await sh(checkout, traceMe)).toBe('0');
  expect(await sh(checkout, 'unshare --user --map-root-user --pid --net --fork id -u')).toBe('0');
});

/** Runs the filter as the kernel would, since this machine has only one kind of processor. */
function verdictOn(architecture: number, call: number, ...args: number[]) {
  const data = Uint32Array.of(call, architecture, 0, 0, ...[0, 1, 2].flatMap((index) => [args[index] ?? 0, 0]));
  const filter = systemCallFilter();
  for (let at = 0, loaded = 0; ; at += 8) {
    const [operation, value] = [filter.readUInt16LE(at), filter.readUInt32LE(at + 4)];
    if (operation === 0x06) return value === 0x7fff0000 ? 'allowed' : 'refused';
    if (operation === 0x20) loaded = data[value / 4];
    else at += 8 * filter[at + ((operation === 0x15 ? loaded === value : loaded >= value) ? 2 : 3)];
  }
}

test.for([
  ['x86_64', 0xc000003e],
  ['x86', 0x40000003],
  ['aarch64', 0xc00000b7],
  ['arm', 0x40000028],
] as const)('on %s it refuses just the listed calls, by libseccomp’s numbers', async ([name, architecture]) => {
  const numbers = Array.from({ length: 470 }, (_, number) => number);
  const script = 'for number; do scmp_sys_resolver -a "$0" "$number"; done';
  const isRefused = (number: number, ...args: number[]) => verdictOn(architecture, number, ...args) === 'refused';
  const namesOf = async (some: number[]) =>
    (await execa('sh', ['-c', script, name, ...some.map(String)], { lines: true })).stdout.sort();
  const lacks = { x86_64: /^$/, x86: /kexec_file/, aarch64: /ioperm|iopl|_ldt/, arm: /ioperm|iopl|_ldt/ }[name];
  const listed = Object.keys(REFUSED_CALLS).filter((call) => !lacks.test(call));
  const [AF_INET, AF_VSOCK, SYS_SOCKET] = [2, 40, 1];
  const onlyWith = (first: number) =>
    numbers.filter((number) => isRefused(number, first) && !isRefused(number, AF_INET));

  expect(await namesOf(numbers.filter((number) => isRefused(number, AF_INET)))).toEqual(
    [...listed, 'copy_file_range'].sort(),
  );
  for (const clone of [0x40049409, 0x4020940d]) {
    const refused = numbers.filter((number) => isRefused(number, AF_INET, clone) && !isRefused(number, AF_INET));
    expect(await namesOf(refused)).toEqual(['ioctl']);
  }
  expect(await namesOf(onlyWith(AF_VSOCK))).toEqual(['socket', 'socketpair']);
  expect(await namesOf(onlyWith(SYS_SOCKET))).toEqual(name === 'x86' ? ['socketcall'] : []);
  expect(isRefused(0x40000000 + 41, AF_INET)).toBe(true);
});
