import { expect, test } from 'vitest';
import { withNotes } from '../../src/domain/records/memory.ts';
import { faultOfTasks, mayChange, PlanTask } from '../../src/domain/tasks.ts';
import { chainWorkflow } from '../../src/workflows/chains/definition.ts';
import { needsWorkReview } from '../../src/workflows/chains/views/orchestration.ts';
import { sprintWorkflow } from '../../src/workflows/sprint/definition.ts';
import { followsTheGates, openingOf, phaseOrderOf } from '../../src/workflows/sprint/phase-order.ts';

const task = (id, paths, ...depends_on) => PlanTask.parse({ id, task: 'Build it.', paths, depends_on });

test.for([
  ['one file', [task('a', ['src/a.js']), task('b', ['./src/a.js'])], /`a` and `b`.*`src\/a\.js`/],
  ['a folder and its file', [task('a', ['src/**']), task('b', ['src/x/../b.js'])], /both may change `src\/b\.js`/],
  ['the root', [task('a', ['docs/']), task('b', ['.'])], /both may change `docs`/],
  ['siblings', [task('a', ['a']), task('b', ['x'], 'a'), task('c', ['x'], 'a')], /`b` and `c`/],
  ['a cycle', [task('a', ['a'], 'b'), task('b', ['b'], 'a'), task('c', ['c'])], /cycle: a, b\./],
  ['a task that waits for itself', [task('a', ['a'], 'a')], /cycle: a\./],
  ['an unknown task', [task('a', ['a'], 'z')], /`z`, which is no task/],
  ['an id twice', [task('a', ['a']), task('a', ['b'])], /Two tasks have the id `a`/],
])('a plan is refused for %s', ([, tasks, fault]) => expect(faultOfTasks(tasks)).toMatch(fault));

test('tasks may share a path when one waits for the other, at any remove', () => {
  expect(faultOfTasks([task('c', ['src'], 'b'), task('b', ['b'], 'a'), task('a', ['src/a.js'])])).toBeUndefined();
  expect(faultOfTasks([task('a', ['src/a']), task('b', ['src/ab'])])).toBeUndefined();
});

test('a task’s paths are files and folders inside the repository', () => {
  expect(['src/a/b.js', 'src/ab.js'].map((path) => mayChange(task('a', ['/workspace/src/a/']), path))).toEqual([
    true,
    false,
  ]);
  for (const path of ['../x', '/etc', 'src/*.js']) expect(() => task('a', [path]), path).toThrow(/must be/);
});

test.for([
  [undefined, '# Memory\n\n- Use pnpm (T-0007)\n'],
  ['\uFEFF# Ours\r\n- Old', '\uFEFF# Ours\r\n- Old\r\n- Use pnpm (T-0007)\r\n'],
  ['- Use pnpm (T-0001)\n', '- Use pnpm (T-0001)\n'],
])('a note joins the memory %j once, on one line', ([text, expected]) =>
  expect(withNotes(text, ['Use\npnpm', 'Use pnpm'], 'T-0007')).toBe(expected),
);

test('a finding lands on its line, however its role names the file', () => {
  const paths = ['src/a.js', './src/a.js', '/workspace/src/a.js'];
  const { comments } = needsWorkReview(paths.map((path) => ({ severity: 'high', text: 'Wrong.', path, line: 1 })));
  expect(comments.map(({ path }) => path)).toEqual(['src/a.js', 'src/a.js', 'src/a.js']);
});

test('what stands on the gates, and what no chain does, follow from the orders of phases', () => {
  const phases = Object.keys({ ...sprintWorkflow.phases, ...chainWorkflow.phases });
  expect(phases.filter(followsTheGates).join(' ')).toBe(
    'review-impl e2e-evaluate post-mortem untested-hunks ship open-pull qa-review code-review',
  );
  expect(phases.filter((phase) => !chainWorkflow.phases[phase]).join(' ')).toBe(
    'execute verify-local audit-tests review-impl e2e-evaluate',
  );
});

test.for([
  ['T1', sprintWorkflow, { request: {}, decision: { tier: 'T1' } }],
  ['T2', sprintWorkflow, { request: {}, decision: { tier: 'T2' } }],
  ['T3', sprintWorkflow, { request: {}, decision: { tier: 'T3' } }],
  ['feature', chainWorkflow, { request: { workflow: { name: 'feature' } }, chain: { isInterviewed: true } }],
  ['bugfix', chainWorkflow, { request: { workflow: { name: 'bugfix' } } }],
  ['refactor', chainWorkflow, { request: { workflow: { name: 'refactor' } } }],
])('the table leads %s through the phases that people are shown', ([_, workflow, fields]) => {
  const sprint = { history: [], ...fields };
  const [opening, order] = [openingOf(sprint), phaseOrderOf(sprint)];
  expect(opening.map((phase) => workflow.nextOf(sprint, phase))).toEqual([...opening.slice(1), 'tier']);
  expect(order.map((phase) => workflow.nextOf(sprint, phase))).toEqual([...order.slice(1), 'untested-hunks']);
});
