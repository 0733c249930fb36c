import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { REFUSED_CALLS } from '../../src/workspace/sandbox/system-calls.ts';
import { useFolders } from '../cli/terminal.ts';
import { composeServices, ROOT } from './compose.ts';

const folder = useFolders();
const read = (path: string) => readFileSync(join(ROOT, 'deploy', path), 'utf8');

test('Compose accepts both files, and only a service with a sandbox gets our profiles', async () => {
  const { app, worker } = await composeServices('compose.yml');
  const { app: desktop } = await composeServices('desktop.yml');
  const profile = /^profile (\S+)/m.exec(read('apparmor/sprintwright-container'))[1];
  const options = ['no-new-privileges', 'seccomp=./seccomp.json', `apparmor=${profile}`, 'systempaths=unconfined'];
  expect([app, worker, desktop].map((service) => service.security_opt)).toEqual([[options[0]], options, options]);
  for (const service of [app, worker, desktop]) expect(service).toMatchObject({ cap_drop: ['ALL'], read_only: true });
  for (const { environment } of [app, worker]) expect(environment.SPRINTWRIGHT_REDIS_URL).toBe('redis://redis:6379');
  for (const { ports } of [app, desktop]) expect(ports).toMatchObject([{ host_ip: '127.0.0.1' }]);
  const kept = desktop.volumes.map(({ target }) => target);
  expect(kept).toEqual([desktop.working_dir, desktop.environment.SPRINTWRIGHT_DATA_DIR]);
});

test('the container’s seccomp profile allows no call that a sandbox is refused', () => {
  const { defaultAction, syscalls } = JSON.parse(read('seccomp.json'));
  expect(defaultAction).toBe('SCMP_ACT_ERRNO');
  expect(syscalls.flatMap(({ names }) => names).filter((name) => name in REFUSED_CALLS)).toEqual([]);
});

test('the Kubernetes manifests fit the schema of 1.33, which a misspelt field does not', async () => {
  const venv = join(tmpdir(), 'sprintwright-test-kubernetes');
  const program = join(venv, 'bin/kubernetes-validate');
  if (!existsSync(program)) {
    await execa('python3', ['-m', 'venv', venv]);
    await execa(join(venv, 'bin/pip'), ['install', '--no-compile', 'kubernetes-validate==1.37.0']);
  }
  const validate = (...paths: string[]) =>
    execa(program, ['--strict', '--kubernetes-version=1.33', ...paths], { reject: false, all: true });
  const { resources } = parse(read('kubernetes/kustomization.yml'));
  const { all, failed } = await validate(...resources.map((name) => join(ROOT, 'deploy/kubernetes', name)));
  expect([failed, all.match(/passed for resource/g)?.length], all).toEqual([false, 3]);

  const wrong = join(folder(), 'worker.yml');
  writeFileSync(wrong, read('kubernetes/worker.yml').replace('procMount', 'procMounts'));
  expect(await validate(wrong)).toMatchObject({ failed: true, all: expect.stringContaining('procMounts') });
});
