import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { MAX_SAVED_BYTES } from './long-output.ts';
import type { Tool } from './tool.ts';

const DEFAULT_SECONDS = 120;
const MAX_SECONDS = 1800;

const Input = z.object({
  command: z.string().min(1),
  timeout: z.number().positive().optional().describe(`Seconds: ${DEFAULT_SECONDS} by default, ${MAX_SECONDS} at most`),
});

export const bash: Tool<z.infer<typeof Input>> = {
  name: 'bash',
  description:
    'Runs a command in a new shell at /workspace, with no input. Stderr is shown after stdout, colour codes are removed (`cat -v` shows them), and a long output is cut in the middle and saved whole in a file that the result names.',
  input: Input,
  async use({ command, timeout = DEFAULT_SECONDS }, { checkout }) {
    const timeoutSeconds = Math.min(timeout, MAX_SECONDS);
    const { stdout, stderr, exitCode, timedOut, refusedHosts } = await checkout.run(command, {
      timeoutSeconds,
      outputBytes: MAX_SAVED_BYTES,
    });
    const parts = [
      stdout.trimEnd(),
      stderr.trim() && `[stderr]\n${stderr.trimEnd()}`,
      refusedHosts.length > 0 && `[The sandbox refused ${refusedHosts.join(', ')}. Work without the network.]`,
      timedOut
        ? `[Stopped after ${timeoutSeconds} s. Give a longer timeout, or start a server in the background with &.]`
        : `[exit code ${exitCode}]`,
    ];
    return stripVTControlCharacters(parts.filter(Boolean).join('\n'));
  },
};
