import { describe, expect, test, vi } from 'vitest';
import { ForkFailure } from '../../src/agent/failure.ts';
import { cut } from '../../src/domain/text/text.ts';
import { reviewer } from '../../src/workflows/sprint/roles/reviewer.ts';
import { PASS, PIXEL } from '../support/doubling.ts';
import { DONE, errorWith, forkFixture } from '../support/fork.ts';
import { after, bash, blocked, edit, fork, read, report, write } from '../support/model/turns.ts';

const FILES = {
  'lines.txt': 'one\ntwo\nthree\n',
  'dos.txt': '\uFEFFfirst\r\nsecond\r\nthird\r\n',
  'long.txt': `${'x'.repeat(99)}\n`.repeat(500),
  'picture.dat': Buffer.from(PIXEL, 'base64'),
  'tall.png': Buffer.from(PIXEL, 'base64').fill(0x20, 22, 23),
  'data.bin': Buffer.of(1, 0, 2),
  'mixed.txt': 'a\r\n}\nb\n}\r\nc',
  'latin.txt': Buffer.from('caf\xe9 = 1\n', 'latin1'),
  'sjis.txt': Buffer.from('955c203d20310a', 'hex'),
  'wide.txt': Buffer.from('a = 1\n', 'utf16le'),
  'wide.min.js': `${'x'.repeat(3000)}\nend\n`,
  '.gitattributes': '*.rc working-tree-encoding=UTF-16LE\n',
  '.gitignore': 'out/\n',
};

const pingsOnce = after({ onlyPings: true }, DONE);
const { forkOf, fileIn } = forkFixture(FILES);

