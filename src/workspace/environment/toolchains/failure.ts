import { Problem } from '../../../domain/problem.ts';
import { inCode } from '../../../domain/text/text.ts';
import type { Tool } from '../../ports.ts';

const SHOWN_LENGTH = 80;

/** Asking again soon would give the same answer, or the same long wait. */
export class LastingProblem extends Problem {}

/** A tool is not on the machine, and cannot be installed. */
export class ToolFailure extends Problem {
  override readonly name: string = 'ToolFailure';
  readonly tool: Tool;

  /** `reason` has the cause and the cure. `onMachine` is what the machine has, where that was asked. */
  constructor(tool: Tool, reason: string, onMachine?: string) {
    const wanted = inCode(`${tool.name.slice(0, SHOWN_LENGTH)} ${tool.version.slice(0, SHOWN_LENGTH)}`);
    super(`${wanted} is needed (${tool.source})${onMachine ? `, and this machine has ${onMachine}` : ''}. ${reason}`);
    this.tool = tool;
  }
}
