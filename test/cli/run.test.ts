import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CONFIG, useProjects, writeFiles } from './terminal.ts';

const project = useProjects();
const BRANCH = 'ticket-T-0001-double-a-number';

test('a T2 sprint from a subfolder of a dirty, detached checkout leaves only a branch, which verify accepts', async () => {
  const { root, story, git, cli } = project();
  git('checkout', '--detach');
  writeFiles(root, { 'README.md': '# Staged\n' });
  git('add', 'README.md');
  writeFiles(root, { 'src/numbers.js': 'not JavaScript', 'notes.txt': 'untracked' });
  const checkout = () => ({
    files: ['.git/HEAD', '.git/index', '.git/config', 'src/numbers.js'].map((path) => readFileSync(join(root, path))),
    status: git('status', '--porcelain', '--ignored'),
  });
  const before = checkout();

  const theirs = { PORT: 'auto', APP_ID: 'com.example.shop', LOG_LEVEL: 'VERBOSE' };
  const { code, json, stderr } = await cli(['run', story, '--json'], { cwd: join(root, 'src'), env: theirs });
  expect(json).toEqual({
    run: expect.stringMatching(/^run-/),
    status: 'done',
    tier: 'T2',
    branch: BRANCH,
    report: expect.stringContaining('Ticket: T-0001'),
    replies: [],
    usage: expect.objectContaining({ calls: 5 }),
  });
  expect(code).toBe(0);
  expect(stderr).toContain('implement: implementer\n');
  expect(stderr).toContain(`sprintwright runs ${json.run}`);
  expect(stderr).not.toMatch(/[\r\p{Cc}]\[/u);
  expect(checkout()).toEqual(before);
  expect(git('for-each-ref', '--format=%(refname:short)')).toBe(`main\n${BRANCH}`);
  expect(git('rev-parse', `${BRANCH}^`)).toBe(git('rev-parse', 'HEAD'));

  git('checkout', '--force', BRANCH);
  const verified = await cli(['verify'], { env: { ANTHROPIC_API_KEY: '', ...theirs } });
  expect([verified.code, verified.stdout]).toEqual([0, expect.stringContaining('Verified: every gate holds')]);
});

test('a sprint in a bare clone whose files are checked out with CRLF commits them as git would', async () => {
  const { root, outside, story, git, cli } = project({ files: { '.gitattributes': '* text eol=crlf\n' } });
  const bare = join(outside, 'bare.git');
  git('clone', '--bare', root, bare);
  const { code, json } = await cli(['run', story, '--json'], { cwd: bare });
  expect([code, json.branch]).toEqual([0, BRANCH]);
  git('fetch', bare, BRANCH);
  git('checkout', 'FETCH_HEAD');
  expect(git('ls-files', '--eol')).not.toMatch(/^i\/(crlf|mixed)/m);
  expect(git('diff', '--name-only', '--diff-filter=M', 'main')).toBe('src/numbers.js');
});

test('a dry run pushes nothing, and the next run takes its ticket and starts from --base', async () => {
  const { story, git, commit, cli, script } = project();
  git('checkout', '-b', 'release');
  commit({ 'CHANGES.md': '' });
  git('checkout', 'main');

  const dry = await cli(['run', story, '/generate --dry-run --force-tier=T3 --base=release', '--json']);
  expect([dry.code, dry.json]).toMatchObject([0, { status: 'done', tier: 'T3', branch: null }]);
  expect(dry.json.report).toContain('test-auditor');
  expect(git('branch', '--list', 'ticket-*')).toBe('');

  const real = await cli(['run', story, '--force-tier', 't1', '--base', 'release']);
  expect([real.code, real.stdout]).toEqual([0, expect.stringContaining('Tier T1')]);
  expect(real.stderr).toContain(`The work is on the branch ${BRANCH}.`);
  expect(script.forks('planner')).toHaveLength(1);
  expect(git('rev-parse', `${BRANCH}^`)).toBe(git('rev-parse', 'release'));
});

test('a set of Stories asks which comes first, unless the command names one', async () => {
  const section = (id: string) => `### ${id}: Story ${id}\n- **Definition of Done**:\n  - [ ] Item of ${id}\n`;
  const { story, cli, script } = project({ story: `# Numbers\n\n${section('S-01')}\n${section('S-02')}` });
  const asked = await cli(['run', story, '--dry-run', '--json']);
  expect([asked.code, asked.json.status, asked.json.replies[0]]).toEqual([3, 'waiting', '/sprint approve']);
  expect(asked.stderr).toContain(`sprintwright reply ${asked.json.run} "/sprint approve"`);
  expect(script.requests).toEqual([]);

  const approved = await cli(['reply', asked.json.run, '/sprint', 'approve']);
  expect([approved.code, approved.stdout]).toEqual([0, expect.stringContaining('Item of S-01')]);
  const named = await cli(['run', story, '/generate', 'S-02', '--dry-run']);
  expect([named.code, named.stdout]).toEqual([0, expect.stringContaining('Item of S-02')]);
});

describe('what cannot run is refused with its cure, before a model is paid', () => {
  async function expectRefusal(given: ReturnType<typeof project>, exit: number, cure: RegExp, args = [], options = {}) {
    const { code, json, stderr } = await given.cli(['run', given.story, '--json', ...args], options);
    expect([code, json.status, json.report]).toEqual([exit, 'failed', expect.stringMatching(cure)]);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect(given.script.requests).toEqual([]);
  }

  test('no key, even with one in the repository’s .env', () => {
    const given = project({ files: { '.env': 'ANTHROPIC_API_KEY=the-repository-s-own\n' } });
    return expectRefusal(given, 1, /ANTHROPIC_API_KEY: create a key/, [], { env: { ANTHROPIC_API_KEY: undefined } });
  });

  test('a folder that is not a repository', () => {
    const given = project();
    return expectRefusal(given, 1, /not in a git repository/, [], { cwd: given.outside });
  });

  test('a partial clone', () => {
    const given = project();
    const cwd = join(given.outside, 'partial');
    given.commit({ 'README.md': 'Newer\n' });
    given.git('config', 'uploadpack.allowFilter', 'true');
    given.git('clone', '--filter=blob:none', '--sparse', `file://${given.root}`, cwd);
    return expectRefusal(given, 1, /is a partial clone.*git fetch --refetch origin/, [], { cwd });
  });

  test('a repository with no commit', () => expectRefusal(project({ isEmpty: true }), 1, /no commits/));

  test('a wrong configuration key', () =>
    expectRefusal(project({ files: { [CONFIG]: 'label: go\ncoldstrat: off\n' } }), 1, /line 2.*coldStart/is));

  test('an oversize Story', () => expectRefusal(project({ story: `# Big\n${'x'.repeat(300_000)}` }), 1, /256 KiB/));

  test('a base that does not exist', () => expectRefusal(project(), 1, /Did you mean `main`/, ['--base=mian']));

  test('a data folder that cannot be made', () => {
    const given = project();
    const env = { SPRINTWRIGHT_DATA_DIR: join(given.story, 'data') };
    return expectRefusal(given, 1, /SPRINTWRIGHT_DATA_DIR/, [], { env });
  });

  test.for([
    [['--force-tier=T4'], /`T1`, `T2` or `T3`/],
    [['--dryrun'], /--dry-run/],
    [['/genrate'], /\/generate/],
    [['/escalate retry'], /sprintwright reply/],
    [['/bugfix', '--force-tier', 'T3'], /are for \/generate/],
  ])('%s is wrong usage', ([args, cure]) => expectRefusal(project(), 2, cure, args));
});
