import { expect, test } from 'vitest';
import { Config } from '../../src/domain/config/config.ts';
import { Problem } from '../../src/domain/problem.ts';
import { guessKind } from '../../src/workflows/dev/phases/classify.ts';
import { reportingBugs } from '../../src/workflows/dev/phases/unfinished.ts';
import { Classification } from '../../src/workflows/dev/roles/classifier.ts';
import { Dispatch } from '../../src/workflows/dev/state.ts';
import { causeOf } from '../../src/workflows/kit/messages.ts';

const reply = (parts: [unknown, unknown[]?][]) => ({
  kind: 'qa',
  goal: 'Know',
  success_criteria: ['It is known'],
  workstreams: parts.map(([id, depends_on]) => ({ id, kind: 'qa', task: 'Ask', depends_on })),
});

test.for([
  [[], 'There are no workstreams'],
  [[['a'], ['b'], ['c'], ['d'], ['e'], ['f']], '<=5'],
  [[['a'], ['a']], 'Two workstreams have the id "a"'],
  [[['a', ['z']]], '"z", which is no workstream'],
  [[['a', ['a']]], 'These wait in a circle: a'],
  [[['a'], ['b', ['a', 'c']], ['c', ['b']]], 'These wait in a circle: b, c'],
])('the classifier is told what is wrong with the workstreams %j', ([parts, message]) => {
  expect(Classification.safeParse(reply(parts)).error.issues[0].message).toContain(message);
});

test('workstreams may be numbered, and come in any order', () => {
  const { workstreams } = Classification.parse(reply([[3, [2]], [2, ['1']], [1]]));
  expect(workstreams.map(({ depends_on }) => depends_on)).toEqual([['2'], ['1'], []]);
});

test.for([
  ['how does login work', 'qa'],
  ['Run the linter', 'operations'],
  ['find out why it hangs', 'investigation'],
  ['find out why it hangs and fix it', 'development'],
  ['Isolate the cache', 'development'],
  ['ログインを追加', 'development'],
])('with no classifier, "%s" runs as %s', ([task, kind]) => {
  expect(guessKind(task)).toBe(kind);
});

test.for([
  ['an unexpected error', { kind: 'threw', error: new TypeError('x is undefined') }, 1],
  ['a crash', { kind: 'crashed', times: 3 }, 1],
  ['a fault of the repository', { kind: 'threw', error: new Problem('Setup failed.') }, 0],
])('a Handoff Document for %s has its bug reports', async ([_, failure, count]) => {
  const handOff = reportingBugs({ kind: 'work', perform: async (_tools, state) => ({ to: 'escalated', state }) });
  const escalation = { ...causeOf(failure), phase: 'merge' };
  const work = { config: Config.parse({}), dev: Dispatch.parse({ task: 'Add it' }), escalation };
  const { state } = await handOff.perform({ host: {} }, work);
  expect(state.dev.notices).toEqual(Array(count).fill(expect.stringMatching(/`merge`.*ready to paste.*\/dev Add it/s)));
});
