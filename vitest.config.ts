import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const within = (...folders: string[]): string[] => folders.map((folder) => `test/${folder}/**/*.test.ts`);

const UNIT = within('unit');
/** Real git, Redis and sandboxes, a part at a time. */
const INTEGRATION = within('integration', 'sandbox', 'stand-ins', 'upgrade');
/** These need a model and llama.cpp's server, which whoever runs them starts. */
const LLAMA = within('llama');
/** Every other folder is slow: it runs whole sprints or proofs, builds with other languages' toolchains, or kills workers. */
const NOT_SLOW = [...UNIT, ...INTEGRATION, ...LLAMA, 'test/cases/**', 'test/fixtures/**'];
/** The slow tests that repeat one thing for every toolchain or every moment of a crash. `.ci/run` has no time for them. */
const EXHAUSTIVE = [
  'test/stacks/shortcuts-{go,maven,node-runners,postgres,python,rust}.test.ts',
  'test/stacks/{managers,other-builds,package,setup}.test.ts',
  'test/recovery/{kills,workers,writes}.test.ts',
  'test/trial/*.test.ts',
  'test/deploy/image.test.ts',
];
const LIMITS = { testTimeout: 180_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    // Many tests wait for a lock or a download, so one more worker than cores keeps these busy.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    globalSetup: 'test/support/build.ts',
    projects: [
      { test: { ...LIMITS, name: 'unit', include: UNIT, setupFiles: 'test/support/no-process.ts' } },
      { test: { ...LIMITS, name: 'integration', include: INTEGRATION } },
      { test: { ...LIMITS, name: 'slow', include: ['test/**/*.test.ts'], exclude: [...NOT_SLOW, ...EXHAUSTIVE] } },
      { test: { ...LIMITS, name: 'exhaustive', include: EXHAUSTIVE } },
      ...(process.env.LLAMA_SERVER_URL ? [{ test: { ...LIMITS, name: 'llama', include: LLAMA } }] : []),
    ],
  },
});
