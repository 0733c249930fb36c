import { describe, expect, test, vi } from 'vitest';
import { CHAIN_ROLES, DESIGN, DIAGNOSIS, movingNegation, PLAN, RESEARCH, TASK } from '../support/chains.ts';
import { codeOf, failing, implementing, PASS, QUICK, RULINGS, TESTS, testOf, writeTests } from '../support/doubling.ts';
import { blocked, fork, read, report, write } from '../support/model/turns.ts';
import { recordAt, type Scenario, useStage } from '../support/scenario.ts';

const { scenario } = useStage();

async function chain({ roles, config = '', ...rest }: Scenario = {}) {
  const made = await scenario({ ...rest, config: QUICK + config, roles: { ...CHAIN_ROLES, ...roles } });
  // The qa-reviewer sees no file list, so the script must know it by the Story's title.
  made.issue.title += ` in ${made.repo.name}`;
  return made;
}

const REPORT = '## ORCHESTRATION REPORT';
const rolesIn = (script) => script.forks().map(({ role }) => role);
const planning = (...tasks) => report({ ...PLAN, tasks });
const lastResult = (script, role) => JSON.stringify(script.forks(role).at(-1).body.messages);

/** Lets nobody on until `count` have come, so it passes only if they are there at once. */
function meeting(count) {
  const waiting = [];
  return (turn) => () =>
    new Promise((resolve) => {
      if (waiting.push(() => resolve(turn)) >= count) for (const go of waiting) go();
    });
}

