import { cut } from '../../domain/text/text.ts';
import type { Activity, Run } from '../../engine/run.ts';
import { workflowOf } from '../../workflows/all.ts';
import { Dev } from '../../workflows/dev/state.ts';
import { duration } from '../../workflows/kit/views/parts.ts';

const Named = Dev.pick({ dev: true });

/** Room for the time. A line that wraps cannot be drawn over. */
const TIME_COLUMNS = 17;
/** In a log, a shorter step's time is not worth a line. */
const SLOW_STEP_MS = 5000;

function prefixOf({ state }: Run): string {
  const workstream = Named.parse(state).dev.name?.replace(/\p{C}/gu, '');
  return workstream ? `[${workstream}] ` : '';
}

interface Progress {
  onPhase(run: Run): void;
  onActivity(run: Run, activity: Activity): void;
  stop(): void;
}

/** A line for each phase and each of its steps on stderr. On a terminal, the latest one shows its time as it passes. */
export function progressLines(): Progress {
  const { stderr } = process;
  let finish = (): void => {};

  function drawLive(line: string, began: number): () => void {
    const draw = (): boolean => {
      const fitted = cut(line, (stderr.columns || 80) - TIME_COLUMNS);
      return stderr.write(`\r\x1b[K${fitted} (${duration(Date.now() - began)})`);
    };
    const timer = setInterval(draw, 1000);
    draw();
    return () => {
      clearInterval(timer);
      stderr.write('\n');
    };
  }

  function log(line: string, began: number, isStep: boolean): () => void {
    stderr.write(`${line}\n`);
    return () => {
      const ms = Date.now() - began;
      if (isStep && ms >= SLOW_STEP_MS) stderr.write(`${line} took ${duration(ms)}\n`);
    };
  }

  function show(line: string, began: number, isStep: boolean): void {
    finish();
    finish = stderr.isTTY ? drawLive(line, began) : log(line, began, isStep);
  }

  const visits = new Map<string, number>();
  return {
    onPhase(run) {
      visits.set(run.id, run.visit);
      const actor = workflowOf(run).actorOf(run.state, run.phase);
      show(`${prefixOf(run)}${run.phase}${actor ? `: ${actor}` : ''}`, Date.now(), false);
    },
    onActivity(run, { text, since }) {
      // It may be told just after its phase has ended.
      if (visits.get(run.id) === run.visit) show(`  ${prefixOf(run)}${text}`, since, true);
    },
    stop() {
      finish();
      finish = () => {};
      visits.clear();
    },
  };
}
