import { z } from 'zod';
import { CONFIG_PATH, type Config, parseConfig } from '../../../domain/config/config.ts';
import { Problem } from '../../../domain/problem.ts';
import type { Client } from '../api/client.ts';
import { orGone } from '../api/refusals.ts';
import type { Account } from '../repo-ref.ts';

const Permission = z.object({ permission: z.string() });
const File = z.object({ content: z.string() });

export const isBot = ({ login, type }: Account): boolean => type === 'Bot' || login.endsWith('[bot]');

export const botName = (login: string): string => login.toLowerCase().replace(/\[bot\]$/, '');

/** Asks GitHub every time, since access can be taken away at any moment. */
export async function maySteer(client: Client, account: Account | null | undefined, config: Config): Promise<boolean> {
  if (!account || account.login === (await client.app.login())) return false;
  if (isBot(account)) return config.allowedBots.map(botName).includes(botName(account.login));
  const reply = await client.octokit.repos
    .getCollaboratorPermissionLevel({ ...client.repo, username: account.login })
    .catch(orGone);
  return reply !== undefined && ['admin', 'write'].includes(Permission.parse(reply.data).permission);
}

/** `maySteer` for a list, in which it asks once about each person. */
export function steeringCheck(client: Client, config: Config): (account: Account | null) => Promise<boolean> {
  const known = new Map<string | undefined, boolean>();
  return async (account) => {
    const may = known.get(account?.login) ?? (await maySteer(client, account, config));
    known.set(account?.login, may);
    return may;
  };
}

/** The default branch's configuration, for deciding what is a trigger. A faulty one is reported by the run that it starts. */
export async function triggerConfig(client: Client): Promise<Config> {
  const reply = await client.octokit.repos.getContent({ ...client.repo, path: CONFIG_PATH }).catch(orGone);
  const text = Buffer.from(File.safeParse(reply?.data).data?.content ?? '', 'base64').toString();
  for (const candidate of [text, /^label:.*$/m.exec(text)?.[0]]) {
    try {
      return parseConfig(candidate);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
    }
  }
  return parseConfig(undefined);
}
