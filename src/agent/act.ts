import { Problem } from '../domain/problem.ts';
import { type PathRules, whyRefused } from '../domain/write-policy.ts';
import type { Checkout } from '../workspace/ports.ts';
import {
  appendNote,
  Blocked,
  type Call,
  callsIn,
  inputOf,
  noSuchTool,
  type RoleWithTools,
  resultOf,
  toolFor,
} from './calls.ts';
import { ForkFailure, isMendable, RoleBlocked } from './failure.ts';
import type { Outcome } from './journal.ts';
import { isMcpName, type McpTools } from './mcp/tools.ts';
import { wasTooLong } from './model/messages.ts';
import type { Reply } from './model/model.ts';
import { isWitness } from './role.ts';
import { handover } from './tools/handover.ts';
import { withLongSaved } from './tools/long-output.ts';

export interface Actor<Report> extends RoleWithTools<Report> {
  rules: PathRules;
  mcp: McpTools;
  checkout(): Promise<Checkout>;
  /** Missing while the checkout is unopened. Throws a `Problem` for files that are too large to keep. */
  snapshot(): Promise<string | undefined>;
  /** What is wrong with a report that fits its schema, if anything. */
  objection?: ((report: Report) => string | undefined) | undefined;
}

const FATAL_STOPS: Record<string, string> = {
  refusal: 'The model refused the task. Retry with advice, or abort and reword the Story.',
};

/** After these, a call's input may be incomplete, so none is run. */
const BROKEN_STOPS: Record<string, string> = {
  max_tokens: 'Your reply was cut at the output limit, so none of its calls ran. Send less at once.',
  model_context_window_exceeded: 'Your reply was cut when your context ran out, so none of its calls ran.',
  schema_enforcement_failed: 'Your reply did not fit the tools’ schemas, so none of its calls ran. Send it again.',
};

const EARLY_REPORT =
  'Your report was not taken: you wrote it before you saw the results of the calls beside it. Read them, and then send `report` alone.';

/** Carries out one reply's calls, in order. */
export async function act<Report>(actor: Actor<Report>, reply: Reply): Promise<Outcome> {
  const stop = reply.stop_reason ?? '';
  const fatal = FATAL_STOPS[stop];
  const why = reply.stop_details?.explanation ?? reply.stop_details?.category;
  if (fatal)
    throw new ForkFailure('failed', `The ${actor.role.name} stopped. ${fatal}${why ? `\nThe API says: ${why}` : ''}`);
  const calls = callsIn(reply);
  const outcome: Outcome = { content: [], refusedWrites: [] };
  if (wasTooLong(reply) || (stop === 'pause_turn' && calls.length === 0)) return outcome;

  const fault = BROKEN_STOPS[stop] ?? (calls.length === 0 ? 'Finish with a call to `report` or `blocked`.' : undefined);
  if (fault) {
    const content: Outcome['content'] = calls.map((call) => resultOf(call, 'Not run.', true));
    appendNote(content, reply, fault);
    return { ...outcome, fault, content };
  }
  const isEarly = isWitness(actor.role) && calls.some(({ name }) => name !== 'report');
  for (const call of calls) {
    if (outcome.report !== undefined) break;
    if (call.name === 'report' && isEarly) {
      outcome.fault = EARLY_REPORT;
      outcome.content.push(resultOf(call, EARLY_REPORT, true));
    } else if (isMcpName(call.name)) outcome.content.push(await actor.mcp.use(call, actor.checkout));
    else await carryOut(actor, call, outcome);
  }
  return outcome;
}

async function carryOut<Report>(actor: Actor<Report>, call: Call, outcome: Outcome): Promise<void> {
  const { role, rules } = actor;
  const allowWrite = (path: string): void => {
    const refusal = whyRefused(role.writes, path, rules);
    if (!refusal) return;
    outcome.refusedWrites.push(path);
    throw new Problem(`${path} was not written. ${refusal}`);
  };
  const tool = toolFor(actor, call);
  // Outside the `try`: a checkout that cannot be made is not the model's to mend.
  const checkout = tool && (await actor.checkout());
  try {
    if (tool && checkout) {
      const output = await tool.use(inputOf(call, tool.input), { checkout, allowWrite });
      outcome.content.push(resultOf(call, await withLongSaved(output, actor.checkout)));
      return;
    }
    if (call.name === 'blocked') {
      throw new RoleBlocked(role.name, inputOf(call, Blocked).reason);
    }
    if (call.name === handover.name && !role.hasNoCheckout) {
      inputOf(call, handover.input);
      outcome.content.push(resultOf(call, 'Your notes are kept.'));
      return;
    }
    if (call.name !== 'report') throw noSuchTool(actor, call);
    const report = inputOf(call, role.report);
    const objection = actor.objection?.(report);
    if (objection) throw new Problem(objection);
    outcome.tree = await actor.snapshot();
    outcome.report = call.input;
  } catch (error) {
    if (!isMendable(error)) throw error;
    if (call.name === 'report') outcome.fault = error.message;
    outcome.content.push(resultOf(call, error.message, true));
  }
}
