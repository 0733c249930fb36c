import { join } from 'node:path';
import { pino } from 'pino';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { GitHubAccounts } from '../../src/adapters/github/api/accounts.ts';
import { type Connection, connect } from '../../src/adapters/redis/connection.ts';
import type { RunSource } from '../../src/adapters/web/data/source.ts';
import { signIn } from '../../src/adapters/web/sign-in.ts';
import { site } from '../../src/adapters/web/site.ts';
import { type Handler, startServer } from '../../src/server/http-server.ts';
import { appRuns } from '../../src/server/run-sources.ts';
import { Environment } from '../../src/settings/settings.ts';
import { journalIn } from '../../src/workflows/kit/agents/run-artifacts.ts';
import { DOCS, documenting } from '../support/doubling.ts';
import type { Repository } from '../support/github/repository.ts';
import { blocked, fork } from '../support/model/turns.ts';
import { LACKS_BROWSER, lookAt, useBrowser } from '../support/pages.ts';
import { HANDOFF, useStage } from '../support/scenario.ts';
import { moveTo, type Seed, type StoredRun, seeder } from './stored-runs.ts';

const LONG_NAME = `${'payments_reconciliation_service_'.repeat(3)}v2`;
const LINTED = `coldStart: off
setup: "true"
checks: {lint: "! grep -n TODO README.md"}
proof: {hunkMinutes: 0}
`;
const pull = (number: number) => ({ number, url: `https://github.example/acme/shop/pull/${number}` });
const TASKS = ['Add the export button', 'Write the CSV encoder', 'Explain the format in the manual'];

/** `/dev` with three workstreams, which have all ended. */
function threeWorkstreams(family: StoredRun[]): StoredRun[] {
  const [root, dev, , built, answered] = family;
  for (const { state } of [root, dev]) state.request.text = 'Let people export their orders';
  const streams = [built, built, answered].map((model, index) => {
    const run = { ...structuredClone(model), id: `${dev.id}.${index + 1}`, parent: dev.id };
    Object.assign(run.state.dev, { name: `w${index + 1}`, task: TASKS[index] });
    run.tallies = { '1-classifier': { usd: index === 2 ? 0.01 : 1, calls: 1 } };
    return run;
  });
  Object.assign(dev, { children: streams.map(({ id }) => id), tallies: { '1-classifier': { usd: 0.5, calls: 1 } } });
  family.splice(2, Infinity, ...streams);
  return family;
}

const step = (name: string): Seed => ({
  from: 'step-v1/pr-review',
  title: 'Speed up the search',
  issue: 40,
  change(family) {
    for (const { state } of family) state.request.workflow.name = name;
    moveTo(family[1], 'ended', 'ended', { outcome: 'answered' });
    moveTo(family[0], 'ended', 'ended', { ending: { status: 'done' } });
  },
});

const SEEDS = {
  review: {
    from: 'sprint-v1/in-review',
    title: 'Show the delivery date',
    change: ([, sprint]) => Object.assign(sprint.state, { pullRequest: pull(31) }),
  },
  approval: { from: 'sprint-v1/approval', title: 'Refund a part of an order', by: 'admin' },
  confirm: { from: 'story-v1/confirm', title: 'Gift cards' },
  stuckSprint: { from: 'sprint-v1/escalated', title: 'Round taxes by line' },
  stuckDev: {
    from: 'dev-v1/workstreams',
    title: 'Exports',
    by: 'visitor',
    change(family) {
      const [, , working, stuck] = threeWorkstreams(family);
      const reason = 'Should amounts be in cents or in euros?';
      const escalation = { number: 1, kind: 'blocked', phase: 'operate', round: 1, reason, retryAt: 'operate' };
      moveTo(working, 'operate', 'working', { outcome: undefined });
      moveTo(stuck, 'escalated', 'waiting', { outcome: undefined, escalation, escalations: 1 });
    },
  },
  mergedDev: {
    from: 'dev-v1/goal-review',
    title: 'Exports, merged',
    change(family) {
      const [root, dev] = threeWorkstreams(family);
      for (const { state } of [root, dev]) state.request.text = 'Let people export their invoices';
      moveTo(dev, 'ended', 'ended', { outcome: 'merged', pullRequest: pull(32) });
      moveTo(root, 'ended', 'ended', { ending: { status: 'done' } });
    },
  },
  twoSprints: {
    from: 'story-v1/advance',
    title: 'Wish lists',
    change(family) {
      const [root, sprint] = family;
      const sprints = ['Save an item to a list', 'Share a list'].map((title, index) => {
        const run = { ...structuredClone(sprint), id: `${root.id}.${index + 1}` };
        run.tallies = { '3-planner': { usd: index + 1, calls: 1 } };
        run.state.contract.title = title;
        run.state.ids.sprint = `S-000${index + 1}`;
        run.state.pullRequest = pull(33 + index);
        return moveTo(run, 'ended', 'ended');
      });
      root.children = sprints.map(({ id }) => id);
      moveTo(root, 'ended', 'ended', { ending: { status: 'done', text: 'All items are done.' } });
      family.splice(1, 1, ...sprints);
    },
  },
  live: {
    from: 'sprint-v1/implement',
    title: 'Sort by price',
    change: ([, sprint]) => Object.assign(sprint, { tallies: {} }),
  },
  reviewStep: step('pr-review'),
  verifyStep: step('verify-local'),
  describeStep: step('pr-description'),
} satisfies Record<string, Seed>;

