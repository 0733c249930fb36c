import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { type Confinement, obstaclesTo } from '../../src/workspace/sandbox/obstacles.ts';
import { PROGRAM } from '../support/program.ts';

/** Each setting is made in a namespace of the test's own. */
test.for([
  ['a read-only /proc/sys', ['--ro-bind', '/proc/sys', '/proc/sys'], /^Parts of \/proc/],
  ['a masked file in /proc', ['--ro-bind', '/dev/null', '/proc/uptime'], /^Parts of \/proc/],
  ['a limit on user namespaces', ['--disable-userns'], /^A limit on namespaces/],
] as const)('the probe names %s, and nothing else', async ([, options, expected]) => {
  const script = `const { checkSandbox } = await import('${join(PROGRAM, '../../workspace/sandbox/probe.js')}');
    await checkSandbox({ mode: 'bubblewrap', hostEnv: process.env, setupEnv: {} }).catch((e) => console.log(e.message));`;
  const asUser = ['--unshare-user', '--uid', '1000', '--gid', '1000', '--dev-bind', '/', '/'];
  const { stdout } = await execa('bwrap', [
    ...asUser,
    ...options,
    process.execPath,
    '--input-type=module',
    '-e',
    script,
  ]);
  expect(stdout.split('\n').slice(1, -1)).toEqual([expect.stringMatching(expected)]);
});

const HOST: Confinement = {
  place: 'host',
  isRoot: false,
  bwrap: '/usr/bin/bwrap',
  maxUserNamespaces: '15000',
  unprivilegedClone: '1',
  appArmorRestricts: false,
  label: 'unconfined',
  hasBwrapProfile: false,
  hasSeccompFilter: false,
  isProcCovered: false,
};
const UBUNTU = { appArmorRestricts: true };
const OURS = { place: 'container', hasSeccompFilter: true, label: 'sprintwright-container (enforce)' } as const;
const DOCKER = { ...OURS, label: 'docker-default (enforce)', isProcCovered: true };
const NO_NAMESPACE = 'bwrap: No permissions to create a new namespace, likely because the kernel does not allow it';
const NO_LOOPBACK = 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted';
const NO_MOUNT = 'bwrap: Failed to make / slave: Permission denied';

test.for<[string, string, Partial<Confinement>, RegExp[]]>([
  ['Ubuntu 24.04', NO_LOOPBACK, UBUNTU, [/profile use user namespaces\. Load ours: sudo cp/]],
  ['the same with our profile', NO_LOOPBACK, { ...UBUNTU, hasBwrapProfile: true }, [/^None of/]],
  [
    'the same with another bubblewrap',
    NO_LOOPBACK,
    { ...UBUNTU, hasBwrapProfile: true, bwrap: '/opt/bwrap' },
    [/before \/opt\/bwrap on PATH\.$/],
  ],
  [
    'an unconfined container on Ubuntu 24.04',
    NO_LOOPBACK,
    { ...UBUNTU, ...OURS, label: 'unconfined' },
    [/not enough.*apparmor=sprintwright-container/],
  ],
  [
    'Docker’s defaults',
    NO_NAMESPACE,
    { ...UBUNTU, ...DOCKER },
    [/seccomp=/, /docker-default.*apparmor=/, /systempaths=/],
  ],
  ['only its AppArmor profile', NO_MOUNT, { ...OURS, label: DOCKER.label }, [/apparmor=/]],
  [
    'a pod’s defaults',
    NO_NAMESPACE,
    { ...DOCKER, place: 'pod', label: 'cri-containerd.apparmor.d (enforce)' },
    [/seccompProfile/, /appArmorProfile/, /procMount/],
  ],
  ['a container with every cure', NO_MOUNT, { ...UBUNTU, ...OURS }, [/^None of/]],
  ['Debian’s switch', NO_NAMESPACE, { ...OURS, unprivilegedClone: '0' }, [/On the host.*userns_clone=1/]],
  ['no user namespaces', 'bwrap: (ENOSPC)', { maxUserNamespaces: '0' }, [/Run: .*max_user_namespaces=/]],
  ['a hardened service', NO_NAMESPACE, { hasSeccompFilter: true }, [/RestrictNamespaces/]],
  ['SELinux', NO_MOUNT, { ...OURS, label: 'system_u:system_r:container_t:s0:c1,c2' }, [/^SELinux/]],
  ['root in a container', 'unshare: unshare failed', { ...DOCKER, isRoot: true }, [/ordinary user/]],
  ['a host that allows everything', NO_NAMESPACE, {}, [/^None of/]],
])('%s gets only the cures that it lacks', ([, cause, found, expected]) => {
  expect(obstaclesTo(cause, { ...HOST, ...found })).toEqual(expected.map((each) => expect.stringMatching(each)));
});
