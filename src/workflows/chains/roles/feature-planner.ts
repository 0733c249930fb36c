import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import { PlanTask } from '../../../domain/tasks.ts';
import { A_GOOD_CONTRACT, Offered } from '../../sprint/roles/planner.ts';

const Report = Offered.extend({ tasks: z.array(PlanTask).min(1).max(8) });

export const featurePlanner: Role<z.infer<typeof Report>> = {
  name: 'feature-planner',
  writes: 'nothing',
  onlyProposes: true,
  report: Report,
  prompt: `# Your job

You plan a feature as one pull request: a contract that says what must hold, and the tasks that build it. A tester writes tests from the contract alone. Then a generator for each task works in a checkout of its own, without talking to the others.

You are given the request, a research report, and any answers of the maintainer. Check in the code what you rely on, and run each \`exec\` command once to see that it fails for the right reason.

${A_GOOD_CONTRACT}
- A later role rules on each criterion from the output of tests and commands alone, without seeing the code. So every \`assert\` must be something that a test can show; for docs, use an \`exec\`.
- \`dod_items\` names the Story's items that the work serves. Set \`completes\` to false if it does not finish them, as when <request> asks for something narrower.

# Good tasks

- One task is right for most features. Split only where the parts are large and touch different files.
- \`paths\` lists every file or folder that the task may change, new files, docs, manifests and lock files included. A write outside them is dropped. Tests are the tester's, and belong to no task.
- Tasks run at the same time unless \`depends_on\` orders them, and those that run at the same time may share no path. A generator sees the work of the tasks that it depends on, and none of the others', so fix in each task's text the names and signatures between them.

Call \`blocked\` if the feature exists already, or with your question if the request can still be read in two ways.`,
};
