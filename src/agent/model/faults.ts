import { APIError } from '@anthropic-ai/sdk';
import { z } from 'zod';
import { messageOf } from '../../domain/problem.ts';
import { redact } from '../../domain/secrets.ts';
import { cut, oneLine } from '../../domain/text/text.ts';

/** What the operator should check, in a cure's words. */
export interface Suspects {
  credentials: string;
  address: string;
}

const Stated = z
  .object({ code: z.coerce.string().catch(''), type: z.coerce.string().catch('') })
  .partial()
  .catch({});

/** What a server with one of OpenAI's APIs reported, in the fields that Anthropic's SDK has for the same. */
export class OpenAiFault extends Error {
  readonly status: number | undefined;
  readonly headers: Headers | undefined;
  readonly error: unknown;
  readonly type: string | undefined;
  readonly errorCode: string | undefined;

  constructor(message: string, sent: { error: unknown; status?: number | undefined; headers?: Headers | undefined }) {
    super(message);
    const { code, type } = Stated.parse(sent.error);
    this.status = sent.status;
    this.headers = sent.headers;
    this.error = sent.error;
    // A response that fails inside its stream has a code alone.
    this.type = /^invalid_|image/.test(code ?? '') ? 'invalid_request_error' : type;
    this.errorCode = code;
  }
}

const isApiFault = (error: unknown): error is APIError | OpenAiFault =>
  error instanceof APIError || error instanceof OpenAiFault;

/** By `error.type`, which an error inside a stream has too. */
const curesFor = ({ credentials, address }: Suspects): Record<string, string> => ({
  authentication_error: `The operator should check ${credentials}.`,
  permission_error: `The operator should check ${credentials}, and the access to this model.`,
  billing_error: 'The operator should check the payment details with the provider.',
  not_found_error: `Check \`models\` in the configuration. The operator should check ${address}.`,
  request_too_large: 'Use fewer or smaller images, or renegotiate a smaller contract.',
  invalid_request_error: 'Mend what it names, and retry.',
});

/** A gateway in front of the API may give a status alone. */
const TYPES: Record<number, string> = {
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
};

const PASSING_STATUSES = [408, 409, 429];

/** Anthropic's two ways to say it, and Bedrock's, vLLM's, xAI's and Gemini's. None of them has a code for it. */
const SAYS_TOO_LONG =
  /(prompt|input) is too long|exceed context limit|maximum (context|prompt) length|input token count/i;

export function isTooLong(error: unknown): boolean {
  if (!isApiFault(error)) return false;
  const { status = 400, type, errorCode, message } = error;
  // llama.cpp's type, and OpenAI's code.
  if (String(type) === 'exceed_context_size_error' || errorCode === 'context_length_exceeded') return true;
  return status === 400 && SAYS_TOO_LONG.test(message);
}

export const TOO_LONG_CURE =
  'Shorten the Story, or choose a model with a larger context under `models`. The operator should check that `window` in `SPRINTWRIGHT_PRICES` is no more than the server holds.';

/** What a person must do about a fault that waiting will not mend. Missing for one that may pass. */
export function cureFor(error: unknown, settings: Suspects): string | undefined {
  if (!isApiFault(error)) return undefined;
  const { status, type, errorCode, headers } = error;
  if (errorCode?.endsWith('spend_limit_reached'))
    return 'The operator should raise the spend limit in the Claude Console.';
  if (errorCode === 'insufficient_quota') return curesFor(settings).billing_error;
  if (isTooLong(error)) return TOO_LONG_CURE;
  const cures = curesFor(settings);
  if (!status) return cures[type ?? ''];
  const mayPass = (status >= 500 || PASSING_STATUSES.includes(status)) && headers?.get('x-should-retry') !== 'false';
  return mayPass ? undefined : cures[TYPES[status] ?? 'invalid_request_error'];
}

/** The provider does not charge for a request that it fails itself. */
export const isReportedByApi = (error: unknown): boolean => isApiFault(error) && error.error !== undefined;

export const waitAskedMs = (error: unknown): number =>
  (isApiFault(error) && Number(error.headers?.get('retry-after')) * 1000) || 0;

/** A server need offer no more than `/v1/messages`, and each has its own way to say so. */
export const lacksRoute = (error: unknown): boolean =>
  isApiFault(error) && [400, 404, 405, 501].includes(error.status ?? 0);

const MAX_FAULT_CHARS = 600;

const rootOf = (error: unknown): unknown => (error instanceof Error && error.cause ? rootOf(error.cause) : error);

/** Why a server failed, in a line that is safe to show. An SDK's "Connection error." says little without its root. */
export async function describeFault(error: unknown, secrets: readonly string[]): Promise<string> {
  const [message, root] = [messageOf(error), messageOf(rootOf(error))];
  const whole = message.includes(root) ? message : `${message} (${root})`;
  return cut(oneLine(await redact(whole, secrets)), MAX_FAULT_CHARS);
}
