import { keepsBehaviour } from '../domain/contract.ts';
import { cut, oneLine } from '../domain/text/text.ts';
import type { GateResult } from '../gates/proof/results.ts';
import { code, counted } from '../gates/runtime/words.ts';
import { titleOf } from '../workspace/environment/stacks/kit/shell.ts';
import type { Invocation } from '../workspace/environment/stacks/stack.ts';
import type { Project } from '../workspace/project.ts';
import type { PastCommit } from './history.ts';
import { type PastSprint, reachesPullRequest } from './past-sprint.ts';

const LONGEST_SUBJECT = 72;
const LONGEST_STEP = 160;

const indented = (lines: string[]): string[] => lines.flatMap((text) => text.split('\n')).map((line) => `    ${line}`);
const placed = ({ run, cwd }: Invocation): string => (cwd === '.' ? run : `${run} (in ${cwd})`);
const isRefactor = (sprint: PastSprint): boolean => 'claim' in sprint && keepsBehaviour(sprint.claim.contract);

const headline = ({ id, subject }: PastCommit, verdict: string): string =>
  `${id.slice(0, 10)}  ${verdict}: ${cut(subject, LONGEST_SUBJECT)}`;

export const describeProject = ({ stacks, preparation, checks, format }: Project): string[] => [
  `Stack: ${stacks.join(', ') || 'unknown'}`,
  ...indented([
    ...preparation.tools.map(({ name, version, source }) => `tool: ${name} ${version} (${source})`),
    ...preparation.setup.map(
      (step) => `setup: ${cut(oneLine(placed({ ...step, run: titleOf(step.run) })), LONGEST_STEP)}`,
    ),
    ...checks.map((check) => `${check.name}: ${placed(check)}`),
    ...format.map((command) => `formatter: ${placed(command)}`),
  ]),
];

export const describePassedOver = (commit: PastCommit, reason: string): string[] => [
  headline(commit, 'is passed over'),
  ...indented([reason]),
];

function outputOf({ evidence, summary }: GateResult): string[] {
  const failed = evidence.filter(({ exitCode, timedOut }) => exitCode !== 0 || timedOut);
  // Other checks may fail on the parent too.
  const shown = failed.find(({ label }) => summary.includes(code(label))) ?? failed.at(-1) ?? evidence.at(-1);
  const lines = shown ? `$ ${shown.command}\n${shown.stdout}\n${shown.stderr}`.split('\n') : [];
  return lines.filter((line) => line.trim()).map((line) => `| ${line}`);
}

export function describeSprint(commit: PastCommit, sprint: PastSprint): string[] {
  if ('problem' in sprint) return [headline(commit, 'is blocked before the gates'), ...indented([sprint.problem])];
  const { claim, gates, dropped } = sprint;
  const blocking = gates.find(({ passed }) => !passed);
  const reaches = isRefactor(sprint) ? 'would reach a PR as a refactor' : 'would reach a PR';
  return [
    headline(commit, blocking ? `is blocked by ${blocking.gate}` : reaches),
    ...indented([
      ...(claim.plan?.kind === 'tests' ? [`${claim.tier}, tested by: ${claim.plan.command}`] : []),
      ...gates.flatMap(({ gate, passed, summary }) => (gate === 'red' || gate === 'checks' || !passed ? summary : [])),
      ...(blocking ? outputOf(blocking) : []),
      ...dropped.map(({ path, reason }) => `Dropped: ${code(path)}. ${reason}`),
      ...[...new Set(gates.flatMap(({ notProved }) => notProved))].map((sentence) => `Not proved: ${sentence}`),
    ]),
  ];
}

export function describeTotal(sprints: PastSprint[]): string[] {
  const reached = sprints.filter(reachesPullRequest);
  const refactors = reached.filter(isRefactor).length;
  return [
    `${reached.length} of ${counted(sprints.length, 'commit')} would reach a PR: ${reached.length - refactors} with tests that fail on the parent, and ${refactors} only as a \`refactor\` or \`test\`, since the tests pass there already.`,
    'The held-out, canary and criteria gates did not run: history has nothing for them.',
  ];
}
