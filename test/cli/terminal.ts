import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect } from 'vitest';
import { removeFolder } from '../../src/workspace/checkout/folders.ts';
import { FILES, HONEST, STORY } from '../support/doubling.ts';
import type { Forks } from '../support/model/script.ts';
import { type ModelStandIn, startModel } from '../support/model/server.ts';
import { cleanEnv, type Env, PROGRAM } from '../support/program.ts';
import { TOOLCHAINS_DIR } from '../support/toolchains.ts';

/** Starts the built program in a process group of its own, as a shell does. */
export function launch(args: string[], cwd: string, env: Env = {}) {
  const child = spawn(process.execPath, [PROGRAM, ...args], {
    cwd,
    env: { ...cleanEnv(), ...env },
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (chunk) => {
    stderr += chunk;
  });
  const ended = Promise.all([text(child.stdout), once(child, 'close')]).then(([stdout, [code]]) => ({
    code,
    stdout,
    stderr,
    get json() {
      return JSON.parse(stdout);
    },
  }));
  return {
    ended,
    stderr: () => stderr,
    runId: () => /^Run (.+)/m.exec(stderr)?.[1] as string,
    signal: (name: NodeJS.Signals) => process.kill(-(child.pid as number), name),
  };
}

export function writeFiles(root: string, files: Record<string, string | Buffer>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

/** Gives a function that makes folders, which are removed after the file's tests. */
export function useFolders() {
  const made: string[] = [];
  afterAll(() => Promise.all(made.map(removeFolder)));
  return (files: Record<string, string | Buffer> = {}) => {
    const folder = mkdtempSync(join(tmpdir(), 'cli-'));
    made.push(folder);
    writeFiles(folder, files);
    return folder;
  };
}

const GIT_ENV = { ...process.env, GIT_CONFIG_GLOBAL: '/dev/null', GIT_OPTIONAL_LOCKS: '0' };
const COMMITTER = ['-c', 'user.name=Maintainer', '-c', 'user.email=maintainer@example.com'];

export const CONFIG = '.github/sprintwright.yml';
export const QUICK = { [CONFIG]: 'proof: {hunkMinutes: 0}\n' };

/** Each project is a git repository with a Story beside it, and a data folder and a script of its own. */
export function useProjects() {
  const folder = useFolders();
  let model: ModelStandIn;
  let count = 0;
  beforeAll(async () => {
    model = await startModel();
  });
  afterAll(async () => {
    await model.close();
    expect(model.violations).toEqual([]);
  });

  return ({ roles = {} as Forks, files = {}, story = `# Double numbers\n\n${STORY}`, isEmpty = false } = {}) => {
    const name = `project-${++count}-x`;
    const root = folder(isEmpty ? {} : { ...FILES, ...QUICK, [`${name}.txt`]: '', ...files });
    const outside = folder({ 'story.md': story });
    const git = (...args: string[]) =>
      execFileSync('git', [...COMMITTER, ...args], { cwd: root, env: GIT_ENV, encoding: 'utf8', stdio: 'pipe' }).trim();
    const commit = (changes: Record<string, string>) => {
      writeFiles(root, changes);
      git('add', '-A');
      git('commit', '-m', 'Change files');
    };
    git('init', '--initial-branch=main');
    if (!isEmpty) commit({});

    const env = {
      ANTHROPIC_API_KEY: 'a-key-for-the-stand-in',
      ANTHROPIC_BASE_URL: model.url,
      SPRINTWRIGHT_DATA_DIR: join(outside, 'data'),
      SPRINTWRIGHT_TOOLCHAINS_DIR: TOOLCHAINS_DIR,
      SPRINTWRIGHT_RETRY_MS: '5',
    };
    const start = (args: string[], options: { cwd?: string; env?: Env } = {}) =>
      launch(args, options.cwd ?? root, { ...env, ...options.env });
    return {
      root,
      outside,
      env,
      story: join(outside, 'story.md'),
      script: model.script(name, { ...HONEST, ...roles }),
      git,
      commit,
      start,
      cli: (...args: Parameters<typeof start>) => start(...args).ended,
    };
  };
}
