import { noteRoles, writeNote } from './cluster/notes.ts';
import { CONTRACT, PASS, RULINGS, testOf } from './doubling.ts';
import type { ModelRequest } from './model/request.ts';
import type { Forks } from './model/script.ts';
import { bash, type Fork, fork, read, report, write } from './model/turns.ts';

// Honest roles for `/dev`. Each goes by the task in its brief, so the order and number of forks do not matter:
//   "How …" is a question, "Why …" an investigation, "Run COMMAND" an operation,
//   "Note NAME" a T1 sprint, and "Multiply NAME FACTOR" a T2 sprint.
//   " + " joins tasks that can run at once, and " then " those that wait. " & " and " , " split one and two levels lower.

export const taskIn = ({ brief }: ModelRequest): string =>
  (/^The task: (.*)/m.exec(brief) ??
    /<remaining>\n(.*)/.exec(brief) ??
    /<request>\n(?:--single )?(.*)/.exec(brief))?.[1] ?? '';

const wordsIn = (request: ModelRequest): string[] => taskIn(request).split(' ').slice(1);
const KINDS = { How: 'qa', Why: 'investigation', Run: 'operations' };
const kindOf = (task: string): string => KINDS[task.split(' ')[0]] ?? 'development';

export function classification(request: string) {
  const joint = [' then ', ' + ', ' & ', ' , '].find((each) => request.includes(each));
  const tasks = joint ? request.split(joint) : [request];
  const workstreams = tasks.map((task, index) => ({
    id: `w${index + 1}`,
    kind: kindOf(task),
    task,
    depends_on: joint === ' then ' && index > 0 ? [`w${index}`] : [],
  }));
  return { kind: kindOf(request), goal: request, success_criteria: tasks, workstreams };
}

export const achieved: Fork = ({ brief }) => {
  const criteria = [...brief.matchAll(/^(SC-\d+): /gm)].map(([, id]) => ({
    id,
    verdict: 'pass',
    evidence: 'I tried it.',
  }));
  const numbers = /<items>(.*)<\/items>/s.exec(brief)?.[1].match(/^\d+/gm);
  const items = numbers?.map((number) => ({ item: Number(number), criteria: [`AC-${number}`] }));
  return report({ ...PASS, criteria, items });
};

const citing = (summary: string): Fork =>
  fork(read('README.md'), report({ summary, findings: [{ text: 'The title is here.', path: 'README.md', line: 1 }] }));

const multiplier = (request: ModelRequest) => {
  const [name, factor] = wordsIn(request);
  return { name, factor: Number(factor) };
};

const planMultiplier: Fork = (request) => {
  const { name, factor } = multiplier(request);
  const exec = `node -e "import('./src/numbers.js').then((m) => process.exit(m.${name}(1) === ${factor} ? 0 : 1))"`;
  return report({
    ...CONTRACT,
    title: `Add ${name}`,
    acceptance_criteria: [{ exec }, { assert: `${name} takes any number` }],
  });
};

const testMultiplier: Fork = (request) => {
  const { name, factor } = multiplier(request);
  const [visible, hidden] = [`test/${name}.test.js`, `test/${name}-large.test.js`];
  return [
    write(visible, testOf(name, 2, 2 * factor)),
    write(hidden, testOf(name, 1000, 1000 * factor)),
    report({
      summary: `Tests ${name}.`,
      command: `node --test ${visible}`,
      held_out: { paths: [hidden], command: `node --test ${hidden}` },
      canaries: [{ criterion: 'AC-2', path: hidden, old: `, ${1000 * factor})`, new: ', 1)' }],
    }),
  ];
};

/** Two of these append to one file, and so conflict. */
const implementMultiplier: Fork = (request) => {
  if (request.brief.includes('<follow_up>'))
    return [bash("sed -i '/^[<=>]\\{7\\}/d' src/numbers.js"), report({ summary: 'Keeps both.' })];
  const { name, factor } = multiplier(request);
  return [
    bash(`echo 'export const ${name} = (n) => n * ${factor};' >> src/numbers.js`),
    report({ summary: `Adds \`${name}\`.` }),
  ];
};

export const DEV_ROLES = {
  classifier: (request) => report(classification(taskIn(request))),
  analyzer: citing('The README names the project.'),
  investigator: citing('The README has only a title.'),
  builder: fork((request) => bash(wordsIn(request).join(' ')), report({ summary: 'It ran.' })),
  'goal-reviewer': achieved,
  planner: (request) =>
    taskIn(request).startsWith('Multiply') ? planMultiplier(request) : noteRoles(wordsIn(request)[0]).planner(request),
  'contract-reviewer': fork(report(PASS)),
  'ticket-executor': (request) => [
    writeNote(wordsIn(request)[0]),
    report({ summary: `Adds the note ${wordsIn(request)[0]}.` }),
  ],
  tester: testMultiplier,
  implementer: implementMultiplier,
  'acceptance-tester': fork(report({ ...PASS, criteria: RULINGS })),
} satisfies Forks;

/** Answers only once `count` conversations are waiting, which forks that run one after another never reach. */
export function together(count: number, role: Fork): Fork {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  let arrived = 0;
  return async (request) => {
    if (request.turn === 0 && ++arrived === count) open();
    await opened;
    return role(request);
  };
}
