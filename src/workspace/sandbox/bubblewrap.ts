import { chmod, chown, mkdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { closedAncestor, type HostView, isRoot, PLAYWRIGHT, RIPGREP, TRUSTED } from './host-view.ts';
import type { Machine } from './machine.ts';
import { HOME, type Toolset, WORKSPACE } from './settings.ts';
import { ARGUMENTS_FD, FILTER_FD, INFO_FD, type Launch } from './supervisor-client.ts';
import { systemCallFilter } from './system-calls.ts';

/** Where the host's `given` folder, the history and the supervisor's own pipes are inside. */
export const GIVEN = '/run/sprintwright/given';
export const HISTORY = '/run/sprintwright/history';
export const SCRATCH = '/run/sprintwright/scratch';

export interface Folders {
  /** Holds `work` and `home`, which the sandbox writes, and `given`, which it reads. */
  dir: string;
  /** A setup result to lay under `work` and `home`. */
  layer?: string;
  history?: string;
  toolset?: Toolset;
}

/** Whom a sandbox runs as when we are root: an id that no distribution or service manager hands out. */
const UNPRIVILEGED_ID = 65_533;
/** No toolchain lives here, so in a mount namespace of our own it can be covered. */
const STAGE = '/sys';

const ETC: Record<string, string> = {
  passwd: `sandbox:x:1000:1000::${HOME}:/bin/bash\nnobody:x:65534:65534::/:/bin/false\n`,
  group: 'sandbox:x:1000:\nnogroup:x:65534:\n',
  hosts: '127.0.0.1 localhost sandbox\n::1 ip6-localhost\n',
  'nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files dns\n',
  'resolv.conf': 'nameserver 127.0.0.1\n',
};
const BLANKS: Record<string, string> = { blank: '', 'blank.xml': '<settings/>\n' };

/** Under a strict umask, what root wrote is closed to the sandbox's user. `witness` is a folder that we just made. */
export async function shareFolder(path: string, witness = path): Promise<void> {
  if (isRoot() && ((await stat(witness)).mode & 0o005) !== 0o005) await execa('chmod', ['-R', 'a+rX', path]);
}

async function makeSandboxFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true });
  if (isRoot()) await chown(path, UNPRIVILEGED_ID, UNPRIVILEGED_ID);
}

