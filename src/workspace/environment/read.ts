import type { Files } from '../stacks/stack.ts';
import { type Declared, joinDeclared } from './declared.ts';

export async function readDeclared(_files: Files): Promise<Declared> {
  return joinDeclared();
}
