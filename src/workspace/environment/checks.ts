import { z } from 'zod';
import type { Config } from '../../domain/config/config.ts';
import type { DeclaredCheck } from './declared.ts';
import { isInside, type Located } from './stacks/kit/packages.ts';
import { CHECK_KINDS } from './stacks/stack.ts';

export const Check = z.object({
  name: z.string(),
  run: z.string(),
  cwd: z.string(),
  isTest: z.boolean(),
  /** The JUnit XML that it writes: a glob from `cwd`. */
  report: z.string().optional(),
});
export type Check = z.infer<typeof Check>;

export interface ScopedCheck extends Check {
  /** It runs only when a matching file changed. */
  paths?: string[] | undefined;
  /** The command as the repository's own files give it, unless it is a stack's. */
  declaredAs?: string | undefined;
}

/** `stack` is the one that the command belongs to, where that is known. */
type Found = DeclaredCheck & { stack?: string; declaredAs?: string };

export const isSameCheck = (one: Pick<Check, 'run' | 'cwd'>, other: Pick<Check, 'run' | 'cwd'>): boolean =>
  one.run === other.run && one.cwd === other.cwd;

/** `lint (test-types)` has the word, and runs no test. */
const isTestName = (name: string): boolean =>
  /(^|[^a-z])tests?([^a-z]|$)/i.test(name) && !/^(build|typecheck|lint|format) \(/.test(name);

export const isNamedBuild = ({ name }: Check): boolean => /^build\b/.test(name);
export const configuredChecks = (checks: NonNullable<Config['checks']>): ScopedCheck[] =>
  Object.entries(checks)
    .map(([name, { cwd = '.', ...check }]) => ({ ...check, name, cwd, isTest: isTestName(name) }))
    .sort((a, b) => Number(isNamedBuild(b)) - Number(isNamedBuild(a)));

/** Each of `given` takes the place of the found check of its name. None is lost. */
export function withChecks(found: ScopedCheck[], given: NonNullable<Config['checks']>): ScopedCheck[] {
  const own = configuredChecks(given);
  const added = own.filter(({ name }) => !found.some((check) => check.name === name));
  const replaced = found.map((check) => own.find(({ name }) => name === check.name) ?? check);
  return [...added.filter(isNamedBuild), ...replaced, ...added.filter((check) => !isNamedBuild(check))];
}

async function defaultsOf(packages: Located[]): Promise<Found[]> {
  const lists = packages.map(async ({ stack, pkg }) =>
    (await stack.checks(pkg)).map((check) => ({ ...check, stack: stack.name, hint: stack.name })),
  );
  const checks = (await Promise.all(lists)).flat();
  return CHECK_KINDS.flatMap((kind) => checks.filter((check) => check.kind === kind));
}

/** The gates compare test by test, and CI's own command may name none. */
async function namingItsTests(check: DeclaredCheck, packages: Located[]): Promise<Found> {
  if (check.kind !== 'test' || check.report) return check;
  for (const { stack, pkg } of packages.filter(({ pkg }) => isInside(`${check.cwd}/`, pkg.dir)).reverse()) {
    const named = await stack.naming?.(pkg, check.run);
    if (named) return { ...check, ...named, stack: stack.name };
  }
  return check;
}

function withNames(found: Found[]): ScopedCheck[] {
  const checks: ScopedCheck[] = [];
  for (const { kind, hint, run, cwd, report, paths, declaredAs } of found) {
    if (checks.some((check) => isSameCheck(check, { run, cwd }))) continue;
    const place = cwd === '.' ? [] : [cwd];
    const isTest = kind === 'test';
    const name = [place, [...place, hint], [...place, hint, checks.length]]
      .map((words) => (words.length ? `${kind} (${words.join(', ')})` : kind))
      .find((candidate) => !checks.some((check) => check.name === candidate));
    checks.push({ name: name ?? kind, run, cwd, isTest, ...(report && { report }), paths, declaredAs });
  }
  return checks;
}

/** What the repository declares, and then a stack's default for each kind of check that it leaves open. */
export async function foundChecks(
  declared: DeclaredCheck[],
  packages: { all: Located[]; checked: Located[] },
  applies: (check: Pick<ScopedCheck, 'paths'>) => boolean,
): Promise<ScopedCheck[]> {
  const own = await Promise.all(
    declared.map(async (check) => ({ ...(await namingItsTests(check, packages.all)), declaredAs: check.run })),
  );
  const defaults = await defaultsOf(packages.checked);
  const sharesFolder = ({ kind, cwd, stack }: Found): boolean =>
    defaults.some((other) => other.kind === kind && other.cwd === cwd && other.stack !== stack);
  const applying = own.filter(applies);
  // Where two stacks share a folder, CI's tests of one say nothing of the other's.
  const covers = (check: Found, fallback: Found): boolean =>
    check.kind === fallback.kind &&
    check.cwd === fallback.cwd &&
    (check.kind !== 'test' || !sharesFolder(fallback) || (check.stack ?? fallback.stack) === fallback.stack);
  const open = defaults.filter((fallback) => !applying.some((check) => covers(check, fallback)));
  const builds = open.filter(({ kind }) => kind === 'build');
  return withNames([...builds, ...own, ...open.filter((check) => !builds.includes(check))]).filter(applies);
}
