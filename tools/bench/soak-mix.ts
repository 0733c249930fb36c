import { questionSeries } from '../../src/adapters/github/conversation/questions.ts';
import { askerOf } from '../../src/engine/family.ts';
import type { Run } from '../../src/engine/run.ts';
import { StoryRun } from '../../src/workflows/story/state.ts';
import { type Cluster, runIdOf } from '../../test/support/cluster/cluster.ts';
import { NOTES_FILES, noteRoles, noteStory } from '../../test/support/cluster/notes.ts';
import { faultsOf, type Habits, markersOn, pullsOf, reasonOf } from '../../test/support/cluster/person.ts';
import { codeOf, FILES, HONEST, QUICK, STORY } from '../../test/support/doubling.ts';
import type { Issue } from '../../test/support/github/issue.ts';
import type { Repository } from '../../test/support/github/repository.ts';
import { blocked, type Fork, fork, report, write } from '../../test/support/model/turns.ts';
import type { Chaos } from './chaos.ts';

export interface Scene {
  cluster: Cluster;
  chaos: Chaos;
  repository: Repository;
  /** It stands in every brief, so it selects the script. */
  name: string;
  until<Value>(what: string, look: () => Promise<Value>): Promise<NonNullable<Value>>;
  counts: { started: number; retriesAfterThirdCrash: number };
}

/** Plays one person's part to the end. What it returns finds the faults, once everything is published. */
type Play = (scene: Scene) => Promise<() => string[]>;

const DIED = 'The worker died';
const WORDS = {
  generate: '@sprintwright please do this one',
  retry: 'Write it in English.',
  question: '@sprintwright where do notes go?',
  revise: '@sprintwright please say that it is short',
};
const ANSWER = 'They go in the folder docs.';
const REVISED = 'Say that it is short';

const once = ({ repository, number }: Issue, what: string, count: number): string[] =>
  count === 1 ? [] : [`${repository.name}#${number}: ${count} ${what}`];

const doubledOn = (issue: Issue): string[] =>
  markersOn(issue).flatMap((marker, _, all) => once(issue, marker, all.filter((other) => other === marker).length));

/** Answers each wait until the run has ended, and gives its family. A wait that no habit covers is an error. */
function attend(scene: Scene, issue: Issue, id: string, habits: Habits = {}): Promise<Run[]> {
  const answered = new Set<string>();
  scene.counts.started++;
  return scene.until(`the end of ${id}`, async () => {
    const family = await scene.cluster.family(id);
    const run = askerOf(family);
    if (!run) return family[0] && family.every(({ status }) => status === 'ended') ? family : undefined;
    if (answered.has(`${run.id}/${run.visit}`)) return undefined;
    answered.add(`${run.id}/${run.visit}`);
    const habit = habits[run.phase];
    if (reasonOf(run).startsWith(DIED)) {
      scene.counts.retriesAfterThirdCrash++;
      await issue.comment('/escalate retry');
    } else if (habit) await habit(issue, run);
    else throw new Error(`${run.id} waits in ${run.phase}. ${reasonOf(run)}`);
    return undefined;
  });
}

/** A single step that has crashed three times ends, and is asked for again. */
async function askStep(scene: Scene, on: Issue, words: string, seriesOf: (comment: number) => string): Promise<void> {
  const asked: string[] = [];
  for (;;) {
    const series = seriesOf((await on.comment(words)).id);
    asked.push(series);
    const id = `gh-${on.repository.id}-${on.number}-${series}-${asked.filter((each) => each === series).length}`;
    if (!JSON.stringify(await attend(scene, on, id)).includes(DIED)) return;
    scene.counts.retriesAfterThirdCrash++;
  }
}

async function openNote({ cluster, chaos, repository, name }: Scene, roles: Record<string, Fork> = {}): Promise<Issue> {
  cluster.model.script(`There is a note ${name}`, chaos.spoilRoles({ ...HONEST, ...noteRoles(name), ...roles }));
  return repository.openIssue(noteStory(name));
}

const merge: Habits[string] = (issue) =>
  pullsOf(issue)
    .find(({ state }) => state === 'open')
    ?.merge();

async function untilMerged(scene: Scene, issue: Issue, habits: Habits = {}): ReturnType<Play> {
  const [story] = await attend(scene, issue, runIdOf(issue), { 'in-review': merge, ...habits });
  const { ending } = StoryRun.parse(story?.state);
  return () => [
    ...faultsOf(issue),
    ...pullsOf(issue).flatMap(doubledOn),
    ...once(issue, 'runs that ended as done', Number(ending?.status === 'done')),
    ...once(issue, 'merged notes', Number(Boolean(scene.repository.file('main', `docs/${scene.name}.md`)))),
  ];
}

const saying = (issue: Issue, text: string): number => issue.comments.filter(({ body }) => body.includes(text)).length;

