import { z } from 'zod';
import { apiUrlOf, webUrlOf } from '../../adapters/github/api/addresses.ts';
import { openChannel } from '../../adapters/github/inbound/relay.ts';
import { type Manifest, readManifest } from '../../adapters/github/manifest.ts';
import type { Environment } from '../../settings/settings.ts';
import { UsageError } from '../../settings/usage-error.ts';
import { address, port } from '../../settings/variable-kinds.ts';

const DEFAULT_RELAY = 'https://smee.io';
const LOOPBACK = /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])$/;
/** GitHub's limit on an App's name. */
const MAX_NAME = 34;

const base = address
  .refine((url) => !/[?#@'"\s]/.test(url), 'must be a plain address, with no login or query')
  .transform((url) => url.replace(/\/+$/, ''));

const Flags = z.object({
  url: base.optional(),
  relay: z.preprocess((value) => (value === true ? DEFAULT_RELAY : value), base.optional()),
  org: z
    .string()
    .regex(/^@?[\w-]{1,39}$/, 'must be the organisation’s name, as in its address')
    .transform((name) => name.replace('@', ''))
    .optional(),
  github: base.optional(),
  host: z.union([z.ipv4(), z.ipv6()], 'must be an IP address').default('127.0.0.1'),
  port: port.default(0),
  ifNeeded: z.boolean().default(false),
  replace: z.boolean().default(false),
});
export type Flags = z.infer<typeof Flags>;

export function flagsOf(given: unknown): Flags {
  const { data, error } = Flags.safeParse(given);
  if (data) return data;
  throw new UsageError(error.issues.map(({ path, message }) => `--${path.join('.')} is wrong: ${message}.`).join('\n'));
}

/** What is about to be registered, and where. */
export interface Plan {
  org: string | undefined;
  apiUrl: string;
  publicUrl: string;
  /** The relay's channel. */
  channel: string | undefined;
  /** GitHub's page that takes the manifest. */
  formUrl: string;
  manifest: Manifest & { hook_attributes: { url: string } };
}

export async function planFor({ url, relay, org, github }: Flags, env: Environment): Promise<Plan> {
  const apiUrl = github ? apiUrlOf(github) : env.GITHUB_API_URL.replace(/\/$/, '');
  const webUrl = webUrlOf(apiUrl);
  const publicUrl = url ?? env.SPRINTWRIGHT_PUBLIC_URL?.replace(/\/+$/, '') ?? `http://localhost:${env.PORT}`;
  if (!relay && LOOPBACK.test(new URL(publicUrl).hostname) && !(url && LOOPBACK.test(new URL(webUrl).hostname))) {
    throw new UsageError(
      [
        'GitHub must be able to send webhooks to this machine. Choose one:',
        '  --url https://HOST  an address that GitHub can reach, and that leads to `sprintwright serve`',
        `  --relay             for a laptop. Webhooks, with the text of your issues, then pass through ${DEFAULT_RELAY}.`,
      ].join('\n'),
    );
  }
  const channel = relay && (await openChannel(relay));
  const manifest = readManifest();
  return {
    org,
    apiUrl,
    publicUrl,
    channel,
    formUrl: `${webUrl}${org ? `/organizations/${org}` : ''}/settings/apps/new`,
    manifest: {
      ...manifest,
      // Names are unique on all of GitHub. Its form lets the person choose another.
      name: (org ? `${manifest.name} ${org}` : manifest.name).slice(0, MAX_NAME),
      url: publicUrl,
      hook_attributes: { url: channel ?? publicUrl + env.WEBHOOK_PATH },
      callback_urls: [`${publicUrl}/auth/callback`],
    },
  };
}
