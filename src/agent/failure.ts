import { Problem } from '../domain/problem.ts';

export type ForkFailureKind = 'blocked' | 'budget' | 'failed';

/** A fork ended with no report. It is never run again without a person's word. */
export class ForkFailure extends Problem {
  readonly kind: ForkFailureKind;

  constructor(kind: ForkFailureKind, message: string) {
    super(message);
    this.kind = kind;
  }
}

/** The role called `blocked`. */
export class RoleBlocked extends ForkFailure {
  readonly reason: string;

  constructor(role: string, reason: string) {
    super('blocked', `The ${role} is blocked: ${reason}`);
    this.reason = reason;
  }
}

/** The model's server gave no answer, or refused the request. */
export class ModelUnavailable extends ForkFailure {
  constructor(message: string) {
    super('failed', message);
  }
}

/** The server refused a request that its context cannot hold. */
export class PromptTooLong extends ModelUnavailable {}

/** A fault that goes back to the model, for it to mend. */
export const isMendable = (error: unknown): error is Problem =>
  error instanceof Problem && !(error instanceof ForkFailure);
