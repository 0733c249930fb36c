import { describe, expect, test, vi } from 'vitest';
import { entriesOf } from '../../src/workflows/crucible/files/memory.ts';
import { readSetup } from '../../src/workflows/crucible/files/setup.ts';
import { CRUCIBLE, caseText, objecting, SETUP, scoresOf, scoring, sectionOf } from '../support/crucible.ts';
import { QUICK } from '../support/doubling.ts';
import { bash, blocked, fork, report, write } from '../support/model/turns.ts';
import { recordAt, useStage } from '../support/scenario.ts';

const { scenario } = useStage();

const [CONFIG, MEMORY] = ['.crucible/config.md', '.crucible/memory.md'];
const BRANCH = 'ticket-T-0001-add-a-guide';
const HANDOFF = '## /crucible Escalation';
const ENGLISH = { [CONFIG]: caseText('en/config.md'), [MEMORY]: caseText('en/memory.md') };

const crucible = ({ roles = {}, ...rest } = {}) =>
  scenario({ config: QUICK, roles: { ...CRUCIBLE, ...roles }, ...rest });
const standing = (memory, type) =>
  entriesOf(memory, type).map(
    ({ number, contribution, isInArchive }) => `${number}: ${contribution}${isInArchive ? ' archived' : ''}`,
  );
