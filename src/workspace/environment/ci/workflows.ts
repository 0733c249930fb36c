import { posix } from 'node:path';
import { inCode } from '../../../domain/text/text.ts';
import type { Tool } from '../../ports.ts';
import type { Declared, DeclaredCheck } from '../declared.ts';
import type { Files } from '../stacks/stack.ts';
import { type Fates, readFates } from './fates.ts';
import { checksOf, type JobFate, outcomesOf } from './outcome.ts';

function uniqueBy<T>(key: keyof T, items: T[]): T[] {
  const seen = new Set<unknown>();
  return items.filter((item) => !seen.has(item[key]) && seen.add(item[key]));
}

function grouped(pairs: [key: string, item: string][]): [string, string[]][] {
  const groups = new Map<string, Set<string>>();
  for (const [key, item] of pairs) groups.set(key, (groups.get(key) ?? new Set<string>()).add(item));
  return [...groups].map(([key, items]) => [key, [...items]]);
}

const listed = (names: string[]): string => names.map(inCode).join(', ');

function sentencesOf({ workflow, job, steps, otherEntries }: JobFate): string[] {
  const place = `${posix.basename(workflow)}, job ${inCode(job)}`;
  const refused = steps.flatMap(({ step, outcomes }) => {
    const isPart = outcomes.some(({ fate }) => /check|setup|tool/.test(fate));
    const label = `${isPart ? 'part of ' : ''}${inCode(step)}`;
    return outcomes.flatMap((outcome): [string, string][] =>
      outcome.fate === 'not run' ? [[outcome.reason, label]] : [],
    );
  });
  return [
    ...grouped(refused).map(
      ([reason, labels]) =>
        `${place}: ${labels.join(', ')} ${labels.length > 1 ? 'are not run, since each' : 'is not run, since it'} ${reason}.`,
    ),
    ...(otherEntries ? [`${place}: ${otherEntries}.`] : []),
    ...outcomesOf(steps).flatMap((outcome) => (outcome.fate === 'note' ? [outcome.text] : [])),
  ];
}

/** A workflow's jobs that are not run for one reason share a sentence. */
function notRunOf({ jobs, unreadable }: Fates): string[] {
  const whole = grouped(
    jobs.flatMap(({ workflow, job, reason }): [string, string][] => (reason ? [[`${workflow}\n${reason}`, job]] : [])),
  );
  const sentences = whole.map(([key, names]) => {
    const [workflow = '', ...reason] = key.split('\n');
    const [subject, cause] =
      names.length > 1
        ? [`jobs ${listed(names)} are`, reason.join(' ').replace(/^it /, 'each ')]
        : [`job ${listed(names)} is`, reason.join(' ')];
    return `${posix.basename(workflow)}: ${subject} not run, since ${cause}.`;
  });
  return [...new Set([...unreadable, ...jobs.filter(({ reason }) => !reason).flatMap(sentencesOf), ...sentences])];
}

function toolsOf({ jobs, mainTest }: Fates): Tool[] {
  const tools = jobs.flatMap(({ workflow, steps }, at) =>
    steps.flatMap(({ outcomes }) =>
      outcomes.flatMap((outcome) => {
        if (outcome.fate !== 'tool') return [];
        const { name, version, source } = outcome.tool;
        const isRequired =
          (mainTest && at === 0 && outcome.isToolchain) || outcomes.some(({ fate }) => fate === 'service');
        return [{ name, version, source: source || workflow, ...(isRequired ? {} : { isOptional: true }) }];
      }),
    ),
  );
  const rank = ({ isOptional, version }: Tool): number => (isOptional ? 1 + Number(version === '*') : 0);
  tools.sort((a, b) => rank(a) - rank(b));
  return uniqueBy('name', tools);
}

/** In CI's order, but that the main test is the first of the tests. The tests before it then come right after it. */
function orderedChecks({ jobs, mainTest }: Fates): DeclaredCheck[] {
  const checks = checksOf(jobs.flatMap(({ steps }) => steps)).map(({ check }) => check);
  if (!mainTest) return checks;
  const at = checks.indexOf(mainTest.check);
  const before = checks.slice(0, at);
  return [
    ...before.filter(({ kind }) => kind !== 'test'),
    mainTest.check,
    ...before.filter(({ kind }) => kind === 'test'),
    ...checks.slice(at + 1),
  ];
}

/** What the repository's pull-request workflows need and run, and what of them we do not run. */
export async function readWorkflows(files: Files): Promise<Partial<Declared>> {
  const fates = await readFates(files);
  const outcomes = outcomesOf(fates.jobs.flatMap(({ steps }) => steps));
  const setup = outcomes.filter((outcome) => outcome.fate === 'setup');
  const scripts = new Set(outcomes.flatMap((outcome) => (outcome.fate === 'covered' && outcome.nodeScripts) || []));
  const services = outcomes.flatMap((outcome) => (outcome.fate === 'service' ? [outcome.service] : []));
  return {
    tools: toolsOf(fates),
    setup: uniqueBy('command', setup).map(({ step }) => step),
    services: uniqueBy('run', services),
    checks: orderedChecks(fates),
    format: [...new Set(outcomes.flatMap((outcome) => (outcome.fate === 'formatter' ? [outcome.command] : [])))],
    notRun: notRunOf(fates),
    ...(scripts.has('ignored') && !scripts.has('run') && { ignoresScripts: true }),
  };
}
