import type { Sandbox } from '../sandbox/sandbox.ts';
import { removeFolder } from './folders.ts';

/** Covers the moment between one gate's or phase's checkout and the next one's. */
const LINGER_MS = 2000;

interface Kind {
  users: number;
  spare?: Promise<Sandbox | undefined> | undefined;
  timer?: NodeJS.Timeout;
}

/** While sandboxes of one kind are in use, one more is kept ready. Each is given out once, and nothing has run in it. */
export class Spares {
  private readonly kinds = new Map<string, Kind>();
  private readonly removals = new Set<Promise<unknown>>();
  private readonly onLeft: (error: unknown) => void;

  constructor(onLeft: (error: unknown) => void) {
    this.onLeft = onLeft;
  }

  async take(key: string): Promise<Sandbox | undefined> {
    const kind = this.kinds.get(key);
    const spare = kind?.spare;
    if (kind) kind.spare = undefined;
    return spare;
  }

  /** Returns the function that says the use has ended. */
  keep(key: string, start: () => Promise<Sandbox>): () => void {
    const kind = this.kinds.get(key) ?? { users: 0 };
    this.kinds.set(key, kind);
    clearTimeout(kind.timer);
    kind.users++;
    // Whoever finds none starts their own, and meets the fault then.
    kind.spare ??= start().catch(() => undefined);
    return () => {
      if (--kind.users === 0) kind.timer = setTimeout(() => this.drop(key), LINGER_MS).unref();
    };
  }

  /** Removes it in the background. */
  discard(sandbox: Sandbox | Promise<Sandbox | undefined>): void {
    const removal = Promise.resolve(sandbox)
      .then((started) => started?.stop().then(() => removeFolder(started.dir)))
      .catch(this.onLeft)
      .finally(() => this.removals.delete(removal));
    this.removals.add(removal);
  }

  async clear(): Promise<void> {
    for (const key of this.kinds.keys()) this.drop(key);
    await Promise.all(this.removals);
  }

  private drop(key: string): void {
    this.discard(this.take(key));
    this.kinds.delete(key);
  }
}
