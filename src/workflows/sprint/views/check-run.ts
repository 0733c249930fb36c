import { blocks, sentence } from '../../kit/views/parts.ts';
import type { CheckView } from '../../kit/views/work.ts';
import type { Sprint } from '../state.ts';
import { criteriaTable, gateOutput, gatesTable, gatesTitle, notProved } from './proof.ts';
import { replayLine } from './pull-request.ts';

export function checkRunOf(sprint: Sprint, hasEnded: boolean): CheckView | undefined {
  const { checkRun, gates, escalation } = sprint;
  if (!checkRun) return undefined;
  const { head } = checkRun;
  const conclusion = checkRun.conclusion ?? (hasEnded ? 'cancelled' : null);
  const bare = { head, conclusion, text: '', untested: [] };
  if (conclusion === null)
    return { ...bare, title: 'The gates are running', summary: 'This commit is not proved yet.' };
  if (conclusion === 'cancelled')
    return { ...bare, title: 'Stopped', summary: 'The run ended before this commit was proved.' };
  if (conclusion === 'failure') {
    const summary = blocks(
      'This commit is not proved.',
      escalation && sentence(escalation.reason),
      gates.some(({ passed }) => !passed) && gatesTable(sprint),
    );
    return {
      ...bare,
      title: 'Not proved',
      summary,
      text: gateOutput({ ...sprint, gates: gates.filter(({ passed }) => !passed) }),
    };
  }
  return {
    ...bare,
    title: gatesTitle(sprint),
    summary: blocks(replayLine(sprint), criteriaTable(sprint), notProved(sprint), gatesTable(sprint)),
    text: gateOutput(sprint),
    untested: sprint.hunks?.hunks ?? [],
  };
}
