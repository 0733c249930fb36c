import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { CONTRACT } from '../../support/doubling.ts';
import type { Issue } from '../../support/github/issue.ts';
import type { Pull } from '../../support/github/pull.ts';
import type { Repository } from '../../support/github/repository.ts';
import type { ModelRequest } from '../../support/model/request.ts';
import { type Fork, report, type ToolCall, write } from '../../support/model/turns.ts';
import { cleanEnv, type Env, PROGRAM } from '../../support/program.ts';
import { HANDOFF, type Scenario, useStage } from '../../support/scenario.ts';

export const BOT = 'sprintwright[bot]';
export const LEAN = 'coldStart: off\nsetup: []\nchecks: {}\nproof: {hunkMinutes: 0}\n';

/** Items are single words, and each is met by a note of that name. */
export const storyOf = (...items: string[]): string =>
  `## Definition of Done\n\n${items.map((item) => `- [ ] ${item}\n`).join('')}`;

export const planning =
  (more: object = {}): Fork =>
  ({ brief }) => {
    const [, number, item] = /^(\d+)\. \[unmet\] (\w+)/m.exec(brief) ?? [];
    const acceptance_criteria = [{ exec: `test -s notes/${item}.md` }, { exec: 'test -s README.md' }];
    const terms = { title: `Explain ${item}`, type: 'docs', risk_layer: 'doc', acceptance_criteria };
    return report({ ...CONTRACT, ...terms, dod_items: [Number(number)], ...more });
  };

export const noteOf = ({ brief }: ModelRequest): string => /notes\/\w+\.md(?=\s*AC-2|\n- AC-2)/.exec(brief)?.[0] ?? '';

/** Writes the contract's note, and answers each review comment by its number. */
export const noting =
  (text = 'First.', ...more: ToolCall[]): Fork =>
  (request) => {
    const numbers = [...request.brief.matchAll(/^Comment (\d+) on/gm)].map(([, id]) => Number(id));
    const replies = numbers.map((comment) => ({ comment, text: `Mended ${comment}.` }));
    return [write(noteOf(request), `${text}\n`), ...more, report({ summary: 'Writes the note.', replies })];
  };

/** A fork that waits, once it has been asked, until the test lets it go on. */
export function held(fork: Fork) {
  let [arrive, release] = [() => {}, () => {}];
  const asked = new Promise<void>((resolve) => (arrive = resolve));
  const released = new Promise<void>((resolve) => (release = resolve));
  const waiting: Fork = async (request) => {
    arrive();
    await released;
    return fork(request);
  };
  return { fork: waiting, asked, release };
}

/** Scenarios of T1 sprints, which are the cheapest way to a pull request. */
export function useNotes(env?: Env) {
  const { stage, scenario } = useStage(env);
  const notes = ({ config = '', roles, body = storyOf('plots'), ...rest }: Scenario = {}) =>
    scenario({
      ...rest,
      body,
      config: LEAN + config,
      roles: { planner: planning(), 'ticket-executor': [noting(), noting('Revised.')], ...roles },
    });
  async function opened(options?: Scenario) {
    const made = await notes(options);
    await made.issue.label('generate');
    return { ...made, pull: await proposed(made.repo) };
  }
  const requestsOf = ({ name }: Repository) => stage.github.requests.filter(({ path }) => path.includes(`/${name}`));
  return { stage, scenario, notes, opened, requestsOf };
}

export const checkOn = ({ checkRuns }: Repository, head: string) =>
  checkRuns.findLast(({ name, head_sha }) => name === 'Sprintwright' && head_sha === head);

/** Waits for `look`, and gives up as soon as a new Handoff Document shows that it will not come. */
function unlessHandedOff<Value>(repo: Repository, look: () => Value): Promise<NonNullable<Value>> {
  const said = () => repo.issues.flatMap(saidOn);
  const handoffs = () => said().filter((body) => body.startsWith(HANDOFF));
  const earlier = handoffs().length;
  return repo.hub.until(
    () => look() || (handoffs().length > earlier && expect.fail(handoffs().at(-1))) || undefined,
    () => `${look}:\n${said().join('\n---\n')}`,
  );
}

export const concluded = (repo: Repository, head: () => string, conclusion: string) =>
  unlessHandedOff(repo, () => checkOn(repo, head())?.conclusion === conclusion);

export async function proposed(repo: Repository): Promise<Pull> {
  const pull = await unlessHandedOff(repo, () => repo.pulls.find(({ state }) => state === 'open'));
  await concluded(repo, () => pull.headSha, 'success');
  return pull;
}

/** Does something, and waits until the pull request has a new head that is proved. */
export async function reproved(pull: Pull, action: () => Promise<unknown>): Promise<void> {
  const before = pull.headSha;
  await action();
  await concluded(pull.repository, () => (pull.headSha === before ? 'a new head' : pull.headSha), 'success');
}

export const saidOn = ({ comments }: Issue): string[] =>
  comments.filter(({ author }) => author === BOT).map(({ body }) => body);

/** An issue's events are taken in turn, so once this is answered the earlier ones have been dealt with. */
export async function statusOf(issue: Issue): Promise<string> {
  const { id } = await issue.comment('/sprint status');
  return issue.nextComment(`-${id} -->`);
}

export async function inReview(issue: Issue): Promise<void> {
  let status = await statusOf(issue);
  while (status.includes('It is in `inspect`')) status = await statusOf(issue);
  if (!status.includes('to be reviewed')) throw new Error(`The run is not in review: ${status}`);
}

export const commitsOf = ({ repository, baseSha, headSha }: Pull): string[] =>
  repository.git.lines(['rev-list', '--first-parent', '--reverse', `${baseSha}..${headSha}`]);

/** What `sprintwright verify` says in a fresh clone of the pull request. */
export async function verifyClone({ repository, head }: Pull): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'clone-'));
  try {
    await execa('git', ['clone', '-q', '--branch', head, repository.gitDir, 'clone'], { cwd: folder });
    const env = { ...cleanEnv(), SPRINTWRIGHT_DATA_DIR: join(folder, 'data') };
    const options = { cwd: join(folder, 'clone'), env, extendEnv: false, all: true, reject: false } as const;
    return (await execa(process.execPath, [PROGRAM, 'verify'], options)).all;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
