import type { Tool } from '../ports.ts';

/** Where conda-forge lacks the version, a stack's setup gets these from npm or PyPI. */
const PACKAGE_MANAGERS = ['bun', 'uv', 'poetry', 'pdm'];

export const toolsFrom = (versions: Record<string, string> = {}, source: string): Tool[] =>
  Object.entries(versions).map(([name, version]) => ({ name, version, source }));

/** A range such as `>=18` says what may work. A version that is named is the one that the team runs. */
function narrowest(first: Tool, others: Tool[]): Tool {
  const all = [first, ...others];
  const required = all.filter(({ isOptional }) => !isOptional);
  const isNamed = ({ version }: Tool): boolean => /^v?\d/.test(version);
  const isBound = ({ version }: Tool): boolean => version !== '*';
  return required.find(isNamed) ?? required.find(isBound) ?? all.find(isBound) ?? required[0] ?? first;
}

/** Each name once. `given` stand as they are, the first of a name winning. */
export function chooseTools(given: Tool[], found: Tool[]): Tool[] {
  const chosen = new Map<string, Tool>();
  for (const tool of given) if (!chosen.has(tool.name)) chosen.set(tool.name, tool);
  for (const tool of found) {
    const others = found.filter((other) => other.name === tool.name && other !== tool);
    const mayLack = PACKAGE_MANAGERS.includes(tool.name) && { isOptional: true };
    if (!chosen.has(tool.name)) chosen.set(tool.name, { ...narrowest(tool, others), ...mayLack });
  }
  return [...chosen.values()];
}
