import type { Check } from '../../workspace/environment/checks.ts';
import type { Command, Run } from '../runtime/commands.ts';

export interface CheckRun {
  check: Check;
  run: Run;
}

export const commandOf = (check: Check): Command => ({ label: check.name, run: check.run, cwd: check.cwd, check });

const onlyReads = ({ name, isTest }: Check): boolean => !isTest && /lint|type-?check|format|fmt/i.test(name);

/** It may make what later checks need. */
export const isBuild = (check: Check): boolean => !check.isTest && !onlyReads(check);

/** Checks share a checkout, since tests may need what the build made. Nothing needs a linter, so those come last. */
export const inOrder = <T extends Check>(checks: T[]): T[] =>
  checks.toSorted((a, b) => Number(onlyReads(a)) - Number(onlyReads(b)));
