import { cut } from '../../../domain/text/text.ts';
import type { Usage } from '../../../domain/usage.ts';
import { counted } from '../../../gates/runtime/words.ts';
import { bullets, code, prose } from '../../../markdown/markdown.ts';
import { filledTemplate } from '../../../markdown/template.ts';
import { seriousFindings } from '../../chains/state.ts';
import { commandOf, roundsOf, type With } from '../../kit/state/work.ts';
import { allTrailers } from '../../kit/views/commit.ts';
import { blocks, cost, dotted, findingList, sentence } from '../../kit/views/parts.ts';
import { phaseOrderOf } from '../phase-order.ts';
import { closesIssue } from '../proof/criteria.ts';
import { proofOf } from '../proof/derive.ts';
import type { Proof } from '../proof/proof.ts';
import type { Agreed, Sprint } from '../state.ts';
import { decisionList } from './contract.ts';
import { probeList } from './probes.ts';
import { claimList, gatesTable, linesToRead, minorRemarks, notProvedList, replayLine } from './proof.ts';

const MAX_SUMMARY = 1500;

export const issueLine = (sprint: Sprint): string | undefined =>
  sprint.story.issue ? `${closesIssue(sprint) ? 'Closes' : 'Part of'} #${sprint.story.issue}` : undefined;

interface Facts {
  usage: Usage;
  template: string | undefined;
  /** There is no pull request, so no Check Run and no links. */
  isLocal?: boolean;
  linkTo?(blob: string): string | undefined;
}

function screenshotsOf({ screenshots }: Proof, { linkTo, isLocal }: Facts): string | false {
  const links = screenshots.flatMap((blob) => linkTo?.(blob) ?? []).map((url, index) => `[${index + 1}](${url})`);
  if (links.length > 0) return `The screenshots that the acceptance-tester looked at: ${links.join(', ')}.`;
  const kept = `The run keeps the ${counted(screenshots.length, 'screenshot')} that the acceptance-tester looked at.`;
  return (
    screenshots.length > 0 &&
    (isLocal ? kept : `${kept} With \`SPRINTWRIGHT_PUBLIC_URL\` set, there would be links here.`)
  );
}

export function pullRequestBody(sprint: With<Agreed, 'ids'>, facts: Facts): string {
  const { story, decision, changes, chain, revised = [] } = sprint;
  const proof = proofOf(sprint);
  const summary = prose(cut(sprint.summary ?? sprint.contract.storyProgress, MAX_SUMMARY));
  const sum = (key: 'added' | 'removed'): number => changes.reduce((total, change) => total + change[key], 0);
  const rounds = phaseOrderOf({ ...sprint, followUp: undefined })
    .filter((phase) => roundsOf(sprint, phase) > 0)
    .map((phase) => `${phase} ${roundsOf(sprint, phase)}`);
  const issue = story.issue ? `#${story.issue}` : undefined;
  const testing = 'See “Proof” above.';
  const serious = chain ? seriousFindings(chain) : [];
  return blocks(
    linesToRead(proof),
    serious.length > 0 && `### NEEDS WORK\n\nA model’s review found:\n\n${findingList(serious)}`,
    summary,
    revised.length > 0 && `Revised since:\n${bullets(revised.map((what) => sentence(what)))}`,
    decisionList(sprint.contract),
    claimList(proof),
    screenshotsOf(proof, facts),
    probeList(proof.probes, facts.linkTo),
    notProvedList(proof),
    minorRemarks(proof),
    '### Proof',
    dotted(
      chain ? code(commandOf(sprint)) : `Tier ${decision?.tier}`,
      `${counted(changes.length, 'file')}, +${sum('added')} −${sum('removed')}`,
      cost(facts.usage),
      `rounds: ${rounds.join(', ')}`,
    ),
    gatesTable(proof),
    proof.mutants,
    replayLine(proof),
    !facts.isLocal && proof.gates.length > 0 && 'The `Sprintwright` check has the commands that ran, and their output.',
    facts.template && filledTemplate(facts.template, { summary, testing, issue }),
    issueLine(sprint),
    allTrailers(sprint),
  );
}
