import { z } from 'zod';
import { Problem } from '../../domain/problem.ts';
import { cutMiddle, wellFormed } from '../../domain/text/text.ts';
import { imageBlock } from '../image.ts';
import { MAX_OUTPUT_CHARS, type Tool } from './tool.ts';

const SECONDS = 120;
const NO_BROWSER = 77;

const Input = z.object({
  url: z.string().min(1).describe('Such as http://localhost:3000/ or file:///workspace/index.html'),
  script: z
    .string()
    .max(50_000)
    .optional()
    .describe(
      'The body of an async function, run once the page has loaded. It has Playwright’s `page`, and may return a value',
    ),
  width: z.int().min(200).max(2000).optional().describe('1280 by default'),
  height: z.int().min(200).max(2000).optional().describe('800 by default'),
});

/** Commands reach the package registries too. A page does not. */
const LOOPBACK_ONLY =
  'MAP * ~NOTFOUND, EXCLUDE *localhost, EXCLUDE 127.*, EXCLUDE ::1, EXCLUDE 0.0.0.0, EXCLUDE sandbox';

/** Runs inside the sandbox. Its last line of output is the screenshot. */
const DRIVER = `
const { url, script = '', width = 1280, height = 800 } = JSON.parse(process.env.VISIT);
(async () => {
  const browser = await require(process.env.PLAYWRIGHT_CORE).chromium.launchPersistentContext(process.env.HOME + '/.browser', {
    executablePath: process.argv[1],
    viewport: { width, height },
    args: ['--disable-gpu', '--no-proxy-server', '--host-resolver-rules=${LOOPBACK_ONLY}'],
  });
  const page = await browser.newPage();
  page.setDefaultTimeout(15000);
  page.on('console', (message) => console.log('console.' + message.type() + ':', message.text()));
  page.on('pageerror', (error) => console.log('Uncaught in the page:', error.message));
  page.on('requestfailed', (request) => console.log('Request failed:', request.url()));
  try {
    const response = await page.goto(url);
    console.log('Status', response?.status(), 'Title', JSON.stringify(await page.title()));
    const value = await new (async () => {}).constructor('page', script)(page);
    if (value !== undefined) console.log('Returned:', JSON.stringify(value));
  } catch (error) {
    console.log('Failed:', error.message);
  }
  const shot = await page.screenshot({ type: 'jpeg', quality: 85, timeout: 60000 });
  await browser.close();
  process.stdout.write(shot.toString('base64'));
})();`;

const COMMAND = `chromium=$(command -v chromium chromium-browser | head -n 1); [ -n "$chromium" ] || exit ${NO_BROWSER}
node --input-type=commonjs -e "$DRIVER" "$chromium"`;

export const browser: Tool<z.infer<typeof Input>> = {
  name: 'browser',
  description:
    'Opens a page in Chromium, runs your steps, and shows the console and a screenshot of the window as it then is. Start the server with bash first. Each call is a new window, with the local storage and lasting cookies of earlier calls.',
  input: Input,
  async use(input, { checkout }) {
    const env = { DRIVER, VISIT: JSON.stringify(input) };
    const { stdout, stderr, exitCode, timedOut } = await checkout.run(COMMAND, { env, timeoutSeconds: SECONDS });
    if (exitCode === NO_BROWSER) {
      throw new Problem(
        'Chromium is not installed on this machine. Call `blocked`, and ask the operator to install it.',
      );
    }
    const split = stdout.lastIndexOf('\n') + 1;
    const screenshot = exitCode === 0 && imageBlock(Buffer.from(stdout.slice(split), 'base64'));
    if (!screenshot)
      throw new Problem(`The browser ${timedOut ? `was stopped after ${SECONDS} s` : 'failed'}.\n${stdout}\n${stderr}`);
    return [{ type: 'text', text: wellFormed(cutMiddle(stdout.slice(0, split).trim(), MAX_OUTPUT_CHARS)) }, screenshot];
  },
};