describe.concurrent('the tools', () => {
  test('`read` shows ranges and images, and says how to go on or what is wrong', async () => {
    const ranged = (path: string, range: number[]) => ({ name: 'read', input: { path, range } });
    const calls = [
      ranged('lines.txt', [2, 2]),
      ranged('/workspace/lines.txt', [2]),
      ranged('lines.txt', [4, 9]),
      read('long.txt'),
      read('data.bin'),
      read('none.txt'),
      read('tall.png'),
      read('picture.dat'),
    ];
    const { run, results } = forkOf(fork(calls, DONE));
    const { images } = await run();
    expect(results()).toEqual([
      '2\ttwo\n',
      '2\ttwo\n3\tthree\n',
      errorWith('has 3 lines'),
      expect.stringMatching(/\n252\tx+\n\[500 lines in all\. Go on with range \[253, 500\]\.\]$/),
      errorWith('is binary'),
      errorWith('does not exist'),
      errorWith('over 8000 pixels'),
      '',
    ]);
    expect(images).toEqual([{ format: 'png', bytes: FILES['picture.dat'] }]);
  });

  test('`edit` keeps line ends and every other byte, and needs one match', async () => {
    const calls = [
      edit('dos.txt', 'first\nsecond', '1st\n$&'),
      edit('dos.txt', 'third', '3rd\n4th'),
      edit('lines.txt', 'e\n', ''),
      edit('lines.txt', 'four', ''),
    ];
    const { run, results } = forkOf(fork(calls, DONE));
    const { tree } = await run();
    expect(await fileIn(tree, 'dos.txt')).toBe('\uFEFF1st\r\n$&\r\n3rd\r\n4th\r\n');
    expect(results().slice(2)).toEqual([errorWith('more than once'), errorWith('is not in')]);
  });

  test('`edit` changes several places or none, and names the lines of an ambiguous match', async () => {
    const edits = (path: string, ...list: object[]) => ({ name: 'edit', input: { path, edits: list } });
    const calls = [
      edits('dos.txt', { old: 'third', new: 'first\n4th' }, { old: 'first', new: 'third' }),
      edits('mixed.txt', { old: 'a', new: 'A' }, { old: '}', new: ')' }, { old: 'z', new: '' }),
      edits('lines.txt', { old: 'one\ntwo', new: '' }, { old: 'two\nthree', new: '' }),
      edits('lines.txt'),
      { name: 'edit', input: { path: 'lines.txt', old: 'one' } },
      { name: 'edit', input: { path: 'mixed.txt', old: '}\n', new: ']\n', all: true } },
      edit('long.txt', 'x\n', ''),
    ];
    const { run, results } = forkOf(fork(calls, DONE));
    const { tree } = await run();
    expect(results()).toEqual([
      'Edited dos.txt in 2 places.',
      errorWith('edit 2 is in mixed.txt more than once, at lines 2, 4\\..*edit 3 is not in.*Nothing was changed'),
      errorWith('overlap at line 2'),
      errorWith('Give both'),
      errorWith('Give both'),
      'Edited mixed.txt in 2 places.',
      errorWith('19, 20 and 480 more'),
    ]);
    expect(await fileIn(tree, 'dos.txt')).toBe('\uFEFFthird\r\nsecond\r\nfirst\r\n4th\r\n');
    expect(await fileIn(tree, 'mixed.txt')).toBe('a\r\n]\nb\n]\r\nc');
    expect(await fileIn(tree, 'lines.txt')).toBe(FILES['lines.txt']);
  });

  test('`search` finds text in what git would keep, and commands have the same ripgrep', async () => {
    const search = (pattern: string, rest = {}) => ({ name: 'search', input: { pattern, ...rest } });
    const calls = [
      bash(`mkdir out .ci; echo two > out/a.txt; echo "-two 'x' $HOME" > .ci/b.md; echo two > .git/c.txt`),
      search('two'),
      search('TWO', { ignoreCase: true, glob: '*.txt', context: 1, path: '/workspace' }),
      search('two', { path: '/workspace/out' }),
      search("-two 'x'", { filesOnly: true }),
      search('$(echo two)'),
      search('two('),
      search('two', { path: 'none' }),
      bash('PATH=$(echo $PATH | sed s/.*://); rg -c two lines.txt; command -v rg'),
    ];
    const { run, results } = forkOf(fork(calls, DONE));
    await run();
    expect(results().slice(1)).toEqual([
      ".ci/b.md:1:-two 'x' /home/sandbox\nlines.txt:2:two",
      'lines.txt-1-one\nlines.txt:2:two\nlines.txt-3-three',
      'out/a.txt:1:two',
      '.ci/b.md:1',
      'No match.',
      errorWith('unclosed group'),
      errorWith('No such file'),
      '1\n/run/sprintwright/bin/rg\n[exit code 0]',
    ]);
  });

  test('long output is saved whole, outside the repository, in a file that the result names', async () => {
    const look = ({ toolResults }) => {
      const path = /is in (\/tmp\/\S+)/.exec(toolResults[0].text)[1];
      return [
        bash(`head -n -1 ${path} | cmp - <(seq 1000000) && git status --short`),
        { name: 'search', input: { pattern: '^500000$', path } },
      ];
    };
    const { run, results } = forkOf(fork(bash('seq 1000000'), look, DONE));
    await run();
    expect(results()[0].length).toBeLessThanOrEqual(30_000);
    expect(results().slice(1)).toEqual(['[exit code 0]', expect.stringMatching(/:500000:500000$/)]);
  });

  test('`write` and `edit` change only the lines that were meant, in a file with CRLF, a mark or mixed ends', async () => {
    const calls = [
      read('dos.txt'),
      write('dos.txt', 'first\n2nd\nthird\n'),
      write('mixed.txt', 'a\nnew\n}\nb\n}\nc\n'),
      edit('mixed.txt', 'b\n}\nc', 'B\n}\nc'),
      write('out/a.txt', ''),
    ];
    const { run, results } = forkOf(fork(calls, DONE));
    const { tree } = await run();
    expect(await fileIn(tree, 'dos.txt')).toBe('\uFEFFfirst\r\n2nd\r\nthird\r\n');
    expect(await fileIn(tree, 'mixed.txt')).toBe('a\r\nnew\n}\nB\n}\r\nc');
    expect(results()[0]).toBe('1\tfirst\n2\tsecond\n3\tthird\n');
    expect(results()[4]).toContain('will not be part of the change');
  });

  test('no tool damages a file in another encoding, or a line that `read` cut', async () => {
    const others = ['latin.txt', 'sjis.txt', 'wide.txt'];
    const calls = [
      ...others.flatMap((path) => [read(path), write(path, 'é = 2\n'), edit(path, '1', 'é')]),
      write('new.rc', 'ab'),
      write('wide.min.js', `${cut('x'.repeat(3000), 2000)}\nEND\n`),
      bash('git status --short'),
    ];
    const { run, results } = forkOf(fork(calls, DONE));
    await run();
    expect(results().slice(0, 9)).toEqual(Array(9).fill(errorWith('with bash')));
    expect(results().slice(9, 11)).toEqual([errorWith('UTF-16LE'), errorWith('Use `edit`')]);
    expect(results()[11]).not.toMatch(/txt|\.rc|\.js/);
  });

  test('no path leads out of the workspace, and a forbidden one is refused at once', async () => {
    const calls = [
      read('../tmp/mine'),
      write('/tmp/mine', ''),
      read('link'),
      write('link', ''),
      write('src/../test/a.js', ''),
      write('.git/config', ''),
    ];
    const { run, results } = forkOf(fork([bash('echo mine > /tmp/mine; ln -s /tmp/mine link'), ...calls], DONE));
    expect((await run()).refusedWrites).toEqual(['test/a.js', '.git/config']);
    expect(results().slice(1)).toEqual(
      ['not a file inside', 'not a file inside', 'symlink', 'symlink', 'a test file', 'No role may'].map(errorWith),
    );
  });

  test('calls run in order, past a failing one, and none runs after the report', async () => {
    const calls = [
      write('a/b.txt', 'hello'),
      { name: 'grep', input: {} },
      { name: 'bash', input: { cmd: 'true' } },
      bash('cat a/b.txt; printf "\\033[31moh\\033[0m" >&2; exit 3'),
      bash('sleep 60', 0.2),
      bash('seq 20000'),
    ];
    const { run, results } = forkOf(fork(calls, [DONE, write('late.txt', '')]));
    const { tree } = await run();
    expect(results()).toEqual([
      'Wrote a/b.txt.',
      errorWith('There is no tool `grep`'),
      errorWith('not valid.*command'),
      'hello\n[stderr]\noh\n[exit code 3]',
      expect.stringContaining('Stopped after 0.2 s'),
      expect.stringMatching(/^1\n2\n.*characters cut.*\n20000\n\[exit code 0\]$/s),
    ]);
    expect(await fileIn(tree, 'late.txt')).toBeUndefined();
  });

  test('a role with no checkout can only report or be blocked', async () => {
    const open = () => expect.unreachable();
    const { run, script, results } = forkOf(fork(bash('ls'), report(PASS)), {
      role: { ...reviewer, hasNoCheckout: true },
      variables: { SPRINTWRIGHT_MCP_SERVERS: { docs: { command: 'false', roles: ['reviewer'] } } },
      open,
    });
    await run();
    expect(script.requests[0].tools.map(({ name }) => name)).toEqual(['report', 'blocked']);
    expect(results()).toEqual(['error: There is no tool `bash`. Use one of: report, blocked.']);
  });

  test('a judge’s report counts only once it has seen the results of its calls', async () => {
    const early = report({ ...PASS, summary: 'It printed 4.' });
    const turns = fork([bash('echo 5'), early], [early, bash('echo 6')], report({ ...PASS, summary: 'It printed 5.' }));
    const { run, results } = forkOf(turns, { role: reviewer });
    expect((await run()).report).toMatchObject({ summary: 'It printed 5.' });
    const refused = errorWith('before you saw the results');
    expect(results()).toEqual(['5\n[exit code 0]', refused, refused, '6\n[exit code 0]']);
  });

  test('a judge has the same tools, and is refused `write`', async () => {
    const { run, script, results } = forkOf(fork(write('a.txt', ''), report(PASS)), { role: reviewer });
    expect((await run()).refusedWrites).toEqual(['a.txt']);
    expect(script.requests[0].tools.map(({ name }) => name)).toEqual([
      'bash',
      'read',
      'search',
      'write',
      'edit',
      'handover',
      'report',
      'blocked',
    ]);
    expect(results()).toEqual([errorWith('may not change any file')]);
  });
});

