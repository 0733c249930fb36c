import { blocks } from '../../kit/views/parts.ts';
import type { CheckView } from '../../kit/views/work.ts';
import { proofOf } from '../proof/derive.ts';
import type { Sprint } from '../state.ts';
import { claimList, gateOutput, gatesTable, gatesTitle, notProvedList, replayLine } from './proof.ts';

export function checkRunOf(sprint: Sprint, hasEnded: boolean): CheckView | undefined {
  const { checkRun } = sprint;
  if (!checkRun) return undefined;
  const { head } = checkRun;
  const conclusion = checkRun.conclusion ?? (hasEnded ? 'cancelled' : null);
  const bare = { head, conclusion, text: '', untested: [] };
  if (conclusion === null)
    return { ...bare, title: 'The gates are running', summary: 'This commit is not proved yet.' };
  if (conclusion === 'cancelled')
    return { ...bare, title: 'Stopped', summary: 'The run ended before this commit was proved.' };
  const proof = proofOf(sprint);
  const hasPassed = conclusion === 'success';
  return {
    ...bare,
    title: hasPassed ? gatesTitle(proof) : 'Not proved',
    summary: blocks(replayLine(proof), claimList(proof), notProvedList(proof), gatesTable(proof)),
    text: gateOutput(proof.gates.filter(({ status }) => hasPassed || status === 'failed')),
    untested: proof.untested,
  };
}