describe.skipIf(LACKS_BROWSER)('the run pages lead with what needs you', () => {
  const { stage, scenario } = useStage();
  const openWindow = useBrowser();
  const ids: Record<string, string> = {};
  const logged: unknown[] = [];
  let server: Awaited<ReturnType<typeof startServer>>;
  let redis: Connection;
  let source: RunSource;
  let stored: ReturnType<typeof seeder>;
  let shop: Repository;
  let page: Page;

  const open = (path: string) => page.goto(server.origin + path);
  const textOf = (selector: string) => page.locator(selector).innerText();
  const allOf = (selector: string) => page.locator(selector).allInnerTexts();
  const linkTo = (name: string) => page.getByRole('link', { name }).first().getAttribute('href');
  const overview = (repo = shop) => open(`/?repository=${repo.fullName}`);
  async function follow(name: string, repo = shop) {
    await overview(repo);
    await page.getByRole('link', { name }).click();
    await page.locator('#heading').waitFor();
  }
  async function windowAt(path: string) {
    const window = await openWindow();
    await window.context().addCookies([{ name: 'user', value: 'maintainer', url: stage.github.url }]);
    await window.goto(server.origin + path);
    return window;
  }
  const clickSignIn = (window: Page) => window.getByRole('link', { name: 'Sign in with GitHub' }).click();

  beforeAll(async () => {
    redis = await connect(join(stage.dataDir, 'redis/socket'), pino({ level: 'silent' }));
    source = appRuns(Environment.parse({ GITHUB_API_URL: stage.github.apiUrl }), redis);
    stored = seeder(source);
    shop = stage.github.createRepository({ name: 'shop', files: { 'README.md': '' } });
    for (const [name, seed] of Object.entries(SEEDS)) ids[name] = await stored.seed(shop, seed);
    const long = stage.github.createRepository({ name: LONG_NAME, files: { 'README.md': '' } });
    ids.long = await stored.seed(long, { from: 'sprint-v1/escalated', title: 'Match payouts to orders' });

    const handlers: Handler[] = [];
    const onError = (error: unknown) => void logged.push(error);
    server = await startServer({ host: '127.0.0.1', port: 0, chosenBy: 'port', handlers, onError });
    const { clientId: id, clientSecret: secret } = stage.github.app;
    const accounts = new GitHubAccounts(stage.github.apiUrl, { id, secret });
    const { store } = source.engine;
    const policy = signIn({ publicUrl: server.origin, secret, operators: [], accounts, store, onError });
    handlers.push(site({ source, policy, base: '', onError }));
    page = await windowAt('/');
    await clickSignIn(page);
    await page.getByRole('heading', { name: 'Runs', exact: true }).waitFor();
  });
  afterAll(async () => {
    await server.close();
    redis.disconnect();
    expect(logged).toEqual([]);
  });

  /** A session's repositories are looked up once a minute, and a new session's at once. */
  const signInAgain = () => open('/auth/sign-in');

  test('those that need a person come first, apart from those in review, with who started each', async () => {
    await overview();
    expect((await allOf('main h2')).slice(0, 3)).toEqual(['Needs you', 'In review', 'Running']);
    expect(await allOf('#waiting li')).toEqual([
      expect.stringMatching(/^Refund a part of an order.*started by admin\s+Approve the contract/s),
      expect.stringMatching(/^Gift cards.*started by maintainer\s+Confirm the next Story/s),
      expect.stringMatching(/^Round taxes by line.*started by maintainer\s+Stuck in /s),
      // Another of its workstreams is still at work.
      expect.stringMatching(/^\/dev Let people export their orders.*started by visitor\s+Stuck in operate/s),
    ]);
    expect(await allOf('#review li')).toEqual([expect.stringMatching(/^Show the delivery date.*Pull request #31/s)]);
    await lookAt(page, 'overview');
  });

  test('a run that waits says what it wants and from whom, with the replies and a link to its comment', async () => {
    await follow('Refund a part');
    expect(await textOf('#need')).toMatch(/^Approve the contract.*AC-1: test -f.*It waits for admin, who started it/s);
    expect(await allOf('.replies code')).toEqual([
      '/sprint approve',
      ...['renegotiate', 'edit', 'skip', 'abort'].map((reply) => `/escalate ${reply}`),
    ]);
    expect(await linkTo('Reply to the comment')).toMatch(/\/acme\/shop\/issues\/102#issuecomment-5000000010$/);
    await lookAt(page, 'approval');
    await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await page.getByRole('button', { name: 'Copy /sprint approve' }).click();
    await page.getByText('Copied').waitFor();
    expect(await page.evaluate('navigator.clipboard.readText()')).toBe('/sprint approve');

    await follow('Gift cards');
    expect(await textOf('#need h2')).toBe('Confirm the next Story');
    expect(await allOf('.replies code')).toEqual(['/sprint approve', '/escalate skip', '/escalate abort']);
    expect(await linkTo('Reply to the comment')).toMatch(/#issuecomment-5000000031$/);
    await lookAt(page, 'confirm');

    await follow('Show the delivery date');
    expect(await textOf('#need')).toMatch(/^Review pull request #31.*\/revise.*maintainer/s);
    expect(await linkTo('Open the pull request')).toBe(pull(31).url);
    await lookAt(page, 'review');
  });

  test('a Story or a /dev run shows what its stuck child wants', async () => {
    await open(`/runs/${ids.stuckSprint}`);
    expect(await textOf('#need')).toMatch(/^Stuck in .*From sprint S-0001.*\/escalate retry/s);
    expect(await linkTo('Reply to the comment')).toMatch(/#issuecomment-5000000015$/);
    await lookAt(page, 'stuck-story');

    await follow('export their orders');
    expect(await textOf('#need')).toMatch(/From workstream w2: Write the CSV encoder\s+Should amounts be in cents/);
    expect(await allOf('.replies code')).toEqual(
      ['retry', 'renegotiate', 'skip', 'abort'].map((word) => `/escalate ${word}`),
    );
    expect(await linkTo('Reply on #105')).toMatch(/\/issues\/105$/);
    await stored.put(`published/${ids.stuckDev}`, { [`${ids.stuckDev}.1.2/handoff-1`]: { id: 77, at: 0 } });
    await page.reload();
    expect(await linkTo('Reply to the comment')).toMatch(/\/issues\/105#issuecomment-77$/);
    await lookAt(page, 'stuck-dev');

    // A reply would go to the question that came first, so the second offers none.
    await stored.change(ids.stuckDev, ([, , , first, second]) => {
      const question = { text: 'Which manual?', back: 'analyze' };
      moveTo(second, 'question', 'waiting', { outcome: undefined, question }).enteredAt = first.enteredAt + 1;
    });
    await open(`/runs/${ids.stuckDev}.1.3`);
    expect(await textOf('#need')).toMatch(/Which manual\?\s+It takes a reply once an earlier question is answered/);
    expect(await allOf('.replies code')).toEqual([]);
  });

  test('the overview leads to the whole run, with its pull requests and cost', async () => {
    await follow('export their invoices');
    expect(await textOf('.tiles')).toMatch(/Outcome\s+merged.*Cost\s+\$2\.51/s);
    expect(await linkTo('Pull request #32')).toBe(pull(32).url);
    await lookAt(page, 'merged-dev');
    await page.getByRole('link', { name: 'Changes' }).click();
    await page.locator('summary', { hasText: 'COPY.md' }).waitFor();
    await lookAt(page, 'changes');

    for (const part of [1, 2]) {
      const patch = { text: '', files: [{ path: `part-${part}.md`, added: 1, removed: 0 }] };
      const { id, trail } = await source.engine.read(`${ids.twoSprints}.${part}`);
      await source.engine.store.putBlob(id, `patch/${trail.at(-1).visit}`, Buffer.from(JSON.stringify(patch)));
    }
    await follow('Wish lists');
    expect(await textOf('.tiles')).toMatch(/Outcome\s+merged.*Cost\s+\$3\.00/s);
    expect(await allOf('.children li')).toEqual([
      expect.stringMatching(/^Save an item to a list.*S-0001.*Pull request #33.*\$1\.00/s),
      expect.stringMatching(/^Share a list.*S-0002.*Pull request #34.*\$2\.00/s),
    ]);
    await lookAt(page, 'two-sprints');
    await open(`/runs/${ids.twoSprints}/changes`);
    expect(await allOf('summary code')).toEqual(['part-1.md', 'part-2.md']);
    await open(`/runs/${ids.twoSprints}/cost`);
    await lookAt(page, 'cost');
  });

  test('workstreams, and steps on one pull request, are each named for their task', async () => {
    await follow('export their invoices');
    expect([await allOf('.children .title'), await allOf('.family small')]).toEqual([TASKS, TASKS]);
    await page.locator('.children .title').nth(1).click();
    await page.getByRole('heading', { level: 1, name: TASKS[1] }).waitFor();
    await overview();
    expect(await allOf('.title:has-text("Speed up")')).toEqual(
      ['/pr-review', '/verify-local', '/pr-description'].map((command) => `${command} Speed up the search`),
    );
  });

  test('a live page keeps the reader’s place, and says when it is paused', async () => {
    const id = `${ids.live}.1`;
    const { store } = source.engine;
    async function say(key: string, from: number, to: number) {
      const journal = journalIn(store, id, key);
      await store.putBlob(id, `fork/${key}/unsealed`, Buffer.from('1'));
      await journal.open({ model: 'a-model', system: '', tools: [], brief: [{ type: 'text', text: 'Sort them.' }] });
      for (let turn = from; turn <= to; turn++) {
        const content = [{ type: 'text' as const, text: `Step ${turn} of ${key}.` }];
        await journal.saveReply(turn - 1, {
          content,
          stop_reason: 'end_turn',
          usage: { input_tokens: 1, output_tokens: 1 },
        });
      }
      await stored.change(ids.live, ([, sprint]) => Object.assign(sprint.tallies, { [key]: { calls: to, usd: 0.2 } }));
    }
    await say('8-implementer', 1, 40);
    await open(`/runs/${id}`);
    const line = page.getByText('Step 20 of 8-implementer.');
    await line.click({ clickCount: 3 });
    const paused = page.getByText('Updates are paused while text is selected.');
    await paused.waitFor();
    const [place, notice] = [await line.boundingBox(), await paused.boundingBox()];
    expect(await page.evaluate('scrollY')).toBeGreaterThan(0);
    expect(notice.y).toBeGreaterThan(0);
    expect(notice.y + notice.height).toBeLessThan(page.viewportSize().height);

    await say('8-implementer', 41, 45);
    await stored.change(ids.live, ([, sprint]) => {
      moveTo(sprint, 'review-impl', 'working').activity = { text: 'Reading the diff', since: Date.now() };
    });
    await say('9-reviewer', 1, 1);
    await page.waitForTimeout(2500);
    expect(await page.evaluate('String(getSelection())')).toContain('Step 20');
    expect(await page.getByText('Step 45').count()).toBe(0);

    await page.evaluate('getSelection().removeAllRanges()');
    await page.getByText('Step 45 of 8-implementer.').waitFor();
    expect([await paused.count(), await page.locator('.turns > li').count()]).toEqual([0, 45]);
    expect((await line.boundingBox()).y).toBeCloseTo(place.y, -1);
    await line.click({ clickCount: 3 });
    await lookAt(page, 'live-paused');
    await page.getByRole('link', { name: 'The run has moved on to reviewer' }).click();
    await page.getByText('Step 1 of 9-reviewer.').waitFor();
  });

  test('a repository with a long name fits a phone', async () => {
    await open('/');
    expect(await textOf('#waiting')).toContain(LONG_NAME);
    await lookAt(page, 'long-name-overview');
    await open(`/runs/${ids.long}.1`);
    expect(await textOf('#heading')).toContain(LONG_NAME);
    await lookAt(page, 'long-name-run');
  });

  test('when GitHub answers 502, sign-in keeps the run’s address, and sign-out still ends the session', async () => {
    const path = `/runs/${ids.approval}.1/evidence`;
    const window = await windowAt(path);
    stage.github.fault({ path: /\/login\/oauth\/access_token$/, status: 502 });
    await clickSignIn(window);
    await window.getByText('GitHub did not answer.').waitFor();
    await lookAt(window, 'sign-in-failed');
    stage.github.fault({ path: /\/user$/, status: 502 });
    await clickSignIn(window);
    await window.getByText('This page cannot be shown just now').waitFor();
    await window.reload();
    expect([window.url(), await window.locator('h1').innerText()]).toEqual([
      server.origin + path,
      SEEDS.approval.title,
    ]);

    const cookie = (await window.context().cookies()).map(({ name, value }) => `${name}=${value}`).join('; ');
    const withCopy = async () => (await fetch(server.origin + path, { headers: { cookie } })).status;
    expect(await withCopy()).toBe(200);
    const tokens = stage.github.app.userTokens.size;
    stage.github.fault({ method: 'DELETE', path: /\/token$/, status: 502 });
    await window.getByRole('button', { name: 'Sign out' }).click();
    await window.getByRole('heading', { name: 'Sign in to see runs' }).waitFor();
    expect([await withCopy(), stage.github.app.userTokens.size]).toEqual([401, tokens]);
    expect(logged.splice(0)).toHaveLength(3);
    expect((await open(path)).status()).toBe(200);
  });

  test('a run that fails on a wrong configuration key says why', async () => {
    const { repo, issue } = await scenario({ config: 'coldStrat<b>: off\n' });
    await issue.comment('/generate');
    await issue.nextComment('coldStrat');
    await signInAgain();
    await overview(repo);
    await page.getByRole('link', { name: 'Double numbers' }).click();
    expect(await textOf('#ending')).toMatch(/^Why it failed.*coldStrat<b>/s);
    expect(await textOf('#heading')).toContain('by maintainer');
    await lookAt(page, 'wrong-key');
  });

  test('each round has its own verdict, as a link to its reason and output', async () => {
    const executor = [
      documenting('Doubling. TODO first'),
      fork(blocked('May a note stay in the README?')),
      documenting('Doubling. TODO second'),
      documenting('Doubling adds a number to itself.'),
    ];
    const { repo, issue } = await scenario({ config: LINTED, roles: { ...DOCS, 'ticket-executor': executor } });
    await issue.label('generate');
    await issue.nextComment(HANDOFF);
    const handoff = issue.comments.find(({ body }) => body.includes(HANDOFF));
    await signInAgain();
    await overview(repo);
    await page.getByRole('link', { name: 'Double numbers' }).click();
    await page.getByRole('link', { name: 'Reply to the comment' }).waitFor();
    expect(await linkTo('Reply to the comment')).toMatch(new RegExp(`/issues/1#issuecomment-${handoff.id}$`));
    await issue.comment('/escalate retry No.');
    await repo.nextPull();

    await page.reload();
    const timeline = (await allOf('.timeline > li .row > :first-child')).filter((row) => /^(exec|verify)/.test(row));
    expect(timeline.map((row) => row.trim())).toEqual([
      ...['execute pass', 'verify-local fail', 'execute interrupted'],
      ...['execute pass', 'verify-local fail', 'execute pass', 'verify-local pass'],
    ]);
    await lookAt(page, 'rounds');
    for (const [index, word] of ['first', 'second'].entries()) {
      await page.getByRole('link', { name: 'fail', exact: true }).nth(index).click();
      await page.locator(':target', { hasText: `round ${index + 1}` }).waitFor();
      expect(await textOf(':target')).toMatch(new RegExp(`Failed gates: checks.*lint.*3:Doubling. TODO ${word}`, 's'));
    }
    await lookAt(page, 'evidence');
  });
});
