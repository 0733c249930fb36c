import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseConfig } from '../../src/domain/config/config.ts';
import { GOTCHAS_PATH } from '../../src/domain/records/gotchas.ts';
import { projectAt } from '../../src/gates/runtime/context.ts';
import { repositoryBrief } from '../../src/workflows/kit/agents/repository-brief.ts';
import { lessonsAt } from '../../src/workflows/kit/shipping/gotchas.ts';
import { withOwnFiles } from '../../src/workflows/kit/shipping/own-files.ts';
import { implementer } from '../../src/workflows/sprint/roles/implementer.ts';
import { type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';

let fixture: WorkspaceFixture;
beforeAll(async () => {
  fixture = await workspaceFixture();
});
afterAll(() => fixture.dispose());

type Files = Record<string, string | Buffer>;

async function benchOf(files: Files, links: Files = {}) {
  const { repository, workspace } = fixture;
  const plain = await fixture.commit({ ...files, ...links });
  const entries = await repository.entries(plain);
  const base = await repository.edit(
    plain,
    Object.keys(links).map((path) => [path, { ...entries.get(path), mode: '120000' }]),
  );
  return { repository, workspace, base, config: parseConfig(undefined) };
}

async function instructionsOf(files: Files, links?: Files) {
  const gateContext = await benchOf(files, links);
  return (await repositoryBrief(gateContext, implementer, gateContext.base, [])).find((part) =>
    part.startsWith('<instructions>'),
  );
}

const RULE = 'Indent with tabs.';
const LONG = 'Some words. '.repeat(50);

describe('a role gets the rules, once', () => {
  test.for<[string, Files, Files?]>([
    ['a symlink', { 'docs/rules.txt': RULE }, { 'CLAUDE.md': 'docs/rules.txt' }],
    ['links to one file', { 'AGENTS.md': RULE }, { 'CLAUDE.md': 'AGENTS.md', 'a/CLAUDE.md': '../CLAUDE.md' }],
    ['a linked folder', { 'ai/rules/style.md': RULE }, { '.claude': 'ai' }],
    ['a symlink saved as a file', { 'CLAUDE.md': 'docs/rules', 'docs/rules': RULE }],
    ['an import', { 'CLAUDE.md': `${LONG}See @docs/a.md.`, 'docs/a.md': `${LONG}@../b\\ c`, 'b c': RULE }],
    ['an import saved on Windows', { 'CLAUDE.md': `\uFEFF@./a.txt\r\n${LONG}`, 'a.txt': RULE }],
    ['an import in a linked file', { 'ai/a.md': '@b.txt', 'ai/b.txt': RULE }, { 'AGENTS.md': 'ai/a.md' }],
    ['imports in a circle', { 'CLAUDE.md': '@a.md', 'a.md': `@CLAUDE.md ${RULE}` }],
    ['a Markdown link', { '.github/copilot-instructions.md': 'See [this](../a%20b.md#style).', 'a b.md': RULE }],
    ['a file with a Latin-1 letter', { 'AGENTS.md': Buffer.from(`Caf\xe9. ${RULE}`, 'latin1') }],
    ['a sentence', { 'AGENTS.md': 'Follow `CONTRIBUTING.md`.', 'CONTRIBUTING.md': RULE }],
  ])('through %s', async ([, files, links]) => {
    expect((await instructionsOf(files, links))?.split(RULE)).toHaveLength(2);
  });

  test('with the folders that they are for', async () => {
    const files = {
      'a/CLAUDE.md': '@../web.md',
      'b/AGENTS.md': '@/web.md',
      'web.md': RULE,
      '.claude/CLAUDE.md': 'All.',
    };
    const text = await instructionsOf(files);
    expect(text).toContain(`# web.md (for files under a/, b/)\n${RULE}`);
    expect(text).toContain('# .claude/CLAUDE.md\nAll.');
  });

  test('and nothing from code, from outside the repository or from a loop of links', async () => {
    const files = { 'CLAUDE.md': '`see @a` me@a\n```\n@a\n```\n@../a @~/a @out @loop', a: RULE };
    expect(await instructionsOf(files, { out: '/a', loop: 'loop' })).not.toContain(RULE);
  });

  test('or is told which file to read', async () => {
    const large = Object.fromEntries(['a', 'b', 'c'].map((name) => [name, name.repeat(19_000)]));
    const text = await instructionsOf({ 'CLAUDE.md': '@a @b @c @d', ...large, d: Buffer.from(RULE, 'utf16le') });
    expect(text).toMatch(/b{19000}\n\n# c\n\[There is no room.*\n\n# d\n\[It is not UTF-8/);
  });
});

test('a version file that is a symlink names the version', async () => {
  const gateContext = await benchOf({ 'package.json': '{}', 'tools/node': '22\n' }, { '.nvmrc': 'tools/node' });
  const { tools } = (await projectAt(gateContext, gateContext.base)).preparation;
  expect(tools).toContainEqual(expect.objectContaining({ name: 'nodejs', version: '22' }));
});

describe('our records', () => {
  test('keep the mark and the line ends that a person saved them with', async () => {
    const { repository, base } = await benchOf({ 'T.json': '\uFEFF{\r\n  "status": "open"\r\n}' });
    const tree = await withOwnFiles(repository, base, { 'T.json': '{\n  "status": "done"\n}\n' });
    expect(await repository.readText(tree, 'T.json')).toBe('\uFEFF{\r\n  "status": "done"\r\n}');
  });

  test('never replace a symlink', async () => {
    const { repository, base } = await benchOf(
      { 'notes.md': '- [2df06cd7] [2026-12-25] A: B (hits: 1, source: T-0001)\n' },
      { [GOTCHAS_PATH]: '../../notes.md', kept: 'docs' },
    );
    await expect(withOwnFiles(repository, base, { 'kept/T.json': '' })).rejects.toThrow('`kept` is a symlink');
    expect(await lessonsAt(repository, base)).toMatchObject({
      gotchas: [{ event: 'A', action: 'B' }],
      warnings: [expect.stringMatching(/is a symlink.*waits in/)],
    });
  });
});
