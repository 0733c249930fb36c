import { CONTRACT, FILES, HONEST, testOf } from '../../../test/support/doubling.ts';
import type { Forks } from '../../../test/support/model/script.ts';
import { type Fork, fork, report, write } from '../../../test/support/model/turns.ts';

// A library whose suite takes a minute: 30 modules, each with a test file that waits for two seconds.

const MODULES = 30;
const WAIT = "test('takes its time', () => new Promise((done) => setTimeout(done, 1950)));\n";

const partOf = (name: string): [string, string][] => [
  [`src/${name}.js`, `export const ${name} = (n) => n;\n`],
  [
    `test/${name}.test.js`,
    testOf(name, 1, 1).replace('numbers.js', `${name}.js`) + WAIT.replace('takes', `${name} takes`),
  ],
];

const changelog = (...entries: string[]): string => `# Changelog\n\n${entries.map((entry) => `- ${entry}\n`).join('')}`;

export const LIBRARY: Record<string, string> = {
  ...FILES,
  'package.json': JSON.stringify({
    name: 'numbers',
    type: 'module',
    scripts: { test: 'node --test --test-concurrency=1' },
  }),
  '.github/sprintwright.yml': 'coldStart: off\nproof: {hunkMinutes: 0}\n',
  'CHANGELOG.md': changelog(),
  'test/numbers.test.js': testOf('negate', 3, -3) + WAIT,
  ...Object.fromEntries(Array.from({ length: MODULES - 1 }, (_, n) => partOf(`part${n}`)).flat()),
};

export const THEIR_CHANGELOG = { 'CHANGELOG.md': changelog('A release.') };

const NEGATE = FILES['src/numbers.js'];
const functionOf = (name: string, factor: number): string => `export const ${name} = (n) => n * ${factor};\n`;

/** The roles of a T2 sprint that adds `name` after `earlier`. Its first attempt breaks `negate`. */
function sprintOf(name: string, factor: number, earlier = ''): Record<'planner' | 'tester' | 'implementer', Fork[]> {
  const [visible, heldOut] = [`test/${name}.test.js`, `test/${name}-large.test.js`];
  const exec = `node -e "import('./src/numbers.js').then((m) => process.exit(m.${name}(1) === ${factor} ? 0 : 1))"`;
  const tests = {
    summary: `Tests ${name}.`,
    command: `node --test ${visible}`,
    held_out: { paths: [heldOut], command: `node --test ${heldOut}` },
    canaries: [{ criterion: 'AC-2', path: heldOut, old: `, ${4321 * factor})`, new: ', 1)' }],
  };
  const attempt = (negate: string): Fork =>
    fork([
      write('src/numbers.js', negate + earlier + functionOf(name, factor)),
      write('CHANGELOG.md', changelog(name)),
      report({ summary: `Adds \`${name}\`.` }),
    ]);
  return {
    planner: [
      fork(
        report({ ...CONTRACT, title: `Add ${name}`, acceptance_criteria: [{ exec }, { assert: 'Any number works' }] }),
      ),
    ],
    tester: [
      fork([
        write(visible, testOf(name, 2, 2 * factor)),
        write(heldOut, testOf(name, 4321, 4321 * factor)),
        report(tests),
      ]),
    ],
    implementer: [attempt(NEGATE.replace('-n', 'n')), attempt(NEGATE)],
  };
}

const [first, second] = [sprintOf('double', 2), sprintOf('triple', 3, functionOf('double', 2))];
const writing = (path: string, text: string): Fork => fork([write(path, text), report({ summary: `Edits ${path}.` })]);

/** In order: a sprint, a revision of its docs, a conflict in its changelog, and a second sprint. */
export const ROLES: Forks = {
  ...HONEST,
  planner: [...first.planner, ...second.planner],
  tester: [...first.tester, ...second.tester],
  implementer: [
    ...first.implementer,
    writing('README.md', '# Numbers\n\nIt doubles them.\n'),
    writing('CHANGELOG.md', changelog('A release.', 'double')),
    ...second.implementer,
  ],
};
