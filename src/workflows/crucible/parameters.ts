import { z } from 'zod';
import { Problem } from '../../domain/problem.ts';
import type { Line } from '../../domain/story/lines.ts';
import { inCode } from '../../domain/text/text.ts';
import { folded, labelled, WORDING } from './files/wording.ts';

export const MAX_ITERATIONS = 20;

export const Score = z.number().min(0, 'must be from 0 to 1').max(1, 'must be from 0 to 1');

export const Parameters = z.object({
  floor: Score.default(0.5),
  mean: Score.default(0.75),
  maxIterations: z.int().min(1).max(MAX_ITERATIONS).default(5),
});
export type Parameters = z.infer<typeof Parameters>;
type Key = keyof Parameters;

const NAMES: Record<Key, RegExp> = {
  floor: /^(?:(?:min(?:imum)?)?(?:score)?floor|最低点(?:フロア)?|フロア)$/,
  mean: /^(?:(?:mean|average)(?:threshold)?|平均(?:閾値|しきい値))$/,
  maxIterations: /^(?:max(?:imum)?iterations?|最大反復(?:回数)?)$/,
};

/** A number, its unit, and perhaps a remark that is set apart from it. */
const VALUE = /^(\d+(?:[.,]\d+)?|\.\d+) ?(%)?[*_`]* ?(?:回|点|以上|times|iterations?)?[.。,;]?(?:$| ?[(#|]| [-–—] )/i;

function numberIn(value: string, key: Key): number | undefined {
  const [, digits, percent] = VALUE.exec(value.normalize('NFKC')) ?? [];
  const isCount = key === 'maxIterations';
  if (!digits || (isCount && (percent || digits.includes(',')))) return undefined;
  return Parameters.shape[key].safeParse(Number(`${digits.replace(',', '.')}${percent ? 'e-2' : ''}`)).data;
}

/** `isListed` says which lines stand under the parameters' heading, where an unknown name is a mistake. */
export function readParameters(lines: readonly Line[], isListed: (line: Line) => boolean, path: string): Parameters {
  const found: Partial<Parameters> = {};
  for (const [index, line] of lines.entries()) {
    const own = line.text.replace(/^(?:parameters?|パラメーター?)\s*[:：]\s*/i, '');
    const spaced = /[:：=＝|]/.test(own) ? own : own.replace(/ (?=[\d.０-９])/, ':');
    const { name, value: beside } = labelled(spaced);
    const value = beside || (line.kind === 'heading' ? (lines[index + 1]?.text ?? '') : '');
    const key = Parameters.keyof().options.find((each) => NAMES[each].test(folded(name.replace(/[(（].*/, ''))));
    const at = `\`${path}\` line ${line.number + 1}`;
    if (!key) {
      if (!isListed(line) || !name.trim() || !VALUE.test(beside.normalize('NFKC')) || /^\d{4}/.test(beside)) continue;
      throw new Problem(`${at}: ${inCode(name)} is no parameter. Use \`floor\`, \`mean\` or \`max iterations\`.`);
    }
    const number = numberIn(value, key);
    if (number === undefined) {
      const range = key === 'maxIterations' ? `a whole number from 1 to ${MAX_ITERATIONS}` : 'a number from 0 to 1';
      throw new Problem(`${at}: \`${WORDING.en[key]}\` is ${value ? inCode(value) : 'empty'}. Give ${range}.`);
    }
    if ((found[key] ?? number) !== number) throw new Problem(`${at}: \`${WORDING.en[key]}\` is given twice. Keep one.`);
    found[key] = number;
  }
  return Parameters.parse(found);
}
