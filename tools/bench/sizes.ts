import { execa } from 'execa';
import { sprintPath } from '../../src/domain/records/sprint-record.ts';
import { ticketPath } from '../../src/domain/records/ticket.ts';
import { GIT_ENV } from '../../test/support/github/git.ts';
import { bash, type Fork, fork } from '../../test/support/model/turns.ts';
import { inReplies, type Sample } from './sprint.ts';
import { CONFIG, SOURCES } from './ten-calls/sample.ts';

export const USUAL = { files: 500, diff: 500, 'test output': 200_000, turns: 8, records: 200 };
export type Sizes = typeof USUAL;

const DIFF_FILES = 4;
const OUTPUT_LINE = 'a line of the log, as a talkative test writes it';

const times = <Item>(length: number, make: (index: number) => Item): Item[] =>
  Array.from({ length }, (_, index) => make(index));

const sourceOf = (index: number): [string, string] => [
  `lib/part-${Math.floor(index / 20)}/file-${index}.sh`,
  `value_${index}=${index}\n`.repeat(20),
];

/** A finished ticket and its sprint. */
function recordsOf(index: number): [string, string][] {
  const [ticket_id, sprint_id] = ['T', 'S'].map((kind) => `${kind}-${String(index + 1).padStart(4, '0')}`);
  const text = `What was agreed and proved for change ${index}.\n`;
  const ticket = { ticket_id, story_id: `#${index + 100}`, title: text, body: text.repeat(20), status: 'done' };
  const sprint = { sprint_id, ticket_id, tier: 'T2', verdict: 'PASS', proof: times(100, () => text) };
  return [
    [ticketPath(`${ticket_id}`), JSON.stringify(ticket, null, 2)],
    [sprintPath(`${sprint_id}`), JSON.stringify(sprint, null, 2)],
  ];
}

const talkativeTest = (bytes: number): string => `yes '# ${OUTPUT_LINE}' | head -c ${bytes}; echo\n`;

const tableCommand = (index: number, lines: number): string =>
  `seq ${lines} | sed 's/.*/entry_&=$((& * ${index}))/' > src/table${index}.sh`;

/** It adds to the diff in its first turn, and then looks around until only the sample's calls are left. */
function implementerOf({ diff, turns }: Sizes, rest: Fork): Fork {
  const tables = bash(times(DIFF_FILES, (index) => tableCommand(index, diff / DIFF_FILES)).join('\n'));
  const looks = times(turns - 2, (turn) => bash(`head -n ${turn + 1} src/part1.sh`));
  return fork(tables, ...looks, (request) => rest({ ...request, turn: 0 }));
}

async function commitAll(gitDir: string, files: [string, string][]): Promise<void> {
  const entries = files.map(([path, text]) => `M 100644 inline ${path}\ndata ${Buffer.byteLength(text)}\n${text}\n`);
  const input = `commit refs/heads/main\ncommitter Bench <bench@noreply.invalid> now\ndata 0\n${entries.join('')}`;
  await execa('git', ['init', '--bare', '--initial-branch=main', gitDir], { env: GIT_ENV });
  await execa('git', ['fast-import', '--date-format=now'], { cwd: gitDir, env: GIT_ENV, input });
}

export async function sampleOf(gitDir: string, sizes: Sizes): Promise<Sample> {
  await commitAll(gitDir, [
    ...Object.entries({ ...SOURCES, '.github/sprintwright.yml': CONFIG }),
    ...times(sizes.files, sourceOf),
    ...times(sizes.records / 2, recordsOf).flat(),
    ['test/talkative.test.sh', talkativeTest(sizes['test output'])],
  ]);
  const roles = inReplies(1);
  return { from: { gitDir }, roles: { ...roles, implementer: implementerOf(sizes, roles.implementer) } };
}
