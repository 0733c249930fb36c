import type { Effort } from '../domain/config/effort.ts';
import type { Checkout } from '../workspace/ports.ts';
import { type Actor, act } from './act.ts';
import { Bill, type Meter } from './bill.ts';
import { appendNote, onlyReads, toolsOf } from './calls.ts';
import { fitResults } from './context.ts';
import { ForkFailure, isMendable } from './failure.ts';
import { currentOf, weighHandover } from './handover.ts';
import { type Image, imagesIn } from './image.ts';
import { type Exchange, type Journal, JournalConflict, lastTree, type Outcome } from './journal.ts';
import { enforce, limitsOf, warningFor } from './limits.ts';
import { McpTools } from './mcp/tools.ts';
import { nextReply } from './model/ask.ts';
import type { Block, Model, Opening, Reply } from './model/model.ts';
import type { Prices } from './model/prices.ts';
import { systemPromptOf } from './role.ts';

/** What lives only as long as one worker's part of a fork. */
type ForkResources = Pick<Actor<unknown>, 'checkout' | 'snapshot' | 'mcp'>;

export interface Fork<Report> extends Omit<Actor<Report>, keyof ForkResources> {
  model: Model;
  modelId: string;
  effort?: Effort | undefined;
  prices: Prices;
  brief(): Promise<Block[]>;
  journal: Journal;
  meter: Meter;
  /** Opens the fork's checkout, with the files of an earlier snapshot when it goes on from one. */
  open(files: string | undefined): Promise<Checkout>;
  /** Makes a snapshot reachable from other workers. */
  share(tree: string): Promise<void>;
  signal: AbortSignal;
}

export interface ForkResult<Report> {
  report: Report;
  /** Its files at the end, before any write policy. Missing when it never touched them. */
  tree: string | undefined;
  refusedWrites: string[];
  /** The images that it looked at. */
  images: Image[];
}

const openingOf = async <Report>(fork: Fork<Report>, mcp: McpTools): Promise<Opening> => ({
  model: fork.modelId,
  effort: fork.effort,
  system: systemPromptOf(fork.role),
  brief: await fork.brief(),
  tools: [...toolsOf(fork), ...(await mcp.definitions())],
  webTools: fork.model.webToolsFor(fork.role, fork.modelId),
});

/** Runs a role to its report, going on from whatever its journal already holds. */
export async function runFork<Report>(fork: Fork<Report>): Promise<ForkResult<Report>> {
  const { role, journal } = fork;
  const mcp = new McpTools(fork.model.mcpServersFor(role), fork.signal);
  const exchanges = await journal.exchanges();
  let opened: Promise<Checkout> | undefined;
  const checkout = (): Promise<Checkout> => {
    opened ??= fork.open(lastTree(exchanges));
    return opened;
  };
  const snapshot = async (): Promise<string | undefined> => {
    const tree = await (await opened)?.snapshot();
    if (tree) await fork.share(tree);
    return tree;
  };

  try {
    const opening = (await journal.opening()) ?? (await journal.open(await openingOf(fork, mcp)));
    await converse(fork, opening, exchanges, { checkout, snapshot, mcp });
    return {
      report: role.report.parse(exchanges.at(-1)?.outcome.report),
      tree: lastTree(exchanges),
      refusedWrites: exchanges.flatMap(({ outcome }) => outcome.refusedWrites),
      images: imagesIn(exchanges.flatMap(({ outcome }) => outcome.content)),
    };
  } catch (error) {
    if (!(error instanceof JournalConflict)) {
      const cause = fork.signal.aborted ? fork.signal.reason : error;
      // A checkout that was closed under the fork cannot be read, and the last snapshot then stands.
      const tree = cause instanceof ForkFailure && (await snapshot().catch(() => undefined));
      if (tree) await journal.saveLastFiles(tree);
      throw cause;
    }
  } finally {
    await mcp.close();
    await (await opened?.catch(() => undefined))?.close();
  }
  return runFork(fork);
}

async function converse<Report>(
  fork: Fork<Report>,
  opening: Opening,
  exchanges: Exchange[],
  resources: ForkResources,
): Promise<void> {
  const { role, journal, meter } = fork;
  const price = fork.model.priceOf(opening.model, fork.prices);
  const limits = limitsOf(meter.turns, price);
  const bill = new Bill(meter, journal, price, exchanges);
  await bill.addUnanswered();
  let whyUnsaved: string | undefined;
  const keepFiles = async (outcome: Outcome): Promise<void> => {
    if (role.writes === 'nothing' || outcome.report !== undefined || outcome.tree) return;
    try {
      outcome.tree = await resources.snapshot();
      whyUnsaved = undefined;
    } catch (error) {
      if (!isMendable(error)) throw error;
      whyUnsaved = `Your files cannot be kept as they are. ${error.message}`;
    }
  };
  const ask = async (turn: number): Promise<Reply> => {
    const saved = await journal.reply(turn);
    if (saved) return saved;
    enforce(role.name, exchanges, limits);
    const paid = await nextReply({ ...fork, ...limits, bill, price }, ...currentOf(opening, exchanges));
    let kept: Reply | undefined;
    try {
      kept = await journal.saveReply(turn, paid);
      return kept;
    } finally {
      if (JSON.stringify(kept) !== JSON.stringify(paid)) await bill.addLoss(paid.usage);
    }
  };

  while (exchanges.at(-1)?.outcome.report === undefined) {
    const turn = exchanges.length;
    const reply = await ask(turn);
    await bill.record(reply);
    const outcome = await act({ ...fork, ...resources }, reply);
    fork.signal.throwIfAborted();
    fitResults({ reply, outcome }, limits.window);
    exchanges.push({ reply, outcome });
    if (whyUnsaved || !onlyReads(reply)) await keepFiles(outcome);
    for (const text of [whyUnsaved, warningFor(exchanges, limits)]) {
      if (text) appendNote(outcome.content, reply, text);
    }
    weighHandover(opening, exchanges, limits.window);
    await journal.saveOutcome(turn, outcome);
  }
}
