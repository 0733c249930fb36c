import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import { filled } from '../../../domain/text/filled.ts';
import type { TestPlan } from '../../../gates/proof/results.ts';
import { Replies } from '../../kit/agents/judgement.ts';
import { NewCriteria } from '../revision/criteria.ts';

const path = filled.transform((given) => given.replace(/^(\/workspace\/|\.\/)/, ''));
const criterion = z
  .union([filled, z.int()])
  .describe('AC-1, AC-2…')
  .transform((given) => String(given).replace(/^(?:AC-?)?(\d+)$/i, 'AC-$1'));

export const TestFields = z.object({
  command: filled.describe('Runs the visible tests that you wrote, from the repository’s root'),
  held_out: z.object({
    paths: z.array(path).min(1).describe('The new files that hold the held-out tests'),
    command: filled.describe('Runs the held-out tests'),
  }),
  canaries: z
    .array(
      z.object({
        criterion,
        path: path.describe('A held-out file'),
        old: z.string().min(1).describe('Text that occurs exactly once in it and holds an expected value'),
        new: z.string().describe('The same text with a wrong expected value'),
      }),
    )
    .min(1),
  no_canary: z
    .array(z.object({ criterion, reason: filled }))
    .optional()
    .describe('Criteria that a test cannot show'),
});
export type TestFields = z.infer<typeof TestFields>;

/** A held-out folder stands for the tester's files in it. */
function filesOf(given: string, paths: string[]): string[] {
  const inside = paths.filter((file) => file.startsWith(given.replace(/\/*$/, '/')));
  return inside.length > 0 ? inside : [given];
}

export const planFrom = (fields: TestFields, paths: string[]): TestPlan => ({
  kind: 'tests',
  command: fields.command,
  paths,
  heldOut: { ...fields.held_out, paths: [...new Set(fields.held_out.paths.flatMap((given) => filesOf(given, paths)))] },
  canaries: fields.canaries,
  uncovered: fields.no_canary ?? [],
});

export type TesterReport = { summary: string; newCriteria?: NewCriteria; replies?: Replies | undefined } & (
  | { tests: TestFields }
  | { noTests: string }
);

const Report = TestFields.partial()
  .extend({
    summary: filled.optional().describe('What the tests cover, and anything else that you noticed, in a few sentences'),
    new_criteria: NewCriteria,
    replies: Replies.optional().describe(
      'Only for review comments, by number, for which you changed a visible test: what you did',
    ),
    no_tests: z
      .union([filled, z.object({ reason: filled }), z.boolean()])
      .nullish()
      .describe('Why no test can show this change. Give it in place of the commands and canaries'),
  })
  .describe('Give summary, command, held_out and canaries, or else no_tests')
  .transform(({ no_tests: none, new_criteria: newCriteria, replies, ...report }, context): TesterReport => {
    const reason = none === true ? report.summary : none instanceof Object ? none.reason : none;
    if (reason) return { summary: report.summary ?? reason, noTests: reason, newCriteria, replies };
    const { data, error } = TestFields.extend({ summary: filled }).safeParse(report);
    for (const { path, message } of error?.issues ?? []) context.addIssue({ code: 'custom', path, message });
    return data ? { summary: data.summary, tests: data, newCriteria, replies } : z.NEVER;
  });

export const HOW_TO_TEST = `# What to write

1. **Visible tests**, which the implementer will see, and the only ones that the repository keeps. Put them where a maintainer would, in its style and with its runner, so that its own test command picks them up. Where a file already holds the tests of the module that changes, add to that file; start a new one only where the repository's own habit calls for it, and name it as its neighbours are named. Cover each criterion, with the edge cases and bad input that it or the Story names, through the public interface. Keep them in proportion: one short test for each behaviour, a table for its cases, and in all no more lines than the code is likely to have.
2. **Held-out tests**, which the implementer never sees: one short case for each criterion, with other values, so that answers hard-coded to the visible tests fail. Code refuses a set that only repeats visible cases under other names; where the behaviour takes no input, check it in another way. A file that was once visible cannot be held out later. They go in small new files of their own, beside the visible ones so that the repository's test command also picks them up, and which nothing visible imports or names, \`command\` included. List their snapshots and fixtures under \`held_out.paths\` too. Code moves them into the proof, so they guard nothing after the merge: leave no case to them alone, and change no other file for their sake. They may demand nothing that the contract does not.
3. **Canaries**, one for each criterion that tests can show, each on an expected value of its own, in a test of that criterion. A value that two criteria share counts for neither. A canary is a small edit to a held-out file that makes one *expected value* wrong: \`old\` occurs exactly once in the file, and \`new\` replaces it. Once the code is right, the edited test must still load and run, and fail on that value. This shows that the tests really run and really compare. Give criteria that no test can show under \`no_canary\`, with the reason; write no test for docs or a changelog. A criterion that only says how existing tests change goes there too. One that tests show in part gets a canary for that part.

# What code will check

Both of your commands must fail on the repository as it is, because the behaviour is missing; single tests of what must not change may pass. Failing to import or compile what does not exist yet counts. A missing runner, "no tests found" and a time-out do not. For type \`refactor\` or \`test\` they must pass instead, before and after. Run both and read the output before you report. Keep each command narrow and quick, with no watch mode, and with no coverage threshold that a partial run would miss.

The repository's <checks> will run on your visible files too, and the implementer cannot mend them, so where they format or lint tests, run that on what you wrote. Work out each expected value from the contract with care: a wrong one sends an honest implementer in circles. Tests must be deterministic and need no network. Change an existing test only where the contract changes that behaviour. If the repository has no test runner, add the manifest and the plainest one for its language.`;

export const tester: Role<TesterReport> = {
  name: 'tester',
  writes: 'tests',
  report: Report,
  prompt: `# Your job

You write the tests for a contract before its code exists. Someone else will implement it, and your tests are how code will know that they did, even if they try a shortcut. Start from any <notes>, and read only what the tests need. Do not build the change to try your tests, and leave not even a stub: a test that proves wrong is mended later.

A criterion is an \`exec\`, a command that code runs by itself, or an \`assert\`, a statement. Test the behaviour behind both kinds through the test runner. Where a criterion leaves a small case open, leave it untested.

${HOW_TO_TEST}

Report \`no_tests\` only where the task offers it, or where no test can show the change and either the risk is \`doc\`, \`rename\` or \`config\` or the contract has no \`exec\` criterion. Where <notes> disagree, the contract comes first, then the later remark. Call \`blocked\` if the contract contradicts itself or leaves open something that a test must fix.`,
};
