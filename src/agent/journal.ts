import { type ZodType, z } from 'zod';
import { Block, Opening, Reply } from './model/model.ts';
import { Tokens } from './model/prices.ts';

/** What followed a reply: the next user turn, and the files as they then stood. */
export const Outcome = z.object({
  content: z.array(Block),
  tree: z.string().optional(),
  refusedWrites: z.array(z.string()),
  /** Why this turn should have had a valid report and did not. */
  fault: z.string().optional(),
  /** The conversation ends here. The next one starts from the brief and this text. */
  handover: z.string().optional(),
  /** The input of the `report` call that was accepted. */
  report: z.unknown().optional(),
});
export type Outcome = z.infer<typeof Outcome>;

export interface Exchange {
  reply: Reply;
  outcome: Outcome;
}

export const lastTree = (exchanges: readonly Exchange[]): string | undefined =>
  exchanges.findLast(({ outcome }) => outcome.tree)?.outcome.tree;

export interface JournalStore {
  /** Keeps the first bytes that are put under a name, and returns those. */
  put(name: string, bytes: Buffer): Promise<Buffer>;
  get(name: string): Promise<Buffer | undefined>;
}

/** Another worker wrote this turn first, so our checkout no longer matches the journal. */
export class JournalConflict extends Error {}

/** A fork's checkpoint. Pages are written once, so two workers on one fork cannot weave two conversations. */
export class Journal {
  readonly #pages: JournalStore;

  constructor(pages: JournalStore) {
    this.#pages = pages;
  }

  opening(): Promise<Opening | undefined> {
    return this.#get('opening', Opening);
  }

  open(opening: Opening): Promise<Opening> {
    return this.#put('opening', Opening, opening);
  }

  async exchanges(): Promise<Exchange[]> {
    const exchanges: Exchange[] = [];
    for (;;) {
      const [reply, outcome] = await Promise.all([this.reply(exchanges.length), this.outcome(exchanges.length)]);
      if (!reply || !outcome) return exchanges;
      exchanges.push({ reply, outcome });
    }
  }

  reply(turn: number): Promise<Reply | undefined> {
    return this.#get(`reply-${turn}`, Reply);
  }

  outcome(turn: number): Promise<Outcome | undefined> {
    return this.#get(`outcome-${turn}`, Outcome);
  }

  saveReply(turn: number, reply: Reply): Promise<Reply> {
    return this.#put(`reply-${turn}`, Reply, reply);
  }

  async saveOutcome(turn: number, outcome: Outcome): Promise<void> {
    const bytes = Buffer.from(JSON.stringify(outcome));
    if (!bytes.equals(await this.#pages.put(`outcome-${turn}`, bytes))) throw new JournalConflict();
  }

  /** What was paid for and gave no turn: replies that broke off, or that another worker's came before. */
  async losses(): Promise<Tokens[]> {
    const losses: Tokens[] = [];
    for (;;) {
      const loss = await this.#get(`loss-${losses.length}`, Tokens);
      if (!loss) return losses;
      losses.push(loss);
    }
  }

  async saveLoss(tokens: Tokens): Promise<void> {
    await this.#put(`loss-${(await this.losses()).length}`, Tokens, tokens);
  }

  /** Its name holds the count of losses, so a call that is counted as one is no longer under way. */
  async saveCall(turn: number, tokens: Tokens): Promise<void> {
    await this.#put(`call-${(await this.losses()).length}-${turn}`, Tokens, tokens);
  }

  /** The call that a killed worker was waiting for. */
  async unansweredCall(turn: number): Promise<Tokens | undefined> {
    return (await this.reply(turn)) ? undefined : this.#get(`call-${(await this.losses()).length}-${turn}`, Tokens);
  }

  /** For a fork that fails in the middle of a turn. */
  async saveLastFiles(tree: string): Promise<void> {
    await this.#put('last-files', z.string(), tree);
  }

  /** The fork's files as they last stood, however it ended. */
  async lastFiles(): Promise<string | undefined> {
    return (await this.#get('last-files', z.string())) ?? lastTree(await this.exchanges());
  }

  async #get<Page>(name: string, schema: ZodType<Page>): Promise<Page | undefined> {
    const bytes = await this.#pages.get(name);
    return bytes && schema.parse(JSON.parse(bytes.toString()));
  }

  async #put<Page>(name: string, schema: ZodType<Page>, page: Page): Promise<Page> {
    const kept = await this.#pages.put(name, Buffer.from(JSON.stringify(page)));
    return schema.parse(JSON.parse(kept.toString()));
  }
}
