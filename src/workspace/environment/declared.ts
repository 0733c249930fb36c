import type { Service, SetupStep, Tool } from '../ports.ts';
import type { DetectedCheck } from './stacks/stack.ts';

export interface DeclaredCheck extends DetectedCheck {
  /** A word or two that tell it from others of its kind: the script, the program or the job. */
  hint: string;
  /** Globs: it runs only when a matching file changed. */
  paths?: string[];
}

/** What the repository's own files say about how it is built and checked. */
export interface Declared {
  /** Where a name comes twice, the first counts. */
  tools: Tool[];
  /** What the checks need beyond the stack's own setup, which runs first. A step here may fail. */
  setup: SetupStep[];
  services: Service[];
  /** In the order in which they must run. */
  checks: DeclaredCheck[];
  /** Commands that mend, from the root, what a `format` check refuses. */
  format: string[];
  /** What its CI runs and we do not: a sentence each, with the reason. */
  notRun: string[];
  /** Every install of its Node packages has `--ignore-scripts`. A `prepare` script may run the whole suite. */
  ignoresScripts?: boolean;
}

export const joinDeclared = (...parts: Partial<Declared>[]): Declared => ({
  tools: parts.flatMap(({ tools = [] }) => tools),
  setup: parts.flatMap(({ setup = [] }) => setup),
  services: parts.flatMap(({ services = [] }) => services),
  checks: parts.flatMap(({ checks = [] }) => checks),
  format: parts.flatMap(({ format = [] }) => format),
  notRun: parts.flatMap(({ notRun = [] }) => notRun),
  ...(parts.some(({ ignoresScripts }) => ignoresScripts) && { ignoresScripts: true }),
});
