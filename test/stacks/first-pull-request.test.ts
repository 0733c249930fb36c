import { appendFileSync, existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'dotenv';
import { chromium, type Page } from 'playwright-core';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readManifest } from '../../src/adapters/github/manifest.ts';
import { startSetup } from '../cli/setting-up.ts';
import { CONFIG, launch, useFolders } from '../cli/terminal.ts';
import { DOCS, FILES, HONEST, QUICK, STORY } from '../support/doubling.ts';
import { startGitHub } from '../support/github/server.ts';
import { startModel } from '../support/model/server.ts';
import { startProgram } from '../support/program.ts';
import { startRelay } from '../support/relay.ts';

const CHROMIUM = '/usr/bin/chromium';
const folder = useFolders();

/** Nothing may stick out on a phone. `SCREENSHOTS=FOLDER` keeps pictures. */
async function inspect(page: Page, name: string) {
  for (const [width, colorScheme] of [
    [1200, 'light'],
    [360, 'dark'],
  ] as const) {
    await Promise.all([page.setViewportSize({ width, height: 700 }), page.emulateMedia({ colorScheme })]);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width);
    const into = process.env.SCREENSHOTS;
    if (into) await page.screenshot({ path: join(into, `setup-${name}-${width}.png`), fullPage: true });
  }
}

test.skipIf(!existsSync(CHROMIUM) && !process.env.CI)(
  'from `setup` in a browser to a pull request, on Enterprise Server and through a relay',
  async () => {
    const [github, model, relay, browser] = await Promise.all([
      startGitHub({ isEnterprise: true }),
      startModel(),
      startRelay(),
      chromium.launch({ executablePath: CHROMIUM }),
    ]);
    onTestFinished(() => Promise.all([browser.close(), github.close(), model.close()]));
    const cwd = folder();
    const setup = await startSetup(['--github', github.url, '--org', 'acme', '--relay', relay.url], cwd);

    const page = await browser.newPage();
    await page.goto(new URL(setup.url).origin);
    expect(await page.textContent('main')).toContain('Open the whole address');
    await inspect(page, 'refused');
    await page.goto(setup.url);
    expect(await page.textContent('main')).toMatch(/acme.*May write.*contents.*pass through a relay/s);
    await inspect(page, 'start');
    await page.getByRole('button', { name: 'Continue on GitHub' }).press('Enter');
    await page.getByRole('link', { name: 'Create GitHub App' }).click();
    const install = page.getByRole('link', { name: 'Install it on your repositories' });
    expect(await install.getAttribute('href')).toBe(`${github.url}/apps/sprintwright/installations/new`);
    await inspect(page, 'done');

    const { exitCode, stdout } = await setup.ended();
    expect(exitCode).toBe(0);
    const { app } = github;
    expect(app.registrations).toMatchObject([
      {
        org: 'acme',
        manifest: {
          ...readManifest(),
          name: 'Sprintwright acme',
          public: false,
          hook_attributes: { url: relay.channel },
          callback_urls: ['http://localhost:3000/auth/callback'],
        },
      },
    ]);
    const stored = parse(readFileSync(join(cwd, '.env')));
    expect(stored).toMatchObject({ GITHUB_CLIENT_ID: app.clientId, GITHUB_CLIENT_SECRET: app.clientSecret });
    expect(stored.GITHUB_API_URL).toBe(`${github.url}/api/v3`);
    for (const path of [join(cwd, '.env'), stored.PRIVATE_KEY_PATH]) expect(statSync(path).mode & 0o777).toBe(0o600);
    const shown = stdout + (await page.content());
    for (const secret of [app.webhookSecret, app.clientSecret, 'PRIVATE KEY']) expect(shown).not.toContain(secret);

    appendFileSync(join(cwd, '.env'), `ANTHROPIC_API_KEY=a-key-for-the-stand-in\nANTHROPIC_BASE_URL=${model.url}\n`);
    const env = { HOST: '127.0.0.1', PORT: '0', SPRINTWRIGHT_DATA_DIR: folder(), SPRINTWRIGHT_RETRY_MS: '5' };
    const repo = github.createRepository({ name: 'numbers', files: { ...FILES, [CONFIG]: QUICK } });
    const doctor = await launch(['doctor'], cwd, env).ended;
    expect(doctor.code, doctor.stdout).toBe(0);

    relay.refusals = 2;
    const serving = await startProgram(['serve'], env, cwd);
    onTestFinished(() => serving.stop());
    const logs = (message: string) =>
      vi.waitFor(() => expect(serving.log.map(({ msg }) => msg)).toContain(message), 60_000);
    await logs('Connected to the relay');
    const headers = { 'x-github-event': 'ping', 'x-github-delivery': '1', 'x-hub-signature-256': 'sha256=00' };
    await fetch(relay.channel, { method: 'POST', headers, body: '{}' });
    await logs('A relayed webhook was dropped');

    model.script('Double numbers', { ...HONEST, ...DOCS });
    await (await repo.openIssue({ title: 'Double numbers', body: `<é & 日本>\n\n${STORY}` })).label('generate');
    expect((await repo.nextPull()).title).toContain('Explain doubling');
    expect(JSON.stringify(serving.log)).not.toContain(relay.channel);
    expect([...github.violations, ...model.violations]).toEqual([]);
  },
);
