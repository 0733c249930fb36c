import { fileURLToPath } from 'node:url';
import { Problem } from '../../domain/problem.ts';
import { type GitResult, type HostGit, revision } from './host-git.ts';

export interface Remote {
  /** An http(s) URL or a local path. It is read at each use, since a repository can be renamed. */
  url: string;
  /** Called for every fetch and push, because a run outlives a token. */
  token?: () => Promise<string>;
  /** Gives a token of its own to a submodule on the same host, if this repository may read that one. */
  tokenForSubmodule?: (url: URL) => Promise<(() => Promise<string>) | undefined>;
  /** True unless said otherwise: a renamed repository answers with a redirect. */
  followsRedirects?: boolean;
}

const TRANSIENT =
  /error: (5\d\d|429|408)|HTTP (5\d\d|429|408)|Internal Server Error|Could not resolve|Failed to connect|Couldn't connect|Connection (reset|refused)|timed out|too slow|Empty reply|early EOF|unexpected disconnect|Recv failure|transfer closed|cannot lock ref '[^']*': (Unable to create|is at)/i;
const HTTP_REFUSAL = /(error:|HTTP) 4(?!29|08)\d\d/;

export const isLocal = (url: string): boolean => url.startsWith('file://') || !/^[^/]+:/.test(url);

export const folderOf = (local: string): string => (local.startsWith('file://') ? fileURLToPath(local) : local);

export const basicAuthorization = (token: string): string =>
  `Basic ${Buffer.from(`x-access-token:${token}`).toString('base64')}`;

export const withoutLogin = (text: string): string => text.replace(/\/\/[^/@\s]*@/g, '//');

/** The token goes through the environment, to the remote's own origin alone, and is taken out of what git says. */
async function talkTo(git: HostGit, remote: Remote, args: string[]): Promise<GitResult> {
  const token = /^https?:/.test(remote.url) ? await remote.token?.() : undefined;
  const env: Record<string, string> = {
    GIT_ALLOW_PROTOCOL: 'file:http:https:ssh',
    GIT_HTTP_LOW_SPEED_LIMIT: '1',
    GIT_HTTP_LOW_SPEED_TIME: '60',
  };
  if (token) {
    env.GIT_CONFIG_COUNT = '1';
    env.GIT_CONFIG_KEY_0 = `http.${new URL(remote.url).origin}/.extraHeader`;
    env.GIT_CONFIG_VALUE_0 = `Authorization: ${basicAuthorization(token)}`;
  }
  const redirects = remote.followsRedirects === false ? ['-c', 'http.followRedirects=false'] : [];
  const result = await git.run([...redirects, ...args], { env, answers: 'any' });
  const secrets = token ? [basicAuthorization(token).slice('Basic '.length), token] : [];
  const said = `${result.stderr}\n${result.stdout.toString().match(/^!.*/gm)?.join('\n') ?? ''}`;
  const stderr = secrets.reduce((text, secret) => text.replaceAll(secret, '[redacted]'), withoutLogin(said));
  return {
    ...result,
    stderr: stderr
      .replace(/^hint:.*\n?/gm, '')
      .replace(/ +$/gm, '')
      .trim(),
  };
}

export function failureOf({ stderr }: GitResult, what: string, cure: string): Error {
  if (TRANSIENT.test(stderr) && !HTTP_REFUSAL.test(stderr)) return new Error(`${what}: ${stderr}`);
  return new Problem(`${what}:\n${stderr}\n${cure}`);
}

// The operator named this folder, so it is trusted even when another user owns it, as with a Docker volume.
const serviceFlag = (remote: Remote, service: 'upload-pack' | 'receive-pack'): string[] =>
  isLocal(remote.url) ? [`--${service}=git -c 'safe.directory=*' ${service}`] : [];

export async function fetchRefs(
  git: HostGit,
  remote: Remote,
  refspecs: string[],
  more: string[] = [],
): Promise<GitResult> {
  const flags = [
    '--quiet',
    '--prune',
    '--no-tags',
    '--update-shallow',
    '--no-write-fetch-head',
    '--no-auto-gc',
    ...more,
  ];
  return talkTo(git, remote, ['fetch', ...flags, ...serviceFlag(remote, 'upload-pack'), '--', remote.url, ...refspecs]);
}

export async function pushCommit(git: HostGit, remote: Remote, commit: string, branch: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  if ((await git.run(['check-ref-format', ref], { answers: [1] })).exitCode !== 0) {
    throw new Problem(`${JSON.stringify(branch)} is not a valid branch name. Change branchTemplate.`);
  }
  // Resolved first, so that a leading "+" cannot force the push, nor an empty name delete the branch.
  const id = await git.line(['rev-parse', '--verify', `${revision(commit)}^{commit}`]);
  const args = ['push', '--porcelain', ...serviceFlag(remote, 'receive-pack'), '--', remote.url, `${id}:${ref}`];
  const result = await talkTo(git, remote, args);
  if (result.exitCode === 0) return;
  const cure = "Check the branch's newer commits, the repository's rules and the App's permissions.";
  throw failureOf(result, `The push to ${branch} was not accepted`, cure);
}

/** A server refused our token, which a new one may mend. */
export class LoginRefused extends Problem {}
