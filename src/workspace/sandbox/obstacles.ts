import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { isRoot } from './host-view.ts';
import type { HostEnv } from './settings.ts';
import { findProgram, pathEntries } from './toolchains.ts';

/** What the kernel says of this process, as far as it bears on making a sandbox. A setting that it lacks is empty. */
export interface Confinement {
  place: 'host' | 'container' | 'pod';
  isRoot: boolean;
  bwrap: string;
  maxUserNamespaces: string;
  unprivilegedClone: string;
  appArmorRestricts: boolean;
  /** The AppArmor profile and its mode, or the SELinux context. */
  label: string;
  hasBwrapProfile: boolean;
  hasSeccompFilter: boolean;
  isProcCovered: boolean;
}

const BWRAP_PROFILE = fileURLToPath(new URL('../../../deploy/apparmor/sprintwright-bwrap', import.meta.url));
const PROFILED_BWRAP = '/usr/bin/bwrap';

/** Which of these files exist, and who may read them, differs from kernel to kernel. */
function orEmpty(read: () => string): string {
  try {
    return read().replaceAll('\0', '').trim();
  } catch {
    return '';
  }
}

export function readConfinement(hostEnv: HostEnv): Confinement {
  const proc = (path: string): string => orEmpty(() => readFileSync(`/proc/${path}`, 'utf8'));
  const profiles = orEmpty(() => readdirSync('/sys/kernel/security/apparmor/policy/profiles').join('\n'));
  const isContainer = existsSync('/.dockerenv') || existsSync('/run/.containerenv');
  return {
    place: hostEnv.KUBERNETES_SERVICE_HOST ? 'pod' : isContainer ? 'container' : 'host',
    isRoot: isRoot(),
    bwrap: orEmpty(() => realpathSync(findProgram('bwrap', pathEntries(hostEnv)) ?? PROFILED_BWRAP)),
    maxUserNamespaces: proc('sys/user/max_user_namespaces'),
    unprivilegedClone: proc('sys/kernel/unprivileged_userns_clone'),
    appArmorRestricts: proc('sys/kernel/apparmor_restrict_unprivileged_userns') === '1',
    label: proc('self/attr/apparmor/current') || proc('self/attr/current'),
    hasBwrapProfile: /^sprintwright-bwrap\./m.test(profiles),
    hasSeccompFilter: /^Seccomp:\s*2/m.test(proc('self/status')),
    // The kernel gives a new /proc only to a process that sees all of the old one, but for its empty mount points.
    isProcCovered: /^\S+ \/proc\/(?!sys\/fs\/binfmt_misc |fs\/nfsd )/m.test(proc('self/mounts')),
  };
}

const CURES = {
  seccomp: {
    host: 'Run the systemd service without RestrictNamespaces and SystemCallFilter.',
    container: 'Start the container with --security-opt seccomp=deploy/seccomp.json.',
    pod: 'Put deploy/seccomp.json on the node, and name it as the seccompProfile.',
  },
  appArmor: {
    host: 'Let that profile use userns, mount and pivot_root.',
    container:
      'On the host, load deploy/apparmor/sprintwright-container, and start the container with --security-opt apparmor=sprintwright-container.',
    pod: 'Load deploy/apparmor/sprintwright-container on the node, and name it as the appArmorProfile.',
  },
  proc: {
    host: 'Run the systemd service without ProtectKernelTunables, ProtectKernelLogs and ProtectHostname.',
    container: 'Start the container with --security-opt systempaths=unconfined, or with Podman unmask=ALL.',
    pod: 'Give the pod hostUsers: false, and the container procMount: Unmasked.',
  },
};

function fromKernelSettings(cause: string, { place, maxUserNamespaces, unprivilegedClone }: Confinement): string[] {
  const run = place === 'host' ? 'Run' : 'On the host, run';
  if (unprivilegedClone === '0') {
    return [`Only root may make user namespaces. ${run}: sudo sysctl kernel.unprivileged_userns_clone=1`];
  }
  if (maxUserNamespaces === '0') {
    return [`User namespaces are turned off. ${run}: sudo sysctl user.max_user_namespaces=15000`];
  }
  if (/ENOSPC|namespace.*No space left/.test(cause)) {
    return [`A limit on namespaces is used up, here or in an outer namespace. ${run} \`sysctl user\`, and raise it.`];
  }
  return /kernel does not support user namespaces/.test(cause) ? ['Use a kernel that has CONFIG_USER_NS.'] : [];
}

function fromSecurityModule(cause: string, found: Confinement): string[] {
  const { place, label, bwrap } = found;
  const isDenied = cause.includes('Permission denied');
  const profile = /^(.*) \(enforce\)$/.exec(label)?.[1];
  if (
    profile &&
    profile !== 'sprintwright-container' &&
    (isDenied || /^(docker|containers)-default|^cri-/.test(profile))
  ) {
    return [`The AppArmor profile ${profile} forbids a sandbox. ${CURES.appArmor[place]}`];
  }
  if (isDenied && label.includes(':container_t:')) {
    return [
      'SELinux forbids the mounts of a sandbox to the type container_t. Give the container a type that may mount.',
    ];
  }
  if (label !== 'unconfined' || !found.appArmorRestricts) return [];
  const reason = 'The host lets only programs with an AppArmor profile use user namespaces.';
  if (place !== 'host') return [`${reason} Being unconfined is not enough. ${CURES.appArmor[place]}`];
  const steps = [
    bwrap !== PROFILED_BWRAP && `Ours is for ${PROFILED_BWRAP}, so install that and put it before ${bwrap} on PATH.`,
    !found.hasBwrapProfile &&
      `Load ours: sudo cp ${BWRAP_PROFILE} /etc/apparmor.d/ && sudo apparmor_parser -r /etc/apparmor.d/sprintwright-bwrap`,
  ].filter(Boolean);
  return steps.length > 0 ? [[reason, ...steps].join(' ')] : [];
}

/** What bubblewrap says when a filter refuses a call that it needs. */
const FILTERED =
  /No permissions to creat|(new namespace|pivot_root|hostname|make \/ slave|mount tmpfs).*(not permitted|not implemented)/i;

/** Each reason why bubblewrap failed with `cause`, and its cure. A cure is given only where `found` shows it to be missing. */
export function obstaclesTo(cause: string, found: Confinement): string[] {
  if (cause.includes('is not on PATH')) return [];
  if (cause.includes('Unknown option')) return ['Install bubblewrap 0.8 or later.'];
  if (found.isRoot && /unshare:|mount:/.test(cause)) return ['Root may not mount here. Run as an ordinary user.'];
  const settings = fromKernelSettings(cause, found);
  const isFiltered = found.hasSeccompFilter && settings.length === 0 && FILTERED.test(cause);
  const obstacles = [
    ...settings,
    ...(isFiltered ? [`A seccomp filter refuses calls that a sandbox needs. ${CURES.seccomp[found.place]}`] : []),
    ...fromSecurityModule(cause, found),
    ...(found.isProcCovered ? [`Parts of /proc are covered or read-only. ${CURES.proc[found.place]}`] : []),
  ];
  if (obstacles.length > 0) return obstacles;
  return [
    'None of the settings that are known to cause this is in force. The kernel’s log (dmesg) may say what refused.',
  ];
}
