import type { Hunk } from '../../../gates/proof/results.ts';
import type { Sprint } from '../../sprint/state.ts';
import { criteriaTable, gateOutput, gatesTable, gatesTitle, notProved } from '../../sprint/views/proof.ts';
import { replayLine } from '../../sprint/views/pull-request.ts';
import { blocks, sentence } from './parts.ts';

export interface CheckView {
  /** Unset: `Sprintwright`. */
  name?: string;
  head: string;
  /** Null while it runs. */
  conclusion: 'success' | 'neutral' | 'failure' | 'cancelled' | null;
  title: string;
  summary: string;
  text: string;
  untested: Hunk[];
}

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
