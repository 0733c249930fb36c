import { z } from 'zod';
import type { CheckView } from '../../../workflows/kit/views/work.ts';
import { survivorOf } from '../../../workflows/sprint/views/proof.ts';
import { outgoingCheck } from '../publish/outgoing.ts';
import type { Client } from './client.ts';

export const CHECK_NAME = 'Sprintwright';
const ANNOTATIONS_A_REQUEST = 50;

const CheckRun = z.object({
  id: z.int(),
  name: z.string(),
  status: z.string(),
  conclusion: z.string().nullable(),
  app: z.object({ id: z.int(), slug: z.string().optional() }).nullable(),
  output: z.object({
    title: z.string().nullish(),
    summary: z.string().nullish(),
    text: z.string().nullish(),
    annotations_count: z.int().default(0),
  }),
});
export type CheckRun = z.infer<typeof CheckRun>;

export async function checksOn({ octokit, repo }: Client, ref: string): Promise<CheckRun[]> {
  return z.array(CheckRun).parse(await octokit.paginate(octokit.checks.listForRef, { ...repo, ref, per_page: 100 }));
}

export const isOurs = (client: Client, { app }: CheckRun): boolean => app?.id === client.app.settings.appId;

export const ourChecksOn = async (client: Client, ref: string): Promise<CheckRun[]> =>
  (await checksOn(client, ref)).filter((run) => isOurs(client, run));

export async function ensureCheck(client: Client, check: CheckView): Promise<void> {
  const { octokit, repo } = client;
  const { name = CHECK_NAME } = check;
  const latest = (await ourChecksOn(client, check.head)).find((run) => run.name === name);
  // GitHub does not reopen a completed check. A new one of the same name takes its place.
  const found = latest?.conclusion && latest.conclusion !== check.conclusion ? undefined : latest;
  const output = {
    title: check.title,
    summary: await outgoingCheck(check.summary),
    text: await outgoingCheck(check.text),
  };
  const state = check.conclusion
    ? ({ status: 'completed', conclusion: check.conclusion } as const)
    : ({ status: 'in_progress' } as const);
  // GitHub appends annotations, so those that it has are not sent again.
  const annotations = await Promise.all(
    check.untested.slice(found?.output.annotations_count ?? 0).map(async (hunk) => ({
      path: hunk.path,
      start_line: hunk.startLine,
      end_line: hunk.endLine,
      annotation_level: 'notice' as const,
      title: 'Not proved',
      // It quotes code, and has a limit of its own.
      message: await outgoingCheck(survivorOf(hunk)),
    })),
  );
  const page = () => ({
    ...repo,
    ...state,
    output: { ...output, annotations: annotations.splice(0, ANNOTATIONS_A_REQUEST) },
  });

  let id = found?.id;
  do {
    if (id) await octokit.checks.update({ ...page(), check_run_id: id });
    else id = CheckRun.parse((await octokit.checks.create({ ...page(), name, head_sha: check.head })).data).id;
  } while (annotations.length > 0);
}
