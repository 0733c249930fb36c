import type { Reply } from './messages.ts';
import { bareId } from './prices.ts';

/** Anthropic's advice after a refusal is to ask another model, since each has its own classifiers. */
const FALLBACKS = new Map([
  ['claude-fable-5-1', 'claude-opus-5'],
  ['claude-fable-5', 'claude-opus-5'],
  ['claude-opus-5-6', 'claude-opus-5'],
  ['claude-opus-5-5', 'claude-opus-5'],
  ['claude-opus-5', 'claude-sonnet-5'],
  ['claude-sonnet-5-6', 'claude-sonnet-5'],
  ['claude-sonnet-5-5', 'claude-sonnet-5'],
  ['claude-haiku-5-5', 'claude-sonnet-5-5'],
]);

/** In the same form as `model`, so that a Bedrock id keeps its region. */
export function fallbackFor(model: string): string | undefined {
  const bare = bareId(model);
  const other = FALLBACKS.get(bare);
  return other && model.slice(0, model.lastIndexOf(bare)) + other;
}

/** A refusal to show reasoning needs another prompt, not another model. */
export const needsFallback = ({ stop_reason: stop, stop_details: details }: Reply): boolean =>
  stop === 'refusal' && details?.category !== 'reasoning_extraction';

const FREE_CATEGORIES = ['cyber', 'cryptanalysis', 'general_harms'];

/** Anthropic does not charge for most refusals that come before any output. */
export const isFreeRefusal = ({ content, stop_details: details }: Reply): boolean =>
  content.length === 0 && (!details?.category || FREE_CATEGORIES.includes(details.category));
