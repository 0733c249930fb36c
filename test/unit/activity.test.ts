import { expect, test, vi } from 'vitest';
import { stepListener } from '../../src/workflows/kit/agents/activity.ts';

const toolsIn = (phase: string, noteActivity = vi.fn()) => ({
  run: { phase },
  signal: new AbortController().signal,
  noteActivity,
});

test('no step is kept in a phase that can see held-out tests', () => {
  for (const phase of ['red-test', 'verify-test', 'untested-hunks'])
    expect(stepListener(toolsIn(phase))).toBeUndefined();
});

test('steps are kept in order as one printable line each, even after one that could not be stored', async () => {
  const tools = toolsIn('prepare', vi.fn().mockRejectedValueOnce(new Error('The store is away')));
  const onStep = stepListener(tools);
  const token = `ghp_${'A1b2C3d4E5f6'.repeat(3)}`;
  for (const step of ['first', '\x1b[31mnpm\r\n  ci\x07', `${'a '.repeat(85)}${token} ${'b'.repeat(1e6)}`])
    onStep(step);
  await vi.waitFor(() => expect(tools.noteActivity).toHaveBeenCalledTimes(3), { timeout: 60_000 });
  expect(tools.noteActivity.mock.calls.map(([{ text }]) => text)).toEqual([
    'first',
    'npm ci',
    expect.stringMatching(/^(a ){85}\[redacted\] b{1,19}… \[cut\]$/),
  ]);
});
