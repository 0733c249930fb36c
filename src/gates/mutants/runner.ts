import { judgedTests, whyItFailed } from '../../workspace/environment/test-results/failures.ts';
import { commandOf, isBuild } from '../checks/order.ts';
import { type Planned, planChecks } from '../checks/plan.ts';
import { type Claim, shippedTree, testsIn, treesOf } from '../proof/claim.ts';
import type { Mutant } from '../proof/results.ts';
import { heldOutTests, visibleTests } from '../red/red.ts';
import { type Command, inCheckout, limitAfter, type Run, runAlone } from '../runtime/commands.ts';
import type { GateContext } from '../runtime/context.ts';
import { compare, type Tally, tallyOf } from '../runtime/tally.ts';
import { affectedTests, narrowCommand } from '../runtime/test-command.ts';
import { withMutant } from './candidates.ts';

/** A mutant can make an endless loop, which must not take the others' time. */
const LEAST_SECONDS = 10;
/** A quicker suite is not worth narrowing. */
const QUICK_SUITE_MS = 3000;

/** `unconfirmed`: the tests that ran miss it, but they are not the whole suite. `untried`: time ran out. */
export type Outcome = 'caught' | 'held-out' | 'survived' | 'unconfirmed' | 'invalid' | 'hangs' | 'untried';

/** A command, and what it does without a mutant. */
interface Witness {
  command: Command;
  before: Tally | undefined;
  milliseconds: number;
}

/** Undefined when the run is no worse than it was. */
function verdictOn(run: Run, { command, before }: Witness): Outcome | undefined {
  const change = compare(run, before);
  if (change !== 'worse') return change === 'unknown' ? 'invalid' : undefined;
  // A build also fails on code that no test runs.
  if (command.check && !command.check.isTest) return 'invalid';
  const didJudge = Boolean(before?.passedTests) && !judgedTests(run);
  return didJudge || (!run.passed && whyItFailed(run) !== 'tests') ? 'invalid' : 'caught';
}

/** Runs tests on the mutants of one change, each in a fresh checkout. */
export class MutantRunner {
  readonly #context: GateContext;
  readonly #claim: Claim;
  readonly #shipped: string;
  readonly #suite: Planned[];
  readonly #deadline: number;
  readonly #witnesses = new Map<string, Witness | undefined>();
  /** The tester's commands whose tests ship, and those whose tests do not. */
  readonly #own: { shipped: Command[]; unshipped: Command[] };

  private constructor(context: GateContext, claim: Claim, shipped: string, suite: Planned[], deadline: number) {
    this.#context = context;
    this.#claim = claim;
    this.#shipped = shipped;
    this.#suite = suite;
    this.#deadline = deadline;
    const tests = testsIn(claim.plan);
    const commands = tests ? [visibleTests(tests), heldOutTests(tests)] : [];
    const shipping = claim.theirs ? 0 : claim.unshipped?.length ? 1 : 2;
    this.#own = { shipped: commands.slice(0, shipping), unshipped: commands.slice(shipping) };
  }

  static async for(context: GateContext, claim: Claim, deadline = Infinity): Promise<MutantRunner> {
    const tree = claim.theirs ?? (await shippedTree(context, claim));
    const { planned } = await planChecks(context, { ...claim, tree }, (check) => check.isTest || isBuild(check));
    const suite = planned.slice(0, planned.findLastIndex(({ check }) => check.isTest) + 1);
    return new MutantRunner(context, claim, tree, suite, deadline);
  }

  get msLeft(): number {
    return this.#deadline - Date.now();
  }

  /** What the whole suite took on the base. */
  get suiteMs(): number {
    return this.#suite.reduce((sum, { before }) => sum + (before?.evidence.durationMs ?? 0), 0);
  }

  /** Only the tests that are likely to notice. */
  async quickly(mutant: Mutant): Promise<Outcome> {
    if (this.msLeft <= 0) return 'untried';
    const own = await this.#measured(this.#own.shipped, this.#shipped);
    const verdict = await this.#run(mutant, this.#shipped, own);
    if (verdict || this.suiteMs < QUICK_SUITE_MS) return verdict ?? 'unconfirmed';
    const files = await affectedTests(this.#context, this.#shipped, [mutant.path]);
    const run = await narrowCommand(this.#context, this.#shipped, files);
    const near = await this.#measured(run ? [{ label: 'affected tests', run }] : [], this.#shipped);
    const worthwhile = near.filter(({ milliseconds }) => milliseconds < this.suiteMs / 2);
    return (await this.#run(mutant, this.#shipped, worthwhile)) ?? 'unconfirmed';
  }

  /** For a mutant that `quickly` left unconfirmed. */
  async wholly(mutant: Mutant): Promise<Outcome> {
    const suite = this.#suite.map(({ check, before }) => ({
      command: commandOf(check),
      before,
      milliseconds: before?.evidence.durationMs ?? Infinity,
    }));
    const verdict = await this.#run(mutant, this.#shipped, suite);
    if (verdict) return verdict === 'untried' ? 'unconfirmed' : verdict;
    const { tree, baseline } = this.#claim;
    const unshipped = await this.#measured(this.#own.unshipped, tree);
    const last = await this.#run(mutant, tree, unshipped);
    if (last === 'caught') return 'held-out';
    const isWhole = !baseline.checks.some(({ isTest, evidence }) => isTest && evidence.timedOut);
    if (last && last !== 'untried') return last;
    return isWhole && !last && this.msLeft > 0 ? 'survived' : 'unconfirmed';
  }

  #seconds(milliseconds: number): number {
    return Math.min(limitAfter(this.#context, milliseconds, LEAST_SECONDS), Math.ceil(this.msLeft / 1000));
  }

  /** Leaves out a command that shows nothing without a mutant either. */
  async #measured(commands: Command[], tree: string): Promise<Witness[]> {
    for (const command of commands) {
      if (this.#witnesses.has(command.run) || this.msLeft <= 0) continue;
      const trees = await treesOf(this.#context, tree, this.#claim.plan);
      const run = await runAlone(this.#context, trees, { ...command, seconds: this.#seconds(Infinity) });
      const isOfUse = !run.timedOut && (run.passed || run.tests.some(({ outcome }) => outcome === 'passed'));
      const witness = { command, before: tallyOf(run), milliseconds: run.durationMs };
      this.#witnesses.set(command.run, isOfUse ? witness : undefined);
    }
    return commands.flatMap(({ run }) => this.#witnesses.get(run) ?? []);
  }

  async #run(mutant: Mutant, tree: string, witnesses: Witness[]): Promise<Outcome | undefined> {
    if (this.msLeft <= 0) return 'untried';
    if (witnesses.length === 0) return undefined;
    const context = this.#context;
    const { visible } = await treesOf(context, tree, this.#claim.plan);
    return inCheckout(context, { tree: await withMutant(context, tree, mutant), visible }, async (shell) => {
      for (const witness of witnesses) {
        if (this.msLeft <= 0) return 'untried';
        const run = await shell({ ...witness.command, seconds: this.#seconds(witness.milliseconds) });
        if (run.timedOut) return this.msLeft <= 0 ? 'untried' : 'hangs';
        const verdict = verdictOn(run, witness);
        if (verdict) return verdict;
      }
      return undefined;
    });
  }
}
