import { expect, test } from 'vitest';
import { PIXEL } from '../../support/doubling.ts';
import { oidOf, pointerTo } from '../../support/github/lfs.ts';
import { blocksOf } from '../../support/model/request.ts';
import { bash, blocked, type Fork, fork, read } from '../../support/model/turns.ts';
import { HANDOFF, recordAt } from '../../support/scenario.ts';
import {
  checkOn,
  commitsOf,
  concluded,
  held,
  inReview,
  LEAN,
  noting,
  planning,
  proposed,
  reproved,
  saidOn,
  statusOf,
  storyOf,
  useNotes,
} from './support.ts';

const { stage, notes, opened } = useNotes({ SPRINTWRIGHT_UPKEEP_MS: '3000' });

/** Situations that do not disturb each other share a sprint. */
function shared<Value>(make: () => Promise<Value>): () => Promise<Value> {
  let made: Promise<Value> | undefined;
  return () => (made ??= make());
}

const GIF = Buffer.from('R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==', 'base64');

const strict = shared(async () => {
  const { github } = stage;
  const lost = github.attachImage(Buffer.from(PIXEL, 'base64')).replace(/.{4}$/, 'lost');
  const executor: Fork = (request) => {
    for (const token of github.app.tokens) if (token.repositoryIds?.includes(made.repo.id)) token.expiresAt = 0;
    return noting('First.', bash('echo true > run.sh; chmod +x run.sh; ln -s run.sh link'))(request);
  };
  const made = await notes({
    repository: { defaultBranch: 'trunk' },
    body: `![one](${github.attachImage(GIF)}) ![two](${lost})\n\n${storyOf('plots')}`,
    files: { '.agent-core/tickets/T-0041.json': '{}' },
    config: 'pullRequest: {draft: true}',
    roles: { 'ticket-executor': executor },
  });
  Object.assign(made.repo, { allowsDrafts: false, rules: [{ type: 'required_signatures' }] });
  await made.issue.label('generate');
  return { ...made, pull: await proposed(made.repo) };
});

test.concurrent('the default branch is trunk, and there is no main', async () => {
  const { repo, pull } = await strict();
  expect([pull.base, pull.head]).toEqual(['trunk', 'ticket-T-0042-explain-plots']);
  expect(repo.tip(`${pull.head}^`)).toBe(repo.tip('trunk'));
  expect(pull.body).toContain('Tier T1');
});

test.concurrent('a rule requires signatures, and the change has an executable file', async () => {
  const { repo, pull } = await strict();
  expect(repo.git.isSigned(pull.headSha)).toBe(true);
  expect(repo.git.run(['ls-tree', '--format=%(objectmode)', pull.headSha, 'link', 'run.sh'])).toBe('120000\n100755');
  const records = ['.gitattributes', 'tickets/T-0042.json', 'sprints/S-0001.json'].map((name) => ({
    path: `.agent-core/${name}`,
    sha: null,
  }));
  expect(repo.git.writeTree(pull.headSha, records)).toBe(recordAt(repo, pull.head, 'sprints/S-0001').proof.tree);
});

test.concurrent('the token expires between the last fork and the push', async () => {
  const { repo, pull, script } = await strict();
  const expired = stage.github.app.tokens.filter(
    (token) => token.expiresAt === 0 && token.repositoryIds?.includes(repo.id),
  );
  const refused = stage.github.requests
    .filter(({ status }) => status === 401)
    .map(({ headers }) => headers.authorization);
  expect(expired.some(({ value }) => refused.includes(`token ${value}`))).toBe(true);
  expect(repo.file(pull.head, 'notes/plots.md')).toBe('First.\n');
  expect(script.replies).toBe(3);
});

test.concurrent('an attachment is a GIF with no extension; another is 404', async () => {
  const { issue, script } = await strict();
  const images = blocksOf(script.forks('planner')[0]?.messages[0]?.content).flatMap(({ source }) => source ?? []);
  expect(images).toEqual([{ type: 'base64', media_type: 'image/gif', data: GIF.toString('base64') }]);
  expect(saidOn(issue).join()).toContain('Image 2 of the issue was skipped: HTTP 404');
});

test.concurrent('draft pull requests are refused with 422', async () => {
  const { pull } = await strict();
  expect([pull.draft, pull.body?.includes('Not ready')]).toEqual([false, true]);
});

const onDevelop = shared(async () => {
  const loud = Array.from({ length: 12 }, (_, index) => ({
    exec: `yes "${index} $(printf '庭%.0s' $(seq 300))" | head -40`,
  }));
  const acceptance_criteria = [{ exec: 'test -s notes/plots.md' }, { exec: 'test -s ahead.txt' }, ...loud];
  const made = await notes({ roles: { planner: planning({ acceptance_criteria }) } });
  await made.repo.commit('develop', { 'ahead.txt': 'Only here.' });
  await made.issue.comment('/generate --base=develop');
  return { ...made, pull: await proposed(made.repo) };
});

