import { z } from 'zod';
import { groupBy } from '../../domain/group-by.ts';
import { redact } from '../../domain/secrets.ts';
import type { Claim } from '../proof/claim.ts';
import { Hunk, JudgedMutant, type Mutant } from '../proof/results.ts';
import type { GateContext } from '../runtime/context.ts';
import { codes, counted } from '../runtime/words.ts';
import { candidatesIn, placeOf } from './candidates.ts';
import { MutantRunner, type Outcome } from './runner.ts';

/** Keeps the record small, and its replay short. */
export const MOST_MUTANTS = 150;

export const Mutation = z.object({
  /** The lines with a mutant that survives the whole suite, the riskiest first. */
  hunks: z.array(Hunk),
  notProved: z.array(z.string()),
  /** What a replay runs again. Older runs lack these two. */
  mutants: z.array(JudgedMutant).optional(),
  summary: z.string().optional(),
});
export type Mutation = z.infer<typeof Mutation>;

/** One survivor is enough for a line, so the mutants that it made needless are left out. */
async function search(runner: MutantRunner, candidates: Mutant[]): Promise<Map<Mutant, Outcome>> {
  const outcomes = new Map<Mutant, Outcome>();
  const marked = new Set<string>();
  const waiting: Mutant[] = [];
  const confirm = async (): Promise<void> => {
    for (const mutant of waiting.splice(0)) {
      const outcome = marked.has(placeOf(mutant)) ? undefined : await runner.wholly(mutant);
      if (outcome) outcomes.set(mutant, outcome);
      if (outcome === 'survived') marked.add(placeOf(mutant));
    }
  };
  for (const [index, mutant] of candidates.entries()) {
    // The whole suite is slow, so it waits while there would still be twice the time for it.
    const isDue = 2 * (waiting.length + 1) * runner.suiteMs > runner.msLeft;
    if (isDue || waiting.some((other) => placeOf(other) === placeOf(mutant))) await confirm();
    if (marked.has(placeOf(mutant))) continue;
    const outcome = index < MOST_MUTANTS ? await runner.quickly(mutant) : 'untried';
    if (outcome === 'unconfirmed') waiting.push(mutant);
    else outcomes.set(mutant, outcome);
  }
  await confirm();
  return outcomes;
}

function doubtsOf(outcomes: Map<Mutant, Outcome>, { config }: GateContext, { theirs }: Claim): string[] {
  const byPlace = [...groupBy([...outcomes], ([mutant]) => placeOf(mutant))].map(([place, tried]) => ({
    place,
    isFile: tried[0]?.[0].startLine === 0,
    got: tried.map(([, outcome]) => outcome),
  }));
  const unmarked = byPlace.filter(({ got }) => !got.includes('survived'));
  const some = (wanted: Outcome): typeof byPlace => unmarked.filter(({ got }) => got.includes(wanted));
  const say = (places: typeof byPlace, sentence: (list: string) => string): string[] =>
    places.length > 0 ? [sentence(codes(places.map(({ place }) => place)))] : [];
  const untried = [...outcomes.values()].filter((outcome) => outcome === 'untried').length;
  const ours = theirs ? 'the tests that were written for this proof' : 'the held-out tests';
  return [
    ...say(
      byPlace.filter(({ isFile, got }) => isFile && got.includes('survived')),
      (list) => `No test fails when the change to these files is undone: ${list}.`,
    ),
    ...say(some('held-out'), (list) => `Only ${ours}, which do not ship, fail on a mutant of ${list}.`),
    ...say(
      some('unconfirmed'),
      (list) => `No test that there was time for fails on a mutant of ${list}. The whole suite was not run on it.`,
    ),
    ...say(
      unmarked.filter(({ got }) => got.every((outcome) => outcome === 'invalid' || outcome === 'hangs')),
      (list) => `No mutant of ${list} could be judged: each hangs, or does not build or load.`,
    ),
    ...say(
      some('untried'),
      (list) =>
        `The search did not reach ${counted(untried, 'mutant')}, of ${list}. It stops after ${MOST_MUTANTS}, or \`proof.hunkMinutes\`, which is ${config.proof.hunkMinutes}.`,
    ),
  ];
}

const WORDS: Partial<Record<Outcome, string>> = {
  caught: 'caught',
  'held-out': 'caught only by tests that do not ship',
  survived: 'survived',
  unconfirmed: 'not settled',
  invalid: 'did not build or load',
  hangs: 'hung',
};

function summaryOf(outcomes: Outcome[]): string | undefined {
  const parts = Object.entries(WORDS).flatMap(([wanted, words]) => {
    const { length } = outcomes.filter((outcome) => outcome === wanted);
    return length > 0 ? `${length} ${words}` : [];
  });
  return parts.length > 0
    ? `Mutants, which are small faults put into the changed lines: ${parts.join(', ')}.`
    : undefined;
}

/** Puts small faults into the changed lines, one at a time, and finds those that no test notices. */
export async function findSurvivors(context: GateContext, claim: Claim): Promise<Mutation> {
  const deadline = Date.now() + context.config.proof.hunkMinutes * 60_000;
  const candidates = context.config.proof.hunkMinutes > 0 ? await candidatesIn(context, claim.tree) : [];
  if (candidates.length === 0) return { hunks: [], notProved: [] };
  context.onStep?.('Running the tests on mutants of the changed lines');
  const outcomes = await search(await MutantRunner.for(context, claim, deadline), candidates);
  const mutants: JudgedMutant[] = [];
  for (const mutant of candidates) {
    const judged = JudgedMutant.safeParse({ ...mutant, outcome: outcomes.get(mutant) }).data;
    // `secretsAllowedIn` may allow a dummy credential in the code, but not in the record.
    if (judged && (await redact(JSON.stringify(judged))) === JSON.stringify(judged)) mutants.push(judged);
  }
  return {
    hunks: mutants.flatMap((mutant) =>
      mutant.outcome === 'survived' && mutant.startLine > 0 ? Hunk.parse(mutant) : [],
    ),
    notProved: doubtsOf(outcomes, context, claim),
    mutants,
    summary: summaryOf([...outcomes.values()]),
  };
}
