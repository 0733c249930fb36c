import { type Contract, criteriaOf } from '../../../domain/contract.ts';
import type { PlanTask } from '../../../domain/tasks.ts';
import { tagged } from '../../../domain/text/tags.ts';
import { cutMiddle } from '../../../domain/text/text.ts';
import type { Verdict } from '../../../domain/verdict.ts';
import type { Evidence, GateResult, TestPlan } from '../../../gates/proof/results.ts';
import type { Round } from '../state/work.ts';

/** About 15,000 tokens: the most that one phase hands to the next. */
const MAX_SECTION_CHARS = 60_000;

/** One tagged part of a brief, or nothing when there is no text. */
export function section(tag: string, text: string | undefined, maxChars = MAX_SECTION_CHARS): string {
  return tagged(tag, cutMiddle(text?.trim() ?? '', maxChars));
}

const lines = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n');
const bullets = (items: readonly string[]): string => items.map((item) => `- ${item}`).join('\n');

function describeItem(contract: Contract, item: string): string {
  const ids = contract.items.length > 1 ? criteriaOf(contract, item).map(({ id }) => id) : [];
  return ids.length > 0 ? `${item} (shown by ${ids.join(', ')})` : item;
}

export const describeContract = (contract: Contract): string =>
  lines(
    `${contract.type}: ${contract.title}`,
    contract.items.length > 0 &&
      `${contract.completes ? 'Completes' : 'Advances'}:\n${bullets(contract.items.map((item) => describeItem(contract, item)))}`,
    `Scope:\n${bullets(contract.scope)}`,
    `Acceptance criteria:\n${bullets(contract.criteria.map(({ id, kind, text, says }) => `${id} (${kind}): ${text}${says ? `\n  It shows: ${says}` : ''}`))}`,
    !!contract.decisions?.length && `Decided where the Story is open:\n${bullets(contract.decisions)}`,
    contract.metadata &&
      `Risk: ${contract.metadata.risk_layer}. Estimated files to change, tests aside: ${contract.metadata.surface}.`,
    contract.newDesign && 'It asks for new design.',
    contract.storyProgress && `Story progress: ${contract.storyProgress}`,
  );

/** As many as the gates keep. */
const [STDOUT_LINES, STDERR_LINES] = [30, 10];

export function describeEvidence(evidence: readonly Evidence[]): string {
  const runs = evidence.map(({ label, command, exitCode, timedOut, stdout, stderr }) =>
    lines(
      `## ${label}: ${timedOut ? 'timed out' : `exit code ${exitCode}`}`,
      // A criterion's command is in the contract.
      !/^AC-\d+$/.test(label) && `$ ${command}`,
      stdout,
      stderr && `[stderr]\n${stderr}`,
    ),
  );
  const isFull = (output: string, limit: number): boolean => output.split('\n').length >= limit;
  const mayBeCut = evidence.some(({ stdout, stderr }) => isFull(stdout, STDOUT_LINES) || isFull(stderr, STDERR_LINES));
  const note = `(Only the last ${STDOUT_LINES} lines of stdout and ${STDERR_LINES} of stderr are shown, after the first failure if they lack it.)`;
  return [...runs, ...(mayBeCut ? [note] : [])].join('\n\n');
}

export const describeGates = (gates: readonly GateResult[]): string =>
  gates
    .map(({ gate, passed, summary, evidence }) =>
      passed ? `# ${gate}: passed` : lines(`# ${gate}: FAILED`, summary, describeEvidence(evidence)),
    )
    .join('\n\n');

export const describeFindings = (findings: Verdict['findings']): string =>
  bullets(
    findings.map(
      ({ severity, text, path, line }) => `[${severity}] ${path ? `${path}${line ? `:${line}` : ''}: ` : ''}${text}`,
    ),
  );

export const describeVerdict = ({ summary, findings }: Verdict): string => lines(summary, describeFindings(findings));

export const describeHistory = (history: readonly Round[]): string =>
  history
    .map((round) => `## ${round.phase}, round ${round.round}: ${round.verdict}\n${describeVerdict(round)}`)
    .join('\n\n');

export function describePlan(plan: TestPlan): string {
  if (plan.kind === 'existing') return 'No new tests.';
  if (plan.kind === 'none') return `No tests: ${plan.reason}`;
  const { command, heldOut, canaries, uncovered } = plan;
  return JSON.stringify({ command, held_out: heldOut, canaries, no_canary: uncovered });
}

export const describeTasks = (tasks: readonly PlanTask[]): string =>
  tasks
    .map(({ id, task, paths, depends_on: after }) =>
      lines(`## Task ${id}`, task, `Paths: ${paths.join(', ')}`, after.length > 0 && `After: ${after.join(', ')}`),
    )
    .join('\n\n');

/** Every gate with all that it ran, whether it passed or not. */
export const describeProof = (gates: readonly GateResult[]): string =>
  gates
    .map(({ gate, passed, summary, evidence, notProved }) =>
      lines(`# ${gate}: ${passed ? 'passed' : 'FAILED'}`, summary, bullets(notProved), describeEvidence(evidence)),
    )
    .join('\n\n');
