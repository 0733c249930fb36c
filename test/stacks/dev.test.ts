import { expect, test } from 'vitest';
import { CONFIG, useProjects } from '../cli/terminal.ts';
import { DEV_ROLES, taskIn, together } from '../support/dev.ts';
import { QUICK, testOf } from '../support/doubling.ts';
import { bash, type Fork, report } from '../support/model/turns.ts';

const project = useProjects();
const SHARED = 'test/numbers.test.js';

/** Each also appends to a test file that the base has, where the two then conflict. */
const tester: Fork = (request) =>
  request.brief.includes('<follow_up>')
    ? [bash(`sed -i '/^[<=>]\\{7\\}/d' ${SHARED}`), report({ summary: 'Keeps both.', no_tests: 'Only markers went.' })]
    : [bash(`echo '// ${taskIn(request)}' >> ${SHARED}`), ...DEV_ROLES.tester(request)];

test('two sprints run at once, their conflicts are resolved, and verify replays the one proof of both', async () => {
  const { story, git, cli, script } = project({
    files: { [CONFIG]: QUICK, [SHARED]: testOf('negate', 1, -1) },
    roles: { ...DEV_ROLES, tester: together(2, tester) },
  });
  const { json, stderr } = await cli(['run', story, '/dev Multiply double 2 + Multiply triple 3', '--json']);
  expect(json).toMatchObject({ status: 'done', tier: 'T2', branch: expect.stringMatching(/^ticket-T-0001-/) });
  expect(stderr).toContain('[w2] implement: implementer\n');
  expect(json.report).toMatch(/\*\*AC-4\*\* triple takes any number\s+Held-out tests pass, and fail on its canary/);
  expect(json.report).toContain(`$${json.usage.usd.toFixed(2)}`);
  for (const { brief } of script.forks('implementer')) expect(brief).not.toContain('-large.test.js');
  expect(script.forks('implementer')[2].brief).toContain('Resolve the conflicts in these files');

  git('checkout', json.branch);
  expect(git('show', 'HEAD:src/numbers.js')).toMatch(/^.*negate.*\n.*double.*\n.*triple.*$/);
  expect(git('show', `HEAD:${SHARED}`)).toMatch(/;\n\/\/ Multiply double 2\n\/\/ Multiply triple 3$/);
  expect(await cli(['verify'])).toMatchObject({ code: 0 });
});
