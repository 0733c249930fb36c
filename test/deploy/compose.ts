import { existsSync } from 'node:fs';
import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';

export const ROOT = resolve(import.meta.dirname, '../..');
export const CONDA = ['create', '--yes', '--quiet', '--override-channels', '--channel', 'conda-forge', '--prefix'];

const PREFIX = join(tmpdir(), 'sprintwright-test-compose');
const COMPOSE = join(PREFIX, 'bin/docker-compose');

export interface Service {
  cap_drop: string[];
  command: string[];
  entrypoint: string[];
  environment: Record<string, string>;
  ports?: { host_ip: string }[];
  read_only: boolean;
  security_opt: string[];
  tmpfs: string[];
  volumes: { source: string; target: string }[];
  working_dir: string;
}

/** The services of a file in deploy/, as Compose checks and merges them. It reads a copy, beside an empty `.env`. */
export async function composeServices(file: string): Promise<Record<string, Service>> {
  if (!existsSync(COMPOSE)) await execa('micromamba', [...CONDA, PREFIX, 'docker-compose']);
  const dir = await mkdtemp(join(tmpdir(), 'compose-'));
  try {
    await cp(join(ROOT, 'deploy'), join(dir, 'deploy'), { recursive: true });
    await writeFile(join(dir, '.env'), '');
    const { stdout } = await execa(COMPOSE, ['--file', join(dir, 'deploy', file), 'config', '--format=json']);
    return JSON.parse(stdout).services;
  } finally {
    await rm(dir, { recursive: true });
  }
}
