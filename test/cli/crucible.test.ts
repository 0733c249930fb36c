import { expect, test } from 'vitest';
import { CRUCIBLE, caseText, scoring } from '../support/crucible.ts';
import { QUICK } from '../support/doubling.ts';
import { CONFIG, useProjects } from './terminal.ts';

const project = useProjects();

test('a set-up that is approved in one call is run by the next, in the language of the file that it replaces', async () => {
  const { story, cli, git } = project({
    roles: { ...CRUCIBLE, evaluator: scoring([0.75]) },
    files: { [CONFIG]: QUICK, '.crucible/config.md': caseText('config.md') },
  });
  const proposed = (await cli(['run', story, '/crucible setup a guide', '--json'])).json;
  expect(proposed).toMatchObject({ status: 'waiting', replies: ['/sprint answer', '/sprint approve'] });
  expect((await cli(['reply', proposed.run, '/sprint approve'])).stdout).toContain('with the same Story file');

  const { json } = await cli(['run', story, '/crucible run', '--json']);
  expect(json).toMatchObject({ status: 'done', report: expect.stringContaining('| **Mean** | 0.75 |') });
  expect(git('show', `${json.branch}:.crucible/config.md`)).toContain('## タスク種別\nGuide\n');
  expect(git('diff', '--name-only', 'main', json.branch)).toBe(
    '.agent-core/.gitattributes\n.agent-core/tickets/T-0001.json\n.crucible/config.md\n.crucible/memory.md\nGUIDE.md',
  );
  expect(git('status', '--porcelain')).toBe('');
});
