import { readFileSync } from 'node:fs';
import { Octokit } from '@octokit/rest';
import { parse } from 'yaml';
import { z } from 'zod';
import { messageOf, Problem } from '../../domain/problem.ts';
import { statusOf } from './api/refusals.ts';

export const Permissions = z.record(z.string(), z.string());
export type Permissions = z.infer<typeof Permissions>;

const Manifest = z.looseObject({
  name: z.string(),
  default_events: z.array(z.string()),
  default_permissions: Permissions,
});
export type Manifest = z.infer<typeof Manifest>;

const Registered = z.object({
  id: z.int(),
  slug: z.string().regex(/^[\w-]+$/),
  name: z.string(),
  html_url: z.url({ protocol: /^https?$/ }),
  owner: z.object({ login: z.string().default(''), type: z.string().optional() }).nullish(),
  pem: z.string(),
  webhook_secret: z.string(),
  client_id: z.string(),
  client_secret: z.string(),
});
export type Registered = z.infer<typeof Registered>;

const LEVELS = ['read', 'write', 'admin'];
/** The permissions and events without which only one feature is lost. */
const OPTIONAL = ['members', 'merge_queues', 'statuses', 'pull_request_review_comment', 'status', 'merge_group'];
const REQUEST_MS = 60_000;

export const readManifest = (): Manifest =>
  Manifest.parse(parse(readFileSync(new URL('../../../app.yml', import.meta.url), 'utf8')));

/** What app.yml asks for and `granted` lacks, as `issues: write`. */
export const missingPermissions = (granted: Permissions): string[] =>
  Object.entries(readManifest().default_permissions)
    .filter(([name, level]) => LEVELS.indexOf(granted[name] ?? '') < LEVELS.indexOf(level))
    .map(([name, level]) => `${name}: ${level}`);

/** We use `check_suite` only for “Re-run”, which GitHub sends unasked to an App that may write checks. */
export const missingEvents = (subscribed: string[]): string[] =>
  readManifest().default_events.filter((event) => !subscribed.includes(event) && event !== 'check_suite');

export const isOptional = (missing: string): boolean => OPTIONAL.includes(missing.replace(/:.*/, ''));

/** The last step of the manifest flow. GitHub gives the key only this once. */
export async function redeem(apiUrl: string, code: string): Promise<Registered> {
  const quiet = (): void => {};
  const log = { debug: quiet, info: quiet, warn: quiet, error: quiet };
  const { data } = await new Octokit({ baseUrl: apiUrl, userAgent: 'sprintwright', log }).apps
    .createFromManifest({ code, request: { signal: AbortSignal.timeout(REQUEST_MS) } })
    .catch((error: unknown) => {
      const cure =
        statusOf(error) === 404
          ? 'Its code lasts an hour. Delete the App on GitHub, and run `sprintwright setup` again.'
          : 'Reload the page to try again.';
      throw new Problem(`GitHub did not hand over the App’s key (${messageOf(error)}). ${cure}`);
    });
  return Registered.parse(data);
}
