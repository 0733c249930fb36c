import { createHash } from 'node:crypto';
import { messageOf } from '../../domain/problem.ts';
import { redact } from '../../domain/secrets.ts';
import type { PhaseContext } from '../kit/host.ts';
import type { Dev } from './state.ts';
import { taskOf } from './state.ts';
import { bugIssue, type Fault, filedBug, unfiledBug } from './views/notices.ts';

/** Numbers, ids and quoted values differ between two cases of one cause. */
const causeOf = ({ step, error }: Fault): string =>
  createHash('sha256')
    .update(`${step} ${error.replace(/"[^"\n]*"|'[^'\n]*'|\S*\d\S*/g, '')}`)
    .digest('hex');

/** Files a fault of the machinery where `bugReports` says. Gives Markdown: the issue's address, or the report to paste. */
export async function reportBug({ host: { forge }, signal }: PhaseContext, work: Dev, fault: Fault): Promise<string> {
  const repository = work.config.bugReports;
  const issue = bugIssue(work, { ...fault, error: await redact(fault.error) }, await redact(taskOf(work)));
  if (!forge || !repository) return unfiledBug(issue);
  try {
    return filedBug((await forge.ensureIssue({ ...issue, repository, key: causeOf(fault), labels: ['bug'] })).url);
  } catch (error) {
    signal.throwIfAborted();
    return unfiledBug(issue, messageOf(error));
  }
}
