import type { Contract } from '../domain/contract.ts';
import { matcher } from '../domain/globs.ts';
import { classify, RiskLayer, type TierMetadata } from '../domain/tier.ts';
import { whyRefused } from '../domain/write-policy.ts';
import { withScriptsOf } from '../gates/checks/base-scripts.ts';
import { newDependencies } from '../gates/diff-doubts.ts';
import { type GateContext, projectAt, testMatcher } from '../gates/runtime/context.ts';
import { isDoc, isLockFile, isManifest } from '../workspace/environment/stacks/kit/paths.ts';
import type { PastCommit } from './history.ts';

export interface Work {
  /** The base and the tester's files. */
  testsTree: string;
  tree: string;
  byTester: string[];
  byImplementer: string[];
  /** What the write policy let neither role change. */
  dropped: { path: string; reason: string }[];
}

/** What the commit's tests may need: a new dependency, or another way to run them. A manifest brings its lock file. */
async function supportForTests(context: GateContext, { id, changes }: PastCommit): Promise<string[]> {
  const paths = changes.map(({ path }) => path);
  const { checks } = await projectAt(context, context.base);
  const scripts = (await withScriptsOf(context, { source: context.base, checks }, id)).paths;
  const needsManifests = scripts.some(isManifest) || (await newDependencies(context, id, paths)).length > 0;
  return [...scripts, ...paths.filter((path) => needsManifests && (isManifest(path) || isLockFile(path)))];
}

/** The tester writes the commit's tests and the implementer the rest, as far as the write policy lets each. */
export async function workOf(context: GateContext, commit: PastCommit): Promise<Work> {
  const { repository, base } = context;
  const { rules } = await projectAt(context, base);
  const [isTest, support] = [await testMatcher(context), await supportForTests(context, commit)];
  const paths = commit.changes.map(({ path }) => path);
  const byTester = paths.filter(
    (path) => (isTest(path) || support.includes(path)) && !whyRefused('tests', path, rules),
  );
  const rest = paths
    .filter((path) => !byTester.includes(path))
    .map((path) => ({ path, reason: whyRefused('code', path, rules) }));
  const byImplementer = rest.filter(({ reason }) => !reason).map(({ path }) => path);
  const testsTree = await repository.overlay(base, commit.id, byTester);
  return {
    testsTree,
    tree: await repository.overlay(testsTree, commit.id, byImplementer),
    byTester,
    byImplementer,
    dropped: rest.flatMap(({ path, reason }) => (reason ? { path, reason } : [])),
  };
}

/** The contract of a planner who foresaw every file. With its `exec` criterion and its risk, tests are a must. */
export async function contractOf(
  context: GateContext,
  { subject }: PastCommit,
  work: Work,
  command: string,
): Promise<Contract> {
  const isTest = await testMatcher(context);
  const paths = [...work.byTester, ...work.byImplementer].filter((path) => !isTest(path) && !isLockFile(path));
  const sources = paths.filter((path) => !isDoc(path));
  const risks = RiskLayer.options.filter((risk) => sources.some(matcher(context.config.riskPaths[risk] ?? [])));
  const metadata = (['logic', ...risks] as const)
    .map((risk): TierMetadata => ({ verifiability: 'exec', risk_layer: risk, surface: paths.length }))
    .reduce((highest, other) => (classify(other).tier > classify(highest).tier ? other : highest));
  return {
    title: subject,
    type: 'feat',
    items: [subject],
    completes: true,
    scope: [subject],
    criteria: [{ id: 'AC-1', kind: 'exec', text: command }],
    metadata,
    storyProgress: subject,
    newDesign: false,
  };
}
