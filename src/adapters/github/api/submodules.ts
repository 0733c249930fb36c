import { z } from 'zod';
import { Problem } from '../../../domain/problem.ts';
import type { Remote } from '../../../workspace/git/remote.ts';
import type { App } from './app.ts';
import type { Client } from './client.ts';
import { statusOf } from './refusals.ts';

const Reached = z.object({ repositories: z.array(z.object({ id: z.int(), private: z.boolean() })) });
const Token = z.object({ token: z.string() });

export async function isPrivate({ octokit, place }: Client): Promise<boolean> {
  const { repositories } = Reached.parse((await octokit.apps.listReposAccessibleToInstallation()).data);
  return repositories.some((each) => each.id === place.id && each.private);
}

/** Good for reading the files of this one repository. */
async function readingToken(app: App, installation: number, fullName: string): Promise<string> {
  const { apps } = (await app.probot.auth()).rest;
  const scope = { repositories: fullName.split('/').slice(1), permissions: { contents: 'read' as const } };
  const reply = await apps
    .createInstallationAccessToken({ installation_id: installation, ...scope, request: { retries: 0 } })
    .catch((error: unknown) => {
      if (statusOf(error) !== 422) throw error;
      throw new Problem(
        `The App cannot read the submodule ${fullName}. Add that repository to the App’s installation.`,
      );
    });
  return Token.parse(reply.data).token;
}

/**
 * A run shows a submodule's code to all who can read the repository, and whoever writes .gitmodules chooses it. So
 * only the operator lends one, and never to a public repository, which a private one may have become.
 */
export const submoduleTokens =
  (app: App, client: Client): NonNullable<Remote['tokenForSubmodule']> =>
  async (url) => {
    const wanted = url.pathname.replace(/^\/|(\.git)?\/*$/g, '').toLowerCase();
    const { owner, repo } = client.repo;
    const borrowers = [`${owner}/${repo}`, `${owner}/*`].map((key) => key.toLowerCase());
    const name = Object.entries(app.settings.submodules ?? {})
      .flatMap(([to, names]) => (borrowers.includes(to.toLowerCase()) ? names : []))
      .find((each) => each.toLowerCase() === wanted);
    if (!name || !(await client.persist(() => isPrivate(client)))) return undefined;
    // It serves one checkout.
    let token: Promise<string> | undefined;
    return () => {
      token ??= client.persist(() => readingToken(app, client.place.installation, name));
      return token;
    };
  };
