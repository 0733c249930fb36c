import { cut } from '../../domain/text/text.ts';
import type { Usage } from '../../domain/usage.ts';
import type { Run } from '../../engine/run.ts';
import { counted } from '../../gates/runtime/words.ts';
import { bullets, code, details, fence, prose, table, text } from '../../markdown/markdown.ts';
import { blocks, cost, dotted, sentence, warningsOf } from '../kit/views/parts.ts';
import { type Shown, type WorkView, workView } from '../kit/views/work.ts';
import { ARCHIVED_AT } from './files/memory.ts';
import { signed } from './files/rewrite.ts';
import { SETUP_PATH, type Setup } from './files/setup.ts';
import { bestOf, figure, meanOf, minimumOf, passes, shortOf } from './scores.ts';
import type { Attempt, Crucible, CruciblePhase, Running } from './state.ts';

const passMarks = ({ floor, mean, maxIterations }: Setup): string =>
  `To pass, every item must reach ${floor} and the mean ${mean}, within ${counted(maxIterations, 'iteration')}.`;

function scoreTable(attempts: readonly Attempt[], setup: Setup): string {
  const against = (score: number, mark: number): string => `${figure(score)}${score < mark ? ' ❌' : ''}`;
  const row = (name: string, cell: (attempt: Attempt) => string): string[] => [name, ...attempts.map(cell)];
  return table(
    row('Iteration', ({ iteration }) => String(iteration)),
    [
      ...setup.checklist.map((item, index) =>
        row(`${index + 1}. ${text(item)}`, ({ marks }) => against(marks[index]?.score ?? 0, setup.floor)),
      ),
      row('**Minimum**', ({ marks }) => against(minimumOf(marks), setup.floor)),
      row('**Mean**', ({ marks }) => against(meanOf(marks), setup.mean)),
      row('**Result**', ({ marks }) => (passes(marks, setup) ? 'pass' : 'fail')),
    ],
  );
}

/** It holds only numbers, so no one's text can break it. */
function scoreChart(attempts: readonly Attempt[]): string {
  const series = (of: (attempt: Attempt) => string): string => `[${attempts.map(of).join(', ')}]`;
  const lines = [
    'xychart-beta',
    'title "Mean (bars) and minimum (line)"',
    `x-axis "Iteration" ${series(({ iteration }) => `"${iteration}"`)}`,
    'y-axis "Score" 0 --> 1',
    `bar ${series(({ marks }) => figure(meanOf(marks)))}`,
    `line ${series(({ marks }) => figure(minimumOf(marks)))}`,
  ];
  return fence(lines.join('\n  '), 'mermaid');
}

function memoryLine({ learned }: Crucible): string | false {
  const entries = learned.map(({ number, contribution, isNew }) => {
    const notes = [isNew && 'new', signed(contribution), contribution <= ARCHIVED_AT && 'archived'];
    return `iter ${number} (${notes.filter(Boolean).join(', ')})`;
  });
  return entries.length > 0 && `Memory entries and their contributions: ${entries.join(', ')}.`;
}

const REPLACED = {
  file: `The repository has a ${code(SETUP_PATH)}. This set-up would be used in its place, and the run’s pull request would replace it.`,
  approved: 'This would replace the set-up that was approved here before.',
};

const DOING: Partial<Record<CruciblePhase, string>> = {
  attempt: 'making the work',
  score: 'scoring it',
  challenge: 'arguing against it',
  reflect: 'drawing a lesson',
};

const proposal = (setup: Setup, { replaces, setupNotes }: Crucible): string =>
  blocks(
    '## Proposed set-up',
    `**Task**\n\n${prose(setup.task)}`,
    `**Task type:** ${text(setup.type)}`,
    `**Checklist**\n\n${setup.checklist.map((item, index) => `${index + 1}. ${text(item)}`).join('\n')}`,
    passMarks(setup),
    setupNotes && `**Notes**\n\n${prose(setupNotes)}`,
    ...replaces.map((what) => `> [!WARNING]\n> ${REPLACED[what]}`),
    'Reply `/sprint approve` to keep it, `/sprint answer` with what to change, or `/sprint stop` to drop it.',
  );

