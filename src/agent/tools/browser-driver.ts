// Runs inside the sandbox, once for each visit. Its last line of output is the screenshot.
import { messageOf } from '../../domain/problem.ts';

export interface Visit {
  url: string;
  script?: string;
  width?: number;
  height?: number;
}

/** Commands reach the package registries too. A page does not. */
const LOOPBACK_ONLY =
  'MAP * ~NOTFOUND, EXCLUDE *localhost, EXCLUDE 127.*, EXCLUDE ::1, EXCLUDE 0.0.0.0, EXCLUDE sandbox';

const AsyncFunction = (async () => {}).constructor;
const { HOME, PLAYWRIGHT_CORE = '', VISIT = '' } = process.env;

async function visit({ url, script = '', width = 1280, height = 800 }: Visit): Promise<void> {
  const { chromium }: typeof import('playwright-core') = require(PLAYWRIGHT_CORE);
  const browser = await chromium.launchPersistentContext(`${HOME}/.browser`, {
    executablePath: process.argv[1],
    viewport: { width, height },
    args: ['--disable-gpu', '--no-proxy-server', `--host-resolver-rules=${LOOPBACK_ONLY}`],
  });
  const page = await browser.newPage();
  page.setDefaultTimeout(15_000);
  page.on('console', (message) => console.log(`console.${message.type()}:`, message.text()));
  page.on('pageerror', (error) => console.log('Uncaught in the page:', error.message));
  page.on('requestfailed', (request) => console.log('Request failed:', request.url()));
  try {
    const response = await page.goto(url);
    console.log('Status', response?.status(), 'Title', JSON.stringify(await page.title()));
    const value = await AsyncFunction('page', script)(page);
    if (value !== undefined) console.log('Returned:', JSON.stringify(value));
  } catch (error) {
    console.log('Failed:', messageOf(error));
  }
  const shot = await page.screenshot({ type: 'jpeg', quality: 85, timeout: 60_000 });
  await browser.close();
  process.stdout.write(shot.toString('base64'));
}

void visit(JSON.parse(VISIT));
