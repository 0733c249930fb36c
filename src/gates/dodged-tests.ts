import type { TestResult } from '../workspace/environment/test-results/runner.ts';
import { type Claim, treesOf } from './proof/claim.ts';
import type { Tests } from './proof/results.ts';
import { heldOutTests } from './red/red.ts';
import { limitAfter, type Run, runAlone } from './runtime/commands.ts';
import { type GateRun, Unmet } from './runtime/run-gate.ts';
import { MAY_SKIP, nameOf, titlesOf } from './runtime/tally.ts';
import { codes } from './runtime/words.ts';

/** Tests whose names are plain text. Finding none in a file only means that less is looked at. */
const DECLARATIONS = [
  /^\s*(?:await )?(?:test|it)(?:\.\w+)*\(\s*(['"`])(?<name>(?:(?!\1)[^\\\n$%])+)\1/gm,
  /^\s*(?:async )?def (?<name>test\w*)\(/gm,
  /^func (?<name>Test\w*)\(\w+ \*testing\.T\)/gm,
  /^\s*#\[(?:\w+::)*test\][^{]{0,200}?\bfn (?<name>\w+)/gm,
  /^\s*@Test\b[^{]{0,200}?\bvoid (?<name>\w+)/gm,
];

type Texts = Map<string, string>;

const declaredIn = (text: string): string[] =>
  DECLARATIONS.flatMap((pattern) => [...text.matchAll(pattern)].flatMap(({ groups }) => groups?.name ?? []));

const reports = (run: Run, name: string): boolean => run.tests.some(({ id }) => id.includes(name));

/** Some reporters name only the tests that fail, or are slow. */
function namesEveryPass(run: Run): boolean {
  const named = run.tests.filter(({ outcome }) => outcome === 'passed').length;
  return !run.truncated && named > 0 && named >= (run.counts?.passed ?? 0);
}

/** Tests that the held-out run never reported, although the same command can be shown to reach them. */
async function cutShort(gate: GateRun, claim: Claim, tests: Tests, heldOut: Run, files: Texts): Promise<string[]> {
  const unreported = (text: string): string[] => declaredIn(text).filter((name) => !reports(heldOut, name));
  const missing = namesEveryPass(heldOut) ? [...files.values()].flatMap(unreported) : [];
  if (missing.length === 0) return [];
  // node:test reports a file that exited before its tests were counted as one test, named by its path.
  const exited = [...files].filter(([path]) => titlesOf(heldOut.tests).some((title) => title.endsWith(path)));
  const certain = exited.flatMap(([, text]) => unreported(text));
  if (certain.length > 0) return certain;

  const trees = await treesOf(gate.context, claim.testsTree, tests);
  const seconds = limitAfter(gate.context, heldOut.durationMs);
  const onBase = await runAlone(gate.context, trees, { ...heldOutTests(tests), seconds });
  gate.doubt(`The held-out command did not report some tests that its files define: ${codes(missing)}.`);
  return missing.filter((name) => reports(onBase, name));
}

/** A canary guards one test. This looks at the held-out tests that have none. */
export async function refuseDodgedTests(gate: GateRun, claim: Claim, tests: Tests, heldOut: Run): Promise<void> {
  const files = await gate.context.repository.readTexts(claim.tree, tests.heldOut.paths);
  const declared = new Set([...files.values()].flatMap(declaredIn));
  const own = (wanted: TestResult['outcome']): string[] =>
    titlesOf(heldOut.tests.filter((test) => test.outcome === wanted && declared.has(nameOf(test))));

  const [failed, skipped] = [own('failed'), own('skipped')];
  if (failed.length > 0) throw new Unmet(`The held-out command exits 0 although tests fail: ${codes(failed)}.`);
  if (skipped.length > 0 && ![...files.values()].some((text) => MAY_SKIP.test(text))) {
    throw new Unmet(`Held-out tests are skipped, and nothing in their files asks for that: ${codes(skipped)}.`);
  }
  if (skipped.length > 0) gate.doubt(`Some of the new tests were skipped: ${codes(skipped)}.`);

  const unfinished = await cutShort(gate, claim, tests, heldOut, files);
  if (unfinished.length > 0) {
    throw new Unmet(`The held-out command exits 0 before these tests are judged: ${codes(unfinished)}.`);
  }
}