function progressOf(crucible: Crucible, { phase }: Run<CruciblePhase>): string {
  const { setup, setupText, attempts, question, answered } = crucible;
  const isSetup = question !== undefined || answered.length > 0;
  if (!setup || isSetup) return phase === 'set-up' ? '⏳ Drafting the set-up.' : '';
  const iteration = attempts.length + (phase === 'attempt' || phase === 'score' ? 1 : 0);
  return blocks(
    `${dotted(text(setup.type), `from ${setupText ? 'the approved set-up' : code(SETUP_PATH)}`)}. ${passMarks(setup)}`,
    DOING[phase] && `⏳ Iteration ${iteration}: ${DOING[phase]}.`,
    attempts.length > 0 && blocks('A model’s scores:', scoreTable(attempts, setup), scoreChart(attempts)),
    memoryLine(crucible),
  );
}

function stateOf({ attempts, setup, tree }: Crucible): string[] {
  const best = setup && bestOf(attempts, setup);
  const scored = best
    ? `${counted(attempts.length, 'iteration')}, of which the best is ${best.iteration}, with a mean of ${figure(meanOf(best.marks))}`
    : 'nothing yet';
  const saved = 'Ending the run pushes its best attempt to a branch, and keeps what it learned for the next run here.';
  return [`Scored: ${scored}`, ...(tree ? [saved] : [])];
}

export function crucibleView(shown: Shown<Crucible, CruciblePhase>): WorkView {
  const { run, state: crucible } = shown;
  return workView(shown, {
    progress: progressOf(crucible, run),
    state: stateOf(crucible),
    question: crucible.setup && proposal(crucible.setup, crucible),
  });
}

const JUDGED =
  '**These scores are a model’s judgement, not a gate’s.** Code only compared them with the marks and scanned for credentials. No test or check was run, and `sprintwright verify` has nothing to replay, so read the work yourself.';

function shortfall({ iteration, marks }: Attempt, setup: Setup): string {
  const mean = meanOf(marks) < setup.mean ? ` Its mean is ${figure(meanOf(marks))}, and ${setup.mean} is needed.` : '';
  const items = shortOf(marks, setup).map(({ item, score, comment }) => {
    const mark = score < setup.floor ? `the floor of ${setup.floor}` : `the ${setup.mean} that the mean needs`;
    return `${text(setup.checklist[item - 1] ?? '')}\n**${figure(score)}**, under ${mark}. ${sentence(comment)}`;
  });
  return blocks(
    `**Not passed** in ${counted(setup.maxIterations, 'iteration')}. This is iteration ${iteration}, which had the highest total.${mean} Short of their mark:`,
    bullets(items),
  );
}

export function cruciblePullRequest(crucible: Running, chosen: Attempt, usage: Usage): string {
  const { attempts, dropped, story } = crucible;
  const { setup } = crucible;
  const comments = chosen.marks.map(
    ({ item, score, comment }) => `Item ${item}, **${figure(score)}**: ${sentence(comment)}`,
  );
  const refused = dropped.slice(0, 10).map(({ role, path }) => `${code(path)} (${role})`);
  return blocks(
    prose(cut(chosen.summary, 1500)),
    passes(chosen.marks, setup) ? `**Passed** in iteration ${chosen.iteration}.` : shortfall(chosen, setup),
    '### Scores',
    JUDGED,
    !crucible.sandboxed &&
      '**Commands ran without a sandbox** (`SPRINTWRIGHT_SANDBOX=none`), so a role could have tampered with these scores.',
    scoreTable(attempts, setup),
    `${passMarks(setup)} It cost ${cost(usage)}.`,
    details(`The evaluator’s comments on iteration ${chosen.iteration}`, bullets(comments)),
    memoryLine(crucible),
    refused.length > 0 && `Changes that a role may not make were dropped: ${refused.join(', ')}.`,
    warningsOf(crucible),
    story.issue !== null && `Part of #${story.issue}`,
  );
}
