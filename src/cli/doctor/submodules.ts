import type { App } from '../../adapters/github/api/app.ts';
import { orGone, statusOf } from '../../adapters/github/api/refusals.ts';
import { isPrivate } from '../../adapters/github/api/submodules.ts';
import type { RepoRef } from '../../adapters/github/repo-ref.ts';
import { Problem } from '../../domain/problem.ts';
import type { Check } from './finding.ts';

async function locate(app: App, fullName: string): Promise<RepoRef> {
  const [owner = '', repo = ''] = fullName.split('/');
  const place = await app
    .locate(owner, repo)
    .catch((error: unknown) => (statusOf(error) === 422 ? undefined : orGone(error)));
  if (place) return place;
  throw new Problem(`The App cannot read ${fullName}, of SPRINTWRIGHT_SUBMODULES. Add it to the App’s installation.`);
}

export async function checkSubmodules(app: App): ReturnType<Check> {
  const lent = app.settings.submodules ?? {};
  const libraries = [...new Set(Object.values(lent).flat())];
  if (libraries.length === 0) return 'Public ones work. A private one must be named in SPRINTWRIGHT_SUBMODULES.';
  for (const name of libraries) await locate(app, name);
  for (const name of Object.keys(lent).filter((key) => !key.endsWith('/*'))) {
    if (await isPrivate(app.clientFor(await locate(app, name)))) continue;
    return { warning: `${name} is public, so it gets no private submodule. Set \`update = none\` in its .gitmodules.` };
  }
  return `The App can read ${libraries.join(', ')}.`;
}