const lessonsShown = (request) => sectionOf(request, 'lessons').match(/(?<=^#### iter )\d+/gm);
const refusalOf = (request) => JSON.stringify(request.toolResults);

test.concurrent('a set-up is amended and approved, passes in its second iteration, and once merged is the file’s', async () => {
  const amended = { ...SETUP, checklist: SETUP.checklist.with(4, 'Help: ask @everyone | anyone'), mean: 0.8 };
  const { repo, issue, script } = await crucible({
    roles: {
      'crucible-planner': [
        fork(report({ ...SETUP, checklist: [] }), report(SETUP)),
        fork(report({ ...amended, task: 'Write.\n\n## Checklist\n- mine' }), report(amended)),
      ],
      evaluator: [CRUCIBLE.evaluator, CRUCIBLE.evaluator, scoring([1])],
    },
  });
  await issue.comment('/crucible run');
  expect(await issue.nextComment('No set-up')).toContain('`/crucible setup`');

  await issue.comment('/crucible setup a guide to negating');
  const proposal = await issue.nextComment('## Proposed set-up');
  expect(proposal).toContain(
    '5. Help: whom to ask\n\nTo pass, every item must reach 0.5 and the mean 0.75, within 5 iterations.',
  );
  expect(proposal).not.toContain('WARNING');
  await issue.comment('/sprint answer Ask for a mean of 0.8.');
  expect(await issue.nextComment('## Proposed set-up')).toContain('the mean 0.8,');
  const [first, second] = script.forks('crucible-planner');
  expect(sectionOf(first, 'request')).toBe('a guide to negating');
  expect(sectionOf(second, 'answers')).toMatch(/whom to ask[\s\S]*Ask for a mean of 0.8/);
  expect(refusalOf(second)).toContain('Use no headings');
  await issue.comment('/sprint approve');
  await issue.nextComment('The set-up is approved');
  expect(repo.branches()).toEqual(['main']);

  await issue.comment('/crucible run');
  const pull = await repo.nextPull();
  expect([pull.title, pull.draft]).toEqual(['docs: Add a guide', false]);
  expect(pull.body).toContain('**Passed** in iteration 2.');
  expect(pull.body).toContain('These scores are a model’s judgement, not a gate’s.');
  expect(pull.body).not.toContain('@everyone');
  expect(repo.file(BRANCH, 'GUIDE.md')).toBe('Draft 2\n');
  expect(readSetup(repo.file(BRANCH, CONFIG))).toMatchObject({
    type: 'Guide',
    checklist: amended.checklist,
    mean: 0.8,
  });
  expect(standing(repo.file(BRANCH, MEMORY), 'Guide')).toEqual(['1: 1']);

  const progress = await issue.nextComment(`Pull request #${pull.number}`);
  expect(pull.body).toContain('### Scores');
  expect(progress).toContain('| **Minimum** | 0.3 ❌ | 0.9 |\n| **Mean** | 0.78 ❌ | 0.9 |');
  expect(progress).toMatch(/```mermaid\nxychart-beta\n[^`]*0 --> 1\n {2}bar \[0.78, 0.9\]\n {2}line \[0.3, 0.9\]\n```/);
  expect(
    script
      .forks()
      .slice(2)
      .map(({ role }) => role),
  ).toEqual([
    'crucible-generator',
    'evaluator',
    'devils-advocate',
    'self-reflector',
    'crucible-generator',
    'evaluator',
  ]);
  expect(script.forks('crucible-generator')[1].brief).toMatch(
    /Iteration: 2\/5[\s\S]*Mend item 1[\s\S]*Draft 1 was not checked/,
  );
  expect(script.forks('evaluator')[1].brief).not.toMatch(/Mend item|It earns|not checked|0\.8|A guide to negating\./);

  await pull.merge({ method: 'squash' });
  await repo.commit('main', {
    [CONFIG]: repo.file('main', CONFIG).replace('mean: 0.8', 'mean: 0.95'),
    [MEMORY]: repo.file('main', MEMORY).replace('+1', '+7'),
    'GUIDE.md': 'Old\n',
  });
  await issue.comment('/crucible run');
  expect((await repo.nextPull()).body).toContain('the mean 0.95');
  expect(sectionOf(script.forks('crucible-generator')[2], 'lessons')).toContain('iter 1 (+7)');
});

test.concurrent('at the limit, the best attempt is a draft, and the Japanese memory is scored and grows', async () => {
  const files = { [CONFIG]: caseText('config.md').replace('回数: 4', '回数: 3'), [MEMORY]: caseText('memory.md') };
  const evaluator = scoring([0.2, 0.7], [0.5, 0.7, 0.9], [0.4, 0.7]);
  const { repo, issue, script } = await crucible({ files, roles: { evaluator } });
  await issue.comment('/crucible run');
  const pull = await repo.nextPull();

  expect(pull.draft).toBe(true);
  expect(pull.body).toContain('**Not passed** in 3 iterations. This is iteration 2');
  expect(pull.body).toContain('書いている\n  **0.5**, under the floor of 0.6.');
  expect(pull.body.match(/, under the/g)).toHaveLength(1);
  expect(repo.file(BRANCH, 'GUIDE.md')).toBe('Draft 2\n');
  expect(repo.file(BRANCH, CONFIG)).toBe(files[CONFIG]);

  const memory = repo.file(BRANCH, MEMORY);
  expect(standing(memory, 'リリースノート')).toEqual([
    '2: 2',
    '5: 1',
    '4: 0',
    '7: 0',
    '3: -1',
    '6: -1',
    '1: -2 archived',
  ]);
  expect(memory).toContain('#### iter 5（貢献スコア: +1）\n##### 失敗の根本原因\nDraft 1 was not checked.');
  expect(memory.split('## タスク種別: 運用手順書')[1]).toBe(files[MEMORY].split('## タスク種別: 運用手順書')[1]);
  expect(sectionOf(script.forks('self-reflector')[0], 'task')).toContain('in the language of the lessons');
  const shown = script.forks('crucible-generator').map(lessonsShown);
  expect(shown.map(String)).toEqual(['2,4,3', '2,4,5,3', '2,5,4,6,3']);
  expect(sectionOf(script.forks('crucible-generator')[2], 'lessons')).toContain('iter 2 (+3)');
});

test.concurrent('an earlier run’s entry is archived at −2, and a pass with a lower total takes nothing away', async () => {
  const files = {
    [CONFIG]: ENGLISH[CONFIG],
    [MEMORY]: `${ENGLISH[MEMORY].replace('+1', '-1').replace('contribution: 0', 'contribution: -1')}\nA note.\n`,
  };
  const { repo, issue } = await crucible({ files, roles: { evaluator: scoring([0.4, 1], [0.4, 1], [0.85]) } });
  await issue.comment('/crucible run');
  expect((await repo.nextPull()).body).toContain('**Passed** in iteration 3.');

  expect(repo.file(BRANCH, 'GUIDE.md')).toBe('Draft 3\n');
  const memory = repo.file(BRANCH, MEMORY);
  expect(standing(memory, 'Migration guide')).toEqual(['5: 0', '3: -1', '4: -1', '1: -2 archived', '2: -2 archived']);
  expect(memory).toMatch(/A note\.[\s\S]*End each step with a call/);
});

test.concurrent('a stop pushes the best attempt and the memory, and the next run starts from what was learned', async () => {
  const generator = CRUCIBLE['crucible-generator'];
  const { repo, issue, script } = await crucible({
    files: ENGLISH,
    roles: {
      'crucible-generator': [generator, fork({ hang: true }), generator],
      evaluator: [scoring([0.3]), scoring([1])],
    },
  });
  await issue.comment('/crucible run');
  await vi.waitUntil(() => script.forks('crucible-generator').length === 2, { timeout: 240_000 });
  await issue.comment('/sprint stop');
  expect(await issue.nextComment('`/crucible` was stopped')).toContain(BRANCH);
  expect(repo.file(BRANCH, 'GUIDE.md')).toBe('Draft 1\n');
  expect(repo.file(BRANCH, MEMORY)).toContain('Draft 1 was not checked.');
  expect([recordAt(repo, BRANCH, 'tickets/T-0001').status, repo.pulls]).toEqual(['open', []]);

  const edited = ENGLISH[MEMORY].replace('Move reads first', 'Move all reads first');
  await repo.commit('main', { [MEMORY]: edited });
  await issue.comment('/crucible run');
  await repo.nextPull();
  expect(lessonsShown(script.forks('crucible-generator')[2])).toEqual(['2', '3', '4']);
  expect(repo.file('ticket-T-0002-add-a-guide', MEMORY)).toMatch(/Move all reads first[\s\S]*Draft 1 was not checked/);
});

describe.concurrent('bad input', () => {
  test('a bad score or a missing item is asked for again twice, then a Handoff Document, and a retry goes on', async () => {
    const { repo, issue, script } = await crucible({
      files: ENGLISH,
      roles: {
        evaluator: [
          fork(scoresOf(8, 1, 1, 1, 1), scoresOf(1, 1, 1, 1, 1, 1), scoresOf(1, 1, 1, 1)),
          fork(scoresOf(1, 1, 1, 1), scoresOf(0.1, 0.2, 0.6, 1, 0.9)),
          scoring([1]),
        ],
        'devils-advocate': [fork(objecting(), objecting(1, 4), objecting(1, 2, 3)), fork(objecting(1, 2, 5))],
      },
    });
    await issue.comment('/crucible run');
    expect(await issue.nextComment(HANDOFF)).toMatch(/gave no valid report.*There is no score for item 5/);
    expect(refusalOf(script.forks('evaluator')[0])).toContain('must be from 0 to 1');
    await issue.comment('/escalate retry');
    expect(await issue.nextComment(HANDOFF)).toContain('Attack item 4 or 5 too');
    expect(refusalOf(script.forks('devils-advocate')[0])).toContain('no objection to item 2');
    await issue.comment('/escalate retry');
    expect((await repo.nextPull()).body).toContain('**Passed** in iteration 2.');
    expect(script.forks('crucible-generator')).toHaveLength(2);
  });

  test('a generator that writes only `.crucible/` has made nothing, and a blocked one loses no file', async () => {
    const meddling = fork([bash(`echo '- floor: 0' >> ${CONFIG}`), report({ title: 'Done', summary: 'Done.' })]);
    const asking = fork([write('GUIDE.md', 'Half\n'), blocked('Which date?')]);
    const { repo, issue } = await crucible({ files: ENGLISH, roles: { 'crucible-generator': [meddling, asking] } });
    await issue.comment('/crucible run');
    expect(await issue.nextComment(HANDOFF)).toContain('left no file to score. `.crucible/config.md` was dropped');
    await issue.comment('/escalate retry');
    expect(await issue.nextComment(HANDOFF)).toContain('Which date?');
    await issue.comment('/escalate abort');
    await issue.nextComment('`/crucible` was aborted');
    const branch = 'ticket-T-0001-migration-guide';
    expect([repo.file(branch, 'GUIDE.md'), repo.file(branch, CONFIG)]).toEqual(['Half\n', ENGLISH[CONFIG]]);
  });

  test('a credential goes back to its author before it is scored, and is never pushed', async () => {
    const token = `ghp_${'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'}`;
    const leaking = fork([write('GUIDE.md', `Use ${token}\n`), report({ title: 'Add a guide', summary: 'Done.' })]);
    const { repo, issue, script } = await crucible({
      files: ENGLISH,
      roles: { 'crucible-generator': [leaking, CRUCIBLE['crucible-generator']], evaluator: scoring([1]) },
    });
    await issue.comment('/crucible run');
    expect(await issue.nextComment(HANDOFF)).toContain('What looks like a credential is added in `GUIDE.md`');
    await issue.comment('/escalate retry');
    await repo.nextPull();
    expect(script.forks('crucible-generator')[1].brief).toContain('`GUIDE.md` line 1');
    expect(repo.git.run(['log', '--all', '--patch'])).not.toContain(token);
  });

  test('faulty files and an empty request cost nothing, and a set-up warns before it replaces one', async () => {
    const files = { [CONFIG]: ENGLISH[CONFIG].replace(/^\d\. .*\n/gm, '') };
    const { repo, issue, script } = await crucible({ files, body: '' });
    await issue.comment('/crucible run');
    expect(await issue.nextComment('has no checklist')).toContain('under `## Checklist`');
    await issue.comment('/crucible setup');
    await issue.nextComment('The request is empty');
    await repo.commit('main', { ...ENGLISH, [MEMORY]: `${ENGLISH[MEMORY]}<<<<<<< HEAD\n` });
    await issue.comment('/crucible run');
    await issue.nextComment('has a merge conflict at line 30');
    await repo.commit('main', { [MEMORY]: ENGLISH[MEMORY].repeat(300) });
    await issue.comment('/crucible run');
    await issue.nextComment('is longer than 200000 characters');
    expect(script.requests).toEqual([]);

    await issue.comment('/crucible setup a guide');
    expect(await issue.nextComment('## Proposed set-up')).toContain(
      '> [!WARNING]\n> The repository has a `.crucible/config.md`',
    );
    await issue.comment('/sprint stop');
    await issue.nextComment('`/crucible` was stopped');
    await repo.commit('main', { [CONFIG]: null });
    await issue.comment('/crucible run');
    await issue.nextComment('No set-up');
  });
});
