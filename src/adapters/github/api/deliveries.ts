import { z } from 'zod';
import { type App, ONCE } from './app.ts';

const Delivery = z.object({
  guid: z.string(),
  status: z.string(),
  status_code: z.int(),
  event: z.string(),
  action: z.string().nullish(),
  repository_id: z.int().nullish(),
});
export type Delivery = z.infer<typeof Delivery>;

export const hasArrived = ({ status_code: code }: Pick<Delivery, 'status_code'>): boolean => code >= 200 && code < 300;

/** GitHub's record of the App's webhooks, newest first. */
export async function lastDeliveries(app: App, count: number): Promise<Delivery[]> {
  const octokit = await app.probot.auth();
  return z
    .array(Delivery)
    .parse((await octokit.request('GET /app/hook/deliveries', { per_page: count, ...ONCE })).data);
}