/** Each task's generator follows its own script. */
const byTask = (forks) => (request) =>
  forks[/<your_task>\n## Task (\S+)/.exec(request.brief)?.[1] ?? 'repair'](request);

describe.concurrent('/feature', () => {
  test('interviews, plans, builds independent tasks at once and the dependent one after, and ships', async () => {
    const [generators, reviewers] = [meeting(2), meeting(2)];
    const { repo, issue, script } = await chain({
      config: 'models: {secondOpinion: claude-haiku-5-5}\n',
      files: { '.agent-core/MEMORY.md': '# Memory\n\n- Modules are ESM\n' },
      roles: {
        'feature-planner': fork(
          planning(
            { id: 'add', task: 'Export `add`.', paths: ['src/add.js'] },
            { id: 'docs', task: 'Explain it.', paths: ['README.md'] },
            { ...TASK, depends_on: ['add'] },
          ),
        ),
        generator: byTask({
          add: fork(
            generators([
              write('src/add.js', 'export const add = (a, b) => a + b;\n'),
              write('README.md', 'Not mine.\n'),
              report({ summary: 'Adds `add`.', memory: ['Tests need no build'] }),
            ]),
          ),
          docs: fork(generators([write('README.md', '# Doubling\n'), report({ summary: 'Explains it.' })])),
          double: fork(
            [
              read('src/add.js'),
              { name: 'criterion', input: { id: 'ac-1' } },
              { name: 'criterion', input: { id: 'AC-2' } },
            ],
            [
              write('src/numbers.js', `import { add } from './add.js';\n${codeOf('add(n, n)')}`),
              report({ summary: 'Adds `double`.' }),
            ],
          ),
        }),
        'code-reviewer': fork(
          reviewers(report({ ...PASS, findings: [{ severity: 'medium', text: 'Name it twice.' }] })),
        ),
        'security-reviewer': fork(reviewers(report(PASS))),
      },
    });
    await issue.comment('/feature --interview keep it small');
    expect(await issue.nextComment('## Question')).toMatch(/Fractions too\?.*Yes, any number\..*`\/sprint approve`/s);
    await issue.comment('/sprint approve');
    const pull = await repo.nextPull();
    const text = await issue.nextComment(REPORT);

    expect(rolesIn(script).slice(0, 6)).toEqual([
      'interviewer',
      'interviewer',
      'researcher',
      'feature-planner',
      'plan-reviewer',
      'tester',
    ]);
    expect(script.forks('feature-planner')[0].brief).toMatch(
      /Modules are ESM.*<request>\nkeep it small\n.*The maintainer: Yes, any number.*HANDOFF: researcher → feature-planner.*Numbers live in one module/s,
    );
    expect(lastResult(script, 'generator')).toMatch(
      /a \+ b.*double is not a function.*exit code 1.*AC-2 is no `exec` criterion/,
    );
    const [qa] = script.forks('qa-reviewer');
    expect(qa.brief.match(/^<\w+>$/gm)).toEqual(['<contract>', '<conversation>', '<tests>', '<evidence>', '<task>']);
    expect(qa.brief).toContain('$ node --test test/double-large.test.js');
    expect(qa.body.tools.map(({ name }) => name)).toEqual(['report', 'blocked']);
    expect(
      script
        .forks()
        .filter(({ body }) => body.model === 'claude-haiku-5-5')
        .map(({ role }) => role),
    ).toEqual(['plan-reviewer', 'code-reviewer']);

    expect(pull).toMatchObject({ title: 'feat: Double a number', draft: false, reviews: [] });
    expect(pull.body).toMatch(
      /The generator wrote outside its allowed paths.*`README.md`.*Closes #1\n\nTicket: T-0001/s,
    );
    expect(repo.file(pull.head, 'README.md')).toBe('# Doubling\n');
    expect(repo.file(pull.head, '.agent-core/MEMORY.md')).toBe(
      '# Memory\n\n- Modules are ESM\n- Tests need no build (T-0001)\n',
    );
    expect(recordAt(repo, pull.head, 'sprints/S-0001').proof.gates).toHaveLength(8);
    expect(text.match(/^### .*/gm).join()).toBe(
      '### Research,### Plan review,### Criteria,### Code review,### Security,### Files changed,### Notes for MEMORY.md,### Recommendation',
    );
    expect(text).toMatch(
      /APPROVE.*A second opinion, by `claude-haiku-5-5`.*AC-2.*\| PASS \|.*Name it twice.*`src\/add.js` \+1.*\*\*SHIP\*\* pull request #2/s,
    );

    await pull.merge();
    await vi.waitFor(() => expect(issue.body).toContain('[x] A number can be doubled'), 120_000);
  });

  test('asks when the request is vague, gives a faulty report one more try, and is BLOCKED by a third REVISE', async () => {
    const overlapping = planning(TASK, { ...TASK, id: 'all', paths: ['src'] });
    const { repo, issue, script } = await chain({
      roles: {
        researcher: fork(report({ ...RESEARCH, sources: ['src/math.js:3'] }), report({ ...RESEARCH, too_vague: true })),
        'feature-planner': fork(overlapping, planning({ ...TASK, depends_on: ['double'] }), report(PLAN)),
        'plan-reviewer': fork(report(failing('Negative numbers are left out.'))),
      },
    });
    await issue.comment('/feature');
    await issue.nextComment('## Question');
    await issue.comment('/sprint answer Whole numbers only');
    const text = await issue.nextComment(REPORT);
    const handoff = await issue.nextComment('## /feature Escalation');

    expect(rolesIn(script).slice(0, 4)).toEqual(['researcher', 'interviewer', 'interviewer', 'researcher']);
    expect(lastResult(script, 'researcher')).toMatch(/Whole numbers only.*not in the repository: src\/math\.js:3/);
    expect(lastResult(script, 'feature-planner')).toMatch(
      /Iteration: 3\/3.*Negative numbers.*would run at once.*wait in a cycle/,
    );
    expect(text).toMatch(
      /REVISE → REVISE → REVISE.*`models.secondOpinion` is not set, so `claude-sonnet-5-6` stood in.*\*\*BLOCKED\*\*/s,
    );
    expect(handoff).toMatch(/`contract-review` 3: \*\*REVISE\*\*.*\/escalate force/s);
    expect(repo.pulls).toEqual([]);
  });

  test('keeps one task’s work when another is blocked, and asks a person at once about a wrong contract', async () => {
    const { repo, issue, script } = await chain({
      roles: {
        'feature-planner': fork(planning(TASK, { id: 'docs', task: 'Explain it.', paths: ['README.md'] })),
        generator: byTask({
          double: implementing('n * 2'),
          docs: fork(({ brief }) =>
            brief.includes('In English')
              ? report({ summary: 'Explains it.' })
              : [write('README.md', '# Twice\n'), blocked('Which language?')],
          ),
        }),
        'qa-reviewer': fork(report({ ...PASS, criteria: [], contract_is_wrong: 'AC-2 cannot be shown.' })),
      },
    });
    await issue.comment('/feature');
    expect(await issue.nextComment('Escalation')).toMatch(/Which language\?.*`README.md`.*`src\/numbers.js`/s);
    await issue.comment('/escalate retry In English');
    expect(await issue.nextComment('Escalation')).toMatch(/`qa-review`, round 1.*AC-2 cannot be shown/s);
    expect(script.forks('generator')).toHaveLength(3);
    expect(repo.file('ticket-T-0001-double-a-number', 'README.md')).toBe('# Twice\n');
  });

  test('repairs what the qa-reviewer does not pass three times, with no held-out value given away', async () => {
    const doubt = { id: 'AC-2', verdict: 'inconclusive', evidence: 'Only one case ran. It expected 8642.' };
    const { repo, issue, script } = await chain({
      roles: {
        'qa-reviewer': fork(
          report({ ...PASS, criteria: [RULINGS[0]] }),
          report({ ...PASS, criteria: [RULINGS[0], doubt] }),
        ),
      },
    });
    await issue.comment('/feature');
    expect(await issue.nextComment(REPORT)).toMatch(/\| INCONCLUSIVE \|.*\*\*BLOCKED\*\* in `qa-review`/s);
    expect(await issue.nextComment('Escalation')).toContain('`qa-review` has failed 4 times');
    const briefs = script.forks('generator').map(({ brief }) => brief);
    expect(briefs).toHaveLength(4);
    expect(briefs[3]).toMatch(/HANDOFF: qa-reviewer → generator\nIteration: 4\/4.*AC-2 is INCONCLUSIVE/s);
    expect(briefs.join()).not.toContain('8642');
    expect(repo.pulls).toEqual([]);
  });
});

describe.concurrent('/bugfix', () => {
  test('NEEDS WORK with a serious finding: a draft, with the finding on its line, which /revise mends', async () => {
    const findings = [
      { severity: 'high', text: 'Strings are doubled too.', path: 'src/numbers.js', line: 2 },
      { severity: 'critical', text: 'Negation loses zero.', path: 'README.md', line: 40 },
    ];
    const { repo, issue, script } = await chain({
      config: 'models: {secondOpinion: elsewhere}\n',
      roles: {
        debugger: [CHAIN_ROLES.debugger, fork(report({ no_tests: 'They can stay.' }))],
        generator: [implementing('n * 2'), implementing('2 * n')],
        'code-reviewer': fork(({ body, brief }) =>
          body.model === 'elsewhere'
            ? { status: 503 }
            : report({ ...PASS, findings: brief.includes('<follow_up>') ? [] : findings }),
        ),
      },
    });
    await issue.comment('/bugfix');
    const pull = await repo.nextPull();
    expect(await issue.nextComment(REPORT)).toMatch(
      /`elsewhere` could not be reached, so `claude-sonnet-5-6` stood in.*\*\*NEEDS WORK\*\*.*2 serious findings/s,
    );
    expect([...new Set(rolesIn(script))]).toEqual(['researcher', 'debugger', 'generator', 'code-reviewer']);
    expect(script.forks('generator')[0].brief).toContain('<root_cause>\nNothing exports `double`.');
    expect(pull).toMatchObject({ title: 'fix: Double a number', draft: true });
    expect(pull.body).toMatch(/^### NEEDS WORK.*Strings are doubled too/s);
    expect(pull.reviewComments).toMatchObject([
      { path: 'src/numbers.js', line: 2, body: '**high**\n\nStrings are doubled too.' },
    ]);
    expect(pull.reviews).toMatchObject([{ body: expect.stringContaining('Negation loses zero') }]);

    await pull.comment('/revise');
    await vi.waitFor(
      () => expect(issue.comments.find(({ body }) => body.includes(REPORT)).body).toContain('**SHIP**'),
      300_000,
    );
    expect(script.forks('generator')[1].brief).toMatch(/<review_findings>.*Strings are doubled too/s);
    expect(pull.body).not.toContain('NEEDS WORK');
  });

  test('sends a test that does not reproduce the bug back to the debugger, and is BLOCKED when the gates keep failing', async () => {
    const { repo, issue, script } = await chain({
      roles: {
        debugger: [
          fork([...writeTests, write('test/double.test.js', testOf('negate', 2, -2)), report(DIAGNOSIS)]),
          fork([...writeTests, report(TESTS)]),
        ],
        generator: implementing('n'),
      },
    });
    await issue.comment('/bugfix');
    expect(await issue.nextComment(REPORT)).toContain('**BLOCKED** in `verify-test`');
    expect(await issue.nextComment('## /bugfix Escalation')).toContain('`verify-test` has failed 4 times');
    expect(script.forks('debugger')[1].brief).toContain('already passes on the base');
    expect(repo.pulls).toEqual([]);
  });
});

describe.concurrent('/refactor', () => {
  test('holds its commands to passing before and after, and changes no test', async () => {
    const unkept = {
      ...DESIGN,
      acceptance_criteria: [{ exec: 'test -f src/negate.js' }, ...DESIGN.acceptance_criteria],
    };
    const { repo, issue, script } = await chain({
      roles: {
        architect: [fork(report(unkept)), CHAIN_ROLES.architect],
        generator: [movingNegation('export const negate = (n) => n;\n'), movingNegation()],
      },
    });
    await issue.comment('/refactor');
    const pull = await repo.nextPull();
    expect(await issue.nextComment(REPORT)).toMatch(/PASS \| Ran: exit 0 \(before: exit 0\).*\*\*SHIP\*\*/s);
    expect(rolesIn(script)).toEqual([
      'researcher',
      'architect',
      'architect',
      'generator',
      'generator',
      'code-reviewer',
    ]);
    expect(script.forks('architect')[1].brief).toContain('AC-1 fails on the unchanged code');
    expect(script.forks('generator')[1].brief).toMatch(/Failed gates: criteria.*<design>\nMove `negate`/s);
    expect(pull.body).toMatch(/Ran: exit 0 \(before: exit 0\).*No new tests were written/s);
  });

  test('meets an item that no gate can show through the code-reviewer’s ruling, and is a draft while that fails', async () => {
    const acceptance_criteria = DESIGN.acceptance_criteria.map((criterion, index) => ({
      ...criterion,
      items: [index + 1],
    }));
    const ruling = (verdict) => fork(report({ ...PASS, criteria: [{ id: 'ac-2', verdict, evidence: 'I read it.' }] }));
    const { repo, issue, script } = await chain({
      body: '## Acceptance Criteria\n\n- [ ] Negation works as before\n- [ ] It has its own file\n',
      roles: {
        architect: fork(report({ ...DESIGN, dod_items: [1, 2], acceptance_criteria })),
        generator: [movingNegation(), movingNegation('export const negate = (number) => -number;\n')],
        'code-reviewer': [ruling('fail'), ruling('pass')],
      },
    });
    await issue.comment('/refactor');
    const pull = await repo.nextPull();
    expect(await issue.nextComment(REPORT)).toContain('**NEEDS WORK**');
    expect(script.forks('code-reviewer')[0].brief).toContain('No gate shows AC-2: rule on each');
    expect(pull.body).toMatch(/AC-2 is not met: I read it.*Part of #1/s);

    await pull.comment('/revise');
    await vi.waitFor(() => expect(pull.body).toContain('Closes #1'), 300_000);
    expect(pull.body).toMatch(/A model’s reading of the change: I read it.*It has its own file \(AC-2\)/s);
  });

  test('can be stopped while its generator works, and its files are pushed', async () => {
    const { repo, issue } = await chain({
      roles: {
        generator: fork(write('src/negate.js', '// Begun\n'), read('README.md'), async () => {
          await issue.comment('/sprint stop');
          return { hang: true };
        }),
      },
    });
    await issue.comment('/refactor');
    await issue.nextComment('`/refactor` was stopped');
    expect(repo.file(repo.branches().at(-1), 'src/negate.js')).toBe('// Begun\n');
  });
});
