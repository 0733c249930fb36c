import { z } from 'zod';
import { MODEL_KEYS } from '../../domain/config/config.ts';

const ROLES = MODEL_KEYS.filter((key) => key !== 'default' && key !== 'secondOpinion');
const Texts = z.record(z.string(), z.string());

const McpServer = z
  .strictObject({
    /** Taken so that an entry can be pasted from another client's settings. `command` or `url` decides. */
    type: z.enum(['stdio', 'http', 'streamable-http']).optional(),
    command: z.string().min(1).optional(),
    args: z.array(z.string()).default([]),
    env: Texts.default({}),
    url: z.url({ protocol: /^https?$/, error: 'must be an address that starts with https:// or http://' }).optional(),
    headers: Texts.default({}),
    roles: z.array(z.enum(ROLES), 'must list the roles that may use the server').min(1, 'must name a role'),
    tools: z.array(z.string()).optional(),
    timeoutSeconds: z.number().positive().max(1800).default(60),
    optional: z.boolean().default(false),
  })
  .refine(({ command, url }) => !command !== !url, 'must have either a `command` or a `url`');
export type McpServer = z.infer<typeof McpServer>;

export const McpServers = z.record(z.string().regex(/^(?=.{1,24}$)[a-z\d]+([-_][a-z\d]+)*$/i), McpServer, {
  error: ({ code }) =>
    code === 'invalid_key' ? 'a name must be up to 24 letters and digits, with single - or _ between them' : undefined,
});
export type McpServers = z.infer<typeof McpServers>;

/** A header's scheme, such as `Bearer`, is no part of its secret. */
export const secretsOfServer = ({ env, headers }: McpServer): string[] => [
  ...Object.values(env),
  ...Object.values(headers).map((value) => value.replace(/^\w+ /, '')),
];
