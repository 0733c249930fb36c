import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { Store } from '../../../engine/ports.ts';

// A role's system prompt and tools are the same in every run, so they are stored once, and a fork's opening names them.

const Fields = z.looseObject({ prompt: z.string().optional() });
const fieldsOf = (opening: Buffer): z.infer<typeof Fields> => Fields.parse(JSON.parse(opening.toString()));

export async function withoutPrompt(store: Store, opening: Buffer): Promise<Buffer> {
  const { system, tools, ...own } = fieldsOf(opening);
  const shared = { system, tools };
  const prompt = `prompt/${createHash('sha256').update(JSON.stringify(shared)).digest('hex').slice(0, 32)}`;
  if (!(await store.read(prompt))) await store.write(prompt, 0, shared);
  return Buffer.from(JSON.stringify({ ...own, prompt }));
}

/** Older openings hold their own. */
export async function withPrompt(store: Store, opening: Buffer): Promise<Buffer> {
  const { prompt, ...own } = fieldsOf(opening);
  if (!prompt) return opening;
  const stored = await store.read(prompt);
  if (!stored) throw new Error(`The store no longer has ${prompt}`);
  return Buffer.from(JSON.stringify({ ...own, ...Fields.parse(stored.value) }));
}
