import { readWorkflows } from './ci/workflows.ts';
import { type Declared, joinDeclared } from './declared.ts';
import { readDevcontainer } from './sources/devcontainer.ts';
import { makeChecks } from './sources/makefile.ts';
import { preCommitChecks } from './sources/pre-commit.ts';
import { toxChecks } from './sources/tox.ts';
import { readVersions } from './sources/versions.ts';
import type { Files } from './stacks/stack.ts';

const distinct = <T>(items: T[]): T[] => [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];

const hasTests = ({ checks }: Declared): boolean => checks.some(({ kind }) => kind === 'test');

/** `next`, with only the kinds of check that `known` lacks. */
function filledIn(known: Declared, next: Partial<Declared>): Declared {
  const checks = next.checks?.filter(({ kind }) => !known.checks.some((check) => check.kind === kind));
  return joinDeclared(known, { ...next, checks, format: known.format.length > 0 ? [] : next.format });
}

/** Everything that the repository's own files say, the more binding sources first. */
export async function readDeclared(files: Files): Promise<Declared> {
  const sources = [readVersions, readWorkflows, readDevcontainer, preCommitChecks];
  let declared = joinDeclared(...(await Promise.all(sources.map((read) => read(files)))));
  // Where CI runs the tests, what it leaves out of tox and the Makefile is not asked of a pull request.
  for (const read of [toxChecks, makeChecks]) {
    if (!hasTests(declared)) declared = filledIn(declared, await read(files));
  }
  const { tools, setup, services, checks, format, notRun } = declared;
  return {
    tools,
    setup: distinct(setup),
    services: distinct(services),
    checks: distinct(checks),
    format: distinct(format),
    notRun: distinct(notRun),
  };
}
