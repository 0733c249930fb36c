import { type ZodType, z } from 'zod';

type Node = z.core.JSONSchema.JSONSchema;

const BOUNDS = ['minLength', 'maxLength', 'minItems', 'maxItems', 'minimum', 'exclusiveMinimum', 'maximum', 'pattern'];

const choicesOf = (node: Node): Node[] => (node.anyOf ?? node.oneOf)?.flatMap(choicesOf) ?? [node];

function typesOf(node: Node): string[] {
  const values = node.enum ?? ('const' in node ? [node.const] : undefined);
  if (values) return values.map((value) => JSON.stringify(value));
  const bounds = BOUNDS.filter((key) => key in node && Math.abs(node[key]) !== Number.MAX_SAFE_INTEGER);
  const suffix = bounds.length > 0 ? `(${bounds.map((key) => `${key} ${node[key]}`).join(', ')})` : '';
  return [node.type ?? 'unknown'].flat().map((type) => type + suffix);
}

/** Tells the objects of a union apart, by the first field that each has fixed. */
function tagOf(node: Node, index: number): string {
  const [key, fixed] = Object.entries(node.properties ?? {}).find(([, field]) => 'const' in field) ?? [];
  return key ? `<${key}=${fixed.const}>` : `<${index}>`;
}

function linesAt(path: string, node: Node, isOptional = false): string[] {
  const choices = choicesOf(node);
  const types = [...new Set(choices.flatMap(typesOf))].sort();
  const objects = choices.filter(({ properties }) => properties);
  return [
    `${path}${isOptional ? '?' : ''}: ${types.join(' | ')}`,
    ...choices.flatMap((choice) => {
      const { properties = {}, required = [], items, prefixItems = [], additionalProperties: values } = choice;
      const own = objects.length > 1 ? path + tagOf(choice, objects.indexOf(choice)) : path;
      return [
        ...Object.keys(properties)
          .sort()
          .flatMap((key) => linesAt(`${own}.${key}`, properties[key], !required.includes(key))),
        ...prefixItems.flatMap((item, index) => linesAt(`${path}[${index}]`, item)),
        ...(items ? linesAt(`${path}[]`, items) : []),
        ...(choice.propertyNames?.enum ? linesAt(`${path}{key}`, choice.propertyNames) : []),
        ...(values ? linesAt(`${path}{}`, values) : []),
      ];
    }),
  ];
}

/** One line for each field that a schema reads: `path?: type`, where `?` marks one that may be missing. */
export const linesOf = (schemas: Record<string, ZodType>): string[] =>
  Object.entries(schemas).flatMap(([name, schema]) =>
    linesAt(name, z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' })),
  );

/** The roles that a configuration can name are left out, so that a new role needs no migration. */
export const linesOfWorkflow = ({ phases, state }): string[] => [
  ...Object.keys(phases)
    .sort()
    .map((name) => `phase ${name}: ${phases[name].kind}`),
  ...linesOf({ state }).filter((line) => !line.includes('.config.models{key}')),
];

function fieldsIn(lines: string[]): Map<string, { isOptional: boolean; types: string[] }> {
  const parts = lines.map((line) => /^(.*?)(\?)?: (.*)$/.exec(line));
  return new Map(parts.map(([, path, mark, types]) => [path, { isOptional: !!mark, types: types.split(' | ') }]));
}

/** Why a value that was stored under `before` would be refused, or lose a field, under `now`. */
export function lossesBetween(before: string[], now: string[]): string[] {
  const [old, current] = [fieldsIn(before), fieldsIn(now)];
  const parents = new Set([...old.keys()].map((path) => /^(.*)\.\w+$/.exec(path)?.[1]).filter(Boolean));
  const narrowed = [...old].flatMap(([path, { isOptional, types }]) => {
    const field = current.get(path);
    if (!field) return `${path} is gone`;
    if (isOptional && !field.isOptional) return `${path} has become required`;
    const isTaken = (type: string) =>
      field.types.includes(type) || (type.startsWith('"') && field.types.includes('string'));
    return types.filter((type) => !isTaken(type)).map((type) => `${path} no longer takes ${type}`);
  });
  const added = [...current].filter(
    ([path, { isOptional }]) => !old.has(path) && !isOptional && parents.has(/^(.*)\.\w+$/.exec(path)?.[1]),
  );
  return [...narrowed, ...added.map(([path]) => `${path} is new, and has no default`)];
}
