import { expect, test } from 'vitest';
import { DOC_CONTRACT, DOCS, QUICK, testOf } from '../support/doubling.ts';
import { blocked, fork, report } from '../support/model/turns.ts';
import { HANDOFF, useStage } from '../support/scenario.ts';

const { scenario } = useStage();

const suite = (text: (n: number) => string) =>
  Object.fromEntries(Array.from({ length: 10 }, (_, n) => [`test/part${n}.test.js`, text(n + 1)]));

test.concurrent('a large suite is measured while the planner works, and is in the proof all the same', async () => {
  const files = { ...suite((n) => testOf('negate', n, -n)), 'test/stale.test.js': testOf('negate', 1000, 1000) };
  const planner = [fork(blocked('Which numbers?')), fork(report(DOC_CONTRACT))];
  const { repo, issue, script } = await scenario({ config: QUICK, files, roles: { ...DOCS, planner } });
  await issue.label('generate');
  await issue.nextComment(HANDOFF);
  await issue.comment('/escalate retry All of them.');
  expect((await repo.nextPull()).body).toMatch(/fails on the base too.*negate of 1000/);
  const knowsOfFailure = (role: string) => script.forks(role)[0].brief.includes('It already fails');
  expect([knowsOfFailure('planner'), knowsOfFailure('ticket-executor')]).toEqual([false, true]);
});

test.concurrent('a large suite is measured after all where a person writes the contract', async () => {
  const files = suite((n) => testOf('negate', n, -n));
  const roles = { ...DOCS, planner: fork(blocked('Which numbers?')) };
  const { repo, issue } = await scenario({ config: QUICK, files, roles });
  await issue.label('generate');
  await issue.nextComment(HANDOFF);
  await issue.comment(`/escalate edit\n\`\`\`yaml\n${JSON.stringify(DOC_CONTRACT)}\n\`\`\``);
  expect((await repo.nextPull()).body).toContain('The checks pass');
});

test.concurrent('no planner is paid for a large suite that cannot run', async () => {
  const files = suite((n) => `import 'absent';\n${testOf('negate', n, -n)}`);
  const { issue, script } = await scenario({ config: QUICK, files });
  await issue.label('generate');
  expect(await issue.nextComment(HANDOFF)).toContain('tests cannot run on the base');
  expect(script.requests).toEqual([]);
});
