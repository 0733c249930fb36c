import { Problem } from '../../domain/problem.ts';
import { readSprintRecord, sprintPath } from '../../domain/records/sprint-record.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { code, codes } from '../runtime/words.ts';
import { ProofRecord } from './record.ts';

const SPRINTS = '.agent-core/sprints';

const isOurs = (path: string): boolean => path.startsWith('.agent-core/');
const byNumber = new Intl.Collator('en', { numeric: true }).compare;

/** The record that was written last. With `-c`, a merge counts as writing only what none of its parents has. */
async function latestRecord(repository: Repository, head: string): Promise<string | undefined> {
  const flags = ['--topo-order', '-c', '--no-renames', '--name-only', '--format=%x00'];
  const log = await repository.git.line(['log', ...flags, head, '--', SPRINTS]);
  const present = new Set((await repository.listFiles(head, SPRINTS)).filter((path) => path.endsWith('.json')));
  const byCommit = log.split('\0').map((names) => names.split('\n').filter((path) => present.has(path)));
  return byCommit
    .find((paths) => paths.length > 0)
    ?.sort(byNumber)
    .at(-1);
}

/** The proof in the record of `sprint`, or in the record that `head` adds. */
export async function proofAt(
  repository: Repository,
  head: string,
  sprint?: string,
): Promise<{ path: string; proof: ProofRecord }> {
  const path = sprint ? sprintPath(sprint.toUpperCase()) : await latestRecord(repository, head);
  const text = path && (await repository.readText(head, path));
  if (!path || text === undefined) {
    const what = path ? code(path) : `sprint record in ${code(SPRINTS)}`;
    throw new Problem(`HEAD has no ${what}. Check out the head of a pull request that Sprintwright made.`);
  }
  const record = readSprintRecord(text, path);
  if (record.verdict !== 'PASS') {
    throw new Problem(`${path} is ${record.verdict}: the sprint did not finish, so it proves nothing yet.`);
  }
  if (record.proof === undefined) throw new Problem(`${path} holds no proof. Sprintwright did not write it.`);
  const parsed = ProofRecord.safeParse(record.proof);
  if (!parsed.success) {
    const [{ path: key = [], message = '' } = {}] = parsed.error.issues;
    const cure = key[0] === 'version' ? 'Upgrade Sprintwright.' : 'Restore the record as Sprintwright wrote it.';
    throw new Problem(`${path} cannot be read: ${['proof', ...key].join('.')} is wrong (${message}). ${cure}`);
  }
  if (parsed.data.tier !== record.tier) {
    throw new Problem(`${path} is of a ${record.tier} sprint, but its proof is for ${parsed.data.tier}.`);
  }
  return { path, proof: parsed.data };
}

/** Refuses a head that is not the proved tree on the proof's base. */
export async function requireProvedHead(repository: Repository, head: string, proof: ProofRecord): Promise<void> {
  const { base } = proof;
  if (!(await repository.resolve(base)) || !(await repository.isAncestor(base, head))) {
    const isShallow = (await repository.git.line(['rev-parse', '--is-shallow-repository'])) === 'true';
    throw new Problem(
      isShallow
        ? `This clone is shallow and lacks the proof's base, ${base}. Run \`git fetch --unshallow\`, or give actions/checkout \`fetch-depth: 0\`.`
        : `The proof's base, ${base}, is not an ancestor of HEAD. A branch that was rebased must be proved again.`,
    );
  }
  const records = (await repository.changes(base, head)).map(({ path }) => path).filter(isOurs);
  const tree = await repository.overlay(head, base, records);
  if (tree === proof.tree) return;
  const known = (await repository.has(proof.tree)) ? await repository.changes(proof.tree, tree) : [];
  const differences = known.length ? ` It differs in ${codes(known.map(({ path }) => path))}.` : '';
  throw new Problem(
    `HEAD is not the tree that was proved (${proof.tree}).${differences} Check out the pull request's own head, not a merge of it; a later change must be proved again.`,
  );
}
