import type { Bill } from '../bill.ts';
import { ModelUnavailable, PromptTooLong } from '../failure.ts';
import type { Exchange } from '../journal.ts';
import { isFreeRefusal, needsFallback } from './fallback.ts';
import { TOO_LONG } from './messages.ts';
import type { Model, Opening, Reply } from './model.ts';
import type { Price } from './prices.ts';
import { requestOf } from './request.ts';

export interface Asker {
  model: Model;
  bill: Bill;
  /** Of the opening's model. */
  price: Price;
  replyTokens: number;
  signal: AbortSignal;
}

/** The next reply of a conversation. After a refusal the model's fallback is asked, and the conversation stays with it. */
export async function nextReply(asker: Asker, opening: Opening, exchanges: readonly Exchange[]): Promise<Reply> {
  const { model, bill, price, replyTokens, signal } = asker;
  const ask = async (other?: Price['fallback']): Promise<Reply> => {
    const target = { model: other?.model ?? opening.model, efforts: (other?.price ?? price).efforts };
    const request = requestOf(opening, exchanges, { ...target, maxTokens: replyTokens });
    const reply = await model.reply(request, bill.payerFor(request, other?.model), signal).catch((error: unknown) => {
      // A fresh conversation is shorter, unless this is one.
      if (error instanceof PromptTooLong && exchanges.length > 0) return TOO_LONG;
      throw error;
    });
    return other ? { ...reply, usage: { ...reply.usage, fallback: other.model } } : reply;
  };
  const { fallback } = price;
  if (!fallback) return ask();
  if (exchanges.at(-1)?.reply.usage.fallback) return ask(fallback);

  const reply = await ask();
  if (!needsFallback(reply)) return reply;
  await bill.addLoss(isFreeRefusal(reply) ? { input_tokens: 0, output_tokens: 0 } : reply.usage);
  return ask(fallback).catch((error: unknown) => {
    if (!(error instanceof ModelUnavailable)) throw error;
    throw new ModelUnavailable(`\`${opening.model}\` refused the task, so another model was asked. ${error.message}`);
  });
}
