import { Problem } from '../../domain/problem.ts';
import { inCode } from '../../domain/text/text.ts';
import { titleOf } from '../environment/stacks/kit/shell.ts';
import type { CommandResult } from '../ports.ts';

const LINES_SHOWN = 15;
/** A long trace would push the error itself out of view. */
const STACK_FRAME = /\s{2,}at \S.*:\d+\)?$/;

/** A setup step failed, or a service never got ready. */
export class SetupFailure extends Problem {
  override readonly name: string = 'SetupFailure';
  readonly command: string;
  readonly result: CommandResult;

  /** `service` is the name of the service that `command` starts. */
  constructor(command: string, result: CommandResult, service?: string) {
    super(explain(command, result, service));
    this.command = command;
    this.result = result;
  }
}

function explain(command: string, result: CommandResult, service: string | undefined): string {
  const lines = `${result.stdout}\n${result.stderr}`.trim().split('\n');
  const output = lines
    .filter((line) => !STACK_FRAME.test(line))
    .slice(-LINES_SHOWN)
    .join('\n');
  const missing = result.exitCode === 127 && /([^\s:]+): (?:command )?not found/.exec(result.stderr)?.[1];
  const outcome = result.timedOut ? 'ran out of time' : `failed with exit code ${result.exitCode}`;
  const cures = [
    missing &&
      `\`${missing}\` is not installed. Install it on the machine that runs Sprintwright, on its PATH, or name its conda-forge package under \`tools\`.`,
    result.refusedHosts.length > 0 &&
      `The sandbox refused ${result.refusedHosts.join(', ')}. The operator can add hosts to SPRINTWRIGHT_ALLOWED_HOSTS.`,
  ].filter(Boolean);
  const cause = service
    ? `The service "${service}" (\`${command}\`) never got ready: it ${outcome}.`
    : `The setup step ${inCode(titleOf(command))} ${outcome}.`;
  const otherwise = `Mend the command, or change \`${service ? 'services' : 'setup'}\` in the configuration.`;
  const shown = output && `\n\n~~~~~~text\n${output}\n~~~~~~`;
  return `${cause} ${cures.join(' ') || otherwise}${shown}`;
}
