import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { Command, EscalateReply, namesOf, SprintAction, spell } from '../../src/domain/commands/commands.ts';
import { COMMANDS } from '../../src/workflows/all.ts';
import { help, readCommand } from '../../src/workflows/commands.ts';
import { Request, startOf } from '../../src/workflows/kit/state/source.ts';

const generate = (fields = {}) => ({ name: 'generate', text: '', ...fields });
const escalate = (reply, text = '') => ({ name: 'escalate', reply, text });
const workflow = (name, text = '', fields = {}) => ({ name: 'workflow', workflow: name, text, ...fields });
const ticket = (id) => ({ target: { kind: 'ticket', id } });

it.each([
  ['/generate', generate()],
  ['Thanks!\r\n/GENERATE.\r\nSee you', generate({ text: 'See you', advice: 'Thanks!' })],
  ['/tdd-cycle t-2', generate({ target: { kind: 'ticket', id: 'T-0002' } })],
  ['/ticket-cycle s-02A', generate({ target: { kind: 'story', id: 'S-02a' } })],
  ['/create-ticket', generate({ dryRun: true })],
  ['/generate —dry-run', generate({ dryRun: true })],
  ['／generate\u3000Ｓ－０２\u00A0ーーdry-run', generate({ dryRun: true, target: { kind: 'story', id: 'S-02' } })],
  [
    '/generate --force-tier=t3 --base release/V2 --budget=$2.50',
    generate({ forceTier: 'T3', base: 'release/V2', budgetUsd: 2.5 }),
  ],
  ['/generate --base=機能（新）', generate({ base: '機能（新）' })],
  ['> /escalate abort\n\n/escalate Retry: use UTC\nin tests <!-- and leak -->', escalate('retry', 'use UTC\nin tests')],
  [
    '/escalate edit\n```yaml\ntitle: A\nscope:\n  - b\n```\nThanks',
    { ...escalate('edit', 'title: A\nscope:\n  - b'), advice: 'Thanks' },
  ],
  ['/escalate edit\n\n  title: A\n  type: fix\n', escalate('edit', '  title: A\n  type: fix')],
  ['/sprint', { name: 'sprint', action: 'help', text: '' }],
  ['/Sprint Setup.', workflow('sprint setup')],
  ['/sprint answer\u3000はい、ＵＴＣで', { name: 'sprint', action: 'answer', text: 'はい、ＵＴＣで' }],
  ['/lgtm\n/revise shorter\n/sprint stop', { name: 'revise', text: 'shorter\n/sprint stop' }],
  ['Use `<code>` here.\n/pr-review', workflow('pr-review', '', { advice: 'Use `<code>` here.' })],
  ['/feature —Interview dark mode', workflow('feature', 'dark mode', { interview: true })],
  ['/crucible SETUP release notes', workflow('crucible', 'release notes', { action: 'setup' })],
  ['/ticket-publish t-0001', workflow('ticket-publish', '', ticket('T-0001'))],
  ['/ticket-publish `Ｔ－7`.\nThanks', workflow('ticket-publish', 'Thanks', ticket('T-0007'))],
  ['/generate\nKeep the old flag.\n\n- and  this', generate({ text: 'Keep the old flag.\n\n- and  this' })],
  ['/generate\n--dry-run --budget 2\nUse UTC', generate({ dryRun: true, budgetUsd: 2, text: 'Use UTC' })],
  ['/bugfix --base=release', workflow('bugfix', '', { base: 'release' })],
  ...['S-02 --dry-run', '--dry-run S-02', '\nS-02\n--dry-run'].map((line) => [
    `/generate\n${line}\nUse UTC`,
    generate({ dryRun: true, target: { kind: 'story', id: 'S-02' }, text: 'Use UTC' }),
  ]),
  ['/generate\nS-02 is like this', generate({ text: 'S-02 is like this' })],
  ['/generate S-02 --budget 2\n--base b', generate({ target: { kind: 'story', id: 'S-02' }, budgetUsd: 2, base: 'b' })],
  [
    '/bugfix\n--budget 2 Wrong total\nwith --base set',
    workflow('bugfix', 'Wrong total\nwith --base set', { budgetUsd: 2 }),
  ],
  ['/bugfix Wrong total\n--budget=2', workflow('bugfix', 'Wrong total', { budgetUsd: 2 })],
  ['/bugfix\n> --dry-run fails', workflow('bugfix', '> --dry-run fails')],
  ['/refactor Split  it --budget=1\nSoon', workflow('refactor', 'Split  it\nSoon', { budgetUsd: 1 })],
  ['/bugfix `--dry-run` ignores --quiet', workflow('bugfix', '`--dry-run` ignores --quiet')],
  ['/bugfix Try\n```\n--dry-run\n```', workflow('bugfix', 'Try\n```\n--dry-run\n```')],
  ['/feature `--interview` is slow', workflow('feature', '`--interview` is slow')],
  ['/crucible setup --budget=2 a guide', workflow('crucible', 'a guide', { action: 'setup', budgetUsd: 2 })],
  ['/revise -mention --dry-run there', { name: 'revise', text: '-mention --dry-run there' }],
  ['Use UTC.\n\n/escalate retry', escalate('retry', 'Use UTC.')],
  ['/sprint stop `/pr-review`', { name: 'sprint', action: 'stop', text: '`/pr-review`', only: '/pr-review' }],
])('reads %j', (body, command) => {
  expect(readCommand(body)).toStrictEqual({ command });
  expect(Command.parse(JSON.parse(JSON.stringify(command)))).toEqual(command);
});

