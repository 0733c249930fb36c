import { describe, expect, test } from 'vitest';
import {
  CONTRACT,
  codeOf,
  failing,
  HONEST,
  implementing,
  PASS,
  QUICK,
  RULINGS,
  TESTS,
  testOf,
  writeTests,
} from '../support/doubling.ts';
import { bash, fork, report, write } from '../support/model/turns.ts';
import { HANDOFF, recordAt, useStage } from '../support/scenario.ts';

const { scenario } = useStage();

const rolesOf = (script) => script.forks().map(({ role }) => role);
const remarking = (...texts) => fork(report({ ...PASS, findings: texts.map((text) => ({ severity: 'low', text })) }));
const adding = (name, input, expected) =>
  fork([write(`test/${name}.test.js`, testOf('double', input, expected)), report({ no_tests: 'Adds a case.' })]);
const files = (count) => Array.from({ length: count }, (_, index) => write(`src/part${index}.js`, '// A part\n'));

describe.concurrent('work goes to the role that can do it', () => {
  test('a judge’s fault gets a test first, a missing test needs no implementer, and nobody starts cold', async () => {
    const plan = { risk_layer: 'api', notes: 'Follow `negate`.', decisions: ['Strings are <b>not</b> doubled, @all'] };
    const { repo, issue, script } = await scenario({
      config: QUICK,
      roles: {
        planner: fork(report({ ...CONTRACT, ...plan })),
        'contract-reviewer': remarking('Mind zero.'),
        tester: [HONEST.tester, adding('zero', 0, 0), adding('negative', -3, -6)],
        'test-auditor': remarking('Only 4321 is large.', 'No case is odd.'),
        implementer: [implementing('Math.abs(n) * 2'), HONEST.implementer],
        reviewer: [fork(report({ ...failing('Add a test of zero.'), mend: 'tests' })), HONEST.reviewer],
        'acceptance-tester': [
          fork(report({ ...failing('Negative numbers lose their sign.'), criteria: RULINGS })),
          HONEST['acceptance-tester'],
        ],
      },
    });
    await issue.label('generate');
    const pull = await repo.nextPull();

    expect(rolesOf(script).slice(4)).toEqual([
      ...['implementer', 'reviewer', 'tester', 'reviewer', 'acceptance-tester'],
      ...['tester', 'implementer', 'reviewer', 'acceptance-tester', 'post-mortem'],
    ]);
    expect(repo.file(pull.head, 'test/zero.test.js')).toBe(testOf('double', 0, 0));
    expect(repo.file(pull.head, 'test/negative.test.js')).toBe(testOf('double', -3, -6));

    const [first, second] = script.forks('implementer').map(({ brief }) => brief);
    expect(script.forks('tester')[0].brief).toMatch(/Strings are.*<notes>.*Follow `negate`.*Mind zero/s);
    expect(first).toMatch(/<notes>.*Follow `negate`.*Mind zero/s);
    expect(script.forks('tester')[1].brief).toContain('No case is odd.');
    expect(script.forks('test-auditor')[0].brief).toContain('<story>');
    expect(first + second).not.toMatch(/is large|is odd|4321/);
    expect(second).toMatch(/lose their sign.*<earlier_rounds>.*Adds `double`.*double of -3/s);
    const judge = script.forks('acceptance-tester')[1].brief;
    expect(judge).toMatch(/<earlier_rounds>.*lose their sign.*<changed_since_your_last_round>.*\n-.*Math\.abs/s);
    expect(judge).not.toContain('Adds `double`');

    for (const text of [pull.body, await issue.nextComment('## Contract')]) {
      expect(text).toMatch(/Decided where the Story is open:\n- Strings are .*not.* doubled/);
      expect(text).not.toMatch(/[^\\]<b>| @all/);
    }
  });
});

describe.concurrent('a contract that outgrows its tier', () => {
  const small = fork(report({ ...CONTRACT, risk_layer: 'config' }));
  const executing = (...more) =>
    fork([write('src/numbers.js', codeOf('n * 2')), ...files(9), ...more, report({ summary: 'Adds `double`.' })]);

  test('keeps its code, and gets its tests from a tester who does not see that', async () => {
    const manifest = (change) => bash(`sed -i '${change}' package.json`);
    const { repo, issue, script } = await scenario({
      config: QUICK,
      files: { 'package.json': JSON.stringify({ name: 'numbers', version: '1.0.0', type: 'module', a: 1 }, null, 2) },
      roles: {
        planner: small,
        'ticket-executor': executing(write('test/own.test.js', testOf('double', 1, 2)), manifest('s/numbers/twice/')),
        tester: fork(bash('cat src/*; git log --all -p'), [...writeTests, manifest('s/: 1$/: 2/'), report(TESTS)]),
      },
    });
    await issue.label('generate');
    const pull = await repo.nextPull();

    expect(rolesOf(script).slice(2)).toEqual([
      ...['ticket-executor', 'tester', 'test-auditor'],
      ...['reviewer', 'acceptance-tester', 'post-mortem'],
    ]);
    const seen = JSON.stringify([script.forks('tester'), script.forks('test-auditor')]);
    expect(seen).toContain('export const negate');
    expect(seen).not.toMatch(/n \* 2|part0|own\.test/);
    expect(repo.file(pull.head, 'src/numbers.js')).toBe(codeOf('n * 2'));
    expect(repo.file(pull.head, 'test/own.test.js')).toBeUndefined();
    expect(JSON.parse(repo.file(pull.head, 'package.json'))).toMatchObject({ name: 'twice', a: 2 });
    expect(recordAt(repo, pull.head, 'sprints/S-0001').tier).toBe('T3');
    expect(pull.body).toContain('grew to 11 files, so its contract went from T1 to T3');
  });

  test('asks a person when it also reaches a risk that was not declared', async () => {
    const { issue } = await scenario({
      config: QUICK,
      roles: { planner: small, 'ticket-executor': executing(write('src/auth/login.js', '// Anyone may\n')) },
    });
    await issue.label('generate');
    expect(await issue.nextComment(HANDOFF)).toMatch(/`verify-local`, round 1.*src\/auth\/login\.js/s);
  });
});
