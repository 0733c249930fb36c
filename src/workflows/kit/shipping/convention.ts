import { COMMITLINT_FILES, commitlintConvention } from '../../../domain/conventions/commitlint.ts';
import { combined } from '../../../domain/conventions/convention.ts';
import { habitsIn, type PastCommit, scopeFor } from '../../../domain/conventions/history.ts';
import { SEMANTIC_FILE, semanticConvention } from '../../../domain/conventions/semantic.ts';
import type { Repository } from '../../../workspace/git/repository.ts';
import type { Work } from '../state/work.ts';
import type { Style } from '../views/commit.ts';
import { RECORDS } from './records.ts';

const COMMITS_READ = 100;

/** People's commits, newest first. Ours and other bots' would only teach us our own habits. */
async function historyAt({ git }: Repository, commit: string, withPaths: boolean): Promise<PastCommit[]> {
  const format = '--format=%x00%an%n%(trailers:key=Sprint,separator=%x20)%n%s';
  const paths = withPaths ? ['--name-only', '--no-renames'] : [];
  const log = await git.line(['log', '--no-merges', `--max-count=${COMMITS_READ}`, format, ...paths, commit, '--']);
  return log.split('\0').flatMap((entry) => {
    const [author = '', sprint, subject, ...files] = entry.split('\n');
    return subject && !sprint && !author.endsWith('[bot]') ? { subject, paths: files.filter(Boolean) } : [];
  });
}

/** How to word the title and commits of `tree`. It is read from the base, so that no role can change the rules. */
export async function styleFor(repository: Repository, work: Work, tree: string): Promise<Style> {
  const base = work.base.commit;
  const workflowPaths = await repository.listFiles(base, '.github/workflows');
  const files = await repository.readTexts(base, [...COMMITLINT_FILES, SEMANTIC_FILE, ...workflowPaths]);
  const workflows = workflowPaths.flatMap((path) => files.get(path) ?? []);
  const convention = combined(
    habitsIn((await historyAt(repository, base, false)).map(({ subject }) => subject)),
    commitlintConvention(
      files,
      workflows.some((text) => text.includes('commitlint-github-action')),
    ),
    semanticConvention(files.get(SEMANTIC_FILE), workflows),
    work.statedRules,
  );
  if (!convention.needsScope) return { convention };
  const paths = (await repository.changedPaths(base, tree)).filter((path) => !path.startsWith(`${RECORDS}/`));
  return { convention, scope: scopeFor(convention, paths, await historyAt(repository, base, true)) };
}
