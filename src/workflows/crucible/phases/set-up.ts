import { ifReadable, Problem } from '../../../domain/problem.ts';
import { redact } from '../../../domain/secrets.ts';
import type { Step } from '../../../engine/workflow.ts';
import { prose } from '../../../markdown/markdown.ts';
import { section } from '../../kit/agents/describe.ts';
import { ask } from '../../kit/asking.ts';
import { type WorkContext, working } from '../../kit/phase.ts';
import { requireRoomFor } from '../../kit/shipping/own-files.ts';
import type { With } from '../../kit/state/work.ts';
import { isOfType, MAX_MEMORY_CHARS, MEMORY_PATH, readMemory } from '../files/memory.ts';
import { readSetup, SETUP_PATH, writeSetup } from '../files/setup.ts';
import { folded, type Language, languageIn } from '../files/wording.ts';
import { isMerged, keep, keptFor } from '../memory.ts';
import { Parameters } from '../parameters.ts';
import { cruciblePlanner, type ProposedSetup } from '../roles/planner.ts';
import type { Crucible } from '../state.ts';

/** The approved set-up, unless it has been merged: from then on people edit it in the file. */
async function approvedText(
  context: WorkContext,
  crucible: Crucible,
  file: string | undefined,
): Promise<string | undefined> {
  const { setup } = await keptFor(context, crucible);
  if (!setup || file === undefined || !(await isMerged(context, setup.tickets))) return setup?.text;
  return isOfType(readSetup(file), readSetup(setup.text).type) ? undefined : setup.text;
}

async function openRun(context: WorkContext, before: Crucible): Promise<Step<Crucible, 'attempt'>> {
  const file = await context.repository.readText(before.base.commit, SETUP_PATH);
  const setupText = await approvedText(context, before, file);
  const text = setupText ?? file;
  if (text === undefined) {
    throw new Problem(
      `No set-up has been approved here, and \`${before.base.branch}\` has no \`${SETUP_PATH}\`. Begin with \`/crucible setup\` and your task.`,
    );
  }
  const setup = readSetup(text);
  const memory = await context.repository.readText(before.base.commit, MEMORY_PATH);
  const { warnings } = readMemory(memory ?? '', MAX_MEMORY_CHARS);
  const { memory: kept } = await keptFor(context, before);
  const learned = kept && !(await isMerged(context, [kept.ticket])) ? kept.learned : [];
  const language = languageIn(text) ?? 'en';
  const state = { ...before, setup, setupText, learned, language, warnings: [...before.warnings, ...warnings] };
  return { to: 'attempt', state };
}

function openSetup(crucible: Crucible): Step<Crucible, 'set-up'> {
  if (crucible.request.text || crucible.story.body.trim()) return { to: 'set-up', state: crucible };
  throw new Problem('The request is empty. Say what to make, as in `/crucible setup release notes for version 3`.');
}

/** A file that cannot be read ends the run, since its cure is a commit that this run's base would lack. */
export const open = working(
  async (context, before: Crucible) => {
    try {
      await requireRoomFor(context.repository, before.base.commit, [SETUP_PATH, MEMORY_PATH]);
      return before.request.action === 'setup' ? openSetup(before) : await openRun(context, before);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      return { to: 'ended', state: { ...before, outcome: 'failed', report: prose(error.message) } };
    }
  },
  { isLightweight: true },
);

function textOf(proposed: ProposedSetup, found: Language | undefined): string {
  const { task, task_type: type, checklist, floor, mean, max_iterations: maxIterations } = proposed;
  const language = found ?? (/\p{sc=Hiragana}/u.test(task) ? 'ja' : 'en');
  return writeSetup({ task, type, checklist, ...Parameters.parse({ floor, mean, maxIterations }) }, language);
}

/** The file is what a run reads, so it must say all that was proposed. */
function whyUnfit(proposed: ProposedSetup): string | undefined {
  const read = ifReadable(() => readSetup(textOf(proposed, 'en')));
  const said = (...parts: string[]): string => parts.map(folded).join();
  const { task, task_type: type, checklist } = proposed;
  if (read && said(read.task, read.type, ...read.checklist) === said(task, type, ...checklist)) return undefined;
  return 'This would not read back from a Markdown file. Use no headings, HTML or unclosed fences, and put tags in backticks.';
}

export const setUp = working(async (context, crucible: Crucible) => {
  const files = await context.repository.readTexts(crucible.base.commit, [SETUP_PATH, MEMORY_PATH]);
  const [file, memory = ''] = [files.get(SETUP_PATH), files.get(MEMORY_PATH)];
  const kept = await keptFor(context, crucible);
  const filed = [
    ...(ifReadable(() => readMemory(memory, MAX_MEMORY_CHARS).sections) ?? []),
    ...(kept.memory?.learned ?? []),
  ];
  const { report } = await context.fork(cruciblePlanner, {
    task: 'Propose the task, its type and its checklist.',
    withStory: 'alone',
    sections: [
      section('known_task_types', [...new Set(filed.map(({ type }) => type))].join('\n')),
      section('present_setup', kept.setup?.text ?? file),
    ],
    objection: whyUnfit,
  });
  const setupText = await redact(textOf(report, languageIn(file, memory)));
  const replaces = [...(file === undefined ? [] : ['file' as const]), ...(kept.setup ? ['approved' as const] : [])];
  return ask(
    { ...crucible, setup: readSetup(setupText), setupText, setupNotes: report.notes, replaces },
    { text: setupText, recommended: 'Approved.', back: 'set-up', approved: 'keep-set-up' },
  );
});

export const keepSetUp = working(
  async (context, crucible: With<Crucible, 'setupText'>) => {
    await keep(context, crucible, () => ({ setup: { text: crucible.setupText, tickets: [] } }));
    const place = context.host.forge ? 'here' : 'with the same Story file';
    const report = `The set-up is approved. \`/crucible run\` ${place} starts the work, and commits the set-up as \`${SETUP_PATH}\` with it.`;
    return { to: 'ended', state: { ...crucible, outcome: 'answered', report } };
  },
  { isLightweight: true },
);
