import { cut } from '../../domain/text/text.ts';
import { testsIn } from '../../gates/proof/claim.ts';
import type { WorkContext } from '../kit/phase.ts';
import { treeOf } from '../kit/state/work.ts';
import { deriveProof } from '../sprint/proof/derive.ts';
import type { Proof } from '../sprint/proof/proof.ts';
import type { Agreed } from '../sprint/state.ts';
import type { Located } from './state.ts';

const NO_EVIDENCE = 'No test or command fails without the change and passes with it, so nothing shows what it does.';

function doubtsOf({ story, contract, reused, offers }: Located & Agreed): string[] {
  const left = story.items.filter(({ text }) => !contract.completes || !contract.items.includes(text));
  const notes = offers.at(-1)?.notes;
  return [
    ...left.map(({ text }) => `The criteria do not cover all of this item: ${cut(text, 200)}`),
    ...(reused?.wereShown ? ['The held-out tests have been shown before, so the change may be fitted to them.'] : []),
    ...(notes ? [`The planner notes: ${notes}`] : []),
  ];
}

/** Records what is claimed of the head. No merge ticks an item here, so the proof has none. */
export async function withResult<State extends Located & Agreed>(
  { repository, linkTo, run }: WorkContext,
  prove: State,
): Promise<State> {
  const { head, gates, theirs } = prove;
  const hasFailed = gates.some(({ passed }) => !passed);
  const isEmpty = !hasFailed && Boolean(prove.red?.showsNothing);
  const withoutItems = { ...prove, contract: { ...prove.contract, items: [] } };
  const proof = deriveProof(withoutItems, { isShipped: !hasFailed && !isEmpty, head });
  const headProof: Proof = { ...proof, notProved: [...proof.notProved, ...doubtsOf(prove)] };
  const failed = gates.flatMap(({ gate, passed }) => (passed ? [] : gate));
  const tests = testsIn(prove.plan);
  const isWanted = (path: string): boolean =>
    failed.includes('held-out') || (failed.includes('green') && !tests?.heldOut.paths.includes(path));
  const paths = tests?.paths.filter(isWanted) ?? [];
  const failingTests = paths.length > 0 ? await repository.diff(theirs, treeOf(prove), paths) : undefined;
  const blobs = (proof.probes ?? []).flatMap(({ screenshots }) => Object.values(screenshots ?? {}));
  const links = blobs.map((blob) => [blob, blob && linkTo?.(run.id, blob)]).filter(([, link]) => link);
  return {
    ...prove,
    headProof,
    failingTests,
    screenshotLinks: Object.fromEntries(links),
    ...(isEmpty && { undecided: { reason: NO_EVIDENCE } }),
  };
}
