import type { Kind } from './roles/classifier.ts';
import type { Dev } from './state.ts';

/** With no words after the command, the issue is the request. */
export const taskOf = (work: Dev): string => work.dev.task ?? (work.request.text || work.story.title);

const OPENINGS: [RegExp, Kind][] = [
  [/\b(?:and|then) (?:fix|add|change|implement|mend)\b/i, 'development'],
  [/^(?:why|find out|investigate|look into)\b/i, 'investigation'],
  [/^(?:how|what|where|which|when|who|is|are|does|explain)\b/i, 'qa'],
  [/^(?:run|clean up)\b/i, 'operations'],
];

/** For when no classifier says. Development is the default, since it has the most gates. */
export const guessKind = (task: string): Kind => OPENINGS.find(([opening]) => opening.test(task))?.[1] ?? 'development';
