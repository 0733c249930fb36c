import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { CONFIG, useProjects } from '../cli/terminal.ts';
import { CONTRACT, codeOf, DOC_CONTRACT, documenting, implementing, QUICK, testOf } from '../support/doubling.ts';
import { fork, report } from '../support/model/turns.ts';
import { cleanEnv } from '../support/program.ts';

const project = useProjects();

function trialOf(options: Parameters<typeof project>[0]) {
  const given = project({ files: { [CONFIG]: QUICK.replace('off', 'force') }, ...options });
  const { root, outside, git, commit, env } = given;
  const base = git('rev-parse', 'HEAD');
  commit({ 'src/numbers.js': codeOf('n + n'), 'test/upstream.test.js': testOf('double', 987654, 1975308) });
  const task = {
    instance_id: 'numbers-1',
    repo: root,
    base_commit: base,
    problem_statement:
      'Double numbers\n\n## Definition of Done\n\n- [ ] A number can be doubled\n- [ ] The README explains it',
    hints_text: 'Try 987654.',
    patch: `${git('diff', base, 'HEAD', 'src')}\n`,
    test_patch: `${git('diff', base, 'HEAD', 'test')}\n`,
    FAIL_TO_PASS: '["double of 987654"]',
  };
  const run = (tasks: object[], ...flags: string[]) => {
    writeFileSync(join(outside, 'tasks.jsonl'), tasks.map((each) => JSON.stringify(each)).join('\r\n'));
    return execa(
      'node',
      [
        '--import',
        import.meta.resolve('tsx'),
        resolve('tools/trial/main.ts'),
        'tasks.jsonl',
        '--out',
        'out.jsonl',
        ...flags,
      ],
      {
        env: { ...cleanEnv(), ...env, INIT_CWD: outside },
        extendEnv: false,
        reject: false,
      },
    );
  };
  const read = (path: string) => readFileSync(join(outside, path), 'utf8');
  return { ...given, task, run, read };
}

const KEPT = 'out.jsonl.d/tasks/numbers-1';
const CODE = {
  ...CONTRACT,
  risk_layer: 'config',
  acceptance_criteria: [CONTRACT.acceptance_criteria[0], { exec: 'test -s README.md' }],
};

test('each sprint is merged until the Story ends, and the result meets tests that no role saw', async () => {
  const { task, run, read, git, outside, script } = trialOf({
    roles: {
      planner: [fork(report(CODE)), fork(report({ ...DOC_CONTRACT, dod_items: [2] }))],
      'ticket-executor': [implementing('n * 2'), documenting('Doubling adds a number to itself.')],
    },
  });
  const { stdout, exitCode } = await run([task], '--minutes', '600');
  expect([exitCode, stdout]).toEqual([
    0,
    expect.stringContaining('numbers-1: PR · its tests: pass · 2 sprints merged · T1, T1'),
  ]);
  expect(stdout).toMatch(
    /In all: 6 model calls.*\n {2}planner: 2 model calls.*\n {2}contract-reviewer: 2 .*\n {2}ticket-executor: 2 /,
  );
  expect(read(`${KEPT}/pr-2.md`)).toContain('Ticket: T-0002');
  const { model_patch, ...rest } = JSON.parse(read('out.jsonl'));
  expect(rest).toEqual({ instance_id: 'numbers-1', model_name_or_path: 'sprintwright' });
  expect(model_patch.match(/(?<=^\+\+\+ b\/).*/gm)).toEqual(['README.md', 'src/numbers.js']);

  expect(JSON.stringify(script.requests)).not.toContain('987654');
  const clone = readdirSync(join(outside, KEPT)).find((name) => name.startsWith('clone-'));
  const inClone = (...args: string[]) => String(execFileSync('git', ['-C', join(outside, KEPT, clone), ...args]));
  const objects = inClone('cat-file', '--batch-all-objects', '--batch-check');
  expect(objects).toContain(task.base_commit);
  expect(objects).not.toContain(git('rev-parse', 'HEAD:test/upstream.test.js'));
  expect(inClone('show', `HEAD:${CONFIG}`)).toContain('minutes: 600');

  expect((await run([task])).stdout).toContain('Left out');
});

