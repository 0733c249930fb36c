import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CONTRACT, codeOf, PASS, PIXEL, QUICK, RULINGS } from '../support/doubling.ts';
import type { Repository } from '../support/github/repository.ts';
import { bash, blocked, edit, fork, read, report, write } from '../support/model/turns.ts';
import { LACKS_BROWSER, lookAt, startProxy, useBrowser } from '../support/pages.ts';
import { type Running, startProgram } from '../support/program.ts';
import { HANDOFF, useStage } from '../support/scenario.ts';

const MARKUP = '</pre><img src=x onerror="document.title=1"><script>document.title=1</script>';
const TOKEN = `ghp_${'A1b2C3d4E5f6'.repeat(3)}`;
/** Only the held-out test has it. */
const HELD_OUT = '8642';
const TABS = ['', '/changes', '/evidence', '/cost'];

describe.skipIf(LACKS_BROWSER)('the run pages, in a real Chromium', async () => {
  const proxy = await startProxy('/sprints');
  const { stage, scenario } = useStage({ SPRINTWRIGHT_PUBLIC_URL: proxy.url });
  const openWindow = useBrowser();
  const go = { on: () => {}, reached: () => {} };
  let pages: Running;
  let repo: Repository;
  let runUrl: string;
  let page: Page;

  async function signIn(login: string | undefined, url = `${proxy.url}/`) {
    const window = await openWindow();
    if (login) await window.context().addCookies([{ name: 'user', value: login, url: stage.github.url }]);
    expect((await window.goto(url)).status()).toBe(401);
    await window.getByRole('link', { name: 'Sign in with GitHub' }).click();
    await window.waitForLoadState();
    return window;
  }
  const bodyAt = async (url: string) => (await page.request.get(url)).text();

  beforeAll(async () => {
    // Another process, with no worker and no git mirror.
    const env = {
      ...stage.env,
      GITHUB_CLIENT_ID: stage.github.app.clientId,
      GITHUB_CLIENT_SECRET: stage.github.app.clientSecret,
      SPRINTWRIGHT_OPERATORS: '@Admin',
      SPRINTWRIGHT_REDIS_URL: join(stage.dataDir, 'redis/socket'),
      SPRINTWRIGHT_DATA_DIR: join(stage.dataDir, 'other'),
    };
    pages = await startProgram(['serve', '--no-worker'], env, stage.dataDir);
    proxy.target = pages.url;

    const implementer = fork(
      { text: 'I will read the module and its test first.', calls: [read('src/numbers.js'), bash('ls test')] },
      { text: 'The test expects a `double` export.', calls: [write('src/numbers.js', codeOf('n + 2'))] },
      async () => {
        await new Promise<void>((resolve) => {
          go.on = resolve;
          go.reached();
        });
        const text = `That holds only for 2. ${MARKUP} ${TOKEN} ${stage.env.ANTHROPIC_API_KEY}`;
        return { text, calls: [edit('src/numbers.js', 'n + 2;', `n * 2; // ${MARKUP}`), bash(`echo '${MARKUP}'`)] };
      },
      report({ summary: 'Adds `double`.' }),
    );
    const scores = { design_quality: 5, originality: 5, craft: 5, function: 9 };
    const tryOut = fork(read('pixel.png'), report({ ...PASS, criteria: RULINGS, scores }));
    const made = await scenario({
      config: QUICK,
      files: { 'pixel.png': Buffer.from(PIXEL, 'base64') },
      roles: { planner: fork(report({ ...CONTRACT, risk_layer: 'ui' })), implementer, 'acceptance-tester': tryOut },
    });
    repo = made.repo;
    const isReached = new Promise<void>((resolve) => {
      go.reached = resolve;
    });
    await made.issue.label('generate');
    runUrl = /\[Transcripts, diff and evidence\]\((.+)\)/.exec(await made.issue.nextComment('## Sprint'))[1];
    await isReached;
  }, 600_000);
  afterAll(async () => {
    await pages.stop();
    proxy.close();
  });

  test('the progress comment leads through sign-in to the fork that is at work', async () => {
    page = await signIn('visitor', runUrl);
    expect(page.url()).toBe(runUrl);
    expect(await page.locator('h1').textContent()).toBe('Double numbers');
    await page.getByText('The test expects a double export.').waitFor();
    expect(await page.locator('.timeline').innerText()).toMatch(/contract.*red-test pass.*implement working/s);
    const cookie = (await page.context().cookies()).find(({ name }) => name === 'sprintwright');
    expect(cookie).toMatchObject({ httpOnly: true, sameSite: 'Lax' });
    expect(cookie.value).not.toContain([...stage.github.app.userTokens.keys()][0]);
    await lookAt(page, 'live');
  });

  test('no page shows a held-out test before the work ships', async () => {
    const forks = await page.locator('.timeline .fork').evaluateAll((links) => links.map(({ href }) => href));
    const bodies = await Promise.all([...TABS.map((tab) => runUrl + tab), ...forks].map(bodyAt));
    expect(bodies.filter((body) => body.includes(HELD_OUT) || body.includes('double-large'))).toEqual([]);
    expect(bodies[1]).toContain('test/double.test.js');
    expect(await bodyAt(forks.find((url) => url.endsWith('-tester')))).toContain('Sealed until the work ships');
  });

  test('new turns come with no reload, markup in them stays text, and secrets are redacted', async () => {
    await page.locator('.timeline a', { hasText: 'implementer' }).click();
    await page.locator('summary', { hasText: 'ls test' }).focus();
    await page.keyboard.press('Enter');
    await page.evaluate('window.isSameLoad = true');
    go.on();
    await page.getByText(`That holds only for 2. ${MARKUP} [redacted] [redacted]`).waitFor();
    await repo.nextPull();
    await page.getByRole('link', { name: /^Pull request #/ }).waitFor();

    expect(await page.evaluate('window.isSameLoad')).toBe(true);
    expect(await page.locator('details[open]', { hasText: 'ls test' }).count()).toBe(1);
    expect(await page.evaluate('document.activeElement.textContent')).toContain('ls test');
    expect(await page.locator('main img, main script').count()).toBe(0);
    expect(await page.locator('pre', { hasText: `${MARKUP}\n[exit code 0]` }).count()).toBe(1);
    await lookAt(page, 'transcript');
  });

  test('a run that has shipped shows its diff, evidence, screenshots and cost', async () => {
    await page.getByRole('link', { name: 'Changes' }).click();
    await page.locator('ins', { hasText: `export const double = (n) => n * 2; // ${MARKUP}` }).waitFor();
    expect(await page.locator('ins', { hasText: HELD_OUT }).count()).toBe(0);
    await lookAt(page, 'changes');

    await page.getByRole('link', { name: 'Evidence' }).click();
    await page.getByAltText('Screenshot 1').scrollIntoViewIfNeeded();
    await page.waitForFunction(() => document.querySelector('.shots img').naturalWidth === 1);
    expect(await page.locator('.card', { has: page.getByRole('heading', { name: 'Gates' }) }).textContent()).toMatch(
      /held-out.*node --test test\/double-large/s,
    );
    await lookAt(page, 'evidence');

    await page.getByRole('link', { name: 'Cost' }).click();
    await page.getByRole('row', { name: /^implementer \$[\d.]+ 4 / }).waitFor();
    await lookAt(page, 'cost');

    await page.locator('.timeline a', { hasText: 'acceptance-tester' }).click();
    await page.locator('summary', { hasText: 'pixel.png' }).click();
    await page.waitForFunction(() => document.querySelector('.turns img').naturalWidth === 1);
  });

  test('the overview has the runs of the repositories that a person can read, and no others', async () => {
    const other = await scenario({
      config: QUICK,
      repository: { collaborators: { admin: 'admin' } },
      roles: { planner: fork(blocked(`Which numbers? ${MARKUP}`)) },
    });
    await other.issue.edit({ title: `Halve ${MARKUP}` });
    await other.issue.label('generate');
    await other.issue.nextComment(HANDOFF);

    await page.getByRole('link', { name: 'Sprintwright' }).click();
    await page.getByRole('link', { name: `Halve ${MARKUP}` }).waitFor();
    expect([await page.locator('#waiting li').count(), await page.locator('#review li').count()]).toEqual([1, 1]);
    expect(await page.locator('.chart').first().innerText()).toMatch(/T1\s+–\s+T2\s+100%/);
    await lookAt(page, 'overview');
    await page.getByRole('link', { name: 'Halve' }).click();
    await page.locator('.callout', { hasText: `Which numbers? ${MARKUP}` }).waitFor();
    await lookAt(page, 'escalated');

    const admin = await signIn('admin');
    expect(await admin.locator('.runs .title').allTextContents()).toEqual([`Halve ${MARKUP}`]);
    expect(await admin.locator('.chart').first().innerText()).not.toContain('%');
    expect(await admin.content()).not.toContain(repo.name);
  });

  test('a person without access is refused, as if there were no such run', async () => {
    const stranger = await signIn('stranger', runUrl);
    expect(await stranger.locator('h1').textContent()).toBe('No such run');
    await lookAt(stranger, 'refused');
    const missing = await (await stranger.request.get(`${proxy.url}/runs/gh-1-1-1`)).text();
    for (const path of [...TABS, '/forks/3-planner', '/forks/3-planner/images/1/0']) {
      const reply = await stranger.request.get(runUrl + path);
      expect([reply.status(), await reply.text()]).toEqual([404, missing]);
      expect((await fetch(runUrl + path)).status).toBe(401);
    }
  });

  test('only the operator sees the queues, and cannot change them', async () => {
    for (const path of ['/queues', '/queues/api/queues']) {
      expect((await page.request.get(proxy.url + path)).status()).toBe(403);
      expect((await fetch(proxy.url + path)).status).toBe(401);
    }
    const admin = await signIn('admin');
    await admin.getByRole('link', { name: 'Queues' }).click();
    await admin.getByText('publish').first().waitFor();
    await lookAt(admin, 'queues');
    expect((await admin.request.put(`${proxy.url}/queues/api/queues/pause`)).status()).toBe(405);
  });

  test('a sign-in that was turned down, or that this browser did not begin, gives no session', async () => {
    const window = await signIn(undefined);
    expect(await window.locator('main').innerText()).toContain('It was turned down on GitHub.');
    await lookAt(window, 'sign-in');

    const begun = await fetch(`${proxy.url}/auth/sign-in`, { redirect: 'manual' });
    const granted = await fetch(begun.headers.get('location'), {
      redirect: 'manual',
      headers: { cookie: 'user=admin' },
    });
    await window.request.get(`${proxy.url}/auth/sign-in`, { maxRedirects: 0 });
    expect((await window.goto(granted.headers.get('location'))).status()).toBe(400);
    expect((await window.goto(runUrl)).status()).toBe(401);
  });

  test('sign-in leads only to our own pages', async () => {
    await page.goto(`${proxy.url}/auth/sign-in?next=${encodeURIComponent(stage.github.url)}`);
    expect(page.url()).toBe(`${proxy.url}/`);
  });

  test('signing out ends the session, for a copy of its cookie too, and no other site can do it', async () => {
    const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join('; ');
    const foreign = { method: 'POST', headers: { cookie, origin: stage.github.url } };
    expect((await fetch(`${proxy.url}/auth/sign-out`, foreign)).status).toBe(403);
    const reply = await fetch(runUrl, { headers: { cookie } });
    expect([reply.status, reply.headers.get('cache-control')]).toEqual([200, 'no-store']);
    expect(reply.headers.get('content-security-policy')).toMatch(/^default-src 'self'(?!.*unsafe)/);

    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByRole('heading', { name: 'Sign in to see runs' }).waitFor();
    expect((await fetch(runUrl, { headers: { cookie } })).status).toBe(401);
  });

  test('an App with no sign-in shows no run, and says what to set', async () => {
    const reply = await fetch(new URL(runUrl.slice(proxy.url.length), stage.app.url));
    expect([reply.status, await reply.text()]).toEqual([403, expect.stringContaining('GITHUB_CLIENT_SECRET')]);
  });
});
