import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { Problem } from '../../src/domain/problem.ts';
import { Repository } from '../../src/workspace/git/repository.ts';
import { GITLINK } from '../../src/workspace/git/trees.ts';
import { createWorkspace } from '../../src/workspace/workspace.ts';
import { NO_PREPARATION, sandboxSettings, type WorkspaceFixture } from '../support/workspace.ts';
import { fixtureForTest, listen, sh } from './support.ts';

const ATTRIBUTES = { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' };
const oidOf = (text: string) => createHash('sha256').update(text).digest('hex');
const pointerTo = (text: string) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${oidOf(text)}\nsize ${text.length}\n`;
const lfsPath = (gitDir: string, text: string) =>
  join(gitDir, 'lfs/objects', oidOf(text).replace(/(..)(..)/, '$1/$2/$&'));

/** Git over HTTP for the fixtures' remotes, as `/NAME.git`, and an LFS server. Anything else wants a login. */
async function host(remotes: Record<string, WorkspaceFixture>, objects = new Map<string, string>()) {
  const seen = { logins: new Set<string | undefined>(), verified: [] as string[] };
  const { port } = await listen(async (request, response) => {
    const url = new URL(request.url ?? '', `http://${request.headers.host}`);
    const body = await buffer(request);
    const [, name = '', rest] = /^\/(\w+)(?:\.git)?(.*)/.exec(url.pathname) ?? [];
    seen.logins.add(request.headers.authorization);
    if (name === 'objects' && request.method === 'PUT') objects.set(oidOf(String(body)), String(body));
    if (name === 'objects') return response.end(objects.get(rest.slice(1)));
    if (name === 'verify') return response.end(String(seen.verified.push(JSON.parse(String(body)).oid)));
    if (!remotes[name]) return response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    if (rest === '/info/lfs/objects/batch') {
      const {
        operation,
        objects: [{ oid }],
      } = JSON.parse(String(body));
      const actions = {
        [operation]: { href: `${url.origin}/objects/${oid}` },
        verify: { href: `${url.origin}/verify` },
      };
      const isLost = operation === 'download' && !objects.has(oid);
      return response.end(JSON.stringify({ objects: [isLost ? { error: { message: 'Not found' } } : { actions }] }));
    }
    const env = {
      GIT_PROJECT_ROOT: remotes[name].remote,
      GIT_HTTP_EXPORT_ALL: '1',
      REMOTE_USER: 'app',
      PATH_INFO: rest,
      QUERY_STRING: url.search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'],
    };
    execFile('git', ['http-backend'], { env, encoding: 'buffer' }, (_, output) => {
      response.writeHead(200, { 'content-type': /Content-Type: (\S+)/.exec(String(output))?.[1] });
      response.end(output.subarray(output.indexOf('\r\n\r\n') + 4));
    })
      .stdin?.on('error', () => {})
      .end(body);
  });
  return { origin: `http://127.0.0.1:${port}`, port, seen };
}

async function overHttp(fixture: WorkspaceFixture, origin: string, allowedHosts: string[] = []) {
  const repository = await Repository.open(fixture.repository.git.dir, {
    url: `${origin}/app.git`,
    token: async () => 't',
  });
  const workspace = createWorkspace({ ...fixture, repository, settings: sandboxSettings({ allowedHosts }) });
  const run = async (commit: string, command: string) => {
    const checkout = await workspace.checkout({ commit, base: commit, setupAt: commit, preparation: NO_PREPARATION });
    try {
      return { output: await sh(checkout, command), tree: await checkout.snapshot() };
    } finally {
      await checkout.close();
    }
  };
  return { repository, run };
}

async function withSubmodule(fixture: WorkspaceFixture, url: string, id: string, more = '') {
  const { repository } = fixture;
  const files = await fixture.commit({ '.gitmodules': `[submodule "lib"]\npath = vendor/lib\nurl = ${url}\n${more}` });
  const tree = await repository.edit(files, [['vendor/lib', { mode: GITLINK, id, size: 0 }]]);
  return repository.commit({ tree, parents: [], message: 'Add a submodule' });
}

async function library() {
  const fixture = await fixtureForTest();
  const pinned = await fixture.commit({ 'code.txt': 'pinned' });
  await fixture.repository.push(await fixture.commit({ 'code.txt': 'newer' }, pinned), 'main');
  return { fixture, pinned };
}

