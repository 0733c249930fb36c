import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Problem } from '../../src/domain/problem.ts';
import { decodePath, encodePath } from '../../src/workspace/git/path-bytes.ts';
import { Repository } from '../../src/workspace/git/repository.ts';
import { withIndexOf } from '../../src/workspace/git/trees.ts';
import { type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';

let fixture: WorkspaceFixture;
let repository: Repository;
beforeAll(async () => {
  fixture = await workspaceFixture();
  repository = fixture.repository;
});
afterAll(() => fixture.dispose());

const mirrorOf = (url: string, name: string) => Repository.open(join(fixture.dir, name), { url });

describe('reading', () => {
  test('a branch is read again after it moves, and an object is found once it arrives', async () => {
    const first = await fixture.commit({ a: '1' });
    const second = await fixture.commit({ a: '2', b: '2' }, first);
    const edited = async (commit: string) => {
      await repository.git.run(['update-ref', 'refs/heads/moves', commit]);
      return [await repository.treeOf('moves'), await repository.edit('moves', [['a', undefined]])];
    };
    const [before, after] = [await edited(first), await edited(second)];
    expect(after[0]).toBe(await repository.treeOf(second));
    expect([await repository.listFiles(before[1]), await repository.listFiles(after[1])]).toEqual([[], ['b']]);

    const other = await mirrorOf(repository.git.dir, 'arrives');
    expect(await other.has(second)).toBe(false);
    await other.fetch();
    expect(await other.has(second)).toBe(true);
  });

  test('any name can be written, listed, read, searched and compared', async () => {
    const names = ['--help', ':(glob)x', '*', 'a b/日本語.txt', 'new\nline', 'tab\t"quote"\\'];
    const base = await fixture.commit({ other: 'x' });
    const head = await fixture.commit(Object.fromEntries(names.map((name) => [name, '-needle\n'])), base);
    const sorted = names.toSorted();

    expect(await repository.readTexts(head, [...names, 'missing', 'a b'])).toEqual(
      new Map(names.map((name) => [name, '-needle\n'])),
    );
    expect(await repository.grep(head, '-needle')).toEqual(sorted);
    expect(await repository.grep(head, 'n.edle')).toEqual([]);
    expect((await repository.changes(base, head)).map(({ path }) => path)).toEqual(sorted);
    expect((await repository.addedLines(base, head)).map(({ path }) => path)).toEqual(sorted);
    expect(await repository.listFiles(head, 'a b')).toEqual(['a b/日本語.txt']);
    const latin = decodePath('caf\xe9.js');
    expect(await repository.diff(base, await repository.withFiles(head, { [latin]: 'seen' }), [latin])).toContain(
      '+seen',
    );
    expect((await repository.diff(base, head, ['*'])).match(/^diff/gm)).toHaveLength(1);
  });

  test('every name survives the trip through a string', () => {
    const names = fc.oneof(
      fc.uint8Array().map((bytes) => Buffer.from(bytes)),
      fc.string({ unit: fc.constantFrom('a', 'é', '\uf7ff', '日') }).map((text) => Buffer.from(text)),
    );
    fc.assert(
      fc.property(names, (bytes) => encodePath(decodePath(bytes.toString('latin1'))).equals(bytes)),
      { seed: 1 },
    );
  });

  test('a revision is never an option', async () => {
    await expect(repository.diff('--output=x', 'main')).rejects.toThrow(Problem);
    expect(await repository.resolve('--all')).toBeUndefined();
    expect(await repository.has('--batch')).toBe(false);
  });

  test('neither an attribute nor a NUL hides a text file, and added lines keep their numbers', async () => {
    const base = await fixture.commit({ 'a.js': 'one\ntwo\nthree\n', gone: 'x\n' });
    const files = { '.gitattributes': '* binary\n', 'a.js': 'one\n++ b/x\nthree\nfour\r\n', gone: null };
    const head = await fixture.commit(
      { ...files, 'b.js': '// \0\nhidden()\n', 'c.png': Buffer.of(0, 255, 10, 65) },
      base,
    );

    const diff = await repository.diff(base, head);
    expect(diff).toContain('+four');
    expect(diff).toContain('+hidden()');
    expect(diff).toContain('Binary files /dev/null and b/c.png differ');
    expect(await repository.changes(base, head)).toEqual(
      expect.arrayContaining([
        { path: 'a.js', status: 'modified', added: 2, removed: 1 },
        { path: 'c.png', status: 'added', added: 0, removed: 0 },
        { path: 'gone', status: 'deleted', added: 0, removed: 1 },
      ]),
    );
    const added = new Map((await repository.addedLines(base, head)).map(({ path, lines }) => [path, lines]));
    expect(added.get('a.js')).toEqual([
      { number: 2, text: '++ b/x' },
      { number: 4, text: 'four' },
    ]);
    expect(added.get('c.png')).toContainEqual({ number: 2, text: 'A' });
  });
});

describe('writing', () => {
  test('overlay takes only the named paths, and wins a clash between a file and a folder', async () => {
    const onto = await fixture.commit({ a: 'file', 'b/in': 'x', gone: 'x', kept: 'old' });
    const from = await fixture.commit({ 'a/in': 'x', 'a/unnamed': 'x', b: 'file', kept: 'new' });
    const tree = await repository.overlay(onto, from, ['a/in', 'b', 'gone']);
    expect(await repository.listFiles(tree)).toEqual(['a/in', 'b', 'kept']);
    expect(await repository.readText(tree, 'kept')).toBe('old');
  });

  test('an executable stays one, and a path that git cannot store is refused', async () => {
    const plain = await fixture.commit({ run: 'x' });
    const id = (await repository.entries(plain)).get('run')?.id ?? '';
    const executable = await repository.edit(plain, [['run', { mode: '100755', id, size: 0 }]]);
    const edited = await repository.withFiles(executable, { run: 'y' });
    expect((await repository.entries(await repository.overlay(plain, edited, ['run']))).get('run')?.mode).toBe(
      '100755',
    );
    for (const path of ['../x', '.git/config', 'a/.GIT/x', 'git~1/x', 'a/./b', 'a//b', 'a/', 'a\0', '/x', '']) {
      await expect(repository.withFiles(plain, { [path]: 'x' })).rejects.toThrow(/cannot store/);
      expect(await repository.overlay(plain, edited, [path])).toBe(await repository.treeOf(plain));
    }
    await expect(repository.edit(plain, [['.gitmodules', { mode: '120000', id }]])).rejects.toThrow(/cannot store/);
  });

  test("an edited tree is the one that git's index makes", async () => {
    const { git } = repository;
    const base = await fixture.commit({ a: 'x', 'a.b/é': 'x', 'b/a/a': 'x', 'b/a0': 'x' });
    const blob = (await repository.entries(base)).get('a');
    const path = fc.array(fc.constantFrom('a', 'a.b', 'a0', 'b', 'é'), { minLength: 1, maxLength: 3 });
    const entry = fc.constantFrom(undefined, blob, { ...blob, mode: '100755' }, { ...blob, mode: '120000' });
    const edit = fc.tuple(
      path.map((names) => names.join('/')),
      entry,
    );
    const property = fc.asyncProperty(fc.array(edit, { maxLength: 12 }), async (edits) => {
      const input = edits.map(([name, file]) => `${file?.mode ?? 0} ${blob.id}\t${name}\0`).join('');
      const expected = await withIndexOf(git, base, async (env) => {
        await git.run(['update-index', '-z', '--index-info'], { env, input });
        return git.line(['write-tree'], { env });
      });
      const tree = await repository.edit(base, edits);
      expect(tree).toBe(expected);
      expect(await repository.changedPaths(base, tree)).toEqual(
        (await repository.changes(base, tree)).map((change) => change.path),
      );
    });
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });

  test("commits are the same each time, whatever the user's git is set to", async () => {
    const base = await fixture.commit({ a: '1' });
    const head = await fixture.commit({ a: '2' }, base, 'Subject\n\nparent 123\n');
    await writeFile(join(fixture.dir, 'gitconfig'), '[i18n]\ncommitEncoding = latin1\n');
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('GIT_CONFIG_GLOBAL', join(fixture.dir, 'gitconfig')).stubEnv('GIT_OBJECT_DIRECTORY', '/nowhere');

    expect(await fixture.commit({ a: '2' }, base, 'Subject\n\nparent 123\n')).toBe(head);
    expect(await repository.parentsOf(head)).toEqual([base]);
    expect(await repository.messageOf(head)).toBe('Subject\n\nparent 123\n');
    expect([await repository.isAncestor(base, head), await repository.isAncestor(head, base)]).toEqual([true, false]);
    expect(await repository.mergeBase(head, await fixture.commit({ unrelated: '' }))).toBeUndefined();
  });

  test('a bundle carries commits and trees, and one that is cut or lacks its base is refused', async () => {
    const base = await fixture.commit({ shared: 'bundled' });
    const head = await fixture.commit({ added: 'x' }, base);
    const tree = await repository.withFiles(head, { draft: 'y' });
    const other = await mirrorOf(fixture.remote, 'bundles');
    const bundle = await repository.bundle([head, tree], [base]);

    await expect(other.unbundle(bundle)).rejects.toThrow();
    await other.unbundle(await repository.bundle([base], []));
    await expect(other.unbundle(bundle.subarray(0, -30))).rejects.toThrow();
    await other.unbundle(bundle);
    expect(await other.parentsOf(head)).toEqual([base]);
    expect(await other.readText(tree, 'draft')).toBe('y');
  });
});

describe('the remote', () => {
  test('mirrors that share a folder fetch at once, and a push is never forced', async () => {
    expect(await repository.fetch()).toEqual(new Map());
    const first = await fixture.commit({ a: 'first' });
    await repository.push(first, 'trunk');
    const fetched = await Promise.all([1, 2, 3].map(async () => (await mirrorOf(fixture.remote, 'shared')).fetch()));
    expect(fetched).toEqual(Array(3).fill(new Map([['trunk', first]])));

    const rival = await fixture.commit({ a: 'rival' });
    await expect(repository.push(rival, 'trunk')).rejects.toThrow(/non-fast-forward/);
    await expect(repository.push(`+${rival}`, 'trunk')).rejects.toThrow();
    await expect(repository.push(rival, 'a:b')).rejects.toThrow(/not a valid branch/);
  });

  test('a shallow clone at a detached head can be the remote', async () => {
    const old = await fixture.commit({ a: 'old' });
    const tip = await fixture.commit({ a: 'tip' }, old);
    await repository.push(tip, 'deep');
    const clone = join(fixture.dir, 'a clone');
    execFileSync('git', ['clone', '-q', '--depth=1', '-b', 'deep', `file://${fixture.remote}`, clone]);
    const git = (...args: string[]) =>
      execFileSync('git', ['-C', clone, '-c', 'user.name=a', '-c', 'user.email=a@b', ...args]);
    git('checkout', '-q', '--detach');
    git('commit', '-q', '--allow-empty', '-m', 'Detached');

    const mirror = await mirrorOf(clone, 'shallow');
    expect(await mirror.fetch()).toEqual(new Map([['deep', tip]]));
    expect(await mirror.parentsOf('origin/HEAD')).toEqual([tip]);
    await mirror.push('origin/HEAD', 'result');
    expect(git('rev-parse', 'result')).toEqual(git('rev-parse', 'HEAD'));
  });

  test("a refusal quotes the remote's reason", async () => {
    await mkdir(join(fixture.remote, 'hooks'), { recursive: true });
    const hook = '#!/bin/sh\necho "GH013: only feature/** may be created"; exit 1\n';
    await writeFile(join(fixture.remote, 'hooks/pre-receive'), hook, { mode: 0o755 });
    const error = await repository.push(await fixture.commit({ a: '' }), 'refused').catch((error) => error);
    expect(error).toBeInstanceOf(Problem);
    expect(error.message).toContain('GH013: only feature/**');
  });

  test.each([
    [503, false],
    [403, true],
  ])('a %i is a Problem: %s, and each call has a new token that shows nowhere', async (status, isProblem) => {
    const logins: string[] = [];
    const server = createServer((request, response) => {
      logins.push(Buffer.from(request.headers.authorization?.slice(6) ?? '', 'base64').toString());
      response.writeHead(status, { 'content-type': 'text/plain' }).end(`Not for ${logins.at(-1)}`);
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/a/b.git`;
    let count = 0;
    const mirror = await Repository.open(repository.git.dir, { url, token: async () => `sesame-${++count}` });

    for (const call of [() => mirror.fetch(), async () => mirror.push(await fixture.commit({ a: '' }), 'x')]) {
      const error = await call().catch((error) => error);
      expect(error instanceof Problem).toBe(isProblem);
      expect(error.message).toContain('Not for x-access-token:[redacted]');
    }
    expect(logins).toEqual(['x-access-token:sesame-1', 'x-access-token:sesame-2']);
    expect(await readFile(join(mirror.git.dir, 'config'), 'utf8')).not.toContain('sesame');
  });
});