test.concurrent('--base=develop, which is ahead of the default branch', async () => {
  const { repo, pull } = await onDevelop();
  const { base } = recordAt(repo, pull.head, 'sprints/S-0001').proof;
  expect([pull.base, repo.tip(`${pull.head}^`), base]).toEqual(['develop', repo.tip('develop'), repo.tip('develop')]);
});

test.concurrent('evidence would pass 65,536 characters', async () => {
  const { repo, pull } = await onDevelop();
  expect(pull.body).toMatch(
    /their output\.\n\n<!--.*-->\n\nCloses #1\n\nTicket: T-0001\nSprint: S-0001\nCo-Authored-By: .*$/,
  );
  expect(checkOn(repo, pull.headSha)?.output.text).toContain('were cut here');
});

const submodule = (name: string, isPublic: boolean) => {
  const library = Object.assign(stage.github.createRepository({ name, files: { 'code.txt': 'borrowed' } }), {
    isPublic,
  });
  return {
    '.gitmodules': `[submodule "lib"]\npath = vendor/${name}\nurl = ../${name}.git\n`,
    [`vendor/${name}`]: { mode: '160000', sha: library.tip('main') } as const,
  };
};

const borrowing = shared(async () => {
  const files = {
    ...submodule('open', true),
    '.gitattributes': '*.bin filter=lfs -text\n',
    'old.bin': pointerTo('old'),
  };
  const reads = [{ exec: 'grep borrowed vendor/open/code.txt' }, { exec: 'test "$(cat old.bin new.bin)" = oldnew' }];
  const planner = planning({ acceptance_criteria: [{ exec: 'test -s notes/plots.md' }, ...reads], surface: 2 });
  const made = await notes({
    files,
    roles: { planner, 'ticket-executor': noting('First.', bash('printf new > new.bin')) },
  });
  made.repo.lfs.set(oidOf('old'), Buffer.from('old'));
  await made.issue.label('generate');
  return { ...made, pull: await proposed(made.repo) };
});

test.concurrent('a test imports from a submodule; another submodule needs a login', async () => {
  const { repo, pull } = await borrowing();
  expect(checkOn(repo, pull.headSha)?.output.text).toContain('$ grep borrowed vendor/open/code.txt\nborrowed');
  expect(repo.git.run(['ls-tree', pull.headSha, 'vendor/open'])).toMatch(/^160000/);

  const { issue, script } = await notes({ files: submodule('closed', false) });
  await issue.label('generate');
  expect(await issue.nextComment(HANDOFF)).toContain('Cannot fetch the submodule vendor/closed');
  expect(script.requests).toEqual([]);
});

test.concurrent('*.bin is under LFS; a test reads one and a fork adds one', async () => {
  const { repo, pull } = await borrowing();
  expect(repo.file(pull.head, 'new.bin')).toBe(pointerTo('new'));
  expect(String(repo.lfs.get(oidOf('new')))).toBe('new');
});

test.concurrent('a rule allows only feature/** branches', async () => {
  const { repo, issue, script } = await notes();
  repo.rules = [
    { type: 'creation', isBypassed: true },
    { type: 'branch_name_pattern', parameters: { operator: 'regex', pattern: '^feature/' } },
  ];
  await issue.label('generate');
  expect(await issue.nextComment(HANDOFF)).toMatch(/\^feature\/.*`branchTemplate`/);
  expect(script.requests).toEqual([]);
  await repo.commit('main', { '.github/sprintwright.yml': `${LEAN}branchTemplate: feature/{id}-{slug}` });
  await issue.comment('/escalate retry');
  expect((await proposed(repo)).head).toBe('feature/T-0001-explain-plots');
});

test.concurrent('a bot reviews, and its permission look-up is 404', async () => {
  const { issue, pull, script } = await opened({ config: 'allowedBots: [trusted]' });
  await pull.review({ state: 'changes_requested', body: 'From any bot.', as: 'any[bot]' });
  await reproved(pull, () => pull.review({ state: 'changes_requested', body: 'From ours.', as: 'trusted[bot]' }));
  await inReview(issue);
  expect(script.forks('ticket-executor').map(({ brief }) => brief.match(/From (any|ours)/g))).toEqual([
    null,
    ['From ours', 'From ours'],
  ]);
  expect(saidOn(pull)).toEqual([]);
});

test.concurrent('someone quotes the Handoff Document while discussing it', async () => {
  const { issue, script } = await notes({ roles: { planner: fork(blocked('Which plots?')) } });
  await issue.label('generate');
  const handoff = await issue.nextComment(HANDOFF);
  const quotes = [await issue.comment(`${handoff.replace(/^/gm, '> ')}\n\nHm.`), await issue.comment(handoff)];
  expect(await statusOf(issue)).toContain('an answer to the Handoff Document');
  expect(quotes.flatMap(({ reactions }) => reactions)).toEqual([]);
  expect(script.requests).toHaveLength(1);
});