it.each([
  '',
  'Try /generate later',
  '`/generate`',
  '`a\n/generate\nb`',
  '> /escalate retry',
  '> Reply with\n/escalate retry',
  '```\n/generate\n```',
  '- Step\n  ~~~\n  /generate\n  ~~~',
  '    /generate',
  '<!--\n/generate\n-->',
  '<blockquote>\n\n/generate\n\n</blockquote>',
  '<pre>\n/generate\n</pre>',
  ...'lgtm retest review assign rebase release revert preview approve describe deploy test fix del'
    .split(' ')
    .map((name) => `/${name}`),
  '/usr/bin is missing',
  '/dev/null',
  '/generate.ts has a bug',
])('ignores %j', (body) => {
  expect(readCommand(body)).toBeUndefined();
});

it.each([
  ['/genrate', '`/genrate` is not a command. Did you mean `/generate`?'],
  ['/spirnt stop', 'Did you mean `/sprint`?'],
  ['/escalate retyr', 'Did you mean `/escalate retry`?'],
  ['/escalate', '`/escalate renegotiate`'],
  ['/escalate edit', 'YAML block'],
  ['/sprint note', 'needs your note'],
  ['/crucible', '`/crucible setup`, `/crucible run`'],
  ['/generate --dryrun', 'Did you mean `--dry-run`?'],
  ['/generate --dry-run=false', 'takes no value'],
  ['/generate --force-tier=T4', '`T1`, `T2` or `T3`, not `T4`'],
  ['/generate --budget=0', 'above 0'],
  ['/generate --budget=1,50', 'above 0'],
  ['/generate --base', 'the name of a branch'],
  ['/generate --base=--upload-pack=x', 'the name of a branch'],
  ['/generate --base=a..b', 'the name of a branch'],
  ['/generate S-01 S-02', 'one Story or ticket'],
  ['/generate `please`', "`'please'` is not a Story"],
  ['/ticket-publish', 'the id of one ticket'],
  ['/ticket-publish ../../secrets', 'the id of one ticket'],
  ['/ticket-publish T-1 T-2', 'the id of one ticket'],
  ['/dev --singel tidy up', 'Did you mean `--single`?'],
  ['/bugfix --dry-run', '`/bugfix` does not take `--dry-run`. It takes `--base`, `--budget`.'],
  ['/bugfix The total is wrong —dry-run', 'does not take `--dry-run`'],
  ['/bugfix --quiet prints', 'does not take `--quiet`'],
  ['/bugfix Wrong total --budget=1 please', '`--budget=1` stands amid other words'],
  ['/bugfix\n--dry-run please', 'does not take `--dry-run`'],
  ['/generate S-02\nonly a --dry-run please', '`--dry-run` stands amid other words'],
  [
    '/feature let the report command take --budget 100',
    '`--budget` follows other words. To set it, write `--budget=100`',
  ],
  ['/bugfix It crashes with --base release', '`--base` follows other words'],
  ['/bugfix\nIt crashes with --base release', '`--base` follows other words'],
  ['/feature Add these options:\n--quiet\n--budget 100', '`--budget` follows other words'],
  ['/revise Mention --budget 100', 'does not take `--budget`'],
  ['/crucible run --fast', 'does not take `--fast`'],
  ['/sprint stop pr-reveiw', 'Did you mean `pr-review`?'],
])('explains what is wrong with %j', (body, problem) => {
  expect(readCommand(body)).toEqual({ problem: expect.stringContaining(problem) });
});

