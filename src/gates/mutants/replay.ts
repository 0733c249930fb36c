import type { Claim } from '../proof/claim.ts';
import type { GateResult, JudgedMutant } from '../proof/results.ts';
import type { GateContext } from '../runtime/context.ts';
import { runGate, Unmet } from '../runtime/run-gate.ts';
import { code, codes, counted } from '../runtime/words.ts';
import { placeOf } from './candidates.ts';
import { MutantRunner, type Outcome } from './runner.ts';
import { MOST_MUTANTS } from './search.ts';

const WORDS: Partial<Record<Outcome, string>> = {
  caught: 'is caught',
  'held-out': 'is caught only by the held-out tests',
  survived: 'survives',
};

export function replayMutants(context: GateContext, claim: Claim, recorded: JudgedMutant[]): Promise<GateResult> {
  return runGate(context, 'mutants', async (gate) => {
    if (recorded.length > MOST_MUTANTS)
      throw new Unmet('The record has too many mutants. Sprintwright did not write it.');
    const runner = await MutantRunner.for(context, claim);
    const outcomeOf = async (mutant: JudgedMutant): Promise<Outcome> => {
      const first = await runner.quickly(mutant);
      return first === 'unconfirmed' ? runner.wholly(mutant) : first;
    };
    const unjudged: string[] = [];
    for (const mutant of recorded) {
      // A flaky test can catch any mutant once.
      if ((await outcomeOf(mutant)) === mutant.outcome) continue;
      const outcome = await outcomeOf(mutant);
      if (!WORDS[outcome]) unjudged.push(placeOf(mutant));
      else if (outcome !== mutant.outcome) {
        throw new Unmet(
          `The record says that a mutant of ${code(placeOf(mutant))} ${WORDS[mutant.outcome]}, and here it ${WORDS[outcome]}.`,
        );
      }
    }
    if (unjudged.length > 0) gate.doubt(`These mutants hang or do not build here: ${codes(unjudged)}.`);
    const summary = `${recorded.length - unjudged.length} of ${counted(recorded.length, 'mutant')} did what the record says.`;
    return unjudged.length < recorded.length ? summary : gate.withoutTick(summary);
  });
}
