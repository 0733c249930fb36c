import { CHAIN_ROLES } from '../support/chains.ts';
import type { Cluster } from '../support/cluster/cluster.ts';
import { NOTES_FILES, noteRoles, noteStory } from '../support/cluster/notes.ts';
import { AGREEABLE, type Habits, pullsOf } from '../support/cluster/person.ts';
import { CRUCIBLE, caseText } from '../support/crucible.ts';
import { DEV_ROLES } from '../support/dev.ts';
import { codeOf, FILES, HONEST, QUICK, STORY, testOf } from '../support/doubling.ts';
import type { NewIssue } from '../support/github/issue.ts';
import type { Files } from '../support/github/repository.ts';
import type { Forks } from '../support/model/script.ts';
import { CHANGE, STEP_ROLES } from '../support/steps.ts';

/** The roles of every tour, for recording it and for driving its fixtures. */
export function scriptTours({ model }: Cluster, forNotes: Forks = {}): void {
  model.script('', { ...CHAIN_ROLES, ...CRUCIBLE, ...DEV_ROLES, ...STEP_ROLES, ...HONEST });
  model.script('There is a note frozen', { ...noteRoles('frozen'), ...forNotes });
}

export interface Tour {
  files: Files;
  /** The last one gets the command. */
  issues: NewIssue[];
  /** Makes a pull request, which gets the command instead. */
  change?: Files;
  command: string;
  habits?: Habits;
}

const inTurn =
  (...habits: Habits[string][]): Habits[string] =>
  (issue, run) =>
    habits.shift()?.(issue, run);
const say =
  (text: string): Habits[string] =>
  (issue) =>
    issue.comment(text);

export const APPROVING: Habits = { ...AGREEABLE, question: say('/sprint approve') };

const CONFIG = '.github/sprintwright.yml';
const story = noteStory('frozen');
const section = (id: string) => `### ${id}: Write frozen\n\n- **Definition of Done**:\n  - There is a note frozen\n`;
const doubling = { title: 'Double numbers', body: STORY };
const request = { title: 'A request', body: 'It is in the command.' };
const numbers = { ...FILES, [CONFIG]: QUICK, 'test/negate.test.js': testOf('negate', 1, -1) };
const ticket = { ticket_id: 'T-0001', title: 'Halve', body: 'A number can be halved.', status: 'open' };

/** Between them they pass through every phase. The cheapest go first, since their fixtures are cheap to drive too. */
export const TOURS: Record<string, Tour> = {
  question: { files: FILES, issues: [], change: CHANGE, command: '/ask Why twice?' },
  proved: { files: numbers, issues: [], change: { 'src/numbers.js': codeOf('n * 2') }, command: '/prove' },
  theirs: { files: numbers, issues: [], change: { 'README.md': '# Sums\n' }, command: '/revise Double numbers' },
  environment: {
    files: { ...FILES, 'test/negate.test.js': testOf('negate', 1, -1) },
    issues: [request],
    command: '/sprint setup',
  },
  note: {
    files: { ...NOTES_FILES, [CONFIG]: `${NOTES_FILES[CONFIG]}contract:\n  approval: required\n` },
    issues: [story],
    command: '/generate',
    habits: {
      ...AGREEABLE,
      escalated: inTurn(say('/escalate retry'), say('/escalate resume')),
      'in-review': inTurn(
        (issue) => issue.repository.commit(pullsOf(issue)[0]?.head ?? '', { 'docs/frozen.md': '# Frozen\n' }),
        (issue) => pullsOf(issue)[0]?.merge(),
      ),
    },
  },
  set: {
    files: NOTES_FILES,
    issues: [{ title: 'Notes', body: `${section('S-01')}\n${section('S-02')}` }],
    command: '/generate --dry-run',
    habits: { confirm: say('/escalate abort') },
  },
  dependent: {
    files: NOTES_FILES,
    issues: [
      { title: 'Comes first', body: 'Not done.' },
      { ...story, body: `Depends on #1\n\n${story.body}` },
    ],
    command: '/generate --dry-run',
    habits: { escalated: say('/escalate abort') },
  },
  numbers: {
    files: { ...FILES, [CONFIG]: 'proof:\n  hunkMinutes: 0\n' },
    issues: [doubling],
    command: '/generate --force-tier=T3',
    habits: { 'in-review': say('/sprint stop') },
  },
  refactor: { files: numbers, issues: [doubling], command: '/refactor' },
  feature: { files: numbers, issues: [doubling], command: '/feature --interview' },
  guide: {
    files: { ...NOTES_FILES, '.crucible/config.md': caseText('en/config.md') },
    issues: [request],
    command: '/crucible run',
  },
  setup: { files: NOTES_FILES, issues: [request], command: '/crucible setup a guide' },
  // The first workstream splits in two. The second starts from their change, which only the store has.
  tree: { files: NOTES_FILES, issues: [request], command: '/dev Run cp README.md COPY.md + How so? then Why so?' },
  review: { files: FILES, issues: [], change: CHANGE, command: '/pr-review' },
  description: { files: FILES, issues: [], change: CHANGE, command: '/pr-description' },
  ticket: {
    files: { '.agent-core/tickets/T-0001.json': JSON.stringify(ticket) },
    issues: [request],
    command: '/ticket-publish T-0001',
  },
};
