import { join } from 'node:path';
import { pino } from 'pino';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { App } from '../../src/adapters/github/api/app.ts';
import { ensurePullRequest } from '../../src/adapters/github/api/pulls.ts';
import { gitHubHost } from '../../src/adapters/github/host.ts';
import { checkPermissions } from '../../src/adapters/github/registration.ts';
import { FileStore } from '../../src/adapters/local/file-store.ts';
import { checkSubmodules } from '../../src/cli/doctor/submodules.ts';
import type { Run } from '../../src/engine/run.ts';
import { appSettingsOf } from '../../src/settings/credentials.ts';
import { Environment } from '../../src/settings/settings.ts';
import { Mirrors } from '../../src/workspace/git/mirrors.ts';
import { useFolders } from '../cli/terminal.ts';
import { sh } from '../sandbox/support.ts';
import { oidOf, pointerTo } from '../support/github/lfs.ts';
import type { Repository } from '../support/github/repository.ts';
import { startGitHub } from '../support/github/server.ts';
import { envFor } from '../support/stage.ts';
import { NO_PREPARATION, sandboxSettings } from '../support/workspace.ts';

const folder = useFolders();
const github = await startGitHub();
afterAll(async () => {
  await github.close();
  expect(github.violations).toEqual([]);
});

function appWith(lent?: object, server = github) {
  const env = Environment.parse({ ...envFor(server, server.url, ''), SPRINTWRIGHT_SUBMODULES: JSON.stringify(lent) });
  return new App(appSettingsOf(env, { webhooks: false, model: false }), pino({ level: 'silent' }));
}

const placeOf = ({ installationId, id, owner, name, cloneUrl }: Repository) => ({
  installation: installationId,
  id,
  owner,
  repo: name,
  cloneUrl,
});

function pair(name: string) {
  const files = { 'code.txt': 'secret ', '.gitattributes': '*.bin filter=lfs\n', 'data.bin': pointerTo('data') };
  const library = github.createRepository({ name: `${name}-Library`, files });
  library.lfs.set(oidOf('data'), Buffer.from('data'));
  const parent = github.createRepository({
    name,
    files: {
      '.gitmodules': `[submodule "lib"]\npath = lib\nurl = git@127.0.0.1:acme/${library.name}.git\n`,
      lib: { mode: '160000', sha: library.tip('main') },
    },
  });
  const dataDir = folder();

  /** As a worker that was started with these settings, on the same data folder each time. */
  async function read(lent?: object) {
    const mirrors = new Mirrors({ dataDir, settings: sandboxSettings() });
    const parts = { app: appWith(lent), store: new FileStore(join(dataDir, 'runs')), mirrors, signingKey: undefined };
    const run = { id: name, group: name, origin: { ...placeOf(parent), issue: 1 } } as unknown as Run;
    const host = await gitHubHost(parts, run, new AbortController().signal);
    const commit = (await host.branches()).heads.get('main');
    const request = { commit, base: commit, setupAt: commit, preparation: NO_PREPARATION };
    const checkout = await host.workspace.checkout(request);
    return sh(checkout, 'cat lib/code.txt lib/data.bin').finally(() => checkout.close());
  }
  return { library, parent, read };
}

const REFUSED = /^Cannot fetch the submodule lib .*SPRINTWRIGHT_SUBMODULES/s;

test('a private submodule is read only while the operator names the pair, with a token that reads it alone', async () => {
  const { library, read } = pair('shop');
  await expect(read()).rejects.toThrow(REFUSED);
  await expect(read({ 'acme/other': [library.fullName], 'acme/shop': ['acme/other'] })).rejects.toThrow(REFUSED);
  const reaching = () => github.app.tokens.filter(({ repositoryIds }) => repositoryIds?.includes(library.id) ?? true);
  expect(reaching()).toEqual([]);

  expect(await read({ 'Acme/Shop': [library.fullName] })).toBe('secret data');
  expect(reaching().map(({ repositoryIds, permissions }) => [repositoryIds, permissions])).toEqual([
    [[library.id], { contents: 'read', metadata: 'read' }],
  ]);
  await expect(read()).rejects.toThrow(REFUSED);
});

test('a repository that becomes public loses its private submodule, and doctor says so', async () => {
  const { library, parent, read } = pair('site');
  const lent = { 'acme/*': [library.fullName] };
  expect(await read(lent)).toBe('secret data');
  expect(await checkSubmodules(appWith(lent))).toBe('The App can read acme/site-Library.');

  parent.isPublic = true;
  await expect(read(lent)).rejects.toThrow(REFUSED);
  expect(await checkSubmodules(appWith({ 'acme/site': [library.fullName] }))).toEqual({
    warning: expect.stringContaining('acme/site is public'),
  });
});

test('a submodule outside the installation is named by the run and by doctor', async () => {
  const { library, read } = pair('tool');
  library.isInstalled = false;
  const lent = { 'acme/tool': [library.fullName] };
  await expect(read(lent)).rejects.toThrow(/cannot read the submodule acme\/tool-Library.*installation/);
  await expect(checkSubmodules(appWith(lent))).rejects.toThrow(/cannot read acme\/tool-Library.*installation/);
});

test.for([
  [{ 'acme/shop': ['rival/library'] }, 'the same owner'],
  [{ 'acme/shop': ['acme/*'] }, 'must be like'],
  [{ '*': ['acme/library'] }, 'must be like'],
  [['acme/library'], 'must be like'],
] as const)('SPRINTWRIGHT_SUBMODULES=%j is refused', ([lent, cure]) => expect(() => appWith(lent)).toThrow(cure));

test('a team is asked to review, and without `members` the run and doctor name that permission', async () => {
  const server = await startGitHub();
  onTestFinished(() => server.close());
  const repo = server.createRepository({ name: 'shop', files: { a: '' } });
  const open = async (branch: string) =>
    ensurePullRequest(appWith(undefined, server).clientFor(placeOf(repo)), {
      ...{ branch, base: 'main', title: 'Title', body: 'Body', head: await repo.commit(branch, { a: branch }) },
      settings: { draft: false, labels: [], reviewers: ['@acme/web', 'maintainer'], signOff: false },
    });
  expect((await open('one')).warnings).toEqual([]);

  delete server.app.permissions.members;
  expect((await open('two')).warnings).toEqual([expect.stringMatching(/`acme\/web`.*`members: read`/)]);
  expect(repo.pulls.map((pull) => [pull.requestedTeams, pull.requestedReviewers])).toEqual([
    [['web'], ['maintainer']],
    [[], ['maintainer']],
  ]);
  expect(await checkPermissions(appWith(undefined, server))).toEqual({
    warning: expect.stringContaining('members: read. Grant it at'),
  });
});
