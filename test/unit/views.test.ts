import { fromMarkdown } from 'mdast-util-from-markdown';
import { describe, expect, test } from 'vitest';
import { detailsOf } from '../../src/adapters/web/data/details.ts';
import { evidencePanel } from '../../src/adapters/web/html/evidence.ts';
import { runText } from '../../src/cli/run-text.ts';
import { parseConfig } from '../../src/domain/config/config.ts';
import { contractFrom, Proposal } from '../../src/domain/contract.ts';
import { totalUsage } from '../../src/domain/usage.ts';
import { filledTemplate } from '../../src/markdown/template.ts';
import { withPastOf } from '../../src/workflows/dev/join-claims.ts';
import { advised } from '../../src/workflows/kit/asking.ts';
import { commitMessage, pullRequestTitle } from '../../src/workflows/kit/views/commit.ts';
import { deliveredBy } from '../../src/workflows/sprint/proof/criteria.ts';
import { proofOf } from '../../src/workflows/sprint/proof/derive.ts';
import { revisedCriteria } from '../../src/workflows/sprint/revision/criteria.ts';
import { Sprint, sprintReplies } from '../../src/workflows/sprint/state.ts';
import { contractComment } from '../../src/workflows/sprint/views/contract.ts';
import { sprintHandoff } from '../../src/workflows/sprint/views/handoff.ts';
import { pullRequestBody } from '../../src/workflows/sprint/views/pull-request.ts';
import { progressComment } from '../../src/workflows/sprint/views/sprint.ts';
import { CONTRACT, failing, PASS, RULINGS } from '../support/doubling.ts';

const contractWith = (changes = {}) => contractFrom(Proposal.parse({ ...CONTRACT, ...changes }), ['Double']);
const STORY = {
  ...{ id: '#1', title: 'Numbers', body: '', dependsOn: [], items: [{ text: 'Double', met: false }], issue: 1 },
  ...{ isLast: true, specReference: null, finishedTickets: [], comments: [], images: [] },
};
const sprintWith = (changes = {}) =>
  Sprint.parse({
    request: { dryRun: false },
    story: STORY,
    config: parseConfig(undefined),
    base: { branch: 'main', commit: '0'.repeat(40) },
    ids: { ticket: 'T-0001', sprint: 'S-0001' },
    contract: contractWith(),
    decision: { classified: 'T2', reason: 'risk logic', tier: 'T2' },
    ...changes,
  });

test.for([
  ['prepare', undefined, ['Use Java 17.']],
  ['contract', undefined, ['Use Java 17.']],
  ['contract', { checks: [], warnings: [] }, undefined],
])('advice after `%s`, with the baseline %j, gives the environment-builder %j', ([phase, baseline, given]) => {
  expect(advised({ ...sprintWith({ baseline }), escalation: { phase } }, 'Use Java 17.').setupAdvice).toEqual(given);
});

const usage = totalUsage([]);
const bodyOf = (changes, facts = {}) =>
  pullRequestBody(sprintWith({ ...changes, report: 'Shipped.' }), {
    usage,
    changes: [],
    template: undefined,
    ...facts,
  });

const gateOf = (gate, more = {}) => ({
  gate,
  passed: true,
  summary: 'It holds.',
  evidence: [],
  notProved: [],
  ...more,
});
const RAN = gateOf('criteria', {
  evidence: [{ label: 'AC-1', command: 'true', exitCode: 0, timedOut: false, durationMs: 1, stdout: '', stderr: '' }],
});

