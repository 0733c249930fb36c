import { existsSync } from 'node:fs';
import { appendFile, mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { Problem } from '../../domain/problem.ts';

export interface GitOptions {
  input?: string | Buffer;
  env?: Record<string, string>;
  /** Exit codes that are answers, not failures. */
  answers?: number[] | 'any';
  timeoutSeconds?: number;
}

export interface GitResult {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

const INHERITED_AND_UNWANTED = `ALTERNATE_OBJECT_DIRECTORIES ATTR_SOURCE COMMON_DIR CONFIG CONFIG_COUNT CONFIG_PARAMETERS
  CURL_VERBOSE DEFAULT_HASH DIFF_OPTS EXTERNAL_DIFF GLOB_PATHSPECS GRAFT_FILE ICASE_PATHSPECS INDEX_FILE NAMESPACE
  NOGLOB_PATHSPECS OBJECT_DIRECTORY PREFIX QUARANTINE_PATH SHALLOW_FILE TRACE TRACE2 TRACE2_EVENT TRACE_CURL WORK_TREE`;

const ENVIRONMENT = {
  ...Object.fromEntries(INHERITED_AND_UNWANTED.split(/\s+/).map((name) => [`GIT_${name}`, undefined])),
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_ATTR_NOSYSTEM: '1',
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_LITERAL_PATHSPECS: '1',
  GIT_TERMINAL_PROMPT: '0',
  GIT_ASKPASS: '',
  LC_ALL: 'C',
};

/** Git on the host, for bare repositories that only our code writes. It reads no configuration but theirs. */
export class HostGit {
  readonly dir: string;

  constructor(dir: string) {
    this.dir = dir;
  }

  async run(args: string[], options: GitOptions = {}): Promise<GitResult> {
    const { input = '', answers = [], timeoutSeconds = 900 } = options;
    const env = { ...ENVIRONMENT, GIT_DIR: this.dir, ...options.env };
    const result = await execa('git', args, {
      cwd: this.dir,
      env,
      input,
      timeout: timeoutSeconds * 1000,
      encoding: 'buffer',
      maxBuffer: 2 ** 30,
      stripFinalNewline: false,
      reject: false,
    });
    const { exitCode, code } = result;
    if (code === 'ENOENT') throw new Problem(`Cannot run git in ${this.dir}. Install git and put it on PATH.`);
    // Execa's own message has the arguments, where a URL may hold a login.
    if (result.timedOut) throw new Error(`git ${args[0]} timed out`);
    if (result.isMaxBuffer) throw new Error(`git ${args[0]} wrote more than 1 GiB`);
    if (exitCode === undefined) throw new Error(`git ${args[0]} was ended by ${result.signal ?? code}`);
    const [stdout, stderr] = [Buffer.from(result.stdout), Buffer.from(result.stderr).toString().trim()];
    if (exitCode === 0 || answers === 'any' || answers.includes(exitCode)) return { exitCode, stdout, stderr };
    throw new Error(`git ${args[0]} failed: ${stderr}`);
  }

  async bytes(args: string[], options?: GitOptions): Promise<Buffer> {
    return (await this.run(args, options)).stdout;
  }

  async line(args: string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().trim();
  }
}

export const isRevision = (text: string): boolean => /^[^-\s\0][^\n\0]*$/.test(text);

/** Keeps a name that came from outside from being read as an option, or as a second line of input. */
export function revision(text: string): string {
  if (!isRevision(text)) throw new Problem(`${JSON.stringify(text)} is not a git revision. Name a branch or a commit.`);
  return text;
}

// Most of our commits have no ref, so git must never collect garbage by itself.
const CONFIG = `[core]
  hooksPath = /dev/null
  attributesFile = /dev/null
[gc]
  auto = 0
  pruneExpire = never
[maintenance]
  auto = false
`;

const MAX_LOOSE_OBJECTS = 5000;
const MAX_PACKS = 50;

/** Made aside and renamed into place, so that processes which race to make it all get a whole one. */
export async function openBare(dir: string): Promise<HostGit> {
  if (!existsSync(join(dir, 'HEAD'))) {
    await mkdir(dirname(dir), { recursive: true });
    const draft = await mkdtemp(`${dir}.new-`);
    try {
      await new HostGit(draft).run(['init', '--quiet', '--bare', '--template=']);
      await appendFile(join(draft, 'config'), CONFIG);
      await mkdir(join(draft, 'info'));
      await writeFile(join(draft, 'info/attributes'), '* !diff\n');
      await rename(draft, dir);
    } catch (error) {
      await rm(draft, { recursive: true, force: true });
      if (!existsSync(join(dir, 'HEAD'))) throw error;
    }
  }
  return new HostGit(dir);
}

export async function repackIfScattered(git: HostGit): Promise<void> {
  const counts = await git.line(['count-objects', '-v']);
  const count = (name: string): number => Number(new RegExp(`^${name}: (\\d+)`, 'm').exec(counts)?.[1]);
  if (count('count') > MAX_LOOSE_OBJECTS || count('packs') > MAX_PACKS) {
    await git.run(['repack', '-a', '-d', '-q', '--keep-unreachable', '--no-write-bitmap-index']);
  }
}
