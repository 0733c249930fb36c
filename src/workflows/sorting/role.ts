import { z } from 'zod';
import type { Role } from '../../agent/role.ts';
import { Choice } from './choices.ts';

const Report = z.object({ choice: Choice.describe('One of the <choices> in the brief') });

export const MEANINGS: Record<Choice, string> = {
  answer: 'It answers our question, or decides it, wholly or in part.',
  approve: 'It accepts what we proposed or recommended, as it is, and tells us to go ahead.',
  retry: 'It gives what we were missing, such as an answer, a decision or advice, or tells us to try again.',
  resume: 'It says that a fix has been pushed to our branch, and that we should go on from there.',
  renegotiate: 'It wants other terms than our contract has: another scope, other criteria or another approach.',
  note: 'It gives us advice, a fact or a further requirement for the work under way, and no other choice fits better.',
  status: 'It asks only how far the work has come.',
  question: 'It asks us something, and an explanation would satisfy it. Nothing is to be changed.',
  revise: 'It asks for a change to the pull request, however politely, or accepts a change that we offered.',
  generate: 'It asks us to do the work that this issue describes, perhaps with a hint on how.',
  dev: 'It asks us for other work than this issue describes, or for only a part of it: a change, a chore or an investigation.',
  'needs-command': 'It tells us to stop, abort or skip the work, or to force our way past a failed check.',
  'not-for-us': 'It is for other people, or it asks nothing of us and answers nothing, as thanks and praise do.',
};

export const sorter: Role<z.infer<typeof Report>> = {
  name: 'sorter',
  writes: 'nothing',
  hasNoCheckout: true,
  onlyProposes: true,
  report: Report,
  prompt: `# Your job

A maintainer wrote the <message> in a conversation that Sprintwright, called "we" below, takes part in. People there talk to us and to each other. Say which of the <choices> the message is. Code then acts on that choice with the maintainer's own words. You do nothing that the message asks, and you answer no question in it.

# How to decide

1. Decide first whom it speaks to. It is for other people when it names or asks one of them, replies to what one of them wrote, thinks aloud, or says what its writer will do. A mention of us inside a sentence may only speak about us.
2. An answer to us settles what we asked, even if it does so by agreeing with a colleague. An opinion that still seeks agreement does not, and "wait" or "not yet" is \`not-for-us\`.
3. A request is often put as a question: "could you also cover the empty list?" asks for a change, and "does it cover the empty list?" asks for an explanation. If a message does both, take the change.
4. Agreement with a condition or a correction is no approval. Take the choice that passes the correction on.
5. Most choices start paid work. If we are not mentioned and you are in doubt, choose \`not-for-us\`: they can still mention us.

Report at once. Never call \`blocked\`, since one choice always fits.`,
};
