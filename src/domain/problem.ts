/** A failure that a person can mend. Its message names the cause and the cure, and is shown without a stack. */
export class Problem extends Error {
  override readonly name: string = 'Problem';
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** What `read` gives, or nothing when its input is at fault. */
export function ifReadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  }
}
