import { passed } from '../../../domain/verdict.ts';
import { ask } from '../../kit/asking.ts';
import { record } from '../../kit/loop.ts';
import { withDropped } from '../../kit/phase.ts';
import { route } from '../../sprint/route.ts';
import type { Chained } from '../../sprint/state.ts';
import { withChain } from '../../sprint/state.ts';
import { sprintPhase } from '../../sprint/work.ts';
import { interviewer } from '../roles/interviewer.ts';
import { type Research, researcher } from '../roles/researcher.ts';
import { chainOf } from '../state.ts';

const MAX_QUESTIONS = 8;

export const interview = sprintPhase(async (context, before) => {
  if (before.answered.length >= MAX_QUESTIONS) return { to: 'research', state: before };
  const result = await context.fork(interviewer, {
    task: 'Ask the next question, if one is needed.',
    withStory: 'alone',
  });
  const { summary, question, recommended } = result.report;
  const step = route(context, withDropped(before, result), 'interview', passed(summary));
  return question ? ask(step.state, { text: question, recommended, back: 'interview' }) : step;
});

function whyNotTheseSources({ sources }: Research, files: readonly string[]): string | undefined {
  const isThere = (source: string): boolean => {
    const path = source.replace(/^(\/workspace\/|\.\/)|:\d[\d,–-]*$|\/$/g, '');
    // Installed packages are in the checkout, but not in git.
    const isInstalled = /(^|\/)(node_modules|\.venv|vendor)\//.test(path);
    return (
      /^https?:\/\//.test(path) || isInstalled || files.some((file) => file === path || file.startsWith(`${path}/`))
    );
  };
  const missing = sources.filter((source) => !isThere(source));
  if (missing.length === 0) return undefined;
  return `These sources are not in the repository: ${missing.join(', ')}. Give only a path, \`path:line\` or a web address for each.`;
}

const SUBJECTS = { feature: 'this feature', bugfix: 'the fix of this bug', refactor: 'this refactoring' };

export const research = sprintPhase(async (context, before: Chained) => {
  const { fork, repository } = context;
  const chain = chainOf(before) ?? 'feature';
  const files = await repository.listFiles(before.base.commit);
  const result = await fork(researcher, {
    task: `Read the ground for ${SUBJECTS[chain]}.`,
    withStory: 'alone',
    objection: (report) => whyNotTheseSources(report, files),
  });
  const { report } = result;
  const sprint = withChain(withDropped(before, result), { research: report });
  if (!report.too_vague || chain !== 'feature' || sprint.chain.isInterviewed)
    return route(context, sprint, 'research', passed(report.summary));
  const { work: state } = record(sprint, 'research', passed('The request is too vague to plan.'));
  return { to: 'interview', state: withChain(state, { isInterviewed: true }) };
});
