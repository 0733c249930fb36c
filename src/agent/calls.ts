import { z } from 'zod';
import { Problem } from '../domain/problem.ts';
import type { Block, Opening, Reply, ToolResult } from './model/model.ts';
import type { Role } from './role.ts';
import { bash } from './tools/bash.ts';
import { edit } from './tools/edit.ts';
import { handover } from './tools/handover.ts';
import { read } from './tools/read.ts';
import { search } from './tools/search.ts';
import { definitionOf, forModel, type Output, type Tool } from './tools/tool.ts';
import { write } from './tools/write.ts';

export const webResultsIn = ({ content }: Reply): string[] =>
  content.flatMap((block) =>
    block.type === 'web_search_tool_result' || block.type === 'web_fetch_tool_result' ? block.tool_use_id : [],
  );

/**
 * Adds our own words to the answer to `reply`. While a web call waits to be run, the API takes tool results alone, so
 * the words go inside the last one, or are left out when there is none.
 */
export function appendNote(answer: Block[], reply: Reply, text: string): void {
  const done = webResultsIn(reply);
  const waits = reply.content.some((block) => block.type === 'server_tool_use' && !done.includes(block.id));
  const last = answer.at(-1);
  if (!waits) answer.push({ type: 'text', text });
  else if (last?.type === 'tool_result') {
    const { content = [] } = last;
    last.content = typeof content === 'string' ? `${content}\n\n${text}` : [...content, { type: 'text', text }];
  }
}

export type Call = Extract<Block, { type: 'tool_use' }>;

export interface RoleWithTools<Report = unknown> {
  role: Role<Report>;
  extraTools?: readonly Tool[] | undefined;
}

const TOOLS: readonly Tool[] = [bash, read, search, write, edit];
export const Blocked = z.object({ reason: z.string().trim().min(1) });

export const callsIn = (reply: Reply): Call[] => reply.content.filter((block) => block.type === 'tool_use');

export const onlyReads = (reply: Reply): boolean =>
  callsIn(reply).every(({ name }) => name === read.name || name === search.name);

const offeredTo = ({ role, extraTools = [] }: RoleWithTools): Tool[] =>
  role.hasNoCheckout ? [] : [...TOOLS, ...extraTools];

export const toolsOf = (caller: RoleWithTools): Opening['tools'] =>
  [
    ...offeredTo(caller),
    ...(caller.role.hasNoCheckout ? [] : [handover]),
    { name: 'report', description: 'Hands in your result, and ends your work.', input: caller.role.report },
    { name: 'blocked', description: 'Stops the work and shows a person your reason or question.', input: Blocked },
  ].map(definitionOf);

export const resultOf = (call: Call, output: Output, isError = false): ToolResult => ({
  type: 'tool_result',
  tool_use_id: call.id,
  content: forModel(output),
  ...(isError && { is_error: true }),
});

export function inputOf<Input>(call: Call, schema: z.ZodType<Input>): Input {
  const { data, error } = schema.safeParse(call.input);
  if (error) throw new Problem(`The input of \`${call.name}\` is not valid:\n${z.prettifyError(error)}`);
  return data;
}

export const toolFor = (caller: RoleWithTools, call: Call): Tool | undefined =>
  offeredTo(caller).find(({ name }) => name === call.name);

export function noSuchTool(caller: RoleWithTools, call: Call): Problem {
  const names = toolsOf(caller).map(({ name }) => name);
  return new Problem(`There is no tool \`${call.name}\`. Use one of: ${names.join(', ')}.`);
}
