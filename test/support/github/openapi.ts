import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';

export interface Schema {
  $ref?: string;
  type?: string;
  format?: string;
  nullable?: boolean;
  enum?: unknown[];
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: unknown;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
}

export interface Operation {
  query: Schema;
  body: Schema;
  replies: Record<string, Schema>;
}

export const EXTRACT_PATH = new URL('openapi.generated.json', import.meta.url);

const { operations, schemas } = JSON.parse(readFileSync(EXTRACT_PATH, 'utf8')) as {
  operations: Record<string, Operation>;
  schemas: Record<string, Schema>;
};

const options = {
  strict: false,
  logger: false,
  inlineRefs: false,
  validateSchema: false,
  code: { optimize: false },
  formats: { 'date-time': /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/ },
} as const;
const exact = new Ajv({ ...options, schemas });
const fromStrings = new Ajv({ ...options, schemas, coerceTypes: true });

function mismatch(ajv: Ajv, schema: Schema, value: unknown, name: string): string | undefined {
  const validate = ajv.compile(schema);
  return validate(value) ? undefined : ajv.errorsText(validate.errors, { dataVar: name });
}

const fieldsOf = (schema: Schema): string[] => [
  ...Object.keys(schema.properties ?? {}),
  ...(schema.anyOf ?? []).flatMap(fieldsOf),
];

/** GitHub ignores a field that it does not know, which would hide a misspelling. */
function strangerIn(schema: Schema, value: object, name: string): string | undefined {
  const stranger = Object.keys(value).find((key) => !fieldsOf(schema).includes(key));
  return stranger && `${name} has no field "${stranger}"`;
}

export function requestMismatch(route: string, query: object, body: object): string | undefined {
  const operation = operations[route];
  if (!operation) return 'is not in the extract; run scripts/extract-openapi.ts';
  return (
    strangerIn(operation.query, query, 'query') ??
    strangerIn(operation.body, body, 'body') ??
    mismatch(fromStrings, operation.query, { ...query }, 'query') ??
    mismatch(exact, operation.body, body, 'body')
  );
}

export function replyMismatch(route: string, status: number, body: unknown): string | undefined {
  const schema = operations[route]?.replies[status];
  return schema ? mismatch(exact, schema, body, 'reply') : `never answers ${status}`;
}

const STRING_FILLERS: Record<string, string> = { 'date-time': '2026-01-01T00:00:00Z', uri: 'https://github.invalid/' };
const FILLERS: Record<string, unknown> = { null: null, boolean: false, integer: 0, number: 0, array: [] };

function fill(schema: Schema, value: unknown): unknown {
  if (value === null) return null;
  if (schema.$ref) return fill(schemas[schema.$ref] ?? {}, value);
  if (schema.allOf) return schema.allOf.reduce<unknown>((filled, part) => fill(part, filled), value);
  if (schema.anyOf && !schema.properties) {
    return fill(schema.anyOf.find(({ type }) => value === undefined || type !== 'null') ?? {}, value);
  }
  if (Array.isArray(value)) return value.map((item) => fill(schema.items ?? {}, item));
  if (schema.type === 'object') {
    const filled: Record<string, unknown> = { ...(value as object) };
    for (const [key, property] of Object.entries(schema.properties ?? {})) {
      if (filled[key] !== undefined || schema.required?.includes(key)) filled[key] = fill(property, filled[key]);
    }
    return filled;
  }
  if (value !== undefined) return value;
  if (schema.enum) return schema.enum[0];
  return schema.type === 'string' ? (STRING_FILLERS[schema.format ?? ''] ?? '') : FILLERS[schema.type ?? 'null'];
}

/** Adds to real state whatever else the named schema requires, as nulls, zeros and empty strings. */
export const complete = <State extends object>(schema: string, state: State): State =>
  fill({ $ref: schema }, state) as State;
