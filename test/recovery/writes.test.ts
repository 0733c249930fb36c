import { expect, test } from 'vitest';
import { until } from '../support/cluster/cluster.ts';
import { writeNote } from '../support/cluster/notes.ts';
import { attend, faultsOf } from '../support/cluster/person.ts';
import { blocked, fork, report } from '../support/model/turns.ts';
import { clusterForTest, LONG, openNote, SHORT_LOCK, settled, succession } from './support.ts';

/** These writes only follow an earlier kill, so a later sprint would not come to them again. */
const REPAIR = /PATCH (\/check-runs|\/issues\/comments\/N (answer|handoff|ending|contract))/;

/** Such as `POST /issues/N/comments contract`. */
function kindOf({ method, path, body }): string | undefined {
  const route = /^\/repos\/[^/]+\/[^/]+(\/.*)/.exec(path)?.[1];
  if (method === 'GET' || !route) return undefined;
  const comment = /<!-- sprintwright:(?!wrote )(?:gh-[^/]+\/)?([a-z]+)/.exec(body?.body ?? '')?.[1];
  return [method, route.replace(/heads(\/|%2F).*/, 'BRANCH').replace(/\b\d+\b/g, 'N'), comment].join(' ').trim();
}

test('a kill before and after each kind of write to GitHub loses and doubles nothing', {
  timeout: 2 * LONG,
}, async () => {
  const cluster = await clusterForTest(SHORT_LOCK);
  const kill = await succession(cluster, {});
  const [seen, done] = [new Set<string>(), new Set<string>()];
  let note: Awaited<ReturnType<typeof openNote>>;
  let kills = 0;
  let isKilling = false;
  cluster.github.onRequest(async (request, moment) => {
    const kind = kindOf(request);
    const point = `${moment} ${kind}`;
    if (!kind || done.has(point)) return;
    seen.add(point);
    // A third crash in one phase would escalate, so the point is left to a later sprint.
    const run = await cluster.runOf(note.issue);
    if (isKilling || (run?.status === 'working' && run.starts > 2)) return;
    isKilling = true;
    done.add(point);
    kills++;
    await kill();
    isKilling = false;
    // The request never arrives.
    if (moment === 'before') await new Promise(() => {});
  });
  const missing = () => [...seen].filter((point) => !done.has(point) && !REPAIR.test(point));

  for (let sprints = 0; sprints === 0 || (missing().length > 0 && sprints < 10); sprints++) {
    // The first sprints escalate once, so that the writes of a hand-off and of a second push are among them.
    const escalates =
      sprints === 0 || missing().some((point) => /handoff|answer|label|BRANCH|comments\/N\/re/.test(point));
    const finishes = fork(report({ summary: 'Adds the note.' }));
    note = await openNote(cluster, (name) =>
      escalates ? { 'ticket-executor': [fork(writeNote(name), blocked('Is that all?')), finishes] } : {},
    );
    kills = 0;
    await note.issue.label('generate');
    const habits = {
      async escalated(issue, run) {
        expect(run.state.escalation.kind).toBe('blocked');
        await issue.nextComment('Is that all?');
        await issue.comment('/escalate retry');
      },
      async 'in-review'(issue) {
        await until(() => issue.repository.checkRuns.some(({ conclusion }) => conclusion === 'success'));
        await issue.repository.pulls[0].merge();
      },
    };
    await attend(cluster, note.issue, habits, LONG);
    await settled(cluster);

    const { issue, repository, script } = note;
    expect(faultsOf(issue)).toEqual([]);
    expect(issue.labels).toEqual([]);
    expect(issue.body).toContain('- [x]');
    expect(repository.git.lines(['rev-list', `main^1..${repository.pulls[0].head}`])).toHaveLength(escalates ? 2 : 1);
    expect(script.replies).toBeLessThanOrEqual((escalates ? 5 : 4) + kills);
  }
  expect(missing()).toEqual([]);
  expect([...done]).toEqual(
    expect.arrayContaining(
      [
        ...['progress', 'contract', 'handoff', 'answer'].map((comment) => `POST /issues/N/comments ${comment}`),
        ...['POST /git/commits', 'POST /git/refs', 'PATCH /git/refs/BRANCH', 'POST /pulls', 'POST /check-runs'],
        ...['POST /issues/N/labels', 'DELETE /issues/N/labels/generate', 'PATCH /issues/N'],
      ].flatMap((kind) => [`before ${kind}`, `after ${kind}`]),
    ),
  );
});