describe('submodules', () => {
  test('nested ones are there for setup and for the checkout, and stay gitlinks', async () => {
    const [inner, middle, app] = [await library(), await fixtureForTest(), await fixtureForTest()];
    const pinned = await withSubmodule(middle, inner.fixture.remote, inner.pinned);
    await middle.repository.push(pinned, 'main');
    const commit = await withSubmodule(app, `file://${middle.remote}`, pinned);
    const code = 'vendor/lib/vendor/lib/code.txt';
    const checkout = await app.checkout(commit, { preparation: { setup: [{ run: `cp ${code} ~`, cwd: '.' }] } });
    expect(await sh(checkout, `cat ${code} ~/code.txt; git status --short`)).toBe('pinnedpinned');
    expect(await checkout.snapshot()).toBe(await app.repository.treeOf(commit));
  });

  test.each(['../lib.git', 'git@127.0.0.1:lib.git'])("%s is fetched from the remote's own host", async (url) => {
    const [lib, app] = [await library(), await fixtureForTest()];
    const { run } = await overHttp(app, (await host({ lib: lib.fixture })).origin);
    expect((await run(await withSubmodule(app, url, lib.pinned), 'cat vendor/lib/*')).output).toBe('pinned');
  });

  test('another host must be allowed and gets no token; a local path and a missing login fail by name', async () => {
    const [lib, app] = [await library(), await fixtureForTest()];
    const [own, other] = [await host({}), await host({ lib: lib.fixture })];
    const { run } = await overHttp(app, own.origin);
    const elsewhere = `${other.origin}/lib.git`;
    for (const url of [elsewhere, lib.fixture.remote, `file://${lib.fixture.remote}`, 'ext::true', '../private.git']) {
      const error = await run(await withSubmodule(app, url, lib.pinned), 'true').catch((error) => error);
      expect(error, url).toBeInstanceOf(Problem);
      expect(error.message).toContain('submodule vendor/lib');
    }
    expect(other.seen.logins.size).toBe(0);
    expect(
      (await run(await withSubmodule(app, '../private.git', lib.pinned, 'update = none'), 'ls vendor/lib')).output,
    ).toBe('');

    const allowed = await overHttp(app, own.origin, [`127.0.0.1:${other.port}`]);
    expect((await allowed.run(await withSubmodule(app, elsewhere, lib.pinned), 'cat vendor/lib/*')).output).toBe(
      'pinned',
    );
    expect(other.seen.logins).toEqual(new Set([undefined]));
  });
});

describe('LFS', () => {
  test('content is there, and a new file becomes a pointer whose content travels and is pushed', async () => {
    const [app, otherWorker] = [await fixtureForTest(), await fixtureForTest()];
    const objects = new Map([[oidOf('old'), 'old']]);
    const { origin, seen } = await host({ app }, objects);
    const base = await app.commit({ ...ATTRIBUTES, 'a b.bin': pointerTo('old') });
    await app.repository.push(base, 'main');
    const { repository, run } = await overHttp(app, origin);
    const { output, tree } = await run(base, 'touch *.bin; git status --short; cat *.bin; printf new > new.bin');

    expect(output).toBe('old');
    expect((await repository.changes(base, tree)).map(({ path }) => path)).toEqual(['new.bin']);
    expect(await repository.readText(tree, 'new.bin')).toBe(pointerTo('new'));
    expect(await repository.addedLines(base, tree)).toEqual([{ path: 'new.bin', lines: [{ number: 1, text: 'new' }] }]);

    const head = await repository.commit({ tree, parents: [base], message: 'Add a file' });
    const pusher = (await overHttp(otherWorker, origin)).repository;
    await pusher.fetch();
    await pusher.unbundle(await repository.bundle([head], [base]));
    await pusher.push(head, 'feature');
    expect(objects.get(oidOf('new'))).toBe('new');
    expect(seen.verified).toEqual([oidOf('new')]);
  });

  test('a file that is lost, wrong or behind a login fails by name', async () => {
    const app = await fixtureForTest();
    const commit = await app.commit({ ...ATTRIBUTES, 'a.bin': pointerTo('old') });
    const failure = async ({ origin }: { origin: string }) => (await overHttp(app, origin)).run(commit, 'true');
    await expect(failure(await host({ app }))).rejects.toThrow(/a\.bin.*Not found/);
    await expect(failure(await host({ app }, new Map([[oidOf('old'), 'bad']])))).rejects.toThrow(/a\.bin.*not what/);
    await expect(failure(await host({}))).rejects.toThrow(/a\.bin.*401/);
    await expect(app.checkout(commit)).rejects.toThrow(/a\.bin.*git lfs fetch/);
  });

  test("a local remote's objects are used, and a fork's own attributes cannot hide code", async () => {
    const app = await fixtureForTest();
    await mkdir(dirname(lfsPath(app.remote, 'old')), { recursive: true });
    await writeFile(lfsPath(app.remote, 'old'), 'old');
    const base = await app.commit({ ...ATTRIBUTES, 'a.bin': pointerTo('old') });
    const checkout = await app.checkout(await app.commit({ 'src/.gitattributes': '* filter=lfs' }, base), { base });
    await sh(checkout, 'printf er >> a.bin; printf code > src/a.js');
    const tree = await checkout.snapshot();
    expect(await app.repository.readText(tree, 'src/a.js')).toBe('code');
    await app.repository.push(await app.repository.commit({ tree, parents: [base], message: 'Edit' }), 'feature');
    expect(await readFile(lfsPath(app.remote, 'older'), 'utf8')).toBe('older');
  });
});
