import { setTimeout as sleep } from 'node:timers/promises';
import { ModelUnavailable, PromptTooLong } from '../failure.ts';
import type { McpServers } from '../mcp/settings.ts';
import type { Role } from '../role.ts';
import { fallbackFor } from './fallback.ts';
import { cureFor, describeFault, isTooLong, lacksRoute, waitAskedMs } from './faults.ts';
import type { Reply, Request, WebTool } from './messages.ts';
import { CHEAP_MODEL, PRICES, type Price, type Prices, priceOf, type Tokens } from './prices.ts';
import type { Provider } from './providers.ts';
import { type Client, type StreamOptions, StreamStalled, streamReply } from './stream.ts';

export { Block, Opening, Reply, type ToolResult, type Turn } from './messages.ts';

export interface ModelSettings {
  provider: Provider;
  /** The models that have an address of their own, by id. */
  endpoints: ReadonlyMap<string, Provider>;
  defaultId: string;
  /** Missing when no role may use the web. */
  web: { domains: string[] | undefined } | undefined;
  mcpServers: McpServers;
  /** Kept out of every message, since a server may repeat one in its refusal. */
  secrets: readonly string[];
  /** The first wait after a passing fault. Each later one is twice as long. */
  retryMs: number;
  /** How long a stream may send nothing but pings. */
  silenceMs: number;
}

/** Every attempt at a reply can cost money. */
export interface Payer {
  /** Throws when the budget allows no further one. */
  beforeAttempt(): Promise<void>;
  /** `lost` is what the attempt used, if it is charged for. */
  afterFailure(lost: Tokens | undefined): Promise<void>;
}

const ATTEMPTS = 7;
const SILENCES = 3;
const LONGEST_WAIT_MS = 120_000;
const CHECK_MS = 30_000;

/** Some servers answer, but refuse a request that has tools. */
const A_TOOL = {
  name: 'wait',
  description: 'Does nothing.',
  input_schema: { type: 'object' as const, properties: {} },
};

/** Every model that the operator offers, with the tools that come from outside the sandbox. */
export class Model {
  readonly #settings: ModelSettings;
  readonly #clients = new Map<Provider, Client>();

  constructor(settings: ModelSettings) {
    this.#settings = settings;
  }

  /** For a repository that names none. */
  get defaultId(): string {
    return this.#settings.defaultId;
  }

  /** The cheapest model that the server of `model` is sure to have. */
  cheapBeside(model: string): string {
    return Object.hasOwn(PRICES, model) && !this.#settings.endpoints.has(model) ? CHEAP_MODEL : model;
  }

  priceOf(model: string, prices: Prices): Price {
    const provider = this.#providerOf(model);
    const of = (id: string): Price => priceOf(id, prices, provider.isRegional?.(id) ?? false);
    const other = fallbackFor(model);
    // A conversation never moves to another server.
    if (!other || this.#providerOf(other) !== provider) return of(model);
    return { ...of(model), fallback: { model: other, price: of(other) } };
  }

  webToolsFor(role: Pick<Role, 'usesWeb'>, model: string): WebTool[] {
    const { web } = this.#settings;
    if (!web || !role.usesWeb) return [];
    return this.#providerOf(model).webTools.map((tool) => ({ ...tool, allowed_domains: web.domains }));
  }

  mcpServersFor({ name, hasNoCheckout }: Role): McpServers {
    if (hasNoCheckout) return {};
    return Object.fromEntries(
      Object.entries(this.#settings.mcpServers).filter(([, { roles }]) => roles.includes(name)),
    );
  }

  async reply(request: Request, payer: Payer, signal: AbortSignal): Promise<Reply> {
    for (let attempt = 1, silences = 0; ; attempt++) {
      await payer.beforeAttempt();
      let lost: Tokens | undefined;
      const onLoss = (used: Tokens): void => {
        lost = used;
      };
      try {
        // A model that thinks for long sends only pings too, so each silence doubles the time.
        return await this.#send(request, { signal, silenceMs: this.#settings.silenceMs * 2 ** silences, onLoss });
      } catch (error) {
        await payer.afterFailure(lost);
        signal.throwIfAborted();
        if (error instanceof StreamStalled) silences++;
        await this.#giveUp(error, request.model, attempt, silences < SILENCES ? ATTEMPTS : attempt);
        const wait = Math.max(waitAskedMs(error), this.#settings.retryMs * 2 ** (attempt - 1));
        await sleep(Math.min(wait, LONGEST_WAIT_MS), undefined, { signal });
      }
    }
  }

  /** The cheapest real request, tried once. Says who answered. */
  async check(model: string): Promise<string> {
    const signal = AbortSignal.timeout(CHECK_MS);
    await this.#send(
      {
        model,
        max_tokens: 1,
        ...(this.#settings.endpoints.has(model) && { tools: [A_TOOL] }),
        messages: [{ role: 'user', content: [{ type: 'text', text: 'Hi' }] }],
      },
      { signal, silenceMs: 2 * CHECK_MS },
    ).catch((error) => this.#giveUp(signal.aborted ? signal.reason : error, model, 1, 1));
    return `${model} answers at ${this.#providerOf(model).name}.`;
  }

  /** Finds a server that is away or refuses the key, at no cost where the provider has a list of models to ask for. */
  async knock(model: string): Promise<void> {
    const { list } = await this.#providerOf(model).connect();
    if (!list) return void (await this.check(model));
    await list(CHECK_MS).then(undefined, (error: unknown) => {
      if (!lacksRoute(error)) return this.#giveUp(error, model, 1, 1);
    });
  }

  #providerOf(model: string): Provider {
    return this.#settings.endpoints.get(model) ?? this.#settings.provider;
  }

  async #send(request: Request, options: StreamOptions): Promise<Reply> {
    const provider = this.#providerOf(request.model);
    const client = this.#clients.get(provider) ?? (await provider.connect());
    const model = provider.idOf?.(request.model) ?? request.model;
    const reply = await streamReply(client, { ...request, model }, options);
    // Kept only once it has worked: Vertex AI's client holds on to a failed search for credentials.
    this.#clients.set(provider, client);
    return reply;
  }

  /** Throws, unless the fault may pass and an attempt is left. */
  async #giveUp(error: unknown, model: string, attempt: number, attempts: number): Promise<void> {
    if (error instanceof ModelUnavailable) throw new ModelUnavailable(`\`${model}\` cannot be asked. ${error.message}`);
    const { settings } = this.#providerOf(model);
    const cure = cureFor(error, settings);
    if (!cure && attempt < attempts) return;
    const cause = await describeFault(error, this.#settings.secrets);
    const Refused = isTooLong(error) ? PromptTooLong : ModelUnavailable;
    if (cure) throw new Refused(`The API refused the request for \`${model}\`: ${cause}\n\n${cure}`);
    const silence = attempts > 1 ? `gave no answer in ${attempts} attempts. The last one gave` : 'gave no answer';
    const advice = `Retry when its API is back. If it is up, the operator should check ${settings.address}, and ${settings.credentials}.`;
    throw new ModelUnavailable(`The model \`${model}\` ${silence}: ${cause}\n\n${advice}`);
  }
}