const revision =
  (ask: (pull: ReturnType<typeof pullsOf>[number]) => Promise<unknown>): Play =>
  async (scene) => {
    const { name, repository } = scene;
    const path = `docs/${name}.md`;
    const revised = fork([write(path, `# ${name}\n\nIt is short.\n`), report({ summary: `${REVISED}.` })]);
    const executor: Fork = (request) =>
      (request.brief.includes('<follow_up>') ? revised : noteRoles(name)['ticket-executor'])(request);
    const issue = await openNote(scene, { 'ticket-executor': executor });
    await issue.label('generate');
    let asked: Promise<unknown> | undefined;
    const faults = await untilMerged(scene, issue, {
      'in-review'(_, run) {
        const [pull] = pullsOf(issue);
        if (!pull) throw new Error(`${run.id} is in review with no pull request`);
        asked ??= ask(pull);
        return repository.file(pull.headSha, path)?.includes('It is short') ? merge(issue, run) : asked;
      },
    });
    const commits = repository.git.lines(['log', '--format=%H', 'main', '--', path]).length;
    return () => [...faults(), ...once(issue, 'commits that revise the note', commits - 1)];
  };

const PLAYS = {
  async label(scene) {
    const issue = await openNote(scene);
    await issue.label('generate');
    return untilMerged(scene, issue);
  },
  async mention(scene) {
    const issue = await openNote(scene);
    await issue.comment(WORDS.generate);
    const faults = await untilMerged(scene, issue);
    return () => [...faults(), ...once(issue, 'replies to the mention', saying(issue, 'Taken as a request to do'))];
  },
  async plainAnswer(scene) {
    const executor: Fork = (request) =>
      request.brief.includes(WORDS.retry)
        ? noteRoles(scene.name)['ticket-executor'](request)
        : blocked('In which language?');
    const issue = await openNote(scene, { 'ticket-executor': executor });
    await issue.label('generate');
    const faults = await untilMerged(scene, issue, {
      escalated(_, run) {
        if (saying(issue, WORDS.retry) > 0) throw new Error(`${run.id} escalated again. ${reasonOf(run)}`);
        return issue.comment(WORDS.retry);
      },
    });
    return () => [...faults(), ...once(issue, 'replies to the answer', saying(issue, 'Taken as a request to try'))];
  },
  async question(scene) {
    const issue = await openNote(scene, { answerer: fork(report({ answer: ANSWER })) });
    await askStep(scene, issue, WORDS.question, (comment) => questionSeries(`${comment}`));
    return () => [...doubledOn(issue), ...once(issue, 'answers', saying(issue, ANSWER))];
  },
  revisionByReview: revision((pull) => pull.review({ state: 'changes_requested', body: `${REVISED}.` })),
  revisionByMention: revision((pull) => pull.comment(WORDS.revise)),

  // These two make the same change every time, so their pull requests are closed.
  async t2(scene) {
    const issue = await scene.repository.openIssue({ title: 'Double numbers', body: STORY });
    await issue.label('generate');
    await attend(scene, issue, runIdOf(issue), { 'in-review': () => pullsOf(issue)[0]?.close() });
    return () => faultsOf(issue);
  },
  async prove(scene) {
    const { repository, name } = scene;
    await repository.commit(name, { 'src/numbers.js': `${codeOf('n * 2')}// ${name}\n` });
    const pull = await repository.openPull({ title: 'Double numbers', body: STORY, head: name });
    await askStep(scene, pull, '/prove', () => 'prove');
    await pull.close();
    const passed = (): number =>
      repository.checkRuns.filter((run) => run.head_sha === pull.headSha && run.conclusion === 'success').length;
    return () => [
      ...doubledOn(pull),
      ...once(pull, 'Check Runs that pass', passed()),
      ...once(pull, 'results', markersOn(pull).filter((marker) => marker === 'prove').length),
    ];
  },
} satisfies Record<string, Play>;
export type Kind = keyof typeof PLAYS;

export const REPOSITORIES = 10;
const ON_CODE: Kind[] = ['prove', 't2', 'prove', 'prove', 'prove'];
/** Its length has no factor in common with `REPOSITORIES`, so that each repository gets every kind. */
const ON_NOTES: Kind[] = [
  'label',
  'mention',
  'plainAnswer',
  'question',
  'revisionByReview',
  'revisionByMention',
  'label',
];

/** Run `number` is in repository `number % REPOSITORIES`. The first has code, and the others notes. */
export const kindOf = (number: number): Kind =>
  (number % REPOSITORIES === 0
    ? ON_CODE[(number / REPOSITORIES) % ON_CODE.length]
    : ON_NOTES[number % ON_NOTES.length]) ?? 'label';

export const play = (kind: Kind, scene: Scene): ReturnType<Play> => PLAYS[kind](scene);

export function setUp({ github, model }: Cluster, chaos: Chaos): Repository[] {
  const sorter: Fork = ({ brief }) => {
    const message = /<message>\n(.*)\n<\/message>/s.exec(brief)?.[1];
    return report({ choice: Object.entries(WORDS).find(([, words]) => words === message)?.[0] });
  };
  model.script('', chaos.spoilRoles(HONEST));
  model.script('Report which of the choices the message is.', chaos.spoilRoles({ sorter }));
  return Array.from({ length: REPOSITORIES }, (_, index) =>
    github.createRepository(
      index === 0
        ? { name: 'numbers', files: { ...FILES, '.github/sprintwright.yml': QUICK } }
        : { name: `notes-${index}`, files: NOTES_FILES },
    ),
  );
}
