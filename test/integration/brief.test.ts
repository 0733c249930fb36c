import { afterAll, beforeAll, expect, test } from 'vitest';
import { parseConfig } from '../../src/domain/config/config.ts';
import { guidesAt } from '../../src/workflows/kit/agents/guides.ts';
import { describePatch } from '../../src/workflows/kit/agents/patch.ts';
import { type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';

let fixture: WorkspaceFixture;
beforeAll(async () => {
  fixture = await workspaceFixture();
});
afterAll(() => fixture.dispose());

test('the contributing guide and the skills are offered, and not held', async () => {
  const commit = await fixture.commit({
    '.github/CONTRIBUTING.md': 'Sign each commit.',
    '.claude/skills/release/SKILL.md': '---\nname: release\ndescription: >\n  Cuts a\n  release\n---\nFirst, tag it.',
    'skills/broken/SKILL.md': '---\nname: [\n---\n',
  });
  expect((await guidesAt(fixture.repository, commit)).split('\n').slice(1)).toEqual([
    '.github/CONTRIBUTING.md (contributing guide)',
    '.claude/skills/release/SKILL.md (skill) release: Cuts a release',
    'skills/broken/SKILL.md (skill)',
  ]);
});

test('a diff has the code first, and only names long tests unless they are all that it has', async () => {
  const { repository, workspace } = fixture;
  const files = {
    'a.test.js': 'short();\n',
    'b.test.js': 'long();\n'.repeat(1000),
    'c.md': 'Words\n',
    'd.js': 'code();\n',
  };
  const from = await fixture.commit({ 'README.md': '' });
  const to = await repository.withFiles(from, files);
  const context = { repository, workspace, base: from, config: parseConfig(undefined) };

  const whole = await describePatch(context, { from, to, paths: Object.keys(files) });
  expect(whole).toMatch(/\+code.*\+Words.*\+short.*b\/b\.test\.js\n\[1006 lines of diff are left out\.\]\n$/s);
  expect(await describePatch(context, { from, to, paths: ['b.test.js'] })).toContain('+long();\n'.repeat(1000));
});
