import { createHmac, randomUUID } from 'node:crypto';
import type { App } from './app.ts';

export interface Payload {
  action?: string;
  installation: { id: number };
  repository?: { id: number };
  [field: string]: unknown;
}

export interface Webhook {
  guid: string;
  event: string;
  payload: Payload;
}

export interface Delivery extends Webhook {
  /** Past 2^53, as GitHub's are. */
  id: bigint;
  deliveredAt: number;
  redelivery: boolean;
  /** 0 when nothing answered. */
  statusCode: number;
}

export interface Interference {
  event?: string;
  action?: string;
  /** How many matching webhooks it affects; one by default. */
  times?: number;
}

const FIRST_ID = 3_800_000_000_000_000_001n;
const TIMEOUT_MS = 10_000;

export class Webhooks {
  url: string | undefined;
  readonly deliveries: Delivery[] = [];
  readonly #app: App;
  readonly #notify: () => void;
  readonly #interferences: (Interference & { times: number; copies: number })[] = [];
  /** One line for each repository: its webhooks arrive in order, and never wait for another's. */
  readonly #lines = new Map<number | undefined, Promise<void>>();
  readonly #closing = new AbortController();

  constructor(app: App, notify: () => void) {
    this.#app = app;
    this.#notify = notify;
  }

  interfere(interference: Interference, copies: number): void {
    this.#interferences.push({ times: 1, ...interference, copies });
  }

  /** Resolves once the receiver has answered, or has failed to. It never rejects. */
  async emit(event: string, payload: Payload): Promise<void> {
    this.#notify();
    const isUnasked =
      event.startsWith('installation') || (event.startsWith('check_') && this.#app.permissions.checks === 'write');
    if (!isUnasked && !this.#app.events.includes(event)) return;
    const webhook = { guid: randomUUID(), event, payload };
    const interference = this.#interferences.find(
      (each) => each.times > 0 && (each.event ?? event) === event && (each.action ?? payload.action) === payload.action,
    );
    if (interference) interference.times -= 1;
    const copies = interference?.copies ?? 1;
    if (copies === 0) this.#record(webhook, 0, false);
    await Promise.all(Array.from({ length: copies }, (_, copy) => this.deliver(webhook, copy > 0)));
  }

  deliver(webhook: Webhook, redelivery: boolean): Promise<void> {
    const { url } = this;
    const line = webhook.payload.repository?.id;
    const delivered = Promise.resolve(this.#lines.get(line)).then(async () => {
      this.#record(webhook, url ? await this.#post(url, webhook).catch(() => 0) : 0, redelivery);
    });
    this.#lines.set(line, delivered);
    return delivered;
  }

  async settled(): Promise<void> {
    await Promise.all(this.#lines.values());
  }

  close(): void {
    this.#closing.abort();
  }

  async #post(url: string, { guid, event, payload }: Webhook): Promise<number> {
    const body = JSON.stringify(payload);
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), TIMEOUT_MS);
    const response = await fetch(url, {
      method: 'POST',
      body,
      redirect: 'manual',
      signal: AbortSignal.any([this.#closing.signal, timeout.signal]),
      headers: {
        'content-type': 'application/json',
        'x-github-event': event,
        'x-github-delivery': guid,
        'x-hub-signature-256': `sha256=${createHmac('sha256', this.#app.webhookSecret).update(body).digest('hex')}`,
      },
    }).finally(() => clearTimeout(timer));
    await response.body?.cancel();
    return response.status;
  }

  #record({ guid, event, payload }: Webhook, statusCode: number, redelivery: boolean): void {
    const id = FIRST_ID + BigInt(this.deliveries.length);
    this.deliveries.push({ id, guid, event, payload, statusCode, redelivery, deliveredAt: Date.now() });
    this.#notify();
  }
}
