import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { issuesByToken } from '../../adapters/github/api/token-issues.ts';
import { Problem } from '../../domain/problem.ts';
import { redact } from '../../domain/secrets.ts';
import type { Hunk } from '../../gates/proof/results.ts';
import { fence, prose } from '../../markdown/markdown.ts';
import { missingForModel } from '../../settings/model.ts';
import { dataDirOf, makeDataDir, readLocalEnvironment, sandboxOf } from '../../settings/settings.ts';
import { Request } from '../../workflows/kit/state/source.ts';
import { blocks } from '../../workflows/kit/views/parts.ts';
import { linkedIssuesIn, textOfIssues } from '../../workflows/prove/brief.ts';
import { Prove } from '../../workflows/prove/state.ts';
import { headline } from '../../workflows/sprint/views/proof.ts';
import { removeFolder } from '../../workspace/checkout/folders.ts';
import { checkSandbox } from '../../workspace/sandbox/probe.ts';
import { startRun } from '../local/local.ts';
import { verify } from '../verify.ts';
import { BASE_BRANCH, cloneInto, type Job, type JobResult, readJob, reportTo } from './job.ts';

async function verifyIn(cwd: string): Promise<JobResult> {
  const env = readLocalEnvironment();
  await checkSandbox(sandboxOf(env));
  const lines: string[] = [];
  let untested: Hunk[] = [];
  const holds = await verify({
    ...{ cwd, dataDir: dataDirOf(env), sandbox: sandboxOf(env) },
    print(line) {
      console.log(line);
      if (!line.startsWith('$ ')) lines.push(line);
    },
    onVerified(proof) {
      const survivors = proof.mutants?.filter(({ outcome, startLine }) => outcome === 'survived' && startLine > 0);
      untested = survivors ?? proof.hunks;
    },
  });
  return {
    verdict: holds ? 'proved' : 'failed',
    summary: blocks(`## ${holds ? 'Verified' : 'Not verified'}`, fence(lines.join('\n'), 'text')),
    remarks: lines.filter((line) => /^(FAIL|Not verified|Verified)/.test(line)),
    untested,
  };
}

const plainly = (verdict: JobResult['verdict'], reason: string): JobResult => ({
  ...{ verdict, remarks: [reason], untested: [] },
  summary: blocks(`## Sprintwright: ${verdict === 'none' ? 'No verdict' : 'Not finished'}`, prose(reason)),
});

async function proveIn(cwd: string, { variables, pull }: Job): Promise<JobResult> {
  const isFork = pull.head.repo?.id !== pull.base.repo?.id;
  const whose = isFork ? 'a fork’s' : variables.GITHUB_ACTOR === 'dependabot[bot]' && 'Dependabot’s';
  if (whose && missingForModel(readLocalEnvironment()))
    return plainly('none', `GitHub gives the job of ${whose} pull request no secrets, so no model can be called.`);
  const { GITHUB_API_URL: apiUrl, GITHUB_TOKEN: token, GITHUB_REPOSITORY: repository } = variables;
  const description = { title: pull.title, body: pull.body ?? '', isPull: true };
  const issues = await issuesByToken({ apiUrl, token, repository }, linkedIssuesIn(description.body));
  const request = Request.parse({ workflow: { name: 'prove' }, base: BASE_BRANCH, isFork });
  const { outcome, family } = await startRun(cwd, { request, advice: [] }, textOfIssues(issues) ?? description);
  const { headProof, undecided } = family[1] ? Prove.parse(family[1].state) : {};
  const failures = headProof?.gates.flatMap(({ passed, summary }) => (passed ? [] : summary)) ?? [];
  const reason = undecided?.reason ?? (headProof ? headline(headProof) : outcome.report);
  return {
    verdict: outcome.status === 'done' ? 'proved' : outcome.status === 'stopped' ? 'none' : 'failed',
    summary: outcome.report,
    remarks: [await redact(reason), ...failures],
    untested: headProof?.untested ?? [],
  };
}

/** What `action.yml` runs. False fails the job. */
export async function action(command: 'verify' | 'prove'): Promise<boolean> {
  const job = await readJob();
  const env = readLocalEnvironment();
  await makeDataDir(env);
  const folder = await mkdtemp(join(dataDirOf(env), 'action-'));
  const result = await cloneInto(folder, job)
    .then(() => (command === 'verify' ? verifyIn(folder) : proveIn(folder, job)))
    .catch((error: unknown) => {
      if (error instanceof Problem) return plainly('failed', error.message);
      throw error;
    })
    .finally(() => removeFolder(folder));
  await reportTo(job, result);
  return result.verdict !== 'failed';
}