test('an escalation keeps its Handoff Document, and a broken task does not end the trial', async () => {
  const { task, run, read } = trialOf({ files: { [CONFIG]: 'setup: "false"\n' } });
  const { stdout, exitCode } = await run([{ ...task, instance_id: 'lost', base_commit: 'f00d' }, task], '--jobs', '2');
  expect([exitCode, stdout]).toEqual([1, expect.stringMatching(/lost: error · No branch .* has f00d/)]);
  expect(stdout).toContain('numbers-1: escalation · its tests: not run');
  expect(read(`${KEPT}/handoff.md`)).toContain('The setup step `false` failed');
  expect(JSON.parse(read('out.jsonl')).model_patch).toBe('');
});

test('--solo gives the Story to one role, and an outside program judges its branch', async () => {
  const { task, run, read, outside, script } = trialOf({
    files: { [CONFIG]: QUICK },
    roles: { solo: [implementing('n * 2'), implementing('n * 3')] },
  });
  writeFileSync(join(outside, 'judge'), '#!/bin/sh\necho "judged $1"; grep -q "^+.*n \\* 2" "$2"\n', { mode: 0o755 });
  const tasks = ['right', 'wrong'].map((instance_id) => ({ ...task, instance_id, test_patch: undefined }));
  expect((await run(tasks, '--solo', '--judge', 'absent')).stderr).toContain('absent cannot be run');
  const flags = ['--solo', '--defaults', '--judge', 'judge'];
  expect((await run(tasks, ...flags, '--only', 'right')).stdout).toContain(
    'right: PR · its tests: pass · 1 model call',
  );
  const { stdout } = await run(tasks, ...flags);
  expect(stdout).toContain('wrong: PR · its tests: fail');
  expect(stdout).toMatch(
    /pass: 1 of 2 tasks.\nIn all: (2 model calls · tokens: 2000 in, 200 out) · \d+ s\n {2}solo: \1\n/,
  );
  expect(read('out.jsonl.d/tasks/right/tests.log')).toBe('judged right\n');
  expect(JSON.stringify(script.requests[0])).toMatch(/Role: solo.*A number can be doubled/);

  const kept = join(outside, 'out.jsonl.d/tasks/right');
  const clone = join(
    kept,
    readdirSync(kept).find((name) => name.startsWith('clone-')),
  );
  expect(String(execFileSync('git', ['-C', clone, 'rev-parse', 'solo^'])).trim()).toBe(task.base_commit);
});

test('--check tries a task without a model, and a wrong line is named', async () => {
  const { task, run, script } = trialOf({});
  const { stdout } = await run([task, { ...task, instance_id: 'docs', test_patch: undefined }], '--check');
  expect(stdout).toContain('on the base: fail · with its patch: pass');
  expect(stdout).toMatch(/docs: It has no tests to check.*1 of 1 task with tests/s);
  expect((await run([task, { ...task, repo: undefined }])).stderr).toMatch(/line 2 of .*tasks.jsonl: repo/);
  expect(script.requests).toEqual([]);
});

test('--grade runs /prove on each given patch, and counts the verdicts by their labels', async () => {
  const { task, run, read, outside, script } = trialOf({});
  const patches = [
    { instance_id: 'right', model_patch: task.patch, resolved: true },
    { instance_id: 'wrong', model_patch: task.patch.replace('n + n', 'n * n'), resolved: false },
  ];
  writeFileSync(join(outside, 'patches.jsonl'), patches.map((patch) => JSON.stringify(patch)).join('\n'));
  const tasks = patches.map(({ instance_id }) => ({ ...task, instance_id }));
  const { stdout } = await run(tasks, '--grade', 'patches.jsonl', '--jobs', '2');
  expect(stdout).toContain('Known to be wrong: 1 (proved 0, failed 1, no verdict 0).');
  expect(stdout).toContain('Known to pass: 1 (proved 1, failed 0, no verdict 0).');
  expect(read('out.jsonl.d/tasks/wrong/result.md')).toContain('Failing: `double of 4321`');
  expect(JSON.stringify(script.requests)).not.toContain('987654');
  expect((await run([task], '--grade', 'patches.jsonl')).stderr).toContain('must have one patch for numbers-1');
});
