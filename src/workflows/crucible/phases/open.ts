import { Problem } from '../../../domain/problem.ts';
import type { Step } from '../../../engine/workflow.ts';
import { prose } from '../../../markdown/markdown.ts';
import { type WorkContext, working } from '../../kit/phase.ts';
import { requireRoomFor } from '../../kit/shipping/own-files.ts';
import { isOfType, MAX_MEMORY_CHARS, MEMORY_PATH, readMemory } from '../files/memory.ts';
import { readSetup, SETUP_PATH } from '../files/setup.ts';
import { languageIn } from '../files/wording.ts';
import { isMerged, keptFor } from '../kept.ts';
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
  const { warnings } = readMemory(
    (await context.repository.readText(before.base.commit, MEMORY_PATH)) ?? '',
    MAX_MEMORY_CHARS,
  );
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
