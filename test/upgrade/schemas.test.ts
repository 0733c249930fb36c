import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { MODEL_KEYS } from '../../src/domain/config/config.ts';
import { linesOf, lossesBetween } from './schema-lines.ts';
import { FORMATS, faultOf, freeze, releasedLines } from './schemas.ts';

test.each(FORMATS)('$name is as the snapshot of version $version has it', (format) => {
  const fault = faultOf(format);
  if (fault) expect.fail(fault);
});

test('what carries no version is read as every release stored it', () => {
  const { name, version, lines } = FORMATS.find((format) => format.name === 'store');
  const released = Array.from({ length: version }, (_, index) => releasedLines({ name, version: index + 1 }) ?? []);
  expect(released[0]).not.toEqual([]);
  // A summary that cannot be read is made again from its run.
  const losses = released.flatMap((before) => lossesBetween(before, lines));
  expect(losses.filter((loss) => !loss.startsWith('summary.'))).toEqual([]);
});

test('a role that a stored configuration can name is never removed', () => {
  const line = releasedLines({ name: 'sprint', version: 1 }).find((each) =>
    each.startsWith('state.config.models{key}'),
  );
  expect(MODEL_KEYS).toEqual(expect.arrayContaining(line.match(/(?<=")[\w-]+(?=")/g)));
});

const Letter = z.object({ to: z.array(z.object({ name: z.string() })), kind: z.enum(['card', 'note']).optional() });
const letter = (version: number, schema: z.ZodType) => ({
  name: 'letter',
  version,
  lines: linesOf({ letter: schema }),
  cure: 'Add a migration',
});

test('a new field fails until its version is frozen again, which a released version never is', () => {
  const folder = mkdtempSync(join(tmpdir(), 'schemas-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'released'));
  writeFileSync(join(folder, 'released/letter-v1.txt'), letter(1, Letter).lines.join('\n'));
  const Dated = Letter.extend({ date: z.string().optional() });

  expect(faultOf(letter(1, Letter), folder)).toBeUndefined();
  const [refusal] = freeze([letter(1, Dated)], folder);
  expect(refusal).toMatch(/is released, and cannot change\. Add a migration.*\n\+ letter\.date\?: string$/);
  expect(readdirSync(join(folder, 'unreleased'))).toEqual([]);
  expect(faultOf(letter(1, Dated), folder)).toBe(refusal);

  expect(faultOf(letter(2, Dated), folder)).toContain('has no snapshot');
  expect(freeze([letter(2, Dated)], folder)).toEqual([]);
  expect(faultOf(letter(2, Letter), folder)).toMatch(/not released yet.*freeze\.ts.*\n- letter\.date\?: string$/);
});

test.each([
  [Letter.extend({ date: z.string().default('') }), []],
  [Letter.extend({ from: z.object({ name: z.string() }).optional() }), []],
  [Letter.extend({ kind: z.string().optional() }), []],
  [Letter.extend({ date: z.string() }), ['letter.date is new, and has no default']],
  [Letter.extend({ kind: z.enum(['card']).optional() }), ['letter.kind no longer takes "note"']],
  [Letter.required(), ['letter.kind has become required']],
  [Letter.omit({ kind: true }), ['letter.kind is gone']],
])('a change that would refuse or drop what was stored is named (%#)', (now, losses) => {
  expect(lossesBetween(letter(1, Letter).lines, letter(2, now).lines)).toEqual(losses);
});
