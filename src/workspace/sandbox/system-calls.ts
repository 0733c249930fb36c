import { constants } from 'node:os';

/** A call's number on x86-64, on 32-bit x86, on arm64 and on 32-bit Arm, where it has one. */
type Numbers = [number | null, number | null, number | null, number | null];

/** The kernel's AUDIT_ARCH values, in the same order. */
const ARCHITECTURES = [0xc000003e, 0x40000003, 0xc00000b7, 0x40000028];

/** Parts of the kernel that builds and tests do without, and that namespaces do not divide or that have often had flaws. */
export const REFUSED_CALLS: Record<string, Numbers> = {
  acct: [163, 51, 89, 51],
  add_key: [248, 286, 217, 309],
  bpf: [321, 357, 280, 386],
  delete_module: [176, 129, 106, 129],
  finit_module: [313, 350, 273, 379],
  init_module: [175, 128, 105, 128],
  io_uring_enter: [426, 426, 426, 426],
  io_uring_register: [427, 427, 427, 427],
  io_uring_setup: [425, 425, 425, 425],
  ioperm: [173, 101, null, null],
  iopl: [172, 110, null, null],
  kexec_file_load: [320, null, 294, 401],
  kexec_load: [246, 283, 104, 347],
  keyctl: [250, 288, 219, 311],
  modify_ldt: [154, 123, null, null],
  open_by_handle_at: [304, 342, 265, 371],
  perf_event_open: [298, 336, 241, 364],
  quotactl: [179, 131, 60, 131],
  quotactl_fd: [443, 443, 443, 443],
  reboot: [169, 88, 142, 88],
  request_key: [249, 287, 218, 310],
  swapoff: [168, 115, 225, 115],
  swapon: [167, 87, 224, 87],
  syslog: [103, 103, 116, 103],
  userfaultfd: [323, 374, 282, 388],
};
const COPY_FILE_RANGE: Numbers = [326, 377, 285, 391];
const IOCTL: Numbers = [16, 54, 29, 54];
const [FICLONE, FICLONERANGE] = [0x40049409, 0x4020940d];
const SOCKET: Numbers = [41, 359, 198, 281];
const SOCKETPAIR: Numbers = [53, 360, 199, 288];
/** Its arguments are in memory, where a filter cannot read them. */
const SOCKETCALL: Numbers = [null, 102, null, null];
const [SYS_SOCKET, SYS_SOCKETPAIR] = [1, 8];
const [AF_UNIX, AF_INET, AF_INET6, AF_NETLINK] = [1, 2, 10, 16];
/** Routes, socket lists, the audit log that `su` writes to, and device events, which Chromium listens for. */
const NETLINK_PROTOCOLS = [0, 4, 9, 15];
/** x32 programs share x86-64's architecture, and set this bit in each number. */
const X32 = 0x40000000;

/** Classic BPF: the operation, how many instructions to skip if true and if false, and a value. */
type Instruction = [number, number, number, number];
type Program = Instruction[];

/** Offsets in the kernel's `seccomp_data`. Of an argument only the low half is read, as the kernel does for an `int`. */
const [NUMBER, ARCHITECTURE, FIRST_ARGUMENT, SECOND_ARGUMENT, THIRD_ARGUMENT] = [0, 4, 16, 24, 32];
const load = (offset: number): Instruction => [0x20, 0, 0, offset];
const ALLOW: Instruction = [0x06, 0, 0, 0x7fff0000];
const fail = (code: keyof typeof constants.errno): Instruction => [0x06, 0, 0, 0x50000 + constants.errno[code]];
/** `then` must end in a verdict. */
const ifEqual = (value: number | null | undefined, ...then: Program): Program =>
  typeof value === 'number' ? [[0x15, 0, then.length, value], ...then] : [];
const ifAtLeast = (value: number, then: Instruction): Program => [[0x35, 0, 1, value], then];

function rulesFor(column: number): Program {
  // Above all this keeps out vsock, which leads to a virtual machine's host whatever the network namespace.
  const byFamily = [
    load(FIRST_ARGUMENT),
    ...[AF_UNIX, AF_INET, AF_INET6].flatMap((family) => ifEqual(family, ALLOW)),
    ...ifEqual(
      AF_NETLINK,
      load(THIRD_ARGUMENT),
      ...NETLINK_PROTOCOLS.flatMap((protocol) => ifEqual(protocol, ALLOW)),
      fail('EPROTONOSUPPORT'),
    ),
    fail('EAFNOSUPPORT'),
  ];
  const makesNoSocket = [SYS_SOCKET, SYS_SOCKETPAIR].flatMap((call) => ifEqual(call, fail('ENOSYS')));
  const makesNoClone = [FICLONE, FICLONERANGE].flatMap((request) => ifEqual(request, fail('EXDEV')));
  return [
    load(NUMBER),
    ...ifAtLeast(X32, fail('ENOSYS')),
    // As on a kernel that was built without them, so a program that can do without them does.
    ...Object.values(REFUSED_CALLS).flatMap((numbers) => ifEqual(numbers[column], fail('ENOSYS'))),
    // These copy a file and leave its access time, by which the gates tell what a test read. As between two file
    // systems, a program then reads the file.
    ...ifEqual(COPY_FILE_RANGE[column], fail('EXDEV')),
    ...ifEqual(IOCTL[column], load(SECOND_ARGUMENT), ...makesNoClone, ALLOW),
    ...[SOCKET, SOCKETPAIR].flatMap((numbers) => ifEqual(numbers[column], ...byFamily)),
    ...ifEqual(SOCKETCALL[column], load(FIRST_ARGUMENT), ...makesNoSocket, ALLOW),
    ALLOW,
  ];
}

/** For bubblewrap's `--seccomp`. On any other kind of processor it allows everything. */
export function systemCallFilter(): Buffer {
  const program = [
    load(ARCHITECTURE),
    ...ARCHITECTURES.flatMap((id, column) => ifEqual(id, ...rulesFor(column))),
    ALLOW,
  ];
  return Buffer.concat(
    program.map(([operation, ifTrue, ifFalse, value]) =>
      Buffer.concat([
        Buffer.from(Uint16Array.of(operation).buffer),
        Buffer.of(ifTrue, ifFalse),
        Buffer.from(Uint32Array.of(value).buffer),
      ]),
    ),
  );
}
