import { posix } from 'node:path';
import { type ZodType, z } from 'zod';
import { Problem } from '../../domain/problem.ts';
import { cutMiddle, wellFormed } from '../../domain/text/text.ts';
import type { Checkout } from '../../workspace/ports.ts';
import type { Opening, ToolResult } from '../model/model.ts';

export interface ToolContext {
  checkout: Checkout;
  /** Throws a `Problem` when the role may not change the path. */
  allowWrite(path: string): void;
}

export type Output = NonNullable<ToolResult['content']>;

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  input: ZodType<Input>;
  /** A `Problem` goes back to the model as an error that it can act on. */
  use(input: Input, context: ToolContext): Promise<Output>;
}

export const MAX_OUTPUT_CHARS = 30_000;

/** The one place where output is cut for the model. */
export const cutForModel = (text: string): string => wellFormed(cutMiddle(text, MAX_OUTPUT_CHARS));

export const forModel = (output: Output): Output => (typeof output === 'string' ? cutForModel(output) : output);

export const WorkspacePath = z.string().min(1).describe('Relative to /workspace, or absolute inside it');

export function inWorkspace(path: string): string {
  const relative = posix.relative('/workspace', posix.resolve('/workspace', path));
  if (relative === '' || relative.split('/')[0] === '..') {
    throw new Problem(`${path} is not a file inside /workspace. Use bash for other places, such as /tmp.`);
  }
  return relative;
}

export function definitionOf({ name, description, input }: Omit<Tool, 'use'>): Opening['tools'][number] {
  const { $schema: _, ...schema } = z.toJSONSchema(input, {
    io: 'input',
    override({ jsonSchema }) {
      // zod bounds every integer by the safe range, which tells a model nothing.
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  return { name, description, input_schema: { ...schema, type: 'object' } };
}