describe.concurrent('the loop', () => {
  test('asks twice more for a report that is missing or not valid, and prices every reply', async () => {
    const usage = {
      input_tokens: 0,
      output_tokens: 0,
      cache_read_input_tokens: 10_000,
      cache_creation_input_tokens: 4000,
    };
    const { run, toldAt, spent } = forkOf(fork({ text: 'Done.' }, report({}), { calls: [DONE], usage }));
    expect(await run()).toMatchObject({ report: { summary: 'Done.' }, tree: undefined });
    expect(toldAt(1)).toContain('Finish with a call to `report`');
    expect(toldAt(2)).toContain('summary');
    expect(spent).toMatchObject({ calls: 3, usd: expect.closeTo(0.018, 5) });
  });

  test('is ended by three slips only when they come in a row', async () => {
    const slips = [{ text: 'Done.' }, report({})];
    const apart = forkOf(fork(...slips, read('a'), ...slips, read('b'), ...slips, DONE));
    expect((await apart.run()).report).toEqual({ summary: 'Done.' });
    await expect(forkOf(fork(read('a'), ...slips, report({}), DONE)).run()).rejects.toThrow('gave no valid report');
  });

  test('opens the checkout, and meets its fault, only at its first use', async () => {
    const open = vi.fn(() => Promise.reject(new Error('No checkout can be made')));
    expect((await forkOf(fork(DONE), { open }).run()).tree).toBeUndefined();
    expect(open).not.toHaveBeenCalled();
    await expect(forkOf(fork(bash('ls')), { open }).run()).rejects.toThrow('No checkout can be made');
  });

  test('does not take replies with no call for a repeated call', async () => {
    const { run, journal } = forkOf(() => ({ text: 'I would read the file.' }));
    await expect(run()).rejects.toThrow('gave no valid report');
    expect(JSON.stringify(await journal.exchanges())).not.toContain('the same call');
  });

  test('runs no call of a reply that was cut at the output limit', async () => {
    const { run, toldAt } = forkOf(fork({ calls: [write('half.txt', 'ha')], stopReason: 'max_tokens' }, DONE));
    expect((await run()).tree).toBeUndefined();
    expect(toldAt(1)).toContain('cut at the output limit');
  });

  test('tells the model of a file that is too large to keep, and takes its report once that is gone', async () => {
    const large = bash('head -c 2000000 /dev/zero > dump.bin; echo kept > a.txt');
    const { run, toldAt } = forkOf(fork(large, bash('true'), DONE, bash('rm dump.bin'), DONE));
    expect(await fileIn((await run()).tree, 'a.txt')).toBe('kept\n');
    expect(toldAt(2)).toContain('dump.bin has');
    expect(toldAt(3)).toContain('dump.bin has');
    expect(toldAt(4)).not.toContain('dump.bin');
  });

  test('warns, and then stops, when the turns run out', async () => {
    const { run, toldAt, script } = forkOf(({ turn }) => read(`${turn}.txt`));
    await expect(run()).rejects.toMatchObject({ kind: 'budget', message: expect.stringContaining('20 turns') });
    expect(toldAt(15)).toContain('5 turns left');
    expect(script.replies).toBe(20);
  });

  test('waits out an overload inside a stream', async () => {
    const { run, script } = forkOf(fork(after({ overloadInStream: true, times: 2 }, DONE)));
    await run();
    expect(script.requests).toHaveLength(3);
  });

  test('asks again when a stream sends only pings, waits longer each time, and gives up at the third', async () => {
    const variables = { SPRINTWRIGHT_SILENCE_MS: '1000' };
    const once = forkOf(fork(pingsOnce), { variables });
    const always = forkOf(fork({ onlyPings: true }), { variables });
    await Promise.all([
      expect(once.run()).resolves.toMatchObject({ report: { summary: 'Done.' } }),
      expect(always.run()).rejects.toThrow(/no answer in 3 attempts.*nothing but pings for 4 s/),
    ]);
  });

  test('counts a reply that broke off, and asks the budget before each attempt', async () => {
    const spent = { usd: 0 };
    const meter = {
      turns: 20,
      reserve: async () => (spent.usd < 0.004 ? undefined : Promise.reject(new ForkFailure('budget', 'Spent.'))),
      release: async () => {},
      record: async (usage) => void Object.assign(spent, usage),
    };
    const { run, script } = forkOf(fork({ cutStream: true }), { meter });
    await expect(run()).rejects.toThrow('Spent.');
    expect(script.requests).toHaveLength(2);
    expect(spent).toMatchObject({ calls: 0, input_tokens: 2000 });
  });

  test('estimates the tokens of a server that counts none', async () => {
    const { run, spent } = forkOf(fork({ calls: [DONE], usage: { input_tokens: 0, output_tokens: 0 } }));
    await run();
    expect(spent.usd).toBeGreaterThan(0.002);
  });

  test.for([
    [{ status: 400 }, 'Mend what it names'],
    [{ status: 400, type: 'exceed_context_size_error' }, 'a larger context'],
    [{ status: 402 }, 'payment details'],
    [{ status: 404 }, '`models`'],
    [{ status: 413 }, 'smaller images'],
    [{ status: 429, errorCode: 'enforced_spend_limit_reached' }, 'raise the spend limit'],
    [{ stopReason: 'model_context_window_exceeded' }, 'ran out of context'],
  ] as const)('does not ask again after %j', async ([fault, cure]) => {
    const { run, script } = forkOf(fork(fault));
    await expect(run()).rejects.toThrow(cure);
    expect(script.requests).toHaveLength(1);
  });
});

