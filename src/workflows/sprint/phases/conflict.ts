import { matcher } from '../../../domain/globs.ts';
import { sprintPath } from '../../../domain/records/sprint-record.ts';
import { ticketPath } from '../../../domain/records/ticket.ts';
import { cut } from '../../../domain/text/text.ts';
import { whyRefused } from '../../../domain/write-policy.ts';
import { projectAt } from '../../../gates/runtime/context.ts';
import { isLockFile, isManifest } from '../../../workspace/environment/stacks/kit/paths.ts';
import { baseNow } from '../../kit/base.ts';
import type { Branches } from '../../kit/host.ts';
import { escalate } from '../../kit/loop.ts';
import { assignIds } from '../../kit/shipping/ids.ts';
import { onlyByHand, theirRecordsOn } from '../../kit/shipping/push.ts';
import { treeOf, type With } from '../../kit/state/work.ts';
import { type Routed, type SprintContext, toPhase } from '../phase.ts';
import { codePhase, verifyPhase } from '../phase-order.ts';
import type { Sprint } from '../state.ts';
import { mergeWithBase, settleOn } from './take-up.ts';

const MAX_DIFF_CHARS = 8000;
/** Both sides of the merge are commits, so git's markers end in a hash and no honest text looks like them. */
const MARKER = /^(?:<{7}|>{7}) [0-9a-f]{40}\b/m;

/** With markers in these, setup would fail and no role could start. */
export const cannotHoldMarkers = (path: string): boolean => isManifest(path) || isLockFile(path);

/** Another tool may have given our ids to records of its own meanwhile. Those stay, and ours move on. */
async function withFreeIds(context: SprintContext, sprint: With<Sprint, 'ids'>, branches: Branches): Promise<Sprint> {
  const { ticket, sprint: id } = sprint.ids;
  const base = sprint.base.commit;
  const files = await context.repository.entries(base);
  const isTicketTaken = !sprint.storedTicket && files.has(ticketPath(ticket));
  if (!isTicketTaken && !files.has(sprintPath(id))) return sprint;
  const asker = { ...context, run: { ...context.run, id: `${context.run.id}@${base}` } };
  return { ...sprint, ids: await assignIds(asker, branches, base, isTicketTaken ? undefined : ticket) };
}

async function requestFor(
  { repository }: SprintContext,
  sprint: Sprint,
  marked: string[],
  reset: string[],
): Promise<string> {
  const manifests = reset.filter(isManifest);
  const lost = manifests.length > 0 ? await repository.diff(sprint.base.commit, treeOf(sprint), manifests) : '';
  const parts = [
    'The base branch was merged in.',
    marked.length > 0 &&
      `Resolve the conflicts in these files, keeping the intent of both sides. Between markers, this change comes first and the base second.\n${marked.join('\n')}`,
    reset.length > 0 &&
      `These conflicted too, and are now as the base has them. Make this change’s edits to them again, lock files with the package manager.\n${reset.join('\n')}`,
    cut(lost, MAX_DIFF_CHARS),
  ];
  return parts.filter(Boolean).join('\n\n');
}

/** Code resolves conflicts in our records, the tester those in tests, and the role that writes code the rest. */
export async function mergeBaseIn(context: SprintContext, before: With<Sprint, 'ids' | 'followUp'>): Promise<Routed> {
  const { repository, host, gateContext } = context;
  const branches = await host.branches();
  const { commit: tip } = await baseNow(host, before, branches);
  const { tree, conflicts } = await mergeWithBase(context, before, tip);
  const { rules } = await projectAt(gateContext, gateContext.base);
  const byHand = [
    ...conflicts.filter((path) => whyRefused('anything', path, rules)),
    ...(await theirRecordsOn(repository, before, tip)).conflicts,
  ];
  if (byHand.length > 0) {
    const cause = { kind: 'failed', phase: 'reprove', reason: onlyByHand(byHand), needsPush: true } as const;
    return escalate(before, cause);
  }
  const reset = conflicts.filter(cannotHoldMarkers);
  const marked = conflicts.filter((path) => !reset.includes(path));
  const settled = await settleOn(context, before, tip, await repository.overlay(tree, tip, reset));
  const followUp = { ...before.followUp, marked, request: await requestFor(context, before, marked, reset) };
  const sprint = await withFreeIds(context, { ...settled, followUp }, branches);
  if (conflicts.length === 0) return toPhase(verifyPhase(sprint), sprint);

  const isTest = matcher(rules.testPaths);
  const { plan } = before;
  const needsTester =
    plan && conflicts.some((path) => isTest(path) || (plan.kind === 'tests' && plan.paths.includes(path)));
  return toPhase(needsTester ? 'red-test' : codePhase(sprint), sprint);
}

/** No gate would notice markers in a file that nothing runs. */
export async function unresolved({ repository }: SprintContext, sprint: Sprint): Promise<string[]> {
  const texts = await repository.readTexts(treeOf(sprint), sprint.followUp?.marked ?? []);
  return [...texts].flatMap(([path, text]) => (MARKER.test(text) ? path : []));
}
