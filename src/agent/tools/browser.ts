import { z } from 'zod';
import { readBundle } from '../../bundles.ts';
import { Problem } from '../../domain/problem.ts';
import { cutMiddle, wellFormed } from '../../domain/text/text.ts';
import { imageBlock } from '../image.ts';
import type { Visit } from './browser-driver.ts';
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

const COMMAND = `chromium=$(command -v chromium chromium-browser | head -n 1); [ -n "$chromium" ] || exit ${NO_BROWSER}
node --input-type=commonjs -e "$DRIVER" "$chromium"`;

export const browser: Tool<z.infer<typeof Input>> = {
  name: 'browser',
  description:
    'Opens a page in Chromium, runs your steps, and shows the console and a screenshot of the window as it then is. Start the server with bash first. Each call is a new window, with the local storage and lasting cookies of earlier calls.',
  input: Input,
  async use(input, { checkout }) {
    const env = { DRIVER: await readBundle('browser-driver.cjs'), VISIT: JSON.stringify(input satisfies Visit) };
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
