import { randomUUID } from 'node:crypto';
import type { ModelRequest } from './request.ts';
import { contextDigests, digest, sealOf } from './signature.ts';
import type { Failure, Fork, Reply, Turn } from './turns.ts';

export type Forks = Record<string, Fork | Fork[]>;

const isFailure = (turn: Turn): turn is Failure =>
  ['status', 'cutStream', 'overloadInStream', 'hang', 'onlyPings'].some((key) => key in turn);

const openingOf = ({ body }: ModelRequest): string => digest(contextDigests(body, body.messages.length));

export class Conversation {
  readonly id: string;
  readonly opening: string;
  readonly model: string;
  last: ModelRequest;
  /** Set while no reply to the first request has got through, so that its repeat is not taken for a new fork. */
  awaitsRepeat = false;
  readonly #fork: Fork;
  readonly #attempts = new Map<number, number>();

  constructor(id: string, first: ModelRequest, fork: Fork) {
    this.id = id;
    this.opening = openingOf(first);
    this.model = first.model;
    this.last = first;
    this.#fork = fork;
  }

  async answer(request: ModelRequest): Promise<{ reply: Reply } | { failure: Failure } | undefined> {
    this.last = request;
    let earlierAttempts = this.#attempts.get(request.turn) ?? 0;
    this.#attempts.set(request.turn, earlierAttempts + 1);
    let turn = await this.#fork(request);
    while (turn && isFailure(turn)) {
      const times = turn.times ?? (turn.then ? 1 : Number.POSITIVE_INFINITY);
      if (earlierAttempts < times) return { failure: turn };
      earlierAttempts -= times;
      turn = turn.then;
    }
    if (!turn) return undefined;
    if (Array.isArray(turn)) return { reply: { calls: turn } };
    return { reply: 'name' in turn ? { calls: [turn] } : turn };
  }
}

/** What one scenario's models say, and what they were asked. */
export class Script {
  readonly match: string;
  readonly requests: ModelRequest[] = [];
  /** Replies served in full: what would have been paid for. */
  replies = 0;
  readonly #forks: Forks;
  readonly #conversations: Conversation[] = [];

  constructor(match: string, forks: Forks) {
    this.match = match;
    this.#forks = forks;
  }

  /** The last request of each conversation, of one role or of all, in the order that they began. */
  forks(role?: string): ModelRequest[] {
    return this.#conversations.map(({ last }) => last).filter((last) => role === undefined || last.role === role);
  }

  conversationOf(request: ModelRequest): Conversation | undefined {
    const id = sealOf(request.messages.find(({ role }) => role === 'assistant')?.content)?.conversation;
    const known = this.#conversations.find((conversation) =>
      id ? conversation.id === id : conversation.awaitsRepeat && conversation.opening === openingOf(request),
    );
    if (known) return known;
    const rounds = [this.#forks[request.role] ?? []].flat();
    const fork = rounds[this.forks(request.role).length] ?? rounds.at(-1);
    if (!fork) return undefined;
    const conversation = new Conversation(id ?? randomUUID(), request, fork);
    this.#conversations.push(conversation);
    return conversation;
  }
}