describe.concurrent('the journal', () => {
  test('has the files of a fork that was blocked in the middle of a turn', async () => {
    const { run, journal } = forkOf(fork([write('a.txt', 'half'), blocked('Why?')]));
    await expect(run()).rejects.toMatchObject({ kind: 'blocked' });
    expect(await fileIn(await journal.lastFiles(), 'a.txt')).toBe('half');
  });

  test('lets an interrupted fork go on with its files, and pay for no reply twice', async () => {
    const crash = new AbortController();
    const crashOnce = () => {
      if (crash.signal.aborted) return bash('cat log.txt');
      crash.abort(new ForkFailure('budget', 'Timed out.'));
      return { hang: true };
    };
    const { run, results, spent, script } = forkOf(fork(bash('echo once >> log.txt'), bash('true'), crashOnce, DONE));
    await expect(run(crash.signal)).rejects.toThrow('Timed out.');
    expect(await fileIn((await run()).tree, 'log.txt')).toBe('once\n');
    expect(results().at(-1)).toBe('once\n[exit code 0]');
    await run();
    expect([script.replies, spent.calls]).toEqual([4, 4]);
  });

  test('counts a reply that another worker’s came before', async () => {
    const theirs = { content: [{ type: 'tool_use', id: 'theirs', ...DONE }], stop_reason: 'tool_use' };
    const { run, journal, spent } = forkOf(async () => {
      await journal.saveReply(0, { ...theirs, usage: { input_tokens: 1000, output_tokens: 100 } });
      return DONE;
    });
    await run();
    expect(spent).toMatchObject({ calls: 1, usd: 0.006 });
  });

  test('runs the calls of a reply that was saved just before a crash', async () => {
    const { run, pages, script } = forkOf(fork([write('a.txt', 'again'), DONE]));
    await run();
    pages.delete('outcome-0');
    expect(await fileIn((await run()).tree, 'a.txt')).toBe('again');
    expect(script.replies).toBe(1);
  });
});
