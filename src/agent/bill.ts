import { totalUsage, type Usage } from '../domain/usage.ts';
import type { Exchange, Journal } from './journal.ts';
import { estimateInput, type Request } from './model/messages.ts';
import type { Payer, Reply } from './model/model.ts';
import { type Price, type Tokens, usageOf } from './model/prices.ts';

export interface Meter {
  /** Missing when only dollars and time bound the fork. */
  turns: number | undefined;
  /** Sets aside the most that a call can cost. Throws a `ForkFailure` when the budget allows no further call. */
  reserve(usd: number): Promise<void>;
  /** Ends the reservation of a call that cost nothing. */
  release(): Promise<void>;
  /** Ends it with this fork's whole usage so far, so that saying it twice adds nothing. */
  record(usage: Usage): Promise<void>;
}

/** Tells the meter all that one fork has paid for. */
export class Bill {
  readonly #meter: Meter;
  readonly #journal: Journal;
  readonly #price: Price;
  readonly #exchanges: readonly Exchange[];

  /** `exchanges` is the fork's own list, which grows. */
  constructor(meter: Meter, journal: Journal, price: Price, exchanges: readonly Exchange[]) {
    this.#meter = meter;
    this.#journal = journal;
    this.#price = price;
    this.#exchanges = exchanges;
  }

  /** `fallback` is the request's model, where that is not the fork's own. */
  payerFor(request: Request, fallback?: string): Payer {
    const input = Math.min(estimateInput(request), this.#price.window);
    const most = { input_tokens: 0, cache_creation_input_tokens: input, output_tokens: request.max_tokens, fallback };
    return {
      beforeAttempt: async () => {
        await this.#meter.reserve(usageOf(most, this.#price).usd);
        await this.#journal.saveCall(this.#exchanges.length, { input_tokens: input, output_tokens: 0, fallback });
      },
      afterFailure: async (lost) => {
        await this.#journal.saveLoss({ input_tokens: 0, output_tokens: 0, ...lost, fallback });
        await (lost ? this.record() : this.#meter.release());
      },
    };
  }

  async addUnanswered(): Promise<void> {
    const lost = await this.#journal.unansweredCall(this.#exchanges.length);
    if (lost) await this.addLoss(lost);
  }

  async addLoss(tokens: Tokens): Promise<void> {
    await this.#journal.saveLoss(tokens);
    await this.record();
  }

  /** `latest` is a reply that is not among the exchanges yet. */
  async record(...latest: Reply[]): Promise<void> {
    const replies = [...this.#exchanges.map(({ reply }) => reply), ...latest];
    const answered = replies.map(({ usage }) => usageOf(usage, this.#price));
    const lost = (await this.#journal.losses()).map((tokens) => usageOf(tokens, this.#price, 0));
    await this.#meter.record(totalUsage([...answered, ...lost]));
  }
}
