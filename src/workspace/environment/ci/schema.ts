import { LineCounter, parseDocument } from 'yaml';
import { z } from 'zod';
import { YAML_OPTIONS } from '../../../domain/config/yaml.ts';
import { messageOf, Problem } from '../../../domain/problem.ts';
import type { Files } from '../stacks/stack.ts';

const MAX_BYTES = 512 * 1024;

const Text = z.union([z.string(), z.number(), z.boolean(), z.null()]).transform((value) => String(value ?? ''));
/** An expression may stand for a whole table. We then go without it. */
const Texts = z.record(z.string(), Text).catch({});
const List = z.union([z.array(Text), Text.transform((text) => [text])]);
const Inputs = z.record(z.string(), z.object({ default: z.unknown().optional() }).catch({})).catch({});
const RunDefaults = z.object({ shell: Text.optional(), 'working-directory': Text.optional() });
const Defaults = z.object({ run: RunDefaults.optional() }).nullish();

const Step = RunDefaults.extend({
  name: Text.optional(),
  if: Text.optional(),
  uses: z.string().optional(),
  run: Text.optional(),
  with: Texts,
  env: Texts,
  'continue-on-error': Text.optional(),
});
export type Step = z.infer<typeof Step>;

const Container = z.preprocess(
  (given) => (typeof given === 'string' ? { image: given } : given),
  z.object({ image: Text, env: Texts, ports: List.catch([]) }),
);
export type Container = z.infer<typeof Container>;

const Job = z.object({
  name: Text.optional(),
  if: Text.optional(),
  'runs-on': z.unknown().optional(),
  'continue-on-error': Text.optional(),
  strategy: z.object({ matrix: z.unknown().optional() }).catch({}),
  container: Container.nullish(),
  services: z.record(z.string(), Container).nullish(),
  env: Texts,
  defaults: Defaults,
  uses: z.string().optional(),
  with: z.record(z.string(), z.unknown()).catch({}),
  steps: z.array(Step).default([]),
});
export type Job = z.infer<typeof Job>;

const Trigger = z
  .object({
    types: List.optional(),
    branches: List.optional(),
    'branches-ignore': List.optional(),
    tags: List.optional(),
    paths: List.optional(),
    'paths-ignore': List.optional(),
    inputs: Inputs.optional(),
  })
  .catch({});
export type Trigger = z.infer<typeof Trigger>;

export const Workflow = z.object({
  on: z.preprocess(
    (on) =>
      typeof on === 'string' || Array.isArray(on) ? Object.fromEntries([on].flat().map((event) => [event, {}])) : on,
    z.record(z.string(), Trigger),
  ),
  env: Texts,
  defaults: Defaults,
  jobs: z.record(z.string(), Job),
});
export type Workflow = z.infer<typeof Workflow>;

export const Action = z.object({ inputs: Inputs, runs: z.object({ steps: z.array(Step).optional() }) });

export const defaultsOf = (inputs: z.infer<typeof Inputs> = {}): Record<string, unknown> =>
  Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, input.default ?? '']));

/** Undefined for a missing file and for one that has only comments. Throws a `Problem` for a broken one. */
export async function readYaml<T>(files: Files, path: string, schema: z.ZodType<T>): Promise<T | undefined> {
  const text = await files.read(path);
  if (text === undefined) return undefined;
  const refusal = (line: number, cause: string, cure: string): Problem =>
    new Problem(`${path}, line ${line}, cannot be read, so its steps are not run: ${cause}. ${cure}.`);
  if (Buffer.byteLength(text) > MAX_BYTES) throw refusal(1, 'the file is over 512 KiB', 'Split it');

  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  const clean = text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
  const document = parseDocument(clean, { ...YAML_OPTIONS, lineCounter });
  const [error] = document.errors;
  if (error) throw refusal(lineAt(error.pos[0]), error.message, 'Correct the YAML there');
  let value: unknown;
  try {
    value = document.toJS();
    // An alias may hold itself.
    JSON.stringify(value);
  } catch (cause) {
    const line = lineAt(Math.max(0, clean.search(/[\s[]\*\w/) + 1));
    throw refusal(line, messageOf(cause).split('\n')[0] ?? '', 'Write out what its aliases stand for');
  }
  if (value === null) return undefined;

  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const { path: keys = [], message = '' } = parsed.error.issues[0] ?? {};
  const node = z.object({ range: z.array(z.number()) }).safeParse(document.getIn(keys, true));
  const cause = `${keys.join('.') || 'the file'} is not what GitHub expects (${message})`;
  throw refusal(lineAt(node.data?.range[0] ?? 0), cause, 'Correct it there');
}
