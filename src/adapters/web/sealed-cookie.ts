import { createHmac } from 'node:crypto';
import type { Context } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import type { CookieOptions } from 'hono/utils/cookie';
import { defaults, seal, unseal } from 'iron-webcrypto';
import type { ZodType } from 'zod';

export interface CookieSettings {
  secret: string;
  isSecure: boolean;
  seconds: number;
}

/** A cookie that the browser can neither read nor change. Any process with the secret opens it, so none is stored. */
export class SealedCookie<Value> {
  readonly #name: string;
  readonly #schema: ZodType<Value>;
  readonly #password: string;
  readonly #seconds: number;
  readonly #options: CookieOptions;

  constructor(name: string, schema: ZodType<Value>, { secret, isSecure, seconds }: CookieSettings) {
    // The prefix keeps a neighbouring subdomain from setting it.
    this.#name = isSecure ? `__Host-${name}` : name;
    this.#schema = schema;
    this.#password = createHmac('sha256', secret).update(name).digest('hex');
    this.#seconds = seconds;
    this.#options = { path: '/', httpOnly: true, secure: isSecure, sameSite: 'Lax' };
  }

  async write(c: Context, value: Value): Promise<void> {
    const sealed = await seal(value, this.#password, { ...defaults, ttl: this.#seconds * 1000 });
    setCookie(c, this.#name, sealed, { ...this.#options, maxAge: this.#seconds });
  }

  /** Undefined when it is missing, has expired or is not ours. */
  async read(c: Context): Promise<Value | undefined> {
    const value = await unseal(getCookie(c, this.#name) ?? '', this.#password, defaults).catch(() => undefined);
    return this.#schema.safeParse(value).data;
  }

  clear(c: Context): void {
    deleteCookie(c, this.#name, this.#options);
  }
}