it('spells a command without its flags and text', () => {
  const bodies = ['/tdd-cycle S-01', '/escalate retry now', '/sprint note a', '/revise a', '/dev a'];
  const spelt = ['/generate', '/escalate retry', '/sprint note', '/revise', '/dev'];
  expect(bodies.map((body) => spell(readCommand(body).command))).toEqual(spelt);
});

const HELP = { name: 'sprint', action: 'help', text: '' };

it.each([
  ['@wright how does login work?', workflow('dev', 'how does login work?')],
  [
    'Hello.\r\n@Wright[bot], —single tidy up\r\nthe logs',
    workflow('dev', 'tidy up\nthe logs', { single: true, advice: 'Hello.' }),
  ],
  ['＠wright、ログを整理して', workflow('dev', 'ログを整理して')],
  ['@someone look\n@wright: why?', workflow('dev', 'why?', { advice: '@someone look' })],
  ['@wright /pr-review', workflow('pr-review')],
  ['@wright please\n/generate', generate({ advice: '@wright please' })],
  ['@wright', HELP],
  ['@wright help!', HELP],
  ...[
    'Ask @wright why',
    '> @wright why',
    '```\n@wright why\n```',
    '`@wright` why',
    '@wright-two why',
    '@wright/team why',
  ].map((body) => [body, undefined]),
])('reads the mention in %j', (body, command) => {
  expect(readCommand(body, 'wright')).toEqual(command && { command });
});

const PAGE = readFileSync(new URL('../../docs/commands.md', import.meta.url), 'utf8');
const EVERY_COMMAND = [
  ...['generate', ...COMMANDS.map(({ name }) => name)].map((name) => `/${name}`),
  ...SprintAction.options.map((action) => `/sprint ${action}`),
];

it('sets a field for every flag of every command, or refuses it by name', () => {
  const flags = {
    '--dry-run': { dryRun: true },
    '--force-tier=T3': { forceTier: 'T3' },
    '--base=release': { base: 'release' },
    '--budget=1': { budgetUsd: 1 },
    '--interview': { interview: true },
    '--single': { single: true },
  };
  const needs = { '/crucible': ' run', '/ticket-publish': ' T-1' };
  const replies = EscalateReply.exclude(['edit']).options.map((reply) => `/escalate ${reply}`);
  for (const name of [...EVERY_COMMAND, ...replies]) {
    for (const [flag, fields] of Object.entries(flags)) {
      for (const gap of [' ', '\n']) {
        const { command, problem } = readCommand(`${name}${needs[name] ?? ''}${gap}${flag}`);
        if (command) expect(Request.parse(startOf(command).request)).toMatchObject({ ...fields, text: '' });
        else expect(problem).toContain(`\`${name}\` does not take \`${flag.split('=')[0]}\``);
      }
    }
  }
});

it('lists every command in the help', () => {
  const listed = [...help().matchAll(/^\| `(\/sprint \w+|\/[\w-]+)/gm)].map(([, name]) => name);
  expect(listed.sort()).toEqual([...EVERY_COMMAND, '/escalate'].sort());
  for (const reply of EscalateReply.options) expect(help()).toContain(reply);
});

it('has a page with a working example of every command, which names all commands and no others', () => {
  const examples = [...PAGE.matchAll(/^```text\n([^`]*)```|`([/@][^`]*)` \|$/gm)].flatMap(
    ([, block, cell]) => cell ?? block.trim().split('\n'),
  );
  const spelt = examples.map((example) => {
    const read = readCommand(example, 'your-app');
    return read?.command ? spell(read.command) : `${example}: ${read?.problem}`;
  });
  expect([...new Set(spelt)].sort()).toEqual([...EVERY_COMMAND, '/escalate retry'].sort());
  expect([...new Set([...PAGE.matchAll(/`\/([\w-]+)/g)].map(([, name]) => name))].sort()).toEqual(
    namesOf(COMMANDS).toSorted(),
  );
  for (const reply of EscalateReply.options) expect(PAGE).toMatch(new RegExp(`\`(/escalate )?${reply}\\b`));
});
