import { expect, test } from 'vitest';
import { inReview, proposed, reproved, storyOf, useNotes } from './support.ts';

const { stage, notes } = useNotes();

test('what people write under a command, in our description and in the issue is kept and followed', async () => {
  const files = { '.github/pull_request_template.md': '## Checklist\n\n- [ ] Announced\n' };
  const { repo, issue, script } = await notes({ files });
  await issue.comment('/bugfix --dry-run');
  await issue.nextComment('`/bugfix` does not take `--dry-run`');
  await issue.comment('Use metres.\n/generate\nKeep it short.');
  const pull = await proposed(repo);
  expect(script.forks().filter(({ brief }) => !/<request>\nKeep it short.*Use metres/s.test(brief))).toEqual([]);

  await pull.editInBrowser((body) => `${body.replace('[ ] Announced', '[x] Announced')}\n\nMy note.\n\nFixes #77`);
  await reproved(pull, () => repo.commit(pull.head, { 'notes/more.md': 'More.\n' }));
  expect(pull.body).toMatch(/2 files.*- \[x\] Announced.*\nCloses #1\n.*\n\nMy note\.\n\nFixes #77$/s);
  expect(pull.body).not.toMatch(/1 file\b|\[ \] Announced/);

  await issue.edit({ body: storyOf('plots', 'fees') });
  await stage.github.until(() => pull.body?.includes('Part of #1'));
  expect(pull.body).toMatch(/^(?!.*Closes #1).*Fixes #77$/s);
  await issue.edit({ body: storyOf('plots') });
  await stage.github.until(() => pull.body?.includes('Closes #1'));

  // The merge comes before any news of this edit, whose text a maintainer has already written once.
  await inReview(issue);
  issue.body = storyOf('plots', 'fees');
  await pull.merge();
  const second = await proposed(repo);
  expect([issue.state, issue.body]).toEqual(['open', storyOf('plots', 'fees').replace('[ ]', '[x]')]);
  expect([second.title, second.body]).toEqual(['docs: Explain fees', expect.stringContaining('Closes #1')]);
});
