import { z } from 'zod';
import { Problem } from '../problem.ts';
import { isBranchName } from '../records/ids.ts';
import { blockByLine } from '../text/markdown-blocks.ts';
import { typosBetween } from '../text/nearest.ts';
import { halfWidth, inCode } from '../text/text.ts';
import { Tier } from '../tier.ts';
import { withHyphens } from './mistakes.ts';
import { targetIn } from './target.ts';

export const Flags = z.object({
  dryRun: z.boolean().optional(),
  forceTier: Tier.optional(),
  base: z.string().optional(),
  budgetUsd: z.number().positive().optional(),
  interview: z.boolean().optional(),
  single: z.boolean().optional(),
});
export type Flags = z.infer<typeof Flags>;

/** `read` gives nothing for a value that is not what the flag `needs`. */
type Rule = { sets: Flags } | { needs: string; read(value: string): Flags | undefined };

const RULES: Record<string, Rule> = {
  '--dry-run': { sets: { dryRun: true } },
  '--force-tier': {
    needs: '`T1`, `T2` or `T3`',
    read(value) {
      const forceTier = Tier.safeParse(halfWidth(value).toUpperCase()).data;
      return forceTier && { forceTier };
    },
  },
  '--base': { needs: 'the name of a branch', read: (base) => (isBranchName(base) ? { base } : undefined) },
  '--budget': {
    needs: 'an amount of US dollars above 0, such as `5` or `2.50`',
    read(value) {
      const budgetUsd = Number(/^\$?(\d{0,9}\.?\d{1,9})$/.exec(halfWidth(value))?.[1] ?? 0);
      return budgetUsd > 0 ? { budgetUsd } : undefined;
    },
  },
  '--interview': { sets: { interview: true } },
  '--single': { sets: { single: true } },
};

const OF_ALL_WORK = ['--base', '--budget'];
const OWN: Record<string, string[]> = {
  '/generate': ['--dry-run', '--force-tier'],
  '/feature': ['--interview'],
  '/dev': ['--single'],
};

/** A command as it is spelt. One that starts no work takes no flags. */
export interface Taker {
  word: string;
  startsWork: boolean;
}

/** A phone turns `--` into a dash, and a Japanese input method into `ーー`. */
const FLAG = /^([\p{Pd}−ー]{1,3})([a-z][\w\p{Pd}−ー]{0,40})(?:=(.*)|[.,])?$/iu;
const AS_TEXT = 'If it is part of your text, put it in backticks.';

interface Word {
  typed: string;
  start: number;
  end: number;
  /** Set where it has the form of a flag. */
  flag?: string;
  value?: string | undefined;
  /** Its value came after a space, as it would in a sentence about it. */
  isSpaced?: boolean;
}

const slipOf = (flag: string): string | undefined => Object.keys(RULES).find((ours) => typosBetween(flag, ours) <= 1);
const isOurs = ({ flag }: Word): boolean => flag !== undefined && slipOf(flag) !== undefined;

