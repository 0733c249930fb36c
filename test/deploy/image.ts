import { existsSync } from 'node:fs';
import { cp, mkdir, rename, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { CONDA, ROOT } from './compose.ts';

export const IMAGE = 'localhost/sprintwright';

/** Kept between runs, so that only the layers that changed are built again. */
const KEPT = join(tmpdir(), 'sprintwright-test-image');
const TOOLS = join(KEPT, 'tools');
const STORE = ['--root', join(KEPT, 'store'), '--runroot', join(KEPT, 'run'), '--storage-driver', 'overlay'];
const CAS = '/usr/local/share/ca-certificates';

// Both programs would raise these limits, which not every machine allows.
export const LIMITS = ['--ulimit=nofile=8192:8192', '--ulimit=nproc=8192:8192'];
const tool = execa({
  env: {
    PATH: `${process.env.PATH}:${TOOLS}/bin`,
    PODMAN_IGNORE_CGROUPSV1_WARNING: '1',
    CONTAINERS_HELPER_BINARY_DIR: join(TOOLS, 'lib/podman'),
  },
});
const POLICY = ['--signature-policy', join(TOOLS, 'etc/containers/policy.json')];
const buildah = (...args: string[]) => tool(`${TOOLS}/bin/buildah`, [...STORE, ...args]);
export const podman = (...args: string[]) =>
  tool(
    `${TOOLS}/bin/podman`,
    [
      ...STORE,
      '--runtime',
      `${TOOLS}/bin/runc`,
      '--conmon',
      `${TOOLS}/bin/conmon`,
      '--cgroup-manager=cgroupfs',
      ...args,
    ],
    { reject: false, all: true },
  );

/** Debian 13 with Node 24, micromamba and this machine's CAs. It stands in for both images from Docker Hub. */
async function makeBase(): Promise<void> {
  const root = join(KEPT, 'debian');
  if (!existsSync(root)) {
    await rm(`${root}.new`, { recursive: true, force: true });
    await execa('debootstrap', ['--variant=minbase', 'trixie', `${root}.new`]);
    await rename(`${root}.new`, root);
  }
  const { stdout: container } = await buildah('from', ...POLICY, ...LIMITS, 'scratch');
  const { stdout: micromamba } = await execa('which', ['micromamba']);
  await cp(micromamba, join(root, 'usr/bin/micromamba'), { dereference: true });
  await cp('/etc/ssl/certs/ca-certificates.crt', join(root, 'etc/ssl/certs/ca-certificates.crt'));
  if (existsSync(CAS)) await cp(CAS, join(root, CAS), { recursive: true });
  await buildah('add', '--quiet', container, root, '/');
  const env = [
    'PATH=/usr/local/bin:/opt/node/bin:/usr/sbin:/usr/bin',
    ...['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE'].map((name) => `${name}=/etc/ssl/certs/ca-certificates.crt`),
  ];
  await buildah('config', ...env.flatMap((line) => ['--env', line]), container);
  const install = `micromamba --root-prefix /tmp/mamba ${CONDA.join(' ')} /opt/node --ssl-verify $SSL_CERT_FILE nodejs=24`;
  const script = `useradd --create-home --uid 1000 node && ${install} && rm -r /tmp/mamba`;
  await buildah('run', '--isolation=chroot', container, 'sh', '-c', script);
  await buildah('commit', ...POLICY, '--rm', container, 'localhost/base');
}

/** Builds the Dockerfile as it is, with no image registry. It needs root, debootstrap and micromamba. */
export async function buildImage(): Promise<void> {
  await mkdir(KEPT, { recursive: true });
  if (!existsSync(join(TOOLS, 'bin/podman'))) await execa('micromamba', [...CONDA, TOOLS, 'buildah', 'podman']);
  if ((await podman('image', 'exists', 'localhost/base')).failed) await makeBase();
  const bases = ['BASE', 'MICROMAMBA'].flatMap((name) => ['--build-arg', `${name}=localhost/base`]);
  await buildah(
    'build',
    ...POLICY,
    '--isolation=chroot',
    '--format=docker',
    '--layers',
    '--jobs=2',
    ...LIMITS,
    ...bases,
    '--tag',
    IMAGE,
    ROOT,
  );
}
