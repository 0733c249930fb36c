import { describe, expect, test } from 'vitest';
import { gotchaHash } from '../../src/domain/records/gotchas.ts';
import {
  CONTRACT,
  codeOf,
  DOC_CONTRACT,
  DOCS,
  implementing,
  PASS,
  PIXEL,
  QUICK,
  RULINGS,
  STORY,
  TESTS,
  testOf,
  writeTests,
} from '../support/doubling.ts';
import { bash, blocked, edit, fork, read, report, write } from '../support/model/turns.ts';
import { HANDOFF, recordAt, useStage } from '../support/scenario.ts';

const { scenario } = useStage();

const TWO_ITEMS = `${STORY}- [ ] A number can be halved\n`;
const GOTCHAS = '.agent-core/gotchas/project.md';
const A_TIME = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
const planning = (changes) => fork(report({ ...CONTRACT, ...changes }));

describe.concurrent('a sprint', () => {
  test('in T2 catches a hard-coded answer, and ends in one proved commit with its records', async () => {
    const untested = write('src/zero.js', 'export const zero = 0;\n');
    const { repo, issue, script } = await scenario({
      files: {
        '.github/pull_request_template.md': '## Summary\n\n<!-- Say why -->\n\n## Checklist\n\n- [ ] Announced\n',
      },
      roles: {
        implementer: [
          implementing('4'),
          fork([write('src/numbers.js', codeOf('n * 2')), untested, report({ summary: 'Adds `double`.' })]),
        ],
      },
    });
    await issue.label('generate');
    const pull = await repo.nextPull();
    const progress = await issue.nextComment('Pull request #2');

    expect(script.forks().map(({ role }) => role)).toEqual([
      ...[
        'planner',
        'contract-reviewer',
        'tester',
        'implementer',
        'test-diagnostician',
        'implementer',
        'acceptance-tester',
        'tester',
      ],
    ]);
    expect(script.forks('implementer')[1].brief).toMatch(/Iteration: 2\/3.*Double any number\./s);

    expect(pull).toMatchObject({ title: 'feat: Double a number', head: 'ticket-T-0001-double-a-number', base: 'main' });
    expect(pull.body).toMatch(
      /^\*\*Read these lines first.*\n\nAdds `double`\.\n\n\*\*Commit \w{7}: 2 of 2 criteria proved.*### Not proved.*`src\/zero\.js:1`.*### Proof/s,
    );
    expect(pull.body).toContain('implement 2');
    expect(pull.body).toMatch(/## Summary\n\nAdds `double`\.\n\n## Checklist\n\n- \[ \] Announced/);
    const trailers = 'Ticket: T-0001\nSprint: S-0001\nCo-Authored-By: claude-sonnet-5-6 <noreply@anthropic.com>';
    expect(pull.body?.slice(pull.body.lastIndexOf('Closes'))).toBe(`Closes #1\n\n${trailers}`);
    expect(repo.git.run(['log', '--format=%B', `main..${pull.head}`])).toBe(
      `feat: Double a number\n\nAdds \`double\`.\n\n${trailers}`,
    );

    expect(recordAt(repo, pull.head, 'tickets/T-0001')).toEqual({
      ticket_id: 'T-0001',
      story_id: '#1',
      title: 'Double a number',
      body: expect.stringMatching(/## Scope.*## Acceptance Criteria\s+- exec: .*- assert: .*## Story Progress/s),
      status: 'done',
      phase: 'lazy',
      labels: [],
      branch: pull.head,
      github_issue_number: null,
      created_at: A_TIME,
      updated_at: A_TIME,
      spec_reference: null,
      tier_metadata: { verifiability: 'exec', risk_layer: 'logic', surface: 1 },
      estimated_sprints: 1,
      gotcha_entries: [],
      dod_items: ['A number can be doubled'],
      completes: true,
      story_issue_number: 1,
      commit_type: 'feat',
    });
    expect(recordAt(repo, pull.head, 'sprints/S-0001')).toEqual({
      sprint_id: 'S-0001',
      ticket_id: 'T-0001',
      story_id: '#1',
      tier: 'T2',
      cold_start_override: true,
      manual_force: null,
      started_at: A_TIME,
      completed_at: A_TIME,
      iterations: {
        contract: 1,
        'contract-review': 1,
        'red-test': 1,
        implement: 2,
        'verify-test': 2,
        'e2e-evaluate': 1,
      },
      verdict: 'PASS',
      affected_files: ['src/numbers.js', 'src/zero.js', 'test/double.test.js'],
      post_mortem_executed: false,
      gotcha_entries_added: [],
      proof: expect.objectContaining({ base: repo.tip('main') }),
      usage: expect.objectContaining({ calls: 8, input_tokens: 8000, usd: expect.closeTo(0.024) }),
    });

    expect(repo.checkRuns).toMatchObject([{ name: 'Sprintwright', head_sha: pull.headSha, conclusion: 'success' }]);
    expect(repo.checkRuns[0].output.summary).toContain(/digest is (`\S+`)/.exec(pull.body ?? '')?.[1]);
    expect(repo.checkRuns[0].annotations).toMatchObject([{ path: 'src/zero.js', start_line: 1 }]);
    expect(issue.comments.map(({ body }) => /^## .*/m.exec(body)?.[0])).toEqual([
      '## Sprint S-0001',
      '## Contract T-0001',
    ]);
    expect(progress).toContain('Story 1/1 done');
    expect(issue.reactions).toMatchObject([{ content: 'eyes' }]);
  });

  test('in T3 audits, reviews without the author’s words, and leaves gotchas for the next sprint', async () => {
    const known = gotchaHash('Tests need Redis', 'Start Redis first');
    const today = new Date().toISOString().slice(0, 10);
    const lesson = { event: 'Modules are ESM', action: 'Import with the extension' };
    const { repo, issue, script } = await scenario({
      config: QUICK,
      body: TWO_ITEMS,
      files: {
        [GOTCHAS]: `## Gotchas\n\n- [${known}] [${today}] Tests need Redis: Start Redis first (hits: 1, source: T-0000)\n`,
      },
      roles: {
        planner: [planning({ risk_layer: 'api' }), fork(blocked('Round up or down?'))],
        implementer: fork({
          text: 'TRUST ME',
          calls: [write('src/numbers.js', codeOf('n * 2')), report({ summary: 'TRUST ME', notes: 'TRUST ME, too.' })],
        }),
        'post-mortem': fork([
          bash(`echo mine > ${GOTCHAS}; echo mine > NOTES.md`),
          report({ summary: 'Two lessons.', lessons: [lesson], cited: [known] }),
        ]),
      },
    });
    await issue.label('generate');
    const pull = await repo.nextPull();

    expect(
      script
        .forks()
        .map(({ role }) => role)
        .slice(2),
    ).toEqual(['tester', 'test-auditor', 'implementer', 'reviewer', 'acceptance-tester', 'post-mortem']);
    expect(script.forks('tester')[0].brief).toContain('Tests need Redis: Start Redis first');
    expect(script.forks('reviewer')[0].brief).toContain('+export const double');
    expect(JSON.stringify(script.forks('reviewer'))).not.toContain('TRUST ME');
    expect(pull.body).toContain(
      `The post-mortem wrote outside its allowed paths, and this was dropped: \`${GOTCHAS}\`, \`NOTES.md\``,
    );
    expect(pull.body).toContain('The implementer notes: TRUST ME, too.');
    expect(pull.body).toContain('Part of #1');
    expect(repo.file(pull.head, 'NOTES.md')).toBeUndefined();

    const added = gotchaHash(lesson.event, lesson.action);
    expect(repo.file(pull.head, GOTCHAS)).toContain('Start Redis first (hits: 2, source: T-0000, T-0001)');
    expect(repo.file(pull.head, GOTCHAS)).toContain('Import with the extension (hits: 1, source: T-0001)');
    expect(recordAt(repo, pull.head, 'sprints/S-0001')).toMatchObject({
      tier: 'T3',
      post_mortem_executed: true,
      gotcha_entries_added: [added, known],
    });

    await issue.nextComment('Story 1/2 done');
    await pull.merge();
    expect(await issue.nextComment(HANDOFF)).toContain('Round up or down?');
    expect(script.forks('planner')[1].brief).toContain(`[${added}] Modules are ESM: Import with the extension`);
  });

  test('for risk ui iterates on a low score and a skipped criterion, and the Story then stops on those signs', async () => {
    const scores = { design_quality: 3, originality: 2, craft: 6, function: 8 };
    const accepting = (changes) => report({ ...PASS, criteria: RULINGS, scores, ...changes });
    const { repo, issue, script } = await scenario({
      config: QUICK,
      body: TWO_ITEMS,
      files: { [GOTCHAS]: Buffer.from('## Gotchas\n\nCaf\xe9\n', 'latin1') },
      roles: {
        planner: planning({ risk_layer: 'ui' }),
        'acceptance-tester': [
          fork(accepting({ scores: { ...scores, craft: 4 } })),
          fork(accepting({ criteria: RULINGS.slice(0, 1) }), accepting({ criteria: RULINGS.slice(0, 1) })),
          fork(
            [bash(`echo ${PIXEL} | base64 -d > home.png`), read('home.png'), bash('rm home.png')],
            accepting({ criteria: RULINGS.slice(1) }),
            accepting({ quality_dropped: true }),
          ),
        ],
        'post-mortem': fork(
          report({ summary: 'One lesson.', lessons: [{ event: 'Craft was low', action: 'Look first' }] }),
        ),
      },
    });
    await issue.label('generate');
    const pull = await repo.nextPull();

    const [, second, third] = script.forks('implementer');
    expect(second.brief).toContain('The score for craft is 4, and must reach 5.');
    expect(third.brief).toContain('gave no evidence for AC-2');
    expect(script.forks('acceptance-tester')[2].toolResults.at(-1).text).toContain('There is no ruling on AC-1.');
    expect(pull.body).toContain('design quality 3, originality 2, craft 6, function 8');
    expect(pull.body).toContain('The run keeps the 1 screenshot');

    expect(recordAt(repo, pull.head, 'sprints/S-0001')).toMatchObject({ tier: 'T2', post_mortem_executed: true });
    expect(await issue.nextComment('Pull request #2')).toContain(
      `${GOTCHAS} is not UTF-8 text (line 3). Save it as UTF-8.`,
    );
    expect(repo.git.run(['diff', 'main', pull.head, '--', GOTCHAS])).toBe('');

    await pull.merge();
    const handoff = await issue.nextComment(HANDOFF);
    for (const sign of ['the same diff as an earlier one', 'skipped AC-2', 'quality has dropped'])
      expect(handoff).toContain(sign);
  });

  test('has a wrong test mended by the diagnostician, and the pull request says so', async () => {
    const wrong = write('test/double.test.js', testOf('double', 2, 5));
    const { repo, issue, script } = await scenario({
      config: QUICK,
      roles: {
        tester: fork([...writeTests, wrong, report(TESTS)]),
        implementer: fork([write('src/numbers.js', codeOf('n * 2')), report({ summary: 'Twice 2 is not 5.' })]),
        'test-diagnostician': fork([
          edit('test/double.test.js', ', 5)', ', 4)'),
          report({ summary: 'The test expected 5.', findings: [] }),
        ]),
      },
    });
    await issue.label('generate');
    const pull = await repo.nextPull();

    expect(script.forks('test-diagnostician')[0].brief).toContain('Twice 2 is not 5.');
    expect(script.forks('implementer')).toHaveLength(1);
    expect(repo.file(pull.head, 'test/double.test.js')).toBe(testOf('double', 2, 4));
    expect(pull.body).toContain('mended a test, and red was proved again: The test expected 5.');
    expect(pull.body).not.toContain('degradation');
  });

  test('in T1 takes the ticket of a dry run, waits for approval, and needs one more role', async () => {
    const { repo, issue, script } = await scenario({ config: `${QUICK}contract: {approval: required}`, roles: DOCS });
    await issue.comment('/generate --dry-run');
    expect(await issue.nextComment('## Dry run')).toMatch(
      /A number can be doubled.*Explain doubling.*Tier T1.*ticket-executor/s,
    );
    expect(repo.branches()).toEqual(['main']);

    await issue.comment('/generate');
    expect(await issue.nextComment('/sprint approve')).toContain('Kept from the dry run');
    await issue.comment('/sprint note Keep it short.');
    await issue.nextComment('Noted');
    await issue.comment('/sprint approve');
    const pull = await repo.nextPull();

    expect(pull).toMatchObject({ title: 'docs: Explain doubling', head: 'ticket-T-0001-explain-doubling' });
    expect(script.forks().map(({ role }) => role)).toEqual(['planner', 'contract-reviewer', 'ticket-executor']);
    expect(script.forks('ticket-executor')[0].brief).toContain('<advice>\nKeep it short.');
    expect(recordAt(repo, pull.head, 'sprints/S-0001')).toMatchObject({ tier: 'T1', cold_start_override: false });
  });

  test('plans afresh when the Story changed after its dry run', async () => {
    const { issue, script } = await scenario({ config: QUICK, roles: DOCS });
    await issue.comment('/create-ticket');
    await issue.nextComment('## Dry run');
    await issue.edit({ body: TWO_ITEMS });
    await issue.comment('/generate --dry-run');
    expect(await issue.nextComment('## Dry run')).toContain('Contract T-0002');
    expect(script.forks('planner')).toHaveLength(2);
  });

  test('makes no contract for items that are already met or need a person', async () => {
    const none = (because: string, item: number, evidence: string) =>
      fork(report({ no_contract: { because, dod_items: [item], evidence } }));
    const { repo, issue } = await scenario({
      config: QUICK,
      body: TWO_ITEMS,
      roles: {
        planner: [none('already_met', 1, 'Multiplying by 2 works.'), none('needs_person', 2, 'It needs a sign-off.')],
      },
    });
    await issue.label('generate');
    expect(await issue.nextComment(/none is needed.*Already met/s)).toContain('Multiplying by 2 works.');
    expect(await issue.nextComment(/none is needed.*Only a person/s)).toContain('It needs a sign-off.');
    expect(await issue.nextComment('Nothing is left')).toContain('A number can be halved');
    expect(repo.branches()).toEqual(['main']);
    expect(issue.labels).toEqual([]);
  });
});

describe.concurrent('cold start', () => {
  const records = (count: number, fields = {}) =>
    Object.fromEntries(
      Array.from({ length: count }, (_, index) => {
        const id = `S-${String(index + 1).padStart(4, '0')}`;
        return [
          `.agent-core/sprints/${id}.json`,
          JSON.stringify({ sprint_id: id, ticket_id: 'T-0001', tier: 'T2', verdict: 'PASS', ...fields }),
        ];
      }),
    );

  test.for([
    { name: 'lowers a T3, with a warning', mode: 'force', risk: 'auth', files: records(19), tier: 'T2', warns: true },
    { name: 'gives way to --force-tier', mode: 'force', risk: 'auth', flag: '--force-tier=T3', tier: 'T3' },
    { name: 'by default keeps a T3', risk: 'auth', tier: 'T3' },
    { name: 'as a floor raises a T1', mode: 'floor', risk: 'doc', tier: 'T2' },
    { name: 'ends with 20 sprints', mode: 'force', risk: 'doc', files: records(20), tier: 'T1' },
    {
      name: 'ends with 10 post-mortems',
      mode: 'force',
      risk: 'auth',
      files: records(10, { post_mortem_executed: true }),
      tier: 'T3',
    },
  ])('$name', async ({ mode, risk, files, flag = '', tier, warns = false }) => {
    const planner = fork(report({ ...DOC_CONTRACT, risk_layer: risk }));
    const { issue } = await scenario({
      config: QUICK.replace('coldStart: off', mode ? `coldStart: ${mode}` : ''),
      files,
      roles: { planner },
    });
    await issue.comment(`/generate --dry-run ${flag}`);
    const contract = await issue.nextComment(/^## Contract.*\*\*Tier/ms);
    expect(contract).toContain(`**Tier ${tier}**`);
    expect(/WARNING.*--force-tier=T3.*coldStart: floor/s.test(contract)).toBe(warns);
  });
});
