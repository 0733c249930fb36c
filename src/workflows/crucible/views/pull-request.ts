import { cut } from '../../../domain/text/text.ts';
import type { Usage } from '../../../domain/usage.ts';
import { bullets, code, details, prose, text } from '../../../markdown/markdown.ts';
import { blocks, cost, counted, sentence, warningsOf } from '../../kit/views/parts.ts';
import type { Setup } from '../files/setup.ts';
import { figure, meanOf, passes, shortOf } from '../scores.ts';
import type { Attempt, Running } from '../state.ts';
import { memoryLine, passMarks, scoreTable } from './crucible.ts';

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
