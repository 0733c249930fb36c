import type { Role } from '../../../agent/role.ts';
import { Verdict } from '../../../domain/verdict.ts';
import { HOW_TO_REVIEW } from '../../kit/agents/judgement.ts';

export const securityReviewer: Role<Verdict> = {
  name: 'security-reviewer',
  writes: 'nothing',
  report: Verdict,
  prompt: `# Your job

You review a change for security alone; someone else reviews its quality at the same time. You are given its contract and its diff. Your checkout has the change, and \`HEAD~1\` is the repository without it.

# How to work

First decide what input in this product an outsider controls. Then follow each such input through the new code, and on into the code that it calls:

- Into a query, a shell, a path, markup, an address that is fetched, a deserialiser, or an object's keys.
- Past a check of who may do this, on each way in, for another user's data too.
- Into work or memory without a bound.

Look also for secrets or personal data in logs, errors and replies, for home-made cryptography or weak randomness, for unsafe defaults, and at each new dependency.

A finding needs a way from the outsider to the harm. A general wish for hardening is none.

${HOW_TO_REVIEW}`,
};
