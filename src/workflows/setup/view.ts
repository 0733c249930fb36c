import { CONFIG_PATH } from '../../domain/config/config.ts';
import { cut } from '../../domain/text/text.ts';
import { runsTests } from '../../gates/checks/baseline.ts';
import type { EnvironmentSummary } from '../../gates/proof/environment-summary.ts';
import { bullets, code, details, fence, prose, table } from '../../markdown/markdown.ts';
import { has, type With } from '../kit/state/work.ts';
import { blocks, sentence } from '../kit/views/parts.ts';
import { commentsOf, type Shown, type WorkView, workView } from '../kit/views/work.ts';
import type { Examined, Offered, Setup } from './state.ts';

const FILE = code(CONFIG_PATH);
const MAX_COMMAND_CHARS = 300;

const ON_BASE: Record<EnvironmentSummary['checks'][string]['base'], string> = {
  passes: '✅ passes',
  fails: '❌ fails',
  dead: '🚫 dead: it cannot start, so it proves nothing',
  slow: '⏱️ does not end within the time limit',
};

const command = (source: string): string => code(cut(source, MAX_COMMAND_CHARS));
const cell = (source: string): string => code(cut(source, MAX_COMMAND_CHARS), { inTable: true });

const section = (title: string, items: string[], none?: string): string | undefined =>
  items.length > 0 ? blocks(`### ${title}`, bullets(items)) : none && blocks(`### ${title}`, none);

function findings(setup: Examined): string {
  const { tools, setup: steps, services, checks, format, testPaths = [], notRun } = setup.found;
  const rows = Object.entries(checks).map(([name, { run, cwd = '.', base }]) => [
    cell(name),
    cell(run) + (cwd === '.' ? '' : ` in ${cell(cwd)}`),
    ON_BASE[base],
  ]);
  return blocks(
    `This was found on ${code(setup.base.branch)} at ${code(setup.base.commit.slice(0, 7))}, where the setup and the checks were run.`,
    section(
      'Tools',
      Object.entries(tools).map(([name, version]) => code(`${name} ${version}`)),
      'No particular version was found.',
    ),
    section('Setup', steps.map(command), 'None was found.'),
    section(
      'Services',
      Object.entries(services).map(([name, { run }]) => `${code(name)}: ${command(run)}`),
    ),
    '### Checks',
    rows.length > 0 && table(['Check', 'Command', 'On the base'], rows),
    !runsTests(setup.baseline) &&
      `No check runs tests. If there are any, give their command as \`checks.test\` in ${FILE}.`,
    section('Formatter', format.map(command), 'None was found.'),
    section(
      'Test files',
      testPaths.map((glob) => code(glob)),
    ),
    section(
      'What your CI runs and Sprintwright cannot',
      notRun.map((step) => sentence(step)),
    ),
  );
}

export const setupTitle = (setup: With<Setup, 'offer'>): string =>
  `chore: ${setup.offer.isAddition ? 'Complete the' : 'Add a'} Sprintwright configuration`;

const leftAlone = (setup: With<Setup, 'branch'>): string =>
  `Someone has changed ${FILE} on ${code(setup.branch)}, so that branch is left as it is. To start afresh, delete the branch and ask again.`;

/** The pull request's description. */
export function setupReport(setup: Offered): string {
  const { text, isAddition } = setup.offer;
  return blocks(
    isAddition ? `This adds the keys that ${FILE} lacks. What it has stays as it is.` : `This adds ${FILE}.`,
    'Sprints work without it. Once it is merged, they use these values in place of finding them again, so correct here whatever is wrong.',
    setup.isEdited && leftAlone(setup),
    findings(setup),
    setup.isEdited && details('The file as it would be offered now', fence(text, 'yaml')),
  );
}

export const nothingToAdd = (setup: Examined): string => blocks(`There is nothing to add to ${FILE}.`, findings(setup));

export const setupFailure = (setup: Setup, problem: string): string =>
  blocks(
    setup.found ? `${FILE} could not be proposed.` : `The tests could not be run on ${code(setup.base.branch)}.`,
    prose(problem),
    'Then send `/sprint setup` again.',
    has(setup, 'found', 'baseline') && findings(setup),
  );

export function setupView(given: Shown<Setup>): WorkView {
  const { run, state: setup } = given;
  const { pullRequest, isEdited } = setup;
  const shown = workView(given, { progress: '', state: [] });
  // An edit of the progress comment would notify nobody.
  const ending =
    pullRequest &&
    blocks(
      `Pull request #${pullRequest.number} shows what was found, and proposes ${FILE}.`,
      isEdited && has(setup, 'branch') && leftAlone(setup),
    );
  return { ...shown, comments: [...shown.comments, ...commentsOf(run, { ending })] };
}
