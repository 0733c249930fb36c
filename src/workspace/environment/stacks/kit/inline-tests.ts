import { STACKS } from '../all.ts';

/** The tests that live inside a source file, where the write policy cannot keep them from the implementer. */
export const inlineTestsIn = (path: string, text: string): string | undefined =>
  STACKS.map((stack) => stack.inlineTests?.(path, text)).find((tests) => tests !== undefined);
