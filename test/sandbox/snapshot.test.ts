import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { GITLINK } from '../../src/workspace/git/trees.ts';
import { type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';
import { sh } from './support.ts';

describe.each(['bubblewrap', 'none'] as const)('snapshots (%s)', (mode) => {
  let fixture: WorkspaceFixture;
  beforeAll(async () => {
    fixture = await workspaceFixture({ mode });
  });
  afterAll(() => fixture.dispose());

  const changed = async (from: string, to: string) =>
    (await fixture.repository.changes(from, to)).map(({ status, path }) => `${status} ${path}`);

  test('keep what git keeps, exactly as git would, and can be restored', async () => {
    const commit = await fixture.commit({
      gone: 'x',
      'dir/moved': 'm',
      run: 'r',
      file: 'f',
      'folder/in': 'i',
      same: '1',
    });
    const checkout = await fixture.checkout(commit);
    await checkout.writeFile('same', '2');
    await sh(
      checkout,
      String.raw`rm -r gone file folder; git mv dir renamed; chmod +x run; ln -s /etc link; mkdir file empty
      echo > file/in; echo > folder; printf '\0\377' > binary; printf 'a\r\nb\n' > crlf
      touch -- 'a b 日本語' $'new\nline' $'latin\xe9' -rf ':(glob)x' '*'`,
    );
    const tree = await checkout.snapshot();
    expect(tree).toBe(await sh(checkout, 'git add -A; git write-tree'));
    expect(await changed(commit, tree)).toHaveLength(18);

    const restored = await fixture.checkout(commit, { files: tree });
    expect(await restored.snapshot()).toBe(tree);
    expect(await sh(restored, 'git rev-parse HEAD; git diff --cached; git status --short same')).toBe(
      `${commit}\n M same`,
    );
    expect(await sh(restored, 'git add -A; git write-tree')).toBe(tree);
  });

  test('leave untouched files byte for byte, whatever .gitattributes says', async () => {
    const attributes = '* text eol=crlf ident\n*.u working-tree-encoding=UTF-16\n';
    const commit = await fixture.commit({ '.gitattributes': attributes, mixed: 'a\r\nb\n$Id$', 'x.u': 'plain' });
    const checkout = await fixture.checkout(commit);
    await sh(checkout, 'touch * .gitattributes');
    expect(await checkout.snapshot()).toBe(await fixture.repository.treeOf(commit));
  });

  test("do not trust the fork's .git, and see an edit that keeps its size and time", async () => {
    const commit = await fixture.commit({ a: 'one', b: 'one' });
    const checkout = await fixture.checkout(commit);
    await sh(checkout, 'sleep 0.05');
    await checkout.snapshot();
    await sh(
      checkout,
      `git update-index --assume-unchanged a; cp -p a "$TMPDIR"; printf two > a; touch -r "$TMPDIR/a" a
      printf two > b; git commit -qm B b; echo c >> .git/info/exclude; echo c > c
      git config filter.x.clean 'echo filtered'; echo '* filter=x' > .git/info/attributes`,
    );
    const tree = await checkout.snapshot();
    expect([...(await fixture.repository.readTexts(tree, ['a', 'b', 'c'])).values()]).toEqual(['two', 'two', 'c\n']);
    await sh(checkout, 'rm -rf .git');
    expect(await checkout.snapshot()).toBe(tree);
  });

  test('leave out what is ignored or was left by setup, until it changes', async () => {
    const commit = await fixture.commit({
      '.gitignore': 'deps/\n*.log\n',
      'kept.log': '',
      'sub/.gitignore': '!*.log\n',
    });
    const setup = [{ run: 'mkdir deps; touch deps/lib left edited', cwd: '.' }];
    const checkout = await fixture.checkout(commit, { preparation: { setup, ignored: ['__pycache__/'] } });
    await sh(checkout, 'mkdir sub/__pycache__; touch sub/__pycache__/x; echo x | tee a.log kept.log sub/b.log edited');
    const expected = ['added edited', 'modified kept.log', 'added sub/b.log'];
    expect(await changed(commit, await checkout.snapshot())).toEqual(expected);
    await sh(checkout, 'rm .gitignore a.log');
    expect(await changed(commit, await checkout.snapshot())).toEqual(['deleted .gitignore', ...expected]);
  });

  test('follow a change to the rules, in a folder above too', async () => {
    const commit = await fixture.commit({ '.gitignore': 'one\n', 'sub/kept': '' });
    const checkout = await fixture.checkout(commit);
    await sh(checkout, 'touch sub/one sub/two; sleep 0.05');
    expect(await changed(commit, await checkout.snapshot())).toEqual(['added sub/two']);
    await sh(checkout, 'echo two > .gitignore; sleep 0.05');
    expect(await changed(commit, await checkout.snapshot())).toEqual(['modified .gitignore', 'added sub/one']);
  });

  test('get past nested repositories, named pipes, locked files and a busy server', async () => {
    const commit = await fixture.commit({ a: '' });
    const checkout = await fixture.checkout(commit, { preparation: { ignored: ['*.tmp'] } });
    await sh(
      checkout,
      `git init -q nested; git -C nested config filter.x.clean 'touch ../ran'; echo '* filter=x' > nested/.gitattributes
      mkfifo pipe .gitignore .gitattributes nested/.gitignore; mkdir locked; echo x > locked/in; chmod 0 locked/in locked
      (while :; do touch x.tmp; rm x.tmp; done) &`,
    );
    const tree = await checkout.snapshot();
    expect(await changed(commit, tree)).toEqual(['added locked/in', 'added nested/.gitattributes']);
    expect(await checkout.snapshot()).toBe(tree);
    await checkout.close();
  });

  test('keep a gitlink that names no repository', async () => {
    const { repository } = fixture;
    const tree = await repository.edit(await fixture.commit({ a: '' }), [
      ['lib', { mode: GITLINK, id: '1'.repeat(40), size: 0 }],
    ]);
    const checkout = await fixture.checkout(await repository.commit({ tree, parents: [], message: 'Link' }));
    await sh(checkout, 'touch lib/stray');
    expect(await checkout.snapshot()).toBe(tree);
  });
});
