import { cut } from '../../../domain/text/text.ts';
import type { Usage } from '../../../domain/usage.ts';
import { code, details, prose } from '../../../markdown/markdown.ts';
import { filledTemplate } from '../../../markdown/template.ts';
import { seriousFindings } from '../../chains/state.ts';
import { commandOf, known, roundsOf } from '../../kit/state/work.ts';
import { allTrailers } from '../../kit/views/commit.ts';
import { blocks, cost, counted, dotted, findingList } from '../../kit/views/parts.ts';
import { closesIssue } from '../evidence.ts';
import { phaseOrderOf } from '../phase-order.ts';
import type { Sprint } from '../state.ts';
import { criteriaTable, gateOutput, gatesTable, itemList, minorRemarks, notProved } from './proof.ts';

const MAX_SUMMARY = 1500;

export const issueLine = (sprint: Sprint): string | undefined =>
  sprint.story.issue ? `${closesIssue(sprint) ? 'Closes' : 'Part of'} #${sprint.story.issue}` : undefined;

export const replayLine = ({ digest }: Sprint): string =>
  `Replay it in a checkout of this branch with \`sprintwright verify\`, which needs no model.${digest ? ` The proof’s digest is ${code(digest)}.` : ''}`;

function scoresOf({ acceptance }: Sprint): string | undefined {
  const scores =
    acceptance?.scores &&
    Object.entries(acceptance.scores).map(([name, score]) => `${name.replace('_', ' ')} ${score}`);
  return scores && `A model’s scores out of 10: ${scores.join(', ')}.`;
}

interface Facts {
  usage: Usage;
  template: string | undefined;
  linkTo?(blob: string): string | undefined;
}

function screenshotsOf({ screenshots }: Sprint, { linkTo }: Facts): string | false {
  const links = screenshots.flatMap((blob) => linkTo?.(blob) ?? []).map((url, index) => `[${index + 1}](${url})`);
  if (links.length > 0) return `The screenshots that the acceptance-tester looked at: ${links.join(', ')}.`;
  const kept = `The run keeps the ${counted(screenshots.length, 'screenshot')} that the acceptance-tester looked at.`;
  return screenshots.length > 0 && `${kept} With \`SPRINTWRIGHT_PUBLIC_URL\` set, there would be links here.`;
}

export function pullRequestBody(sprint: Sprint, facts: Facts): string {
  const { story, decision, changes, chain } = sprint;
  const summary = prose(cut(sprint.summary ?? known(sprint, 'contract').storyProgress, MAX_SUMMARY));
  const sum = (key: 'added' | 'removed'): number => changes.reduce((total, change) => total + change[key], 0);
  const rounds = phaseOrderOf({ ...sprint, followUp: undefined })
    .filter((phase) => roundsOf(sprint, phase) > 0)
    .map((phase) => `${phase} ${roundsOf(sprint, phase)}`);
  const issue = story.issue ? `#${story.issue}` : undefined;
  const output = gateOutput(sprint);
  const testing = 'By the gates under “Proof” above.';
  const serious = chain ? seriousFindings(chain) : [];
  return blocks(
    serious.length > 0 && `### NEEDS WORK\n\nNo gate failed, but a model’s review found:\n\n${findingList(serious)}`,
    summary,
    criteriaTable(sprint),
    itemList(sprint),
    scoresOf(sprint),
    screenshotsOf(sprint, facts),
    notProved(sprint),
    minorRemarks(sprint),
    '### Proof',
    dotted(
      chain ? code(commandOf(sprint)) : `Tier ${decision?.tier}`,
      `${counted(changes.length, 'file')}, +${sum('added')} −${sum('removed')}`,
      cost(facts.usage),
      `rounds: ${rounds.join(', ')}`,
    ),
    gatesTable(sprint),
    replayLine(sprint),
    facts.template && filledTemplate(facts.template, { summary, testing, issue }),
    output && details('What the gates ran, and its output', output),
    issueLine(sprint),
    allTrailers(sprint),
  );
}
