import { Problem } from '../../../domain/problem.ts';
import { passed } from '../../../domain/verdict.ts';
import { scanSecrets } from '../../../gates/secrets.ts';
import { modelFor } from '../../kit/agents/fork-role.ts';
import { section } from '../../kit/agents/section.ts';
import { escalate, record } from '../../kit/loop.ts';
import { type WorkContext, withChanges, workContext, working } from '../../kit/phase.ts';
import { treeOf } from '../../kit/state/work.ts';
import { numbered } from '../files/setup.ts';
import { lessonsOf, lessonsSection } from '../memory.ts';
import { crucibleGenerator } from '../roles/generator.ts';
import type { Crucible, Running } from '../state.ts';

/** What every role of an iteration is told. The pass marks are not among it. */
export function assignmentOf(crucible: Running): string[] {
  const { task, type, checklist } = crucible.setup;
  return [section('assignment', `Task type: ${type}\n\n${task}`), section('checklist', numbered(checklist))];
}

/** The work and its memory each have a language of their own, whatever the is. */
export const writingIn = (language: string, context: WorkContext, crucible: Crucible): WorkContext =>
  workContext(context, { ...crucible, config: { ...crucible.config, language } });

export const attempt = working(async (context, before: Running) => {
  const lessons = await lessonsOf(context, before);
  const language = 'the language that the assignment asks for, or else is written in';
  const forked = await writingIn(language, context, before).fork(crucibleGenerator, {
    task: `Make the work that the assignment describes. This is iteration ${before.attempts.length + 1}.`,
    withStory: 'alone',
    sections: [...assignmentOf(before), lessonsSection(lessons, before.attempts.at(-1)?.lesson)],
  });
  const crucible = await withChanges(context, before, forked);
  if ((await context.repository.changes(crucible.base.commit, treeOf(crucible))).length === 0) {
    const dropped = forked.dropped.slice(0, 5).map(({ path, reason }) => ` \`${path}\` was dropped: ${reason}`);
    throw new Problem(
      `The crucible-generator left no file to score.${dropped.join('')} Retry, and say which file it should write.`,
    );
  }
  // Found at the push, it would be in an attempt that no role can change any more.
  const secrets = await scanSecrets(context.gateContext, treeOf(crucible));
  if (!secrets.passed) {
    const asked = [...crucible.asked, { phase: 'attempt', text: secrets.summary }];
    return escalate({ ...crucible, asked }, { kind: 'secrets', phase: 'attempt', reason: secrets.summary });
  }
  const { work } = record(crucible, 'attempt', passed(forked.report.summary));
  const made = { ...forked.report, leader: lessons[0] };
  return { to: 'score', state: { ...work, made, model: modelFor(context, work.config, crucibleGenerator) } };
});
