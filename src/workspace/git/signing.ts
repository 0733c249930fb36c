import { Problem } from '../../domain/problem.ts';
import { identityEnv, type Repository } from './repository.ts';

export interface SigningKey {
  /** An SSH private key, without a passphrase. */
  path: string;
  /** The account that has the key as a signing key. */
  author: { name: string; email: string };
}

/** A signed copy of a commit. */
export async function signedWith(repository: Repository, commit: string, key: SigningKey): Promise<string> {
  const [message, parents, date] = await Promise.all([
    repository.messageOf(commit),
    repository.parentsOf(commit),
    repository.git.line(['log', '-1', '--format=%cI', commit]),
  ]);
  const env = identityEnv(key.author, date);
  const signing = ['-c', 'gpg.format=ssh', '-c', `user.signingKey=${key.path}`, 'commit-tree', '-S'];
  const args = [...signing, ...parents.flatMap((parent) => ['-p', parent]), `${commit}^{tree}`];
  const { exitCode, stdout, stderr } = await repository.git.run(args, { env, input: message, answers: 'any' });
  if (exitCode !== 0)
    throw new Problem(`The commit could not be signed: ${stderr}\nThe operator should check SPRINTWRIGHT_SIGNING_KEY.`);
  return stdout.toString().trim();
}
