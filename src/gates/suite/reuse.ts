import { posix } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { z } from 'zod';
import { digest } from '../../workspace/checkout/folders.ts';
import type { Check } from '../../workspace/environment/checks.ts';
import { isDoc } from '../../workspace/environment/stacks/kit/paths.ts';
import { resultsOf } from '../../workspace/environment/test-results/results.ts';
import { withSettledTools } from '../checks/optional-tools.ts';
import { type CheckRun, commandOf } from '../checks/order.ts';
import { type Command, inCheckout, lineOf, type Run, type Shell } from '../runtime/commands.ts';
import { type GateContext, projectAt, type Trees, testMatcher } from '../runtime/context.ts';
import type { KeptRun } from '../runtime/kept-run.ts';
import { isLong, type Suite } from './part.ts';

const MOST_WATCHED = 5000;

const Attempt = z.object({
  ...{ command: z.string(), seconds: z.number(), passed: z.boolean(), exitCode: z.int(), timedOut: z.boolean() },
  ...{ stdout: z.string(), stderr: z.string(), truncated: z.boolean(), durationMs: z.number() },
  refusedHosts: z.array(z.string()),
  reportFault: z.string().optional(),
  cases: z
    .array(
      z.object({
        id: z.string(),
        title: z.string(),
        outcome: z.enum(['passed', 'failed', 'skipped']),
        isWhole: z.boolean().optional(),
      }),
    )
    .optional(),
});
const Stored = Attempt.extend({ earlier: Attempt.optional() });

const pack = (run: Run): string => gzipSync(JSON.stringify(Stored.parse(run))).toString('base64');

function unpack({ run, tree }: KeptRun, { name: label }: Check): Run {
  const { earlier, ...last } = Stored.parse(JSON.parse(gunzipSync(Buffer.from(run, 'base64')).toString()));
  const runOf = (attempt: z.infer<typeof Attempt>): Run => ({
    ...attempt,
    ...resultsOf(`${attempt.stdout}\n${attempt.stderr}`, attempt.cases),
    label,
    findings: [],
  });
  return { ...runOf(last), earlier: earlier && runOf(earlier), ranOn: tree };
}

const isRecord = (path: string): boolean => path.startsWith('.agent-core/');

/** The commit that ships has more of our records than the tree that was proved. They count only if one was read. */
async function filesOf({ repository }: GateContext, tree: string, read: string[]): Promise<string> {
  const counts = new Set(read);
  const readsRecords = read.some(isRecord);
  const entries = [...(await repository.entries(tree))].filter(([path]) => readsRecords || !isRecord(path));
  const isUnread = (path: string, mode: string): boolean => isDoc(path) && mode === '100644' && !counts.has(path);
  return digest(entries.map(([path, { id, mode }]) => [path, mode, isUnread(path, mode) ? '' : id]));
}

/** A test may get a document from git, or ask only for its size. */
async function namedByTests(context: GateContext, tree: string, documents: string[]): Promise<string[]> {
  const names = [...new Set(documents.map((path) => posix.basename(path)))];
  const holders = names.length > 0 ? await context.repository.grep(tree, names.join('\n')) : [];
  const tests = holders.filter(await testMatcher(context));
  const text = [...(await context.repository.readTexts(tree, tests)).values()].join('\n');
  return documents.filter((path) => text.includes(posix.basename(path)));
}

interface Way {
  /** Whether a run may be kept, and stand for another. */
  isUsable(check: Check, run: Run): boolean;
  /** Asked of a kept run before it stands for another. */
  stillHolds?(suite: Suite, run: Run): Promise<boolean>;
  run(shell: Shell, command: Command, suite: Suite): Promise<Run>;
  /** The later checks are not run. */
  isLast?(ran: CheckRun): Promise<boolean>;
}

/**
 * Runs `checks` in order, in one checkout. A long test check is not run where it has already run on the same files, or
 * on files that differ only in documents that neither it nor an earlier check opened.
 */
export async function runOrReuse(context: GateContext, trees: Trees, checks: Check[], way: Way): Promise<CheckRun[]> {
  const { repository, workspace, keptRuns } = context;
  if (!keptRuns) return inTurn(context, trees, checks, way, { reused: new Map() });
  const tree = await repository.treeOf(trees.tree);
  const wanted = trees.preparation ?? (await projectAt(context, trees.visible ?? trees.tree)).preparation;
  const preparation = await withSettledTools(context, wanted);
  const { used } = await workspace.provide(preparation.tools, context);
  const keyOf = (check: Check): string =>
    digest([
      checks.slice(0, checks.indexOf(check) + 1).map(lineOf),
      check.report,
      preparation,
      used,
      workspace.sandboxed,
    ]);

  const found = new Map<Check, KeptRun>();
  const all = await keptRuns.all();
  for (const [at, check] of checks.entries()) {
    for (const kept of all.filter(({ key }) => key === keyOf(check))) {
      if (kept.files !== (await filesOf(context, tree, kept.read))) continue;
      const run = unpack(kept, check);
      if (!way.isUsable(check, run)) continue;
      if ((await way.stillHolds?.({ check, earlier: checks.slice(0, at) }, run)) !== false) found.set(check, kept);
      break;
    }
  }

  const documents = (await repository.listFiles(tree)).filter((path) => isDoc(path) || isRecord(path));
  // A service starts before anything can be watched.
  const canWatch = documents.length > 0 && documents.length <= MOST_WATCHED && preparation.services.length === 0;
  const watches = canWatch ? documents : undefined;
  let runs = await inTurn(context, trees, checks, way, { reused: found, watches });
  // A later check may need what the tests leave behind, such as their coverage.
  const wasNeeded = [...found].some(([check, { failedBeside }]) =>
    runs
      .slice(checks.indexOf(check) + 1)
      .some((later) => !later.run.passed && !failedBeside.includes(later.check.name)),
  );
  if (wasNeeded) runs = await inTurn(context, trees, checks, way, { reused: new Map(), watches });

  const opened = new Set<string>();
  for (const { check, run } of runs) {
    const own = run.ranOn ? found.get(check)?.read : run.opened && [...run.opened, ...(run.earlier?.opened ?? [])];
    for (const path of own ?? documents) opened.add(path);
    if (run.ranOn || run.timedOut || !check.isTest || !isLong(context, run.durationMs)) continue;
    if (!way.isUsable(check, run)) continue;
    const read = [...new Set([...opened, ...(await namedByTests(context, tree, documents))])];
    const failedBeside = runs.flatMap((other) => (other.run.passed ? [] : other.check.name));
    const files = await filesOf(context, tree, read);
    await keptRuns.keep({ key: keyOf(check), tree, read, files, failedBeside, run: pack(run) });
  }
  return runs;
}

function inTurn(
  context: GateContext,
  trees: Trees,
  checks: Check[],
  way: Way,
  { reused, watches }: { reused: Map<Check, KeptRun>; watches?: string[] | undefined },
): Promise<CheckRun[]> {
  const lastTest = checks.findLastIndex(({ isTest }) => isTest);
  return inCheckout(context, trees, async (shell) => {
    const runs: CheckRun[] = [];
    for (const [at, check] of checks.entries()) {
      const kept = reused.get(check);
      const command = { ...commandOf(check), watches: at <= lastTest ? watches : undefined };
      const run = kept ? unpack(kept, check) : await way.run(shell, command, { check, earlier: checks.slice(0, at) });
      runs.push({ check, run });
      if (await way.isLast?.({ check, run })) break;
    }
    return runs;
  });
}
