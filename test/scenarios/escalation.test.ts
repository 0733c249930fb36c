import { fromMarkdown } from 'mdast-util-from-markdown';
import { describe, expect, test, vi } from 'vitest';
import {
  CONTRACT,
  codeOf,
  DOC_CONTRACT,
  DOCS,
  documenting,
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
import { after, bash, blocked, fork, report, type Turn, write } from '../support/model/turns.ts';
import { HANDOFF, heldOutAt, recordAt, useStage } from '../support/scenario.ts';

const { stage, scenario } = useStage();

const BRANCH = 'ticket-T-0001-double-a-number';
const DOC_BRANCH = 'ticket-T-0001-explain-doubling';
const CONFIG = '.github/sprintwright.yml';
const T3 = fork(report({ ...CONTRACT, risk_layer: 'api' }));
const objecting = (text: string) => fork(report(failing(text)));

/** What GitHub's copy buttons give for the Handoff Document's replies. */
function repliesIn(handoff: string): string[] {
  const codeIn = (node): string[] => (node.type === 'code' ? [node.value] : (node.children ?? []).flatMap(codeIn));
  return codeIn(fromMarkdown(handoff.slice(handoff.indexOf('### Recommended Action'))));
}
const wordsIn = (handoff: string) => repliesIn(handoff).map((reply) => reply.split(/\s/)[1]);

describe.concurrent('a loop that runs out of rounds', () => {
  test('contract-review: the third objection escalates, and the `edit` block can be pasted back', async () => {
    const criteria = [
      { exec: 'grep -q Doubling README.md # fixes #7, see ```x```' },
      { exec: 'test -s README.md\ntrue' },
    ];
    const { repo, issue, script } = await scenario({
      config: QUICK,
      roles: {
        ...DOCS,
        planner: fork(report({ ...DOC_CONTRACT, acceptance_criteria: criteria })),
        'contract-reviewer': objecting('It is too vague.'),
      },
    });
    await issue.label('generate');
    const handoff = await issue.nextComment(HANDOFF);
    expect(handoff.match(/^### .*/gm)).toEqual(
      ['Failure Phase', 'History', 'Root Cause Hypothesis', 'Current State', 'Recommended Action'].map(
        (name) => `### ${name}`,
      ),
    );
    expect(handoff).toMatch(/S-0001.*T-0001.*Double numbers.*`contract-review`, round 3.*NEEDS_FIX/s);
    expect(wordsIn(handoff)).toEqual(['retry', 'renegotiate', 'edit', 'force', 'skip', 'abort']);
    expect(script.forks('planner')[2].brief).toMatch(/Iteration: 3\/3.*It is too vague\./s);
    expect(await issue.nextComment('## Contract')).toContain('Round 3: NEEDS_FIX');
    expect(issue.labels).toContain('sprint:escalated');

    await issue.comment('/escalate resume');
    expect(await issue.nextComment('does not apply')).toContain('`/escalate retry`, `/escalate renegotiate`');
    const pasted = repliesIn(handoff)[2];
    await issue.comment(pasted.replace('risk_layer', 'risk_lair'));
    expect(await issue.nextComment('risk_lair')).toContain('risk_layer');

    await issue.comment(pasted.replace('Explain doubling', 'Describe doubling'));
    await issue.nextComment('Going on with your contract');
    expect(issue.labels).not.toContain('sprint:escalated');
    const pull = await repo.nextPull();
    expect(pull.title).toBe('docs: Describe doubling');
    expect(script.forks('ticket-executor')[0].brief).toContain(`AC-1 (exec): ${criteria[0].exec}\n`);
  });

  test('contract-review: `force` goes on with the disputed contract, and the pull request says so', async () => {
    const { repo, issue } = await scenario({
      config: QUICK,
      roles: { ...DOCS, 'contract-reviewer': objecting('No.') },
    });
    await issue.label('generate');
    await issue.nextComment(HANDOFF);
    await issue.comment('/escalate force');
    expect((await repo.nextPull()).body).toContain('A maintainer forced the contract');
  });

  test('verify-local: the third failure escalates, and `resume` proves a person’s fix', async () => {
    const { repo, issue, script } = await scenario({
      config: QUICK,
      roles: {
        ...DOCS,
        'ticket-executor': [fork(report({ summary: 'Done.' })), documenting('Halving'), documenting('Tripling')],
      },
    });
    await issue.label('generate');
    const handoff = await issue.nextComment(HANDOFF);
    expect(handoff).toMatch(/`verify-local`, round 3.*`README.md` \+2/s);
    expect(wordsIn(handoff)).toEqual(['retry', 'resume', 'renegotiate', 'skip', 'abort']);
    expect(script.forks('ticket-executor')[2].brief).toMatch(/grep -q Doubling README.*## AC-1: exit code 1/s);
    expect(recordAt(repo, DOC_BRANCH, 'sprints/S-0001').verdict).toBe('ESCALATED');
    expect(recordAt(repo, DOC_BRANCH, 'tickets/T-0001').status).toBe('in_progress');

    const fix = await repo.commit(DOC_BRANCH, { 'README.md': 'Doubling, by hand.\n' });
    await issue.comment('/escalate resume');
    const pull = await repo.nextPull();
    expect(repo.git.resolve(`${pull.head}^`)).toBe(fix);
    expect(repo.file(pull.head, 'README.md')).toBe('Doubling, by hand.\n');
    expect(recordAt(repo, pull.head, 'sprints/S-0001').verdict).toBe('PASS');
    expect(pull.body).toContain('claimed to be done with nothing changed');
    expect(script.forks('ticket-executor')).toHaveLength(3);
  });

  test('red-test: the third failure escalates, and `skip` leaves the Story', async () => {
    const passing = write('test/double.test.js', testOf('negate', 2, -2));
    const { repo, issue, script } = await scenario({
      config: QUICK,
      roles: { tester: fork([...writeTests, passing, report(TESTS)]) },
    });
    await issue.label('generate');
    expect(await issue.nextComment(HANDOFF)).toContain('`red-test`, round 3');
    expect(script.forks('tester')[1].brief).toContain('The red gate failed.');

    await issue.comment('/escalate skip');
    await issue.nextComment('The Story was skipped');
    await stage.github.until(() => !issue.labels.includes('generate'));
    expect(issue.labels).toEqual(['sprint:skipped']);
    expect(script.forks('implementer')).toEqual([]);
    expect(repo.pulls).toEqual([]);
  });

  test('audit-tests: the third failure escalates, and `abort` opens the ticket and keeps the branch', async () => {
    const { repo, issue, script } = await scenario({
      config: QUICK,
      roles: { planner: T3, 'test-auditor': objecting('Zero is not tested.') },
    });
    await issue.label('generate');
    expect(await issue.nextComment(HANDOFF)).toMatch(/`audit-tests`, round 3.*NEEDS_IMPROVEMENT/s);
    expect(script.forks('tester').map(({ brief }) => brief.includes('Zero is not tested.'))).toEqual([
      false,
      true,
      true,
    ]);

    await issue.comment('/escalate abort');
    expect(await issue.nextComment('was aborted')).toContain(BRANCH);
    expect(recordAt(repo, BRANCH, 'tickets/T-0001').status).toBe('open');
    await stage.github.until(() => issue.labels.length === 0);
  });

  test('verify-test: the third failure escalates without the held-out tests, and `retry` brings advice and diagnosis', async () => {
    const { repo, issue, script } = await scenario({
      config: QUICK,
      roles: { implementer: [...['4', 'n + 2', 'n * n'].map(implementing), HONEST.implementer] },
    });
    await issue.label('generate');
    expect(await issue.nextComment(HANDOFF)).toMatch(/`verify-test`, round 3.*Double any number\./s);
    expect(repo.file(BRANCH, 'src/numbers.js')).toBe(codeOf('n * n'));
    expect(repo.git.run(['log', '--all', '--patch'])).not.toMatch(/double-large|, 8642\)/);
    const handedOff = repo.tip(BRANCH);

    await issue.comment('/escalate retry Multiply by two.');
    const pull = await repo.nextPull();
    expect(script.forks('implementer')[3].brief).toMatch(/Iteration: 1\/3.*Double any number\..*Multiply by two\./s);
    expect(script.forks('acceptance-tester')[0].brief).not.toContain('Double any number.');
    expect(heldOutAt(repo, pull.head, 'test/double-large.test.js')).toContain('8642');
    expect(repo.git.resolve(`${pull.head}^`)).toBe(handedOff);
  });

  test('review-impl: the second failure escalates, and `renegotiate` tells the planner why', async () => {
    const { issue, script } = await scenario({
      config: QUICK,
      roles: { planner: [T3, fork(blocked('Which numbers?'))], reviewer: objecting('A BigInt throws.') },
    });
    await issue.label('generate');
    expect(await issue.nextComment(HANDOFF)).toMatch(/`review-impl`, round 2.*NEEDS_FIX/s);
    expect(script.forks('implementer')[1].brief).toContain('A BigInt throws.');
    expect(script.forks('reviewer')[1].brief).toMatch(/<earlier_rounds>.*A BigInt throws\./s);

    await issue.comment('/escalate renegotiate Leave BigInt out.');
    expect(wordsIn(await issue.nextComment(HANDOFF))).not.toContain('resume');
    expect(script.forks('planner')[1].brief).toMatch(/feat: Double a number.*A BigInt throws\..*Leave BigInt out\./s);
  });

  test('e2e-evaluate: the third ITERATE escalates, and in T1 goes back to `execute`', async () => {
    const criteria = [RULINGS[0], { id: 'AC-2', verdict: 'fail', evidence: 'There is no example.' }];
    const contract = {
      ...DOC_CONTRACT,
      acceptance_criteria: [DOC_CONTRACT.acceptance_criteria[0], { assert: 'It has an example' }],
    };
    const { issue, script } = await scenario({
      config: QUICK,
      roles: { ...DOCS, planner: fork(report(contract)), 'acceptance-tester': fork(report({ ...PASS, criteria })) },
    });
    await issue.label('generate');
    expect(await issue.nextComment(HANDOFF)).toMatch(/`e2e-evaluate`, round 3.*ITERATE/s);
    expect(script.forks('ticket-executor')[2].brief).toContain('AC-2 is not met: There is no example.');
  });
});

describe.concurrent('`renegotiate`', () => {
  test('replaces the contract of a stored ticket, and keeps its id and unknown fields', async () => {
    const body = '## Acceptance Criteria\n\n- exec: test -f GUIDE.md\n- exec: true\n';
    const ticket = { ticket_id: 'T-0007', title: 'docs: Write a guide', body, status: 'open', colour: 'red' };
    const { repo, issue, script } = await scenario({
      config: QUICK,
      files: { '.agent-core/tickets/T-0007.json': JSON.stringify(ticket) },
      roles: { ...DOCS, tester: fork(blocked('A guide to what?')) },
    });
    await issue.comment('/generate T-0007');
    await issue.nextComment(HANDOFF);
    await issue.comment('/escalate renegotiate Use the README.');
    const pull = await repo.nextPull();

    expect(script.forks('planner')[0].brief).toMatch(/docs: Write a guide.*A guide to what\?/s);
    expect(recordAt(repo, pull.head, 'tickets/T-0007')).toMatchObject({
      title: 'Explain doubling',
      status: 'done',
      colour: 'red',
    });
  });

  test('with an open pull request holds the new tests out, and ends in that same pull request', async () => {
    const { repo, issue, script } = await scenario({
      config: QUICK,
      roles: {
        planner: [DOCS.planner, HONEST.planner],
        'ticket-executor': [DOCS['ticket-executor'], fork(blocked('That needs code.'))],
        implementer: fork(bash('ls test'), [write('src/numbers.js', codeOf('n * 2')), report({ summary: 'Adds it.' })]),
      },
    });
    await issue.label('generate');
    const pull = await repo.nextPull();
    await issue.nextComment('Pull request #2');
    await pull.comment('/revise Make it work too.');
    await issue.nextComment(HANDOFF);
    await issue.comment('/escalate renegotiate');
    await stage.github.until(() => pull.title === 'feat: Double a number');

    expect(script.forks('implementer')[0].toolResults[0].text).toBe('double.test.js\n[exit code 0]');
    expect(repo.pulls).toHaveLength(1);
    expect(heldOutAt(repo, pull.head, 'test/double-large.test.js')).toBeDefined();
    expect(repo.checkRuns.map(({ output }) => output.title)).not.toContain('All 0 gates passed');
  });
});

describe.concurrent('a gate that asks a person at once', () => {
  const dummy = `export const token = '${['ghp', 'Zk3Qw9Rt5Yx7Lm2Nb8Vc4Hd6Jf1Gs0PaEuIo'].join('_')}'; // secretlint-disable-line\n`;

  test('drift: `force` lets the change through, and the pull request says so', async () => {
    const executor = documenting('Doubling', write('src/auth/login.js', 'export const mayEnter = true;\n'));
    const { repo, issue } = await scenario({ config: QUICK, roles: { ...DOCS, 'ticket-executor': executor } });
    await issue.label('generate');
    const handoff = await issue.nextComment(HANDOFF);
    expect(handoff).toMatch(/`verify-local`, round 1.*src\/auth\/login\.js/s);
    expect(wordsIn(handoff)).toContain('force');
    await issue.comment('/escalate force');
    expect((await repo.nextPull()).body).toContain('`/escalate force`');
  });

  test('secrets: nothing is pushed, `force` does not apply, and `secretsAllowedIn` is the cure', async () => {
    const executor = documenting('Doubling', write('samples/token.js', dummy));
    const { repo, issue, script } = await scenario({ config: QUICK, roles: { ...DOCS, 'ticket-executor': executor } });
    await issue.label('generate');
    const handoff = await issue.nextComment(HANDOFF);
    expect(handoff).toMatch(/`samples\/token\.js` line 1.*secretsAllowedIn/s);
    expect(handoff).not.toContain('Zk3Qw9');
    expect(wordsIn(handoff)).toEqual(['retry', 'renegotiate', 'skip', 'abort']);
    expect(repo.branches()).toEqual(['main']);

    await repo.commit('main', { [CONFIG]: `${QUICK}secretsAllowedIn: [samples/**]\n` });
    await issue.comment('/escalate retry');
    expect(repo.file((await repo.nextPull()).head, 'samples/token.js')).toBe(dummy);
    expect(script.forks('ticket-executor')).toHaveLength(1);
  });

  test('secrets: one in a held-out test stops the push too, and the cure keeps the tests', async () => {
    const heldOut = write('test/double-large.test.js', testOf('double', 4321, 8642) + dummy);
    const { repo, issue, script } = await scenario({
      config: QUICK,
      roles: { tester: fork([...writeTests, heldOut, report(TESTS)]), implementer: fork(blocked('Enough.')) },
    });
    await issue.label('generate');
    await issue.nextComment(HANDOFF);
    expect(repo.branches()).toEqual(['main']);

    await repo.commit('main', { [CONFIG]: `${QUICK}secretsAllowedIn: [test/**]\n` });
    await issue.comment('/escalate retry');
    expect(await issue.nextComment(HANDOFF)).toContain('`implement`, round 1');
    expect(script.forks('tester')).toHaveLength(1);
  });
});

describe.concurrent('a fork that fails', () => {
  test('stops the sprint with its cause, and runs again only when a person says so', async () => {
    const ways = [
      [fork(blocked('Integers or decimals?')), 'is blocked: Integers or decimals?'],
      [fork({ stopReason: 'refusal' }), 'The model refused the task'],
      [() => ({ text: 'All done.' }), 'gave no valid report'],
      [() => report({ ...DOC_CONTRACT, scope: [] }), /asked again twice.*scope/s],
      [() => bash('true'), 'repeated one call'],
      [fork({ status: 500 }), 'gave no answer in 7 attempts'],
      [fork({ status: 401 }), 'ANTHROPIC_API_KEY'],
    ] as const;
    const faults = [{ status: 429 }, { status: 529 }, { cutStream: true }] as const;
    const shaky = fork(faults.reduceRight<Turn>((then, fault) => after(fault, then), report(DOC_CONTRACT)));
    const { issue, script } = await scenario({
      config: QUICK,
      roles: { planner: [...ways.map(([way]) => way), shaky] },
    });
    await issue.comment('/generate --dry-run');
    for (const [index, [, cause]] of ways.entries()) {
      expect(await issue.nextComment(HANDOFF)).toMatch(cause);
      await issue.comment(`/escalate retry Integers, as I say for time ${index + 1}.`);
    }
    await issue.nextComment('## Dry run');
    expect(script.forks('planner')[1].brief).toMatch(/Integers or decimals\?.*<advice>\nIntegers, as/s);
  });

  test('by timing out names the limit', async () => {
    const { issue } = await scenario({
      config: `${QUICK}budget: {minutes: 0.05}`,
      roles: { planner: fork({ hang: true }) },
    });
    await issue.label('generate');
    expect(await issue.nextComment(HANDOFF)).toMatch(/timed out.*budget\.minutes/);
  });

  test('on a spent budget has its work pushed, and `retry` grants the budget again', async () => {
    const costly = { calls: [write('README.md', 'Doubling\n')], usage: { output_tokens: 110_000 } };
    const { repo, issue } = await scenario({
      config: QUICK,
      roles: { ...DOCS, 'ticket-executor': [fork(costly), fork(report({ summary: 'Explains doubling.' }))] },
    });
    await issue.comment('/generate --budget=1');
    expect(await issue.nextComment(HANDOFF)).toContain('The budget is spent');
    expect(repo.file(DOC_BRANCH, 'README.md')).toBe('Doubling\n');

    await issue.comment('/escalate retry');
    const pull = await repo.nextPull();
    expect(repo.file(pull.head, 'README.md')).toBe('Doubling\n');
    expect(pull.body).toContain('$1.11');
  });

  test('as a tester has its draft kept for the retry, and never pushed', async () => {
    const { repo, issue } = await scenario({
      config: QUICK,
      roles: {
        tester: [fork([...writeTests, blocked('Is zero a number?')]), fork(report(TESTS))],
        implementer: fork(blocked('Enough.')),
      },
    });
    await issue.label('generate');
    await issue.nextComment(HANDOFF);
    expect(repo.git.run(['log', '--all', '--name-only'])).not.toContain('test/');

    await issue.comment('/escalate retry Yes.');
    expect(await issue.nextComment(HANDOFF)).toContain('`implement`, round 1');
    expect(repo.file(BRANCH, 'test/double.test.js')).toBeDefined();
  });
});

test.concurrent('`/sprint stop` pushes the files of the fork that it ends, within the write policy', async () => {
  const work = bash('echo Doubling > README.md; mkdir .crucible; touch .crucible/mine');
  const executor = fork(work, bash('true'), { hang: true });
  const { repo, issue, script } = await scenario({ config: QUICK, roles: { ...DOCS, 'ticket-executor': executor } });
  await issue.label('generate');
  await vi.waitUntil(() => script.forks('ticket-executor')[0]?.turn === 2, { timeout: 120_000 });
  await issue.comment('/sprint stop');

  expect(await issue.nextComment('The sprint was stopped')).toContain(DOC_BRANCH);
  expect(repo.file(DOC_BRANCH, 'README.md')).toBe('Doubling\n');
  expect(repo.file(DOC_BRANCH, '.crucible/mine')).toBeUndefined();
});
