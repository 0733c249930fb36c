import { testsIn } from '../../gates/proof/claim.ts';
import { fitInRecord } from '../../gates/proof/held-out-files.ts';
import { codes } from '../../gates/runtime/words.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import type { Censor } from '../kit/agents/conversation.ts';
import { describeContract } from '../kit/agents/describe.ts';
import { treeOf } from '../kit/state/work.ts';
import type { Sprint } from './state.ts';

/** Shorter values are too common to give anything away, and blanking them would garble a finding. */
const TELLING_LENGTH = 6;
/** A line that calls something with a number or a string, however short those are. */
const TELLING_LINE = /\w\(.*[\d'"]/;
const LITERAL = /"([^"\n]*)"|'([^'\n]*)'|(?<![\w.])\d[\d.]+\d(?!\w)/g;

export interface HeldOut {
  /** The text of each held-out file, by its path. */
  files: ReadonlyMap<string, string>;
  /** Other text that gives them away, such as the expected values that canaries name. */
  values: readonly string[];
}

function literalsIn(source: string): string[] {
  return [...source.matchAll(LITERAL)].flatMap(([whole, double, single]) => {
    const quoted = double ?? single;
    if (quoted === undefined) return whole;
    return quoted.length >= TELLING_LENGTH ? [quoted, ...(quoted.match(/\d{3,}/g) ?? [])] : [];
  });
}

/**
 * Blanks the names, strings and numbers that only the held-out tests have. The diagnostician is told not to quote
 * those tests, and this catches the quotations that code can recognise. `open` is what its reader may see anyway.
 */
export function redactHeldOut(text: string, { files, values }: HeldOut, open: string): string {
  const named = [...files.keys(), ...values.map((value) => value.trim())].filter(
    ({ length }) => length >= TELLING_LENGTH,
  );
  return [...named, ...[...files.values()].flatMap(literalsIn)]
    .filter((secret) => !open.includes(secret))
    .sort((a, b) => b.length - a.length)
    .reduce((safe, secret) => safe.replaceAll(secret, '[held out]'), text);
}

/** Where the tester named a held-out file that it did not write, any of its files may be the one that it meant. */
function secretPaths({ plan }: Sprint): string[] {
  if (plan?.kind !== 'tests') return [];
  return plan.heldOut.paths.every((path) => plan.paths.includes(path)) ? plan.heldOut.paths : plan.paths;
}

/** The work as the roles that write code get it, in every revision. */
export const visibleTree = (repository: Repository, sprint: Sprint): Promise<string> =>
  repository.overlay(treeOf(sprint), sprint.base.commit, secretPaths(sprint));

/** The work as people get it: its held-out tests are those that a pull request already has among its files. */
export async function publicTree(repository: Repository, sprint: Sprint): Promise<string> {
  const { report, pushed, base } = sprint;
  const shown = report && pushed && (await repository.has(pushed)) ? pushed : base.commit;
  return repository.overlay(treeOf(sprint), shown, secretPaths(sprint));
}

/** The held-out files that `commit` lacks. */
export async function heldOutBeside(repository: Repository, { plan }: Sprint, commit: string): Promise<string[]> {
  const files = await repository.entries(commit);
  return testsIn(plan)?.heldOut.paths.filter((path) => !files.has(path)) ?? [];
}

/** The held-out files that stay with the proof. We take none off the branch, where the first release put them. */
export async function unshippedOf(repository: Repository, sprint: Sprint): Promise<string[]> {
  const { pushed, base } = sprint;
  const paths = await heldOutBeside(
    repository,
    sprint,
    pushed && (await repository.has(pushed)) ? pushed : base.commit,
  );
  return (await fitInRecord(repository, treeOf(sprint), paths)) ? paths : [];
}

/** An objection to a report that would hold out a file which the role that writes code has had. */
export function whyNotHeldOut(sprint: Sprint, paths: readonly string[] = []): string | undefined {
  const seen = sprint.seenTests.filter((path) => paths.includes(path));
  if (seen.length === 0) return undefined;
  return `The role that writes code has seen ${codes(seen)}. Take that out of \`held_out.paths\`, and put held-out tests in other files.`;
}

/** Makes text fit for the implementer. `hidden` is the held-out paths, and `files` a role's own version of them. */
export async function censorFor(
  { repository }: { repository: Repository },
  sprint: Sprint,
  hidden = testsIn(sprint.plan)?.heldOut.paths ?? [],
  files = treeOf(sprint),
): Promise<(text: string) => string> {
  const { plan } = sprint;
  if (plan?.kind !== 'tests') return (text) => text;
  const [before, after] = await Promise.all([
    repository.readTexts(treeOf(sprint), hidden),
    repository.readTexts(files, hidden),
  ]);
  const heldOut = {
    files: new Map(hidden.map((path) => [path, [before.get(path), after.get(path)].join('\n')])),
    // CI's log may quote the record, which has each file as one JSON string.
    values: [
      ...[...before.values()].flatMap((text) => text.split('\n').filter((line) => TELLING_LINE.test(line))),
      ...plan.canaries.map(({ old }) => old),
      ...[...before.values()].map((text) => JSON.stringify(text).slice(1, -1)),
    ],
  };
  const visible = await repository.diff(sprint.base.commit, await visibleTree(repository, sprint));
  const open = [visible, sprint.contract && describeContract(sprint.contract), sprint.story.body].join('\n');
  return (text) => redactHeldOut(text, heldOut, open);
}

/** What keeps the held-out tests out of a conversation, if there are any and anything was said. */
export async function conversationCensor(
  context: { repository: Repository },
  sprint: Sprint,
): Promise<Censor | undefined> {
  const { plan, story, conversation } = sprint;
  if (plan?.kind !== 'tests' || story.comments.length + (conversation?.comments.length ?? 0) === 0) return undefined;
  return { paths: secretPaths(sprint), redact: await censorFor(context, sprint, secretPaths(sprint)) };
}

/** A maintainer's words are given whole. CI's log and a list of conflicts may quote the held-out tests. */
export async function openRequest(repository: Repository, sprint: Sprint): Promise<string | undefined> {
  const { followUp } = sprint;
  if (!followUp || followUp.kind === 'revision') return followUp?.request;
  return (await censorFor({ repository }, sprint))(followUp.request);
}
