import { z } from 'zod';
import { Problem } from '../../../domain/problem.ts';
import { redact } from '../../../domain/secrets.ts';
import { cut, inCode, oneLine } from '../../../domain/text/text.ts';
import type { IssueDraft } from '../../../workflows/kit/host.ts';
import type { Client } from '../api/client.ts';
import { hasMarker, markedBody } from '../api/comments.ts';
import { orGone, statusOf } from '../api/refusals.ts';
import { RestIssue } from '../source.ts';

const Filed = RestIssue.extend({ html_url: z.string() });

const TITLE_CHARS = 200;

/** A client's tokens are good for its own repository alone. */
export async function clientOf(client: Client, repository: string | undefined): Promise<Client> {
  const [owner = '', repo = ''] = repository?.split('/') ?? [];
  const { app, place } = client;
  if (!repository || repository.toLowerCase() === `${place.owner}/${place.repo}`.toLowerCase()) return client;
  const found = (await app.serves(owner)) && (await app.locate(owner, repo).catch(orGone));
  if (found) return app.clientFor(found);
  throw new Problem(
    `No issue can be filed in ${inCode(repository)}: the App is not installed there, or does not serve its owner. Install it there, or name another repository.`,
  );
}

/** A closed one counts, so that what a person has dismissed is not filed again. */
export async function ensureIssue(client: Client, draft: IssueDraft): Promise<{ number: number; url: string }> {
  const { octokit, repo } = client;
  const login = await client.app.login();
  const ours = await octokit.paginate(octokit.issues.listForRepo, {
    ...repo,
    creator: login,
    state: 'all',
    per_page: 100,
  });
  const create = async (): Promise<z.infer<typeof Filed>> => {
    const title = cut(oneLine(await redact(draft.title)), TITLE_CHARS);
    const issue = { ...repo, title, body: await markedBody(draft.key, draft.body), labels: draft.labels };
    const reply = await octokit.issues.create(issue).catch((error: unknown) => {
      if (statusOf(error) !== 410) throw error;
      throw new Problem(`${inCode(`${repo.owner}/${repo.repo}`)} has issues turned off. Turn them on in its settings.`);
    });
    return Filed.parse(reply.data);
  };
  const earlier = z
    .array(Filed)
    .parse(ours)
    .findLast((issue) => hasMarker(issue, login, draft.key));
  const { number, html_url: url } = earlier ?? (await create());
  return { number, url };
}
