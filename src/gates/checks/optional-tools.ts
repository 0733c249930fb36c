import { z } from 'zod';
import type { Preparation, Tool, Workspace } from '../../workspace/ports.ts';

/** By name and version: why the tool could not be had, or null where it could. */
export const OptionalTools = z.record(z.string(), z.string().nullable());
export type OptionalTools = z.infer<typeof OptionalTools>;

type Provider = { workspace: Workspace; optionalTools?: OptionalTools | undefined } & NonNullable<
  Parameters<Workspace['provide']>[1]
>;

const settled = new WeakMap<Provider, OptionalTools>();

const keyOf = ({ name, version }: Tool): string => `${name} ${version}`;

export const whyLacking = (known: OptionalTools, tool: Tool): string | undefined =>
  (tool.isOptional && known[keyOf(tool)]) || undefined;

/** A tool that was had once is needed from then on, and one that was not stays out. */
const asKnown = (known: OptionalTools, tools: Tool[]): Tool[] =>
  tools
    .filter((tool) => !whyLacking(known, tool))
    .map((tool) => (known[keyOf(tool)] === null ? { ...tool, isOptional: false } : tool));

/** The first answer for each optional tool stands, since results are compared only between runs with the same tools. */
export async function settleTools(context: Provider, tools: Tool[]): Promise<OptionalTools> {
  const known = settled.get(context) ?? { ...context.optionalTools };
  settled.set(context, known);
  const isOpen = (tool: Tool): boolean => !!tool.isOptional && !(keyOf(tool) in known);
  if (!tools.some(isOpen)) return known;
  const { missing } = await context.workspace.provide(asKnown(known, tools), context);
  for (const tool of tools.filter(isOpen)) {
    known[keyOf(tool)] = missing.find((each) => each.tool.name === tool.name)?.reason ?? null;
  }
  return known;
}

export async function withSettledTools(context: Provider, preparation: Preparation): Promise<Preparation> {
  return { ...preparation, tools: asKnown(await settleTools(context, preparation.tools), preparation.tools) };
}