describe('the chain from the Story to the evidence', () => {
  const texts = ['Double', 'Halve', 'Square'];
  const story = { ...STORY, items: texts.map((text) => ({ text, met: false })) };
  const linking = (...acceptance_criteria) =>
    contractFrom(Proposal.parse({ ...CONTRACT, dod_items: [1, 2, 3], acceptance_criteria }), texts);
  const contract = linking({ exec: 'true', items: [1] }, { assert: 'a', items: [2] }, { assert: 'b', items: [3] });
  const canaries = ['AC-2', 'AC-3'].map((criterion) => ({ criterion, path: 'a', old: '1', new: '2' }));
  const plan = { kind: 'tests', command: '', paths: [], heldOut: { paths: [], command: '' }, canaries, uncovered: [] };

  test('lists each item with its criteria, and closes the issue when all have evidence', () => {
    expect(bodyOf({ story, contract, plan, gates: [RAN, gateOf('canary')] })).toMatch(
      /- Double \(AC-1\)\n- Halve \(AC-2\)\n- Square \(AC-3\).*Closes #1/s,
    );
  });

  test('a shared canary shows no criterion, and so meets no item', () => {
    const changes = { story, contract, plan, gates: [RAN, gateOf('canary', { shared: ['AC-2', 'AC-3'] })] };
    expect(bodyOf(changes)).not.toContain('fail on its canary');
    expect(bodyOf(changes)).toMatch(/Halve \(\*\*not proved.*does not tick it: Halve.*Part of #1/s);
    expect(deliveredBy(sprintWith(changes))).toEqual({ items: ['Double'], completes: true });
  });

  test('one failure outweighs every pass, for a criterion and for its item', () => {
    const criteria = ['pass', 'fail'].map((verdict) => ({ id: 'ac-2', verdict, evidence: 'It gave 5.' }));
    const changes = { gates: [RAN], acceptance: { verdict: 'pass', summary: 'Fine.', findings: [], criteria } };
    expect(bodyOf(changes)).toMatch(/Failed: AC-2.*✅ \*\*AC-1.*❌ \*\*AC-2.*Double \(\*\*failed.*Part of #1/s);
  });

  test('says which criteria rest on a model’s word alone', () => {
    expect(bodyOf({ gates: [RAN], acceptance: { ...PASS, criteria: RULINGS } })).toContain(
      '2 of 2 criteria proved (AC-2 only by a model’s word)',
    );
  });

  test('evidence counts only for the tree that it was gathered on', () => {
    const criteria = [{ id: 'AC-2', verdict: 'pass', evidence: 'It gave 4.' }];
    const acceptance = { verdict: 'pass', summary: 'Fine.', findings: [], criteria };
    const statuses = (gatesTree, rulingsTree) =>
      proofOf(sprintWith({ tree: 'b', gates: [RAN], acceptance, gatesTree, rulingsTree })).criteria.map(
        ({ status }) => status,
      );
    expect(statuses('b', 'a')).toEqual(['proved', 'not-proved']);
    expect(statuses('a', 'b')).toEqual(['not-proved', 'proved']);
  });

  test('a revision restates a statement, and never gives up a command for one', () => {
    const given = ['AC-1', 'ac-2'].map((replaces) => ({ assert: `Not ${replaces}`, replaces }));
    expect(revisedCriteria(contract.criteria, given)).toMatchObject([
      { id: 'AC-1', kind: 'exec', text: 'true' },
      { id: 'AC-2', text: 'Not ac-2', items: ['Halve'] },
      { id: 'AC-3', text: 'b' },
      { id: 'AC-4', text: 'Not AC-1' },
    ]);
  });

  test('the progress comment counts only the items that a merge ticks', () => {
    const sprint = sprintWith({
      story,
      contract,
      gates: [RAN],
      pullRequest: { number: 2, url: 'https://example.com' },
    });
    const run = { phase: 'in-review', status: 'waiting', workedMs: 0, tallies: {} };
    expect(progressComment(sprint, run)).toContain('Story 1/3 done');
  });

  test('a stored contract of several items whose criteria name none meets none', () => {
    const unlinked = linking({ exec: 'true' }, { assert: 'a' });
    expect(deliveredBy(sprintWith({ story, contract: unlinked, gates: [RAN] })).completes).toBe(false);
  });
});

describe('the pull request', () => {
  test('has a title that ends at a whole word', () => {
    const title = 'Accept hours and minutes in every entry of the timesheet, including `parseDuration`';
    expect(pullRequestTitle(sprintWith({ contract: contractWith({ title }) }))).toBe(
      'feat: Accept hours and minutes in every entry of the timesheet…',
    );
  });

  test('has a title of 70 characters at most, cut at a whole character', () => {
    const title = pullRequestTitle(sprintWith({ contract: contractWith({ title: '👨‍👩‍👧'.repeat(20) }) }));
    expect(title).toBe(`feat: ${'👨‍👩‍👧'.repeat(7)}…`);
  });

  test.for([
    ['Closes #1', {}],
    ['Part of #1', { contract: contractWith({ completes: false }) }],
    ['Part of #1', { story: { ...STORY, isLast: false } }],
    ['Part of #1', { story: { ...STORY, items: [...STORY.items, { text: 'Halve', met: false }] } }],
  ] as const)('ends with "%s" and the trailers (%#)', ([link, changes]) => {
    expect(
      bodyOf({ gates: [RAN], ...changes })
        .split('\n')
        .slice(-4),
    ).toEqual([link, '', 'Ticket: T-0001', 'Sprint: S-0001']);
  });

  test('gives a script’s sentence, with the script whole and folded beneath', () => {
    const exec = Array.from({ length: 8 }, (_, step) => `test ${step} | cat`).join('\n');
    const contract = contractWith({ acceptance_criteria: [{ exec, says: 'Each step holds' }, { assert: 'It holds' }] });
    const list = fromMarkdown(bodyOf({ contract, gates: [RAN] })).children.find(({ type }) => type === 'list');
    expect(list.children[0].children).toMatchObject([
      { type: 'paragraph', children: [{}, {}, { value: ' Each step holds\nRan: exit 0.' }] },
      { type: 'html', value: expect.stringContaining('<details>') },
      { type: 'code', value: exec },
      { type: 'html', value: '</details>' },
    ]);
  });

  test.for([
    ['Reads `a.b` too. It did not.', 'feat: Reads `a.b` too\n\nReads `a.b` too. It did not.'],
    ['Takes units, e.g. hours.', 'feat: Takes units, e.g. hours'],
    [undefined, 'feat: Double a number\n\nDoubling works'],
  ])('has a commit for the note %j', ([note, message]) => {
    expect(commitMessage(sprintWith(), { name: 'a', email: 'b' }, note).split('\n\nTicket')[0]).toBe(message);
  });

  test('links the screenshots of a ui change, or says that there are none', () => {
    const contract = contractWith({ risk_layer: 'ui' });
    const linkTo = (blob: string) => `https://app.example/${blob}`;
    expect(bodyOf({ contract, screenshots: ['a.png'] }, { linkTo })).toContain('[1](https://app.example/a.png)');
    expect(bodyOf({ contract, screenshots: ['a.png'] })).toContain('SPRINTWRIGHT_PUBLIC_URL');
    expect(bodyOf({ contract })).toContain('no browser was used');
  });

  test('lists the criteria that nothing has shown as not proved', () => {
    const criteria = [{ id: 'AC-1', verdict: 'pass', evidence: 'It gave 4.' }];
    const acceptance = { verdict: 'pass', summary: 'Fine.', findings: [], criteria };
    expect(bodyOf({ acceptance })).toMatch(/Not proved\s+- No gate has shown AC-2,/);
  });

  test('shows what a judge found under its pass, with minor remarks and a long command folded', () => {
    const findings = [
      { severity: 'medium', text: 'The docs promise more.' },
      { severity: 'low', text: 'A name is odd.' },
    ];
    const history = [{ phase: 'review-impl', round: 1, verdict: 'pass', summary: 'Fine.', findings }];
    const contract = contractWith({
      acceptance_criteria: [{ exec: `${'true\n'.repeat(50)}test 1 = 1` }, { assert: 'It holds' }],
    });
    expect(bodyOf({ history, contract })).toMatch(
      /AC-1\*\* A script of 51 lines succeeds.*<details>.*test 1 = 1.*Not proved.*The reviewer noted \(medium\): The docs promise more\..*Minor remarks.*A name is odd/s,
    );
  });

  test('shows the acceptance-tester’s findings of every workstream, and not only the last one’s', () => {
    const findings = ['First part.', 'Second part.'].map((text) => ({ severity: 'medium', text }));
    const passed = { verdict: 'pass', summary: 'Fine.' };
    const history = findings.map((finding) => ({ ...passed, phase: 'e2e-evaluate', round: 1, findings: [finding] }));
    expect(bodyOf({ history, acceptance: { ...passed, findings, criteria: [] } })).toMatch(
      /First part\..*Second part\./s,
    );
  });

  test('shows the reviewer’s last findings of every workstream', () => {
    const reviewed = (...texts) =>
      sprintWith({
        history: texts.map((text, round) => ({
          ...{ verdict: 'pass', summary: 'Fine.', phase: 'review-impl', round },
          findings: [{ severity: 'medium', text }],
        })),
      });
    const inner = withPastOf(reviewed('Outdated.', 'Second part.'), reviewed('Third part.'));
    const body = bodyOf([reviewed('First part.'), inner].reduce(withPastOf, sprintWith()));
    expect(body).toMatch(/First part\..*Second part\..*Third part\./s);
    expect(body).not.toContain('Outdated');
  });

  test.for([
    ['claude-sonnet-4-5', 'noreply@anthropic.com'],
    ['qwen3', 'model@noreply.invalid'],
  ])('credits %s at %s', ([model, address]) => {
    expect(bodyOf({ model })).toContain(`Co-Authored-By: ${model} <${address}>`);
  });

  test('says what a change did not get when it ran below its tier', () => {
    const decision = { classified: 'T3', reason: 'the risk is auth', tier: 'T2' };
    const cold = { ...decision, coldStart: { tier: 'T2', sprints: 0, postMortems: 0 } };
    expect(bodyOf({ decision: cold, config: parseConfig('coldStart: force') })).toMatch(
      /Not proved\s+- .* T3 \(the risk is auth\), but `coldStart: force` ran it as T2, so it got no test audit and no code review\./,
    );
    expect(bodyOf({ decision: cold })).toContain('but it ran as T2');
    expect(bodyOf({ decision: { ...decision, forced: 'T1', tier: 'T1' } })).toMatch(/--force-tier.*no separate tester/);
    expect(bodyOf({ decision: { ...decision, tier: 'T3' } })).not.toContain('so it got');
  });

  test('says how a model with no price was counted, in a run of the first release too', () => {
    const costOf = (counts) => bodyOf({}, { usage: totalUsage([{ usd: 1, unpriced_calls: 2, ...counts }]) });
    expect(costOf({ assumed_usd: 1 })).toContain('no known price, counted at the highest known price');
    expect(costOf({})).toContain('$1.00 (without 2 calls to a model with no known price)');
  });

  test('says when there was no sandbox', () => {
    expect(bodyOf({ sandboxed: false })).toContain('without a sandbox');
  });

  test('fills in a template saved with a BOM and CRLF, and ticks no box', () => {
    const template = '\uFEFF## 概要\r\n<!-- Why? -->\r\n## How was it tested?\r\n- [ ] By hand\r\n';
    expect(filledTemplate(template, { summary: 'Doubles.', testing: 'By gates.', issue: '#1' })).toBe(
      '## 概要\n\nDoubles.\n\n## How was it tested?\n\nBy gates.\n\n- [ ] By hand',
    );
  });
});

test.for([
  ['T1', {}, 'Ran: exit 0.'],
  [
    '/feature',
    {
      request: { dryRun: false, workflow: { name: 'feature' } },
      chain: { rulings: [{ id: 'AC-2', verdict: 'pass', evidence: 'Tests show it.' }] },
    },
    'Tests show it.',
  ],
  ['/dev', { dev: { goal: 'Double' }, acceptance: { ...PASS, criteria: RULINGS } }, 'Doubling 7 gave 14.'],
])('the page and the terminal show the pull request’s proof, for %s', async ([, changes, evidence]) => {
  const doubts = {
    sandboxed: false,
    notes: 'I left BigInt out.',
    hunks: { hunks: [{ path: 'a.js', startLine: 1, endLine: 1 }], notProved: [] },
  };
  const decision = { classified: 'T1', reason: 'risk doc', tier: 'T1' };
  const state = {
    ...sprintWith({ gates: [RAN], report: 'Shipped.', decision, ...doubts, ...changes }),
    dev: changes.dev,
  };
  const run = {
    id: 'r',
    workflow: 'sprint',
    phase: 'in-review',
    status: 'waiting',
    state,
    tallies: {},
    trail: [],
    visit: 1,
    workedMs: 0,
  };
  const source = {
    engine: { workflow: () => ({ phases: {} }) },
    homeOf: () => ({ repository: 'a/b' }),
    clean: async (value) => value,
  };
  const details = await detailsOf(source, { run, family: [run] });
  const texts = [bodyOf(state), String(evidencePanel({ base: '' }, details)), runText({ ...details, changes: [] }, '')];
  for (const text of texts) {
    for (const said of [
      evidence,
      'criteria proved',
      'without a sandbox',
      'I left BigInt out.',
      'a.js:1',
      'Double (AC-1',
    ])
      expect(text).toContain(said);
  }
});

test('the contract comment has the agreed terms and notes on top, and an earlier round folded', () => {
  const offers = [
    { contract: contractWith({ title: 'Do maths' }), onBase: [], review: failing('Too big.') },
    { contract: contractWith(), onBase: [], notes: 'I left BigInt out.' },
  ];
  expect(contractComment(sprintWith({ offers }), false)).toMatch(
    /Double a number.*I left BigInt out\..*Tier T2.*<summary>Round 1: NEEDS_FIX.*Do maths.*Too big\./s,
  );
});

describe('the Handoff Document', () => {
  const escalation = {
    number: 1,
    kind: 'rounds',
    phase: 'verify-local',
    round: 3,
    reason: 'It failed.',
    retryAt: 'execute',
  } as const;

  test('shows the output of the commands that failed', () => {
    const ran = (label: string, exitCode: number) => ({
      label,
      exitCode,
      command: `run ${label}`,
      timedOut: false,
      stdout: '',
      stderr: '',
      durationMs: 1,
    });
    const round = { ...failing('AC-1 failed.'), phase: 'verify-local', round: 3 };
    const feedback = { ...round, evidence: [ran('AC-1', 1), ran('AC-2', 0), ran('AC-3', 0), ran('AC-4', 0)] };
    const handoff = sprintHandoff(sprintWith({ escalation, history: [round], feedback }), escalation, usage);
    expect(handoff.match(/run AC-\d/g)).toEqual(['run AC-1']);
  });

  test('offers `resume` only for a pushed branch of the present contract', () => {
    const offersResume = (changes) =>
      sprintReplies(sprintWith({ escalation, ...changes }), 'escalated').includes('/escalate resume');
    expect([{}, { pushed: 'abc' }, { pushed: 'abc', decision: undefined }].map(offersResume)).toEqual([
      false,
      true,
      false,
    ]);
  });
});
