import { type Document, isMap, isNode, isSeq } from 'yaml';
import { z } from 'zod';
import { Problem } from '../problem.ts';
import { nearest } from '../text/nearest.ts';
import { inCode } from '../text/text.ts';
import { readYaml, type YamlFile } from './yaml.ts';

type Path = readonly PropertyKey[];
type JsonSchema = z.core.JSONSchema.JSONSchema;
interface Fault {
  path: Path;
  message: string;
}

const MAX_FAULTS = 10;
const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map of keys and values',
  record: 'a map of keys and values',
};

const CURES: Record<string, string> = {
  'number for string': ' Put it in quotes.',
  'string for number': ' Write it without quotes or a unit.',
};

const nameOf = (path: Path): string => (path.length > 0 ? inCode(path.join('.')) : 'the file');

/** The path of every key that a schema allows. `*` stands for a name that the user chooses. */
export function keysOf(schema: JsonSchema | boolean | undefined): string[][] {
  if (typeof schema !== 'object') return [];
  const names = typeof schema.propertyNames === 'object' ? (schema.propertyNames.enum ?? ['*']) : [];
  const children = [
    ...Object.entries(schema.properties ?? {}),
    ...names.map((name) => [String(name), schema.additionalProperties] as const),
  ];
  return [
    ...children.flatMap(([key, child]) => [[key], ...keysOf(child).map((path) => [key, ...path])]),
    ...(schema.anyOf ?? []).flatMap(keysOf),
  ];
}

function unknownKey(parent: Path, key: string, known: string[][]): Fault {
  const siblings = known
    .filter(
      (path) => path.length === parent.length + 1 && parent.every((part, i) => path[i] === part || path[i] === '*'),
    )
    .map((path) => path.at(-1) ?? '');
  const elsewhere = known.find((path) => path.at(-1) === key || path.join('.') === key);
  const cure = elsewhere
    ? `Did you mean ${nameOf(elsewhere)}? Indent each key under its parent, and no further.`
    : `Did you mean ${nameOf([...parent, nearest(key, siblings) ?? ''])}?`;
  return { path: [...parent, key], message: `is not a known key. ${cure}` };
}

const isWrongType = (issue: z.core.$ZodIssue): issue is z.core.$ZodIssueInvalidType =>
  issue.code === 'invalid_type' && issue.path.length === 0;

function faultsOf(issue: z.core.$ZodIssue, parent: Path, known: string[][]): Fault[] {
  const path = [...parent, ...issue.path];
  const fault = (message: string): Fault[] => [{ path, message }];
  switch (issue.code) {
    case 'unrecognized_keys':
      return issue.keys.slice(0, MAX_FAULTS).map((key) => unknownKey(path, key, known));
    case 'invalid_key':
      return fault(`${issue.issues[0]?.message}.`);
    case 'invalid_type': {
      if (issue.input === undefined) return fault('is missing.');
      const cure = CURES[`${typeof issue.input} for ${issue.expected}`] ?? '';
      return fault(`must be ${TYPE_NAMES[issue.expected]}.${cure}`);
    }
    case 'invalid_value': {
      const values = issue.values.map(String);
      const meant = issue.input === false && values.includes('off') ? 'off' : nearest(String(issue.input), values);
      return fault(`must be one of ${values.map(inCode).join(', ')}. Did you mean ${inCode(meant ?? '')}?`);
    }
    case 'invalid_union': {
      const meant = issue.errors.find((issues) => !issues.some(isWrongType));
      if (meant) return meant.flatMap((inner) => faultsOf(inner, path, known));
      const types = issue.errors.flat().filter(isWrongType);
      return fault(`must be ${types.map(({ expected }) => TYPE_NAMES[expected]).join(' or ')}.`);
    }
    default:
      return fault(`${issue.message}.`);
  }
}

/** Where the deepest key of the path that the file has is written. */
function offsetOf(document: Document, path: Path): number {
  if (path.length === 0) return document.contents?.range?.[0] ?? 0;
  const [parent, last] = [document.getIn(path.slice(0, -1), true), path.at(-1)];
  const pair = isMap(parent) ? parent.items.find(({ key }) => String(key) === String(last)) : undefined;
  const node = isSeq(parent) ? parent.items[Number(last)] : pair?.key;
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, path.slice(0, -1));
}

/** Reads YAML against a schema. A Problem lists each fault with its line, its key and what was probably meant. */
export function readSettings<T>(text: string, schema: z.ZodType<T>, file: YamlFile): T {
  const { document, values, at } = readYaml(text, file);
  const result = schema.safeParse(values, { reportInput: true });
  if (result.success) return result.data;
  const known = keysOf(z.toJSONSchema(schema, { io: 'input' }));
  const faults = result.error.issues.flatMap((issue) => faultsOf(issue, [], known)).slice(0, MAX_FAULTS);
  const lines = faults
    .map((fault) => ({ ...fault, offset: offsetOf(document, fault.path) }))
    .sort((a, b) => a.offset - b.offset)
    .map(({ offset, path, message }) => `${at(offset)}: ${nameOf(path)} ${message}`);
  throw new Problem(lines.join('\n'));
}
