import { describe, expect, test } from 'vitest';
import { until } from '../support/cluster/cluster.ts';
import { NOTES_FILES } from '../support/cluster/notes.ts';
import { achieved, classification, DEV_ROLES, taskIn, together } from '../support/dev.ts';
import { documenting, failing, PASS } from '../support/doubling.ts';
import { bash, blocked, type Fork, fork, report } from '../support/model/turns.ts';
import { type Scenario, useStage } from '../support/scenario.ts';

const { stage, scenario } = useStage();
const HANDOFF = '## /dev Escalation';
const CONFIG = NOTES_FILES['.github/sprintwright.yml'];

async function dev(request: string, { roles, config = '', ...rest }: Scenario = {}) {
  const made = await scenario({ ...rest, config: CONFIG + config, roles: { ...DEV_ROLES, ...roles } });
  await made.issue.comment(`/dev ${request}`);
  return { ...made, roles: () => made.script.forks().map(({ role }) => role) };
}

describe.concurrent('the four kinds', () => {
  test('a question gets an answer that quotes the lines it cites', async () => {
    const { issue, repo, roles } = await dev('How is it named?');
    const answer = await issue.nextComment('Goal review: ACHIEVED');
    expect(answer).toContain('The README names the project.');
    expect(answer).toContain('`README.md:1`: The title is here.\n  ```\n  # Numbers');
    expect(roles()).toEqual(['classifier', 'analyzer', 'goal-reviewer']);
    expect(repo.branches()).toEqual(['main']);
  });

  test('an operation shows its real output', async () => {
    const { issue, repo } = await dev('Run expr 6 \\* 7');
    expect(await issue.nextComment('ACHIEVED</summary>')).toContain('$ expr 6 \\* 7\n42\n[exit code 0]');
    expect(repo.branches()).toEqual(['main']);
  });

  test('an operation that changes files becomes a pull request, once the checks pass', async () => {
    const repair = fork([bash('echo "# Kept" > README.md'), report({ summary: 'Keeps a README.' })]);
    const { repo, script } = await dev('Run rm README.md src/numbers.js', { roles: { 'ticket-executor': repair } });
    const pull = await repo.nextPull();
    expect(script.forks('ticket-executor')[0].brief).toContain('The check `test`');
    expect(pull.title).toBe('chore: Run rm README.md src/numbers.js');
    expect(pull.body).toContain('| ✅ checks |');
    expect(repo.file(pull.head, 'src/numbers.js')).toBeUndefined();
  });

  test('the files of a builder that is cut short are shown, and pushed when the run ends', async () => {
    const builder = fork(bash('echo Half > half.txt'), blocked('The rest needs a key.'));
    const { issue, repo } = await dev('Run the script', { roles: { builder } });
    expect(await issue.nextComment(HANDOFF)).toContain('`half.txt` +1');
    await issue.comment('/escalate abort');
    await issue.nextComment('was aborted');
    expect(repo.branches().map((branch) => repo.file(branch, 'half.txt'))).toContain('Half\n');
  });

  test('an operation’s change is shipped when a workstream that split has proved it', async () => {
    const { repo } = await dev('Run cp README.md COPY.md & How so? + Why so?');
    expect(repo.file((await repo.nextPull()).head, 'COPY.md')).toBe('# Numbers\n');
  });

  test('investigations run at once, and each gives its findings', async () => {
    const investigator = together(2, DEV_ROLES.investigator);
    const { issue } = await dev('Why slow? + Why large?', { roles: { investigator } });
    expect(await issue.nextComment('ACHIEVED</summary>')).toMatch(
      /### Why slow\?.*README.md:1.*### Why large\?.*README.md:1/s,
    );
  });

  test('development waits for its investigation, starts from earlier changes, and ends in one pull request', async () => {
    const { repo, issue, script } = await dev('Why empty? then Note one then Note two');
    const pull = await repo.nextPull();
    const [first, second] = script.forks('planner').map(({ brief }) => brief);
    expect(first).toContain('The README has only a title.');
    expect(second).toMatch(/<files>[^<]*docs\/one\.md/);
    expect(pull.files().map(({ filename }) => filename)).toEqual([
      '.agent-core/.gitattributes',
      '.agent-core/sprints/S-0001.json',
      '.agent-core/tickets/T-0001.json',
      'docs/one.md',
      'docs/two.md',
    ]);
    expect(pull.body).toContain('Every `exec` criterion passes: AC-1, AC-2, AC-3');
    expect(pull.body).toContain('Part of #1');
    await pull.merge();
    expect(await issue.nextComment(/^## \/dev\n.*Pull request #2/s)).toContain(
      '| `w3` | Development | Note two | ✅ done |',
    );
    expect(repo.pulls).toHaveLength(1);
  });
});

describe.concurrent('the goal review', () => {
  const ruling = (verdicts: string[], more = {}) =>
    fork(
      report({
        ...failing('Something is missing.'),
        criteria: verdicts.map((verdict, index) => ({ id: `SC-${index + 1}`, verdict, evidence: 'I looked.' })),
        ...more,
      }),
    );

  test('what is left is the next round’s task, and its change joins the first', async () => {
    const reviews = [ruling(['fail'], { remaining: 'Note two' }), achieved];
    const { repo, issue, script } = await dev('Note one', { roles: { 'goal-reviewer': reviews } });
    const pull = await repo.nextPull();
    expect(script.forks('planner').map(taskIn)).toEqual(['Note one', 'Note two']);
    expect(['one', 'two'].map((name) => repo.file(pull.head, `docs/${name}.md`))).toEqual(['# one\n', '# two\n']);
    await issue.nextComment('Goal after round 2: ACHIEVED');
  });

  test('after three rounds a person is asked, and sees what there is', async () => {
    const partial = ruling(['pass', 'fail'], { remaining: 'How else?' });
    const { issue, script } = await dev('How so? + How not?', {
      roles: { 'goal-reviewer': [partial, partial, partial, achieved] },
    });
    expect(await issue.nextComment(HANDOFF)).toContain('`goal-review` has failed 3 times');
    expect(await issue.nextComment('Goal review: PARTIAL')).toMatch(
      /The README names the project.*Something is missing/s,
    );
    expect(script.forks('analyzer')).toHaveLength(4);
    await issue.comment('/escalate retry');
    await issue.nextComment('Goal review: ACHIEVED');
  });

  test('missing information is a question', async () => {
    const { issue, script } = await dev('How fast?', {
      roles: { 'goal-reviewer': [fork(blocked('Fast on which machine?')), achieved] },
    });
    expect(await issue.nextComment('## Question')).toContain('## Question\n\nFast on which machine?');
    await issue.comment('/sprint answer A laptop');
    await issue.nextComment('Goal review: ACHIEVED');
    expect(script.forks('goal-reviewer')[1].brief).toContain('The maintainer: A laptop');
  });

  const nowhere = [
    { text: 'A file.', path: 'src/missing.js', line: 1 },
    { text: 'A line.', path: 'README.md', line: 2 },
  ];
  const isMet = { no_contract: { because: 'already_met', dod_items: [1], evidence: 'It is there.' } };
  test.for([
    ['Note one', { planner: fork(report(isMet)) }, 'The development left no diff.'],
    ['Why so?', { investigator: fork(report({ summary: 'See a.js:3.', findings: nowhere })) }, 'cite no file or line'],
    ['Run it', { builder: fork(report({ summary: 'It ran.' })) }, 'ran no command and changed no file'],
    ['How so?', { 'goal-reviewer': fork(report(PASS)) }, 'evaluated no criterion'],
  ])('hollow success is failure: %s', async ([request, roles, empty]) => {
    const classifier = fork(report(classification(request)));
    const { issue, repo } = await dev(request, { roles: { ...roles, classifier } });
    const handoff = await issue.nextComment(HANDOFF);
    expect(handoff).toMatch(new RegExp(`NOT_ACHIEVED. Hollow success.*${empty}`));
    expect(repo.pulls).toEqual([]);
  });
});

describe.concurrent('splitting', () => {
  test('at the deepest level a workstream says that it is limited, and runs as one', async () => {
    const { issue, script } = await dev('How a? & How b? + How c?', { config: 'dev: {maxDepth: 1}\n' });
    expect(await issue.nextComment('limited')).toMatch(/depth 1, so the workstream `w1` runs as one.*`dev.maxDepth`/);
    await issue.nextComment('Goal review: ACHIEVED');
    expect(script.forks('analyzer').map(taskIn).sort()).toEqual(['How a? & How b?', 'How c?']);
  });

  test.for([
    ['--single How a? + How b?', '', 0],
    ['How a? + How b?', 'dev: {maxDepth: 0}\n', 1],
  ])('%s %s never splits', async ([request, config, notices]) => {
    const { issue, roles, script } = await dev(request, { config });
    await issue.nextComment('Goal review: ACHIEVED');
    expect(roles()).toEqual(['classifier', 'analyzer', 'goal-reviewer']);
    expect(script.forks('analyzer')[0].brief).toContain('The task: How a?\n\nHow b?');
    expect(issue.comments.filter(({ body }) => body.includes('limited'))).toHaveLength(notices);
  });

  test('a workstream that is marked as whole is not classified again', async () => {
    const split = classification('How a? + How b?');
    const workstreams = split.workstreams.map((part) => ({ ...part, is_whole: true }));
    const { issue, roles } = await dev('How?', { roles: { classifier: fork(report({ ...split, workstreams })) } });
    await issue.nextComment('Goal review: ACHIEVED');
    expect(roles()).toEqual(['classifier', 'analyzer', 'analyzer', 'goal-reviewer']);
  });

  const noWorkstreams = fork(...Array(3).fill(report({ ...classification('How?'), workstreams: [] })));

  test('a classifier that breaks is announced, with a report to paste, and the task runs directly', async () => {
    const token = `ghp_${'a1B2c3'.repeat(6)}`;
    const { issue } = await dev(`Why is ${token} refused?`, { roles: { classifier: noWorkstreams } });
    const notice = await issue.nextComment('[ADAPTIVE]');
    expect(notice).toMatch(/`classify` broke.*directly as Investigation.*There are no workstreams.*ready to paste/s);
    expect(notice).not.toContain(token);
    expect(await issue.nextComment('Goal review: ACHIEVED')).toContain('The README has only a title.');
  });

  test('its bug is filed once for each cause', async () => {
    const tracker = stage.github.createRepository({ name: 'tracker', files: { 'README.md': '' } });
    for (const request of ['How is it named?', 'How is it built?']) {
      const { issue } = await dev(request, {
        roles: { classifier: noWorkstreams },
        config: 'bugReports: acme/tracker',
      });
      expect(await issue.nextComment('[ADAPTIVE]')).toContain('acme/tracker/issues/1');
    }
    expect(tracker.issues).toMatchObject([{ labels: ['bug'], body: expect.stringContaining('/dev How is it named?') }]);
  });

  test('an empty request is refused before any model is called', async () => {
    const { issue, roles } = await dev('--single', { body: '' });
    await issue.nextComment('The request is empty');
    expect(roles()).toEqual([]);
  });
});

describe.concurrent('steering a tree', () => {
  const stuckUntilAdvised =
    (role: Fork): Fork =>
    (request) =>
      request.brief.includes('<advice>') ? role(request) : blocked(`Stuck on ${taskIn(request)}`);
  const hanging: Fork = () => ({ hang: true });
  const byTask =
    (roles: Record<string, Fork>): Fork =>
    (request) =>
      roles[taskIn(request)](request);

  test('one question is shown at a time, and a reply goes to the workstream that asked it', async () => {
    const { issue, script } = await dev('How a? + How b?', {
      roles: { analyzer: together(2, stuckUntilAdvised(DEV_ROLES.analyzer)) },
    });
    await issue.nextComment('has a question for later');
    const first = /Stuck on (How .\?)/.exec(await issue.nextComment(HANDOFF))[1];
    expect(issue.comments.filter(({ body }) => body.includes(HANDOFF))).toHaveLength(1);
    await issue.comment('/escalate retry Look harder');
    expect(await issue.nextComment(HANDOFF)).not.toContain(`Stuck on ${first}`);
    await issue.comment('/escalate skip');
    expect(await issue.nextComment('Goal review: ACHIEVED')).toContain('A maintainer skipped it.');
    expect(script.forks('analyzer').slice(2).map(taskIn)).toEqual([first]);
  });

  test('a workstream’s contract is renegotiated and approved, and the pull request is revised and closes its issue', async () => {
    const { issue, repo, script } = await dev('', {
      body: '## Definition of Done\n\n- [ ] A note\n- [ ] Its title\n',
      config: 'contract: {approval: required}\n',
      roles: {
        classifier: fork(report(classification('Note one'))),
        'ticket-executor': [DEV_ROLES['ticket-executor'], documenting('Revised.')],
      },
    });
    await issue.nextComment('`/sprint approve` to begin');
    await issue.comment('/escalate renegotiate Keep it short');
    expect(await issue.nextComment('`/sprint approve` to begin')).toContain('From the workstream');
    await issue.comment('/sprint approve');
    const pull = await repo.nextPull();
    expect(pull.body).toMatch(/- A note \(AC-1\)\n- Its title \(AC-2\).*Closes #1/s);
    await pull.comment('/revise Mention it in the README');
    await until(() => repo.file(pull.head, 'README.md').includes('Revised.'));
    await pull.merge();
    await until(() => issue.body.includes('[x]'));
    expect(script.forks('goal-reviewer')).toHaveLength(1);
  });

  test('a stop reaches every workstream, and what they finished is pushed', async () => {
    const { issue, repo } = await dev('Note one + How a? & How b?', { roles: { analyzer: hanging } });
    await issue.nextComment(/Note one \| ✅ done/);
    await issue.comment('/sprint stop');
    const [, branch] = /Its work is on `(.*?)`/.exec(await issue.nextComment('`/dev` was stopped'));
    expect(repo.file(branch, 'docs/one.md')).toBe('# one\n');
    expect(repo.pulls).toEqual([]);
  });

  test('an abort in one workstream ends the others', async () => {
    const analyzer = byTask({ 'How a?': hanging, 'How b?': fork(blocked('Stuck')) });
    const { issue } = await dev('How a? + How b?', { roles: { analyzer } });
    expect(await issue.nextComment(HANDOFF)).toContain('From the workstream `w2`');
    await issue.comment('/escalate abort');
    await issue.nextComment('`/dev` was aborted');
  });

  test('the tree has one budget, and one retry grants it to all', async () => {
    // The first call of each costs less than the budget, and both together more.
    const spend = together(2, () => ({ calls: [bash('true')], usage: { output_tokens: 60_000 } }));
    const costly: Fork = (request) => (request.turn === 0 ? spend(request) : bash(`echo ${request.turn}`));
    const { issue, script } = await dev('How a? + How b?', {
      roles: { analyzer: [costly, costly, DEV_ROLES.analyzer] },
      config: 'budget: {usd: 1}\n',
    });
    await issue.nextComment('has a question for later');
    expect(await issue.nextComment(HANDOFF)).toContain('The budget is spent');
    await issue.comment('/escalate retry');
    await issue.nextComment('Goal review: ACHIEVED');
    expect(script.forks('analyzer')).toHaveLength(4);
    expect(issue.comments.filter(({ body }) => body.includes(HANDOFF))).toHaveLength(1);
  });
});