export async function bubblewrapLaunch(machine: Machine, view: HostView, folders: Folders): Promise<Launch> {
  const { dir, layer, history, toolset } = folders;
  const files = Object.entries({ ...ETC, ...BLANKS });
  await Promise.all(files.map(([name, text]) => writeFile(join(dir, 'given', name), text)));

  const staged: string[] = [];
  const source = (path: string): string => (isRoot() && closedAncestor(path) ? `${STAGE}/${staged.push(path)}` : path);
  const own = source(dir);
  const lower = layer && source(layer);
  const writable = async (name: string, place: string): Promise<string[]> => {
    await makeSandboxFolder(join(dir, name));
    if (!lower) return ['--bind', `${own}/${name}`, place];
    await makeSandboxFolder(join(dir, `${name}.overlay`));
    return ['--overlay-src', `${lower}/${name}`, '--overlay', `${own}/${name}`, `${own}/${name}.overlay`, place];
  };
  const tmpfs = (place: string, bytes: number): string[] => ['--size', String(bytes), '--tmpfs', place];
  const given = (name: string, place: string): string[] => ['--ro-bind', `${own}/given/${name}`, place];

  const bubblewrapArguments = [
    ['--unshare-all', '--share-net', '--unshare-user', '--uid', '1000', '--gid', '1000', '--hostname', 'sandbox'],
    [
      '--die-with-parent',
      '--new-session',
      '--info-fd',
      String(INFO_FD),
      '--seccomp',
      String(FILTER_FD),
      '--chdir',
      '/',
    ],
    // A process cannot trace one that holds a capability which it lacks. This one grants nothing in a namespace, and
    // commands run without it, so none can make the supervisor report a false exit code.
    ['--cap-add', 'CAP_WAKE_ALARM'],
    ['--proc', '/proc', '--dev', '/dev', ...tmpfs('/dev/shm', machine.limits.tmpBytes)],
    [...tmpfs('/tmp', machine.limits.tmpBytes), '--symlink', '/tmp', '/var/tmp', ...tmpfs(SCRATCH, 4096)],
    await writable('work', WORKSPACE),
    await writable('home', HOME),
    ...view.mounts.map((path) => ['--ro-bind', source(path), path]),
    ...Object.entries(view.links).map(([path, target]) => ['--symlink', target, path]),
    ...view.hiddenFolders.map((path) => ['--tmpfs', path, '--remount-ro', path]),
    ...view.hiddenFiles.map((path) => given(path.endsWith('.xml') ? 'blank.xml' : 'blank', path)),
    ...Object.keys(ETC).map((name) => given(name, `/etc/${name}`)),
    given('', GIVEN),
    ['--ro-bind', source(PLAYWRIGHT.host), PLAYWRIGHT.inside],
    ['--ro-bind', source(RIPGREP.host), RIPGREP.inside],
    view.trusted ? ['--ro-bind', source(view.trusted), TRUSTED] : [],
    ...Object.entries(toolset?.mounts ?? {}).map(([place, path]) => ['--ro-bind', source(path), place]),
    history ? ['--ro-bind', source(history), HISTORY] : [],
    ['--remount-ro', '/dev', '--remount-ro', '/'],
  ].flat();
  const inner = [machine.program('bwrap'), '--args', String(ARGUMENTS_FD), process.execPath, `${GIVEN}/supervisor.cjs`];
  const argv = [...inOwnNetwork(machine), ...inner];
  return {
    argv: isRoot() ? [...(await leaveRoot(machine, dir, staged)), ...argv] : argv,
    bubblewrap: { arguments: bubblewrapArguments, infoFile: join(dir, 'info'), filter: systemCallFilter() },
  };
}

/**
 * Makes the empty network that the sandbox then shares, with ports 53, 80 and 443 open to the supervisor. The sandbox's
 * own bubblewrap could not open them: with its own /dev, it leaves the user namespace that its network belongs to.
 */
function inOwnNetwork({ program }: Machine): string[] {
  const script = 'echo 0 > /proc/sys/net/ipv4/ip_unprivileged_port_start && exec "$@"';
  return [
    [program('bwrap'), '--unshare-user', '--unshare-net', '--die-with-parent', '--dev-bind', '/', '/'],
    ['--cap-add', 'CAP_NET_ADMIN', '/bin/sh', '-c', script, 'sh'],
    [program('setpriv'), '--inh-caps=-all', '--ambient-caps=-all'],
  ].flat();
}

/** Binds folders that only root can reach where the unprivileged user can, and then becomes that user. */
async function leaveRoot({ program }: Machine, dir: string, staged: string[]): Promise<string[]> {
  const escaped = (path: string): string =>
    path.replace(/[ \t\n\\]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`);
  // The mount points are made outside and bound in, since a file can be bound only onto a file.
  await mkdir(join(dir, 'stage'), { recursive: true });
  for (const [index, path] of staged.entries()) {
    const point = join(dir, 'stage', String(index + 1));
    await ((await stat(path)).isDirectory() ? mkdir(point, { recursive: true }) : writeFile(point, ''));
  }
  const binds = [[join(dir, 'stage'), STAGE], ...staged.map((path, index) => [path, `${STAGE}/${index + 1}`])];
  await writeFile(join(dir, 'fstab'), binds.map((bind) => `${bind.map(escaped).join(' ')} none bind\n`).join(''));
  await Promise.all([chmod(dir, 0o755), chmod(join(dir, 'stage'), 0o755), shareFolder(join(dir, 'given'))]);
  const script = '"$1" --no-mtab --all --fstab "$2" && shift 2 && exec "$@"';
  return [
    [program('unshare'), '--mount', '/bin/sh', '-c', script, 'sh', program('mount'), join(dir, 'fstab')],
    [program('setpriv'), `--reuid=${UNPRIVILEGED_ID}`, `--regid=${UNPRIVILEGED_ID}`, '--clear-groups'],
  ].flat();
}
