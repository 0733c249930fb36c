import { existsSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { browser } from '../../src/agent/tools/browser.ts';
import { type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';

const PAGE = `<title>Counter</title>
<button onclick="this.textContent = localStorage.count = Number(localStorage.count ?? 0) + 1">0</button>
<script>console.warn('loaded'); missing()</script>`;
const SERVER = `require('http').createServer((_, reply) => reply.setHeader('content-type', 'text/html').end(require('fs').readFileSync('index.html'))).listen(3000)`;

describe.skipIf(!existsSync('/usr/bin/chromium') && !process.env.CI)('the browser tool, with a real Chromium', () => {
  let fixture: WorkspaceFixture;
  let visit: (input: Parameters<typeof browser.use>[0]) => ReturnType<typeof browser.use>;
  beforeAll(async () => {
    fixture = await workspaceFixture();
    const commit = await fixture.commit({
      'index.html': PAGE,
      'server.cjs': SERVER,
      'package.json': '{"type": "module"}',
    });
    const services = [{ name: 'web', run: 'node server.cjs', ready: 'curl -s localhost:3000' }];
    const checkout = await fixture.checkout(commit, { preparation: { services } });
    visit = (input) => browser.use(input, { checkout, allowWrite() {} });
  });
  afterAll(() => fixture.dispose());

  test('uses a page served in the sandbox, keeps its storage, and shows its console and a screenshot', async () => {
    const input = {
      url: 'http://localhost:3000/',
      script: "await page.click('button'); return page.textContent('button')",
    };
    await visit(input);
    expect(await visit(input)).toMatchObject([
      {
        text: expect.stringMatching(/console.warning: loaded.*missing is not defined.*Title "Counter".*Returned: "2"/s),
      },
      { type: 'image', source: { media_type: 'image/jpeg' } },
    ]);
  });

  test('says why a page did not open', async () => {
    expect(await visit({ url: 'http://localhost:3001/' })).toMatchObject([
      { text: expect.stringContaining('ERR_CONNECTION_REFUSED') },
      { type: 'image' },
    ]);
  });
});
