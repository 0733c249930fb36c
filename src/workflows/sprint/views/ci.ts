import type { Cause } from '../../../domain/ci-failures.ts';
import { CONFIG_PATH } from '../../../domain/config/config.ts';
import { cut } from '../../../domain/text/text.ts';
import { bullets, code } from '../../../markdown/markdown.ts';
import { blocks } from '../../kit/views/parts.ts';

const MAX_NAMES = 30;
const OVERRULE = 'If this change is at fault after all, write `/revise` and say what to mend.';

const WORDS: Record<Cause, { why: string; cure: string }> = {
  title: {
    why: 'A check refuses the title, and its message names no rule that we can meet.',
    cure: 'Edit the title. Yours is kept.',
  },
  commits: {
    why: 'A check refuses a commit message, and we never rewrite commits.',
    cure: 'Merge by squashing, if that check is not required. Or reword the commits and force-push: the gates then run on your head.',
  },
  cla: {
    why: 'A check wants a Contributor License Agreement, which no change to the code can give.',
    cure: 'Add this App’s account to that check’s list of allowed bots.',
  },
  dco: {
    why: 'A check wants a sign-off on each commit, and we never rewrite commits.',
    cure: `Run \`git rebase --signoff\` on the branch and force-push. For later commits, set \`pullRequest.signOff: true\` in ${code(CONFIG_PATH)}.`,
  },
  labels: {
    why: 'A check is about the pull request’s labels or state, and not about its code.',
    cure: `Set what it asks for. \`pullRequest.labels\` in ${code(CONFIG_PATH)} labels later pull requests.`,
  },
  approval: { why: 'A check waits for a person’s approval.', cure: 'Review the pull request.' },
  secrets: {
    why: 'A job lacks a secret or a permission.',
    cure: `Give it that in the repository’s settings, and run it again. ${OVERRULE}`,
  },
  runner: { why: 'A job lost its runner, or never got one.', cure: 'Run it again.' },
  action: { why: 'A check asks for a person’s action.', cure: 'Its “Details” link says which.' },
  base: {
    why: 'A check fails on the base branch too.',
    cure: `Mend it there, and update this branch. ${OVERRULE}`,
  },
  silent: {
    why: 'A check failed, and GitHub has no log or annotation that says why.',
    cure: 'Run it again, or paste its output after `/revise`.',
  },
};

/** `suggested` is our wording of a title that a person has changed. */
export function unrepairedComment(cause: Cause, names: string[], suggested?: string): string {
  const { why, cure } =
    cause === 'title' && suggested
      ? {
          why: 'A check refuses the title. A person wrote it, so we leave it.',
          cure: `Ours would be ${code(suggested)}.`,
        }
      : WORDS[cause];
  const more = names.length > MAX_NAMES ? [`and ${names.length - MAX_NAMES} more`] : [];
  const listed = names.slice(0, MAX_NAMES).map((name) => code(cut(name, 200)));
  return blocks(`**Not repaired.** ${why}`, bullets([...listed, ...more]), cure);
}

export const titleMendedComment = (name: string, title: string): string =>
  `${code(cut(name, 200))} failed on our wording, so the title is now ${code(title)}. If that check does not run again by itself, re-run it.`;