/** A flag and its value are one word, with or without the `=`. So is a code span, which is always text. */
function wordsOf(line: string): Word[] {
  const words: Word[] = [];
  for (const { 0: typed, index: start } of line.matchAll(/(?:`[^`]*`|\S)+/g)) {
    const [end, last] = [start + typed.length, words.at(-1)];
    if (last?.flag && last.value === undefined && 'needs' in (RULES[last.flag] ?? {})) {
      Object.assign(last, { value: typed, end, isSpaced: true });
      continue;
    }
    const [, dashes = '', name, value] = FLAG.exec(halfWidth(typed)) ?? [];
    const flag = name && `--${withHyphens(name).toLowerCase()}`;
    const isFlag = flag && (dashes.length > 1 || value !== undefined || slipOf(flag));
    words.push({ typed, start, end, ...(isFlag && { flag, value: value && typed.slice(-value.length) }) });
  }
  return words;
}

function refusal({ word }: Taker, flag: string, taken: string[]): Problem {
  const meant = slipOf(flag);
  const hint =
    meant && taken.includes(meant)
      ? `Did you mean ${inCode(meant)}?`
      : `It takes ${taken.map(inCode).join(', ') || 'no flags'}.`;
  const elsewhere = OWN['/generate']?.includes(flag) ? ' Dry runs and tiers are for /generate.' : '';
  return new Problem(`${inCode(word)} does not take ${inCode(flag)}. ${hint}${elsewhere} ${AS_TEXT}`);
}

function settingOf(taker: Taker, { flag = '', value }: Pick<Word, 'flag' | 'value'>): Flags {
  const taken = taker.startsWork ? [...(OWN[taker.word] ?? []), ...OF_ALL_WORK] : [];
  const rule = taken.includes(flag) && RULES[flag];
  if (!rule) throw refusal(taker, flag, taken);
  if ('sets' in rule) {
    if (value !== undefined) throw new Problem(`${inCode(flag)} takes no value. Leave it out to turn it off.`);
    return rule.sets;
  }
  const given = (value ?? '').replace(/^["'`“‘](.*)["'`”’]$/, '$1');
  const setting = rule.read(given);
  if (!setting) throw new Problem(`${inCode(flag)} needs ${rule.needs}${given ? `, not ${inCode(given)}` : ''}.`);
  return setting;
}

/** The id of a Story or a ticket is no request. */
const isRequest = (text: string): boolean => text.trim() !== '' && !targetIn(text.trim());

/** After the words of a request, `--budget 100` may well be more of them. */
function refuseSpaced(taker: Taker, words: Word[]): void {
  const spaced = words.find(({ isSpaced }) => isSpaced);
  if (!spaced) return;
  // A flag that the command does not take, or a wrong value, is the first thing to say.
  settingOf(taker, spaced);
  const [flag, value] = [spaced.flag ?? '', spaced.value];
  throw new Problem(`${inCode(flag)} follows other words. To set it, write ${inCode(`${flag}=${value}`)}. ${AS_TEXT}`);
}

/** On the request's first line, flags stand before its words or after them. */
function splitFirst(taker: Taker, line: string): { flags: Word[]; rest: string } {
  const words = wordsOf(line);
  const first = words.findIndex(({ flag }) => !flag);
  if (first < 0) return { flags: words, rest: '' };
  const own = words.slice(
    first,
    Math.max(
      first,
      words.findLastIndex((word) => !isOurs(word)),
    ) + 1,
  );
  // Taken for text, it would start paid work that it was meant to limit.
  const amid = taker.startsWork && own.find(isOurs);
  if (amid) {
    throw new Problem(`${inCode(amid.typed)} stands amid other words. Put it straight after the command. ${AS_TEXT}`);
  }
  const rest = line.slice(own[0]?.start, own.at(-1)?.end);
  if (isRequest(rest)) refuseSpaced(taker, words.slice(first + own.length));
  return { flags: words.toSpliced(first, own.length), rest };
}

/** Parts what follows a command into its flags and its text. A later line that holds only flags of ours counts too. */
export function takeFlags(taker: Taker, typed: string): { flags: Flags; text: string } {
  const [line = '', ...below] = typed.split('\n');
  const { flags, rest } = splitFirst(taker, line);
  const blocks = blockByLine(['.', ...below].join('\n'));
  let hasBegun = isRequest(rest);
  const lines = below.flatMap((each, index) => {
    const block = blocks[index + 1];
    const words = block?.kind === 'paragraph' && !block.quoted ? wordsOf(each) : [];
    if (words.length > 0 && words.every(isOurs)) {
      if (hasBegun) refuseSpaced(taker, words);
      for (const word of words) flags.push(word);
      return [];
    }
    const first = taker.startsWork && !hasBegun && words.length > 0 ? splitFirst(taker, each) : undefined;
    for (const word of first?.flags ?? []) flags.push(word);
    const text = first?.flags.length ? first.rest : each;
    hasBegun ||= isRequest(text);
    return text;
  });
  const settings = flags.map((word) => settingOf(taker, word));
  return { flags: settings.reduce((all, one) => Object.assign(all, one), {}), text: [rest, ...lines].join('\n') };
}

/** Flags that a command line has parted already: each name with its value, if it has one. */
export const readFlags = (taker: Taker, given: [flag: string, value: string | undefined][]): Flags =>
  Object.assign({}, ...given.map(([flag, value]) => settingOf(taker, { flag, value })));
