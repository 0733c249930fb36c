import { expect, test } from 'vitest';
import { launch } from '../cli/terminal.ts';
import { useStage } from '../support/scenario.ts';

const { stage, scenario } = useStage();

const TOKEN = `ghp_${'A1b2C3d4E5f6'.repeat(3)}`;
const SLOW = `sleep 600 # ${TOKEN} \` @alice <img src=x> ${'long '.repeat(100)}`;

test('people see the step that `prepare` is in, made safe, until the phase ends', async () => {
  const { repo, issue } = await scenario({ config: JSON.stringify({ setup: ['echo quick', SLOW] }) });
  await issue.label('generate');
  const progress = await issue.nextComment(/## Sprint.*⏳ .*sleep 600.* · since \d\d:\d\d:\d\d UTC/s);
  await issue.comment('/sprint status');
  const status = await issue.nextComment(/It is in `prepare`.*sleep 600.* · for (\d+ min )?\d+ s, since/s);
  const { stdout } = await launch(['runs', '--app', `gh-${repo.id}-1-1.1`], stage.dataDir, stage.env).ended;
  expect(stdout).toMatch(/sleep 600.* \(for .+ s\)/);
  for (const shown of [progress, status, stdout]) {
    expect(shown).not.toContain(TOKEN.slice(0, 12));
    expect(shown).not.toContain('long '.repeat(50));
  }
  // What is no code span's is escaped.
  expect(progress.replace(/(`+).*?\1/g, '')).not.toMatch(/@alice|<img/);

  await issue.comment('/sprint stop');
  await issue.nextComment('The sprint was stopped');
  expect(issue.comments.find(({ body }) => body.startsWith('## Sprint')).body).not.toContain('sleep 600');
});