test.concurrent('one review has five comments; we answer each; our own check fails', async () => {
  const { repo, issue, pull, script } = await opened();
  const comments = [1, 2, 3, 4, 5].map((line) => ({ path: 'notes/plots.md', line, body: `Point ${line}.` }));
  await reproved(pull, () => pull.review({ state: 'changes_requested', comments }));
  const [theirs, ours] = [pull.reviewComments.slice(0, 5), pull.reviewComments.slice(5)];
  expect(ours.map(({ inReplyTo, body }) => [inReplyTo, body.split('\n')[0]])).toEqual(
    theirs.map(({ id }) => [id, `Mended ${id}.`]),
  );

  const broken = await repo.commit(pull.head, { 'notes/plots.md': '' });
  await concluded(repo, () => broken, 'failure');
  await stage.github.delivered();
  await inReview(issue);
  expect([script.forks('ticket-executor').length, pull.headSha]).toEqual([2, broken]);
});

test.concurrent('a fork times out after two paid calls', async () => {
  const paid = { calls: [read('README.md')], usage: { input_tokens: 0, output_tokens: 10_000 } };
  const timesOut = fork(paid, paid, { status: 504 });
  const { issue } = await notes({ roles: { planner: timesOut } });
  const spent = async () =>
    /Spent: \$([\d.]+) on (\d+) model calls/
      .exec(await issue.nextComment(HANDOFF))
      ?.slice(1)
      .map(Number);
  await issue.label('generate');
  const [usd = 0, calls] = (await spent()) ?? [];
  expect([usd > 0, calls]).toEqual([true, 2]);
  await issue.comment('/escalate retry');
  expect(await spent()).toEqual([usd * 2, 4]);
});

test.concurrent('the model never answers, and the issue is closed', async () => {
  const silent = held(planning());
  const { issue } = await notes({ roles: { planner: silent.fork } });
  await issue.label('generate');
  await silent.asked;
  await issue.close();
  await issue.nextComment('The sprint was stopped');
  await stage.github.until(() => issue.labels.length === 0);
  expect(saidOn(issue).join()).not.toMatch(/running|to come/);
});

test.concurrent('a delivery comes twice; another came while the App was down', async () => {
  const { github } = stage;
  const { repo, issue, script } = await notes({ roles: { planner: fork(blocked('Which plots?')) } });
  const other = await repo.openIssue({ title: 'Another' });
  github.repeatDeliveries({ event: 'issues', action: 'labeled', copies: 3 });
  const twice = issue.label('generate');
  github.dropDeliveries({ event: 'issues', action: 'labeled' });
  await Promise.all([twice, other.label('generate')]);
  for (const each of [issue, other]) {
    await each.nextComment(HANDOFF);
    await statusOf(each);
    expect(saidOn(each).map((body) => body.slice(0, 9))).toEqual(['## Sprint', '## /gener', 'It is wai']);
  }
  expect(script.forks()).toHaveLength(2);
});

test.concurrent('the label is added again after a run ended', async () => {
  const { issue } = await notes({ roles: { planner: fork(blocked('Which plots?')) } });
  await issue.label('generate');
  expect(await issue.nextComment(HANDOFF)).toContain('Sprint S-0001');
  await issue.comment('/escalate abort');
  await stage.github.until(() => issue.labels.length === 0);
  await issue.label('generate');
  expect(await issue.nextComment(HANDOFF)).toContain('Sprint S-0002');
});

test.concurrent('the base moved by 60 commits, one of which changes a workflow file', async () => {
  const { repo, issue, pull } = await opened({ roles: { 'ticket-executor': [noting(), noting('Both.')] } });
  const workflow = { '.github/workflows/ci.yml': 'on: push\n' };
  const tree = repo.git.writeTree('main', [{ path: 'notes/plots.md', content: 'Theirs.\n' }]);
  let tip = repo.tip('main');
  for (let count = 1; count < 60; count++) {
    tip = repo.git.writeCommit({ tree, parents: [tip], message: `${count}\n`, author: repo.identity('maintainer') });
  }
  repo.git.run(['update-ref', 'refs/heads/main', tip]);
  await repo.commit('main', workflow);
  expect(await issue.nextComment(HANDOFF)).toContain('`workflows` permission');

  const merge = await repo.mergeInto(pull.head, 'main', { 'notes/plots.md': 'By hand.\n' });
  await reproved(pull, () => issue.comment('/escalate resume'));
  expect(commitsOf(pull).slice(1)).toEqual([merge, pull.headSha]);
  expect(repo.file(pull.head, 'notes/plots.md')).toBe('By hand.\n');
  expect(recordAt(repo, pull.head, 'sprints/S-0001').proof.base).toBe(repo.tip('main'));
});

test.concurrent('a comment’s author is deleted; a review has no text', async () => {
  const { repo, issue, script } = await notes();
  Object.assign(await issue.comment('From a ghost.'), { author: null });
  await issue.label('generate');
  const pull = await proposed(repo);
  Object.assign(await pull.review({ state: 'commented', body: 'From a ghost.' }), { author: null });
  await reproved(pull, () => pull.review({ state: 'changes_requested' }));
  expect(script.requests.map(({ brief }) => brief).join()).not.toContain('ghost');
});
