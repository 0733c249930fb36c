import { oneLine } from '../text/text.ts';

export const MEMORY_PATH = '.agent-core/MEMORY.md';

/** Adds a line for each note that is new, and changes nothing that is there. */
export function withNotes(text: string | undefined, notes: readonly string[], ticket: string): string {
  const end = text?.includes('\r\n') ? '\r\n' : '\n';
  return notes.map(oneLine).reduce((memory, note) => {
    if (memory.includes(note)) return memory;
    return `${memory}${/[\r\n]$/.test(memory) ? '' : end}- ${note} (${ticket})${end}`;
  }, text || '# Memory\n\n');
}
