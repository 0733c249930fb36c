import type { TestResult } from '../../workspace/environment/test-results/runner.ts';
import type { GateContext, Trees } from '../runtime/context.ts';
import { MAY_SKIP, markOf, marksIn, nameOf } from '../runtime/tally.ts';
import { filesDefining } from '../runtime/test-files.ts';
import { type BaseCheck, runOnBase } from './baseline.ts';
import { type CheckRun, isBuild } from './order.ts';

/** Each look-up reads the whole base, and one name is enough to block. */
const MOST_LOOKED_UP = 50;

const OPENS_COMMENT = /^\+\s*(\/\*(?!.*\*\/)|\/\/go:build|#!?\[cfg\((?!test))/;

export interface LostTests {
  /** Nothing in their own files stopped them, so the code or the configuration did. */
  silenced: string[];
  /** No test file spells their names, so they may be generated from what the change removed. */
  unexplained: string[];
}

const wasRun = ({ outcome }: TestResult): boolean => outcome !== 'skipped';

/** Those of `before` with no counterpart in `now`: by id or, since a reporter may change ids, by title. */
function missingFrom(now: TestResult[], before: TestResult[]): TestResult[] {
  const [idsNow, idsBefore] = [now, before].map((tests) => new Set(tests.map(({ id }) => id)));
  const spare = now.filter(({ id }) => !idsBefore?.has(id)).map(({ title }) => title);
  return before.filter(({ id, title }) => {
    if (idsNow?.has(id)) return false;
    const index = spare.indexOf(title);
    if (index >= 0) spare.splice(index, 1);
    return index < 0;
  });
}

/** Whether the edit of a file may be what removed, renamed or switched off the test. One that only adds others is not. */
async function retires({ repository, base }: GateContext, tree: string, path: string, name: string): Promise<boolean> {
  if (name.endsWith(path)) return true;
  const patch = await repository.diff(base, tree, [path]);
  const lines = patch.slice(patch.indexOf('\n@@')).match(/^[-+].*/gm) ?? [];
  return lines.some((line) => line.includes(name) || MAY_SKIP.test(line) || OPENS_COMMENT.test(line));
}

/** Tests that passed on the base, and that `now` skips or does not name. */
export async function lostTests(
  context: GateContext,
  tree: string,
  now: TestResult[],
  base: { checks: BaseCheck[]; preparation: Trees['preparation'] },
): Promise<LostTests> {
  const running = now.filter(wasRun);
  const marks = new Set(running.map(markOf));
  const passed = marksIn(base.checks.map(({ isTest, passedTests }) => (isTest ? passedTests : '')).join(''));
  if ([...passed].every((mark) => marks.has(mark))) return { silenced: [], unexplained: [] };

  // The baseline holds no names. A second run gives them, and leaves out names that differ from run to run.
  const needed = base.checks
    .slice(0, base.checks.findLastIndex(({ isTest }) => isTest) + 1)
    .filter((check) => check.isTest || isBuild(check));
  const lostSince = (again: CheckRun[]): Promise<LostTests> => {
    const before = again.flatMap(({ run }) => run.tests).filter((test) => passed.has(markOf(test)));
    return explain(context, tree, running, before);
  };
  const again = await runOnBase(context, needed, base.preparation);
  const lost = await lostSince(again);
  // A kept run is the baseline's own, which is enough only where the change explains every name.
  if (lost.silenced.length + lost.unexplained.length === 0 || !again.some(({ run }) => run.ranOn)) return lost;
  return lostSince(await runOnBase({ ...context, keptRuns: undefined }, needed, base.preparation));
}

async function explain(
  context: GateContext,
  tree: string,
  running: TestResult[],
  before: TestResult[],
): Promise<LostTests> {
  const lost: LostTests = { silenced: [], unexplained: [] };
  const changes = await context.repository.changes(context.base, tree);
  const edited = changes.filter(({ status }) => status !== 'added').map(({ path }) => path);
  const stillNamed = new Set(running.map(nameOf));
  for (const [index, test] of missingFrom(running, before).entries()) {
    const name = nameOf(test);
    const files = index < MOST_LOOKED_UP ? await filesDefining(context, context.base, test) : [];
    const suspects = files.filter((path) => edited.includes(path));
    const retired = await Promise.all(suspects.map((path) => retires(context, tree, path, name)));
    if (retired.includes(true)) continue;
    if (files.length > 0 && !(name !== test.title && stillNamed.has(name))) lost.silenced.push(test.title);
    else if (!edited.some((path) => test.id.startsWith(path))) lost.unexplained.push(test.title);
  }
  return lost;
}
