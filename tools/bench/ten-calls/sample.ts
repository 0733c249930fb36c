import { CONTRACT, PASS, RULINGS } from '../../../test/support/doubling.ts';
import { bash, edit, fork, read, report, type ToolCall, write } from '../../../test/support/model/turns.ts';

// A library in shell, whose own commands take a few milliseconds: nearly all of a sprint's time on it is ours.

const moduleOf = (name: string): string =>
  Array.from({ length: 20 }, (_, n) => `# Adds ${n} to a number.\n${name}_plus_${n}() { echo $(($1 + ${n})); }\n`).join(
    '\n',
  );

const testOf = (call: string, expected: number): string => `. src/numbers.sh
echo 1..1
if [ "$(${call})" = ${expected} ]; then echo 'ok 1 - ${call}'; else echo 'not ok 1 - ${call}'; exit 1; fi
`;

const NEGATE = 'negate() { echo $((0 - $1)); }\n';

export const SOURCES = {
  'README.md': '# Numbers\n\nArithmetic for shell scripts.\n',
  '.gitignore': 'vendor/\n',
  'src/numbers.sh': NEGATE,
  'test/negate.test.sh': testOf('negate 3', -3),
  ...Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`src/part${n}.sh`, moduleOf(`part${n}`)])),
};

export const CONFIG = `coldStart: off
setup: mkdir vendor && echo 1 > vendor/version
checks:
  lint: sh -n src/numbers.sh
  test: for file in test/*.test.sh; do sh $file || exit 1; done
`;

const LOOKING = [
  bash('git status --short; ls'),
  read('README.md'),
  bash('grep -rn negate src test'),
  read('src/numbers.sh'),
  read('test/negate.test.sh'),
  read('src/part1.sh'),
];
const CHECKING = [bash('sh test/negate.test.sh'), bash('git diff')];

/** The implementer's calls, which the peer makes too. */
export const TEN_CALLS = [
  ...LOOKING,
  edit('src/numbers.sh', NEGATE, `${NEGATE}double() { echo $(($1 * 2)); }\n`),
  write('docs/doubling.md', '# Doubling\n\n`double 2` prints 4.\n'),
  ...CHECKING,
];
export const TEN_LOOKS = [...LOOKING, read('src/part2.sh'), bash('git log --oneline'), ...CHECKING];

const tenCalls = (calls: ToolCall[], result: object) => fork(...calls, report(result));

const HELD_OUT = 'test/double-large.test.sh';

/** The five forks of a T2 sprint, each with ten calls, one to a reply. */
export const ROLES = {
  planner: tenCalls(TEN_LOOKS, {
    ...CONTRACT,
    surface: 2,
    acceptance_criteria: [{ exec: '. src/numbers.sh; [ "$(double 2)" = 4 ]' }, { assert: 'Any number is doubled' }],
  }),
  'contract-reviewer': tenCalls(TEN_LOOKS, PASS),
  tester: tenCalls(
    [
      ...LOOKING,
      write('test/double.test.sh', testOf('double 2', 4)),
      write(HELD_OUT, testOf('double 4321', 8642)),
      ...CHECKING,
    ],
    {
      summary: 'Tests doubling.',
      command: 'sh test/double.test.sh 2>/dev/null',
      held_out: { paths: [HELD_OUT], command: `sh ${HELD_OUT} 2>/dev/null` },
      canaries: [{ criterion: 'AC-2', path: HELD_OUT, old: '= 8642', new: '= 8643' }],
    },
  ),
  implementer: tenCalls(TEN_CALLS, { summary: 'Adds `double`.' }),
  'acceptance-tester': tenCalls(TEN_LOOKS, { ...PASS, criteria: RULINGS }),
};

const BROKEN = NEGATE.replace('0 -', '0 +');
const editing = (old: string, replacement: string) =>
  tenCalls(
    TEN_CALLS.map((call) => (call.name === 'edit' ? edit('src/numbers.sh', old, replacement) : call)),
    { summary: 'Adds `double`.' },
  );

/** The same, but the implementer's first attempt breaks an old test. */
export const TWO_ROUNDS = {
  ...ROLES,
  implementer: [editing(NEGATE, `${BROKEN}double() { echo $(($1 * 2)); }\n`), editing(BROKEN, NEGATE)],
  'test-diagnostician': tenCalls(TEN_LOOKS, {
    summary: 'The change breaks `negate`.',
    findings: [{ severity: 'high', text: '`negate` no longer changes the sign.' }],
  }),
};
