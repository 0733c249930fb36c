import { caseFor } from './commitlint.ts';
import { type Convention, namesIn } from './convention.ts';

const WANTS_TYPE =
  /No release type found|type may not be empty|conventional.?commit|add a semantic (commit|PR title)|type must be one of/i;

/** The rules that a check states when it refuses a title or a commit message. */
export function rulesStatedIn(refusal: string): Convention {
  const found = (pattern: RegExp): string | undefined => pattern.exec(refusal)?.[1];
  const limit = (pattern: RegExp): number | undefined => Number(found(pattern)) || undefined;
  const types =
    found(/Available types:\n((?: *- .*\n?)+)/)?.match(/(?<=^ *- )[^\s:]+/gm) ??
    found(/type must be one of \[(.*?)\]/)?.split(',');
  const scopes = found(/scope must be one of \[(.*?)\]/) ?? found(/Scope must match one of: (.*)\.$/m);
  const [, not, cases = ''] =
    /(?:subject|header) must (not )?be (.*case.*)\[(?:subject|header)-case\]/.exec(refusal) ?? [];
  const [, negated, letter] =
    /(n't|n’t|not|never)? (?:start|begin)s? with (?:an? )?(lower|upper|capital)/i.exec(refusal) ?? [];
  const isLower = (letter?.toLowerCase() === 'lower') !== Boolean(negated);
  return {
    form: types || WANTS_TYPE.test(refusal) ? 'typed' : undefined,
    types: namesIn(types),
    needsScope: /No scope found|scope may not be empty/.test(refusal) || undefined,
    scopes: namesIn(scopes?.split(',')),
    case: letter ? (isLower ? 'lower-first' : 'upper-first') : caseFor(not ? 'never' : 'always', cases),
    pattern: found(/configured pattern "(.{1,200}?)"\.(?: |$)/m),
    maxLength: limit(/(?:header|title) .{0,30}?(?:longer than|at most|exceeds?|more than) (\d{2,3})\b/i),
    maxTextLength: limit(/subject must not be longer than (\d{2,3})\b/),
    maxBodyWidth: limit(/body's lines must not be longer than (\d{2,3})\b/),
  };
}

/** The check ran on a title that has been changed since. */
export const quotesOtherTitle = (refusal: string, title: string): boolean =>
  refusal.includes('in pull request title "') && !refusal.includes(`in pull request title "${title}"`);
