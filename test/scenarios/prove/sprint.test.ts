import { expect, test } from 'vitest';
import { codeOf, HONEST, implementing, PASS, QUICK, RULINGS, testOf } from '../../support/doubling.ts';
import { fork, report, write } from '../../support/model/turns.ts';
import { recordAt, useStage } from '../../support/scenario.ts';
import { verifyClone } from '../life/support.ts';

const { scenario } = useStage();

const calling = (call: string) => `node -e "import('./src/numbers.js').then((m) => console.log(m.${call}))"`;
const probes = [{ criterion: 'AC-2', command: calling('double?.(7)') }, { command: calling('negate(0)') }];
const probing = fork(report({ ...PASS, criteria: RULINGS, probes }));

test.concurrent('survivors go back to the tester once, the description leads with the rest, and `verify` replays it all', async () => {
  const code = `${codeOf('n * 2')}export const half = (n) => n / 2;\nexport const third = (n) => n / 3;\n`;
  const more = `${testOf('double', 2, 4)}test('half', () => assert.equal(numbers.half(8), 4));\n`;
  const { repo, issue, script } = await scenario({
    config: QUICK.replace('hunkMinutes: 0', 'hunkMinutes: 5'),
    roles: {
      tester: [HONEST.tester, fork([write('test/double.test.js', more), report({ no_tests: 'Added a case.' })])],
      implementer: fork([write('src/numbers.js', code), report({ summary: 'Adds `double`.' })]),
      'acceptance-tester': probing,
    },
  });
  await issue.label('generate');
  const pull = await repo.nextPull();

  expect(
    script
      .forks()
      .map(({ role }) => role)
      .slice(-3),
  ).toEqual(['implementer', 'acceptance-tester', 'tester']);
  expect(script.forks('tester')[1].brief).toMatch(/<survivors>\nsrc\/numbers.js:3: .*\nsrc\/numbers.js:4: .*\n<\//);
  expect(repo.file(pull.head, 'test/double.test.js')).toBe(more);
  expect(pull.body).toMatch(
    /^\*\*Read these lines first.*\n- `src\/numbers.js:4`: No test fails when `\/` becomes `\*`\.\n\nAdds `double`/,
  );
  expect(pull.body).toMatch(/Tried by a model.*Before and after.*\nundefined\n.*\n14\n.*4 caught, 1 survived/s);
  expect(recordAt(repo, pull.head, 'sprints/S-0001').proof.hunks).toEqual([
    { path: 'src/numbers.js', startLine: 4, endLine: 4 },
  ]);
  expect(await verifyClone(pull)).toMatch(/pass {2}mutants: 5 of 5.*pass {2}probes: 2 of 2.*Verified/s);
});

test.concurrent('a difference that no criterion explains overrules the judge’s pass', async () => {
  const broken = fork([
    write('src/numbers.js', codeOf('n * 2').replace('-n', '0 - n')),
    report({ summary: 'Adds it.' }),
  ]);
  const { repo, issue, script } = await scenario({
    config: QUICK,
    roles: { implementer: [broken, implementing('n * 2')], 'acceptance-tester': probing },
  });
  await issue.label('generate');
  const pull = await repo.nextPull();
  expect(script.forks('implementer')[1].brief).toMatch(/should not have changed.*negate\(0\).*\n-0\n.*\n0\b/s);
  expect(pull.body).toContain('What should not change: the same before and after');
});
