import { posix } from 'node:path';
import type { Contract } from '../../domain/contract.ts';
import { isLowRisk } from '../../domain/tier.ts';
import type { Canary, Tests } from '../proof/results.ts';
import { type GateContext, testMatcher } from '../runtime/context.ts';
import { code, codes, some } from '../runtime/words.ts';

const MOST_CANARIES = 40;

export const mayHaveNoTests = ({ metadata, criteria }: Contract): boolean =>
  (metadata !== undefined && isLowRisk(metadata.risk_layer)) || criteria.every(({ kind }) => kind !== 'exec');

function canaryFault(canary: Canary, tests: Tests, contract: Contract, file: Buffer | undefined): string | undefined {
  const { criterion, path, old } = canary;
  const ids = contract.criteria.map(({ id }) => id);
  if (!ids.includes(criterion)) return `A canary names the criterion ${code(criterion)}. Use one of ${some(ids)}.`;
  const subject = `The canary for ${criterion}`;
  if (!tests.heldOut.paths.includes(path)) return `${subject} edits ${code(path)}, which is not in \`held_out.paths\`.`;
  if (old === '' || old === canary.new) return `${subject} changes nothing. Make one expected value wrong.`;
  if (!file) return undefined;
  const first = file.indexOf(old);
  if (first < 0) return `${subject} looks for ${code(old)}, which is not in ${code(path)}. Copy the text exactly.`;
  if (first === file.lastIndexOf(old)) return undefined;
  return `${subject} looks for ${code(old)}, which is in ${code(path)} more than once. Give more of the line.`;
}

/** Ways in which the roles that write code would learn of the held-out tests. */
async function leaks(context: GateContext, tests: Tests, testsTree: string, visible: string[]): Promise<string[]> {
  const entries = await context.repository.entries(testsTree);
  const texts = await context.repository.readTexts(testsTree, visible);
  return tests.heldOut.paths.flatMap((path) => {
    const { id, size } = entries.get(path) ?? {};
    const isCanaried = tests.canaries.some((canary) => canary.path === path);
    const twin = isCanaried && size ? visible.find((other) => entries.get(other)?.id === id) : undefined;
    const snapshot = visible.find((other) => posix.basename(other) === `${posix.basename(path)}.snap`);
    const names = (text: string): boolean => text.split(/[\s"'`]+/).some((word) => posix.normalize(word) === path);
    const telling = [...texts].find(([, text]) => names(text))?.[0];
    return [
      names(tests.command) && `\`command\` names ${code(path)}, but it runs where the held-out files are absent.`,
      twin && `${code(path)} is a copy of the visible ${code(twin)}. Held-out tests need other values.`,
      snapshot && `${code(snapshot)} holds the answers of a held-out test. Add it to \`held_out.paths\`.`,
      telling && `The visible ${code(telling)} names the held-out ${code(path)}, which must stay secret.`,
    ].filter((fault) => typeof fault === 'string');
  });
}

/** What the tester must mend in its report before anything is run, a sentence each. */
export async function faultsOf(
  context: GateContext,
  contract: Contract,
  tests: Tests,
  testsTree: string,
): Promise<string[]> {
  const { repository, base } = context;
  const { command, heldOut, canaries } = tests;
  if (canaries.length > MOST_CANARIES) return [`There may be at most ${MOST_CANARIES} canaries. Keep one a criterion.`];
  const isTest = await testMatcher(context);
  const changes = await repository.changes(base, testsTree);
  const added = new Set(changes.filter(({ status }) => status === 'added').map(({ path }) => path));
  const visible = changes.map(({ path }) => path).filter((path) => !heldOut.paths.includes(path));
  const notNew = heldOut.paths.filter((path) => !added.has(path));
  const notTests = heldOut.paths.filter((path) => added.has(path) && !isTest(path));
  const canaryFaults = canaries.map(async (canary) =>
    canaryFault(canary, tests, contract, await repository.readFile(testsTree, canary.path)),
  );
  return [
    command.trim() === '' && '`command` is empty. Give the command that runs the visible tests.',
    heldOut.command.trim() === '' && '`held_out.command` is empty. Give the command that runs the held-out tests.',
    heldOut.paths.length === 0 && '`held_out.paths` is empty. Write a second set of tests, with other values.',
    notNew.length > 0 &&
      `\`held_out.paths\` may name only new files that the tester added, by their path from the root, and not ${codes(notNew)}.`,
    notTests.length > 0 && `Held-out files must match \`testPaths\`. Move or rename ${codes(notTests)}.`,
    canaries.length === 0 && 'There is no canary. Name an edit that makes one held-out expected value wrong.',
    ...(await Promise.all(canaryFaults)),
    ...(await leaks(context, tests, testsTree, visible)),
  ].filter((fault) => typeof fault === 'string');
}
