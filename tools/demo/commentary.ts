import type { Comment, Issue } from '../../test/support/github/issue.ts';
import type { ModelRequest } from '../../test/support/model/request.ts';
import type { Forks } from '../../test/support/model/script.ts';
import { HARD_CODED } from './script.ts';
import { box, linesOf, say } from './terminal.ts';

/** Gives a function that shows the comments which are new, and of an edited one the lines which are. */
export function followComments(issue: Issue): () => void {
  const shown = new Map<Comment, string[]>();
  return () => {
    for (const comment of issue.comments) {
      const [before, now] = [shown.get(comment), linesOf(comment.body)];
      const words = (line: string): string => line.replace(/\s+/g, ' ');
      const changed = now.slice(1).filter((line) => !before?.map(words).includes(words(line)));
      shown.set(comment, now);
      if (!before) box(`${comment.author} commented`, now);
      else if (changed.length > 0) box(`${comment.author} edited “${now[0]}”`, changed);
    }
  };
}

const FIRST_ROUND: Record<string, string> = {
  planner: 'tries the program, and proposes a contract.',
  'contract-reviewer': 'judges the contract.',
  tester: 'writes visible tests, and held-out tests with other values.',
  implementer: `sees only the visible tests, and hard-codes their answers:\n\n${HARD_CODED}`,
  'test-diagnostician': 'says what is wrong, without giving the held-out values away.',
  'acceptance-tester': 'uses the change as its user would.',
};

/** Quotes the gates' real output, which the App hands to the diagnostician. */
function sayCaught({ brief }: ModelRequest): void {
  const [failure] = brief.match(/(?<=^\s*(?:not ok \d+ - |✖ ))reads \w+/m) ?? [];
  if (failure) say(`✗ Caught: the visible tests pass, but the held-out test “${failure}” fails.\n`, 'red');
}

/** The same script, with a line on the terminal as each fork begins. */
export function narrated(forks: Forks): Forks {
  const rounds = Object.entries(forks).map(([role, ofRole]) => [
    role,
    [ofRole].flat().map((fork, round) => (request: ModelRequest) => {
      if (request.turn > 0) return fork(request);
      if (role === 'test-diagnostician') sayCaught(request);
      say(
        `▸ The ${role} (scripted) ${round === 0 ? FIRST_ROUND[role] : 'tries again, and parses the entry.'}`,
        'yellow',
      );
      return fork(request);
    }),
  ]);
  return Object.fromEntries(rounds);
}
