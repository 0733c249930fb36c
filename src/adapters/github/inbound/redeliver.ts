import { z } from 'zod';
import { messageOf } from '../../../domain/problem.ts';
import type { Store } from '../../../engine/ports.ts';
import { update } from '../../../engine/update.ts';
import type { App } from '../api/app.ts';
import { statusOf } from '../api/refusals.ts';

const Delivery = z.object({
  id: z.union([z.int(), z.bigint()]),
  guid: z.string(),
  delivered_at: z.string(),
  status_code: z.int(),
});
const LookedUntil = z.number().default(0);

const KEY = 'deliveries';
const KEPT_MS = 3 * 24 * 60 * 60_000;
/** GitHub lists a delivery a little after it was made. */
const OVERLAP_MS = 10 * 60_000;

/** GitHub never sends a failed webhook again by itself. A redelivery that fails is a new failure, and is found next time. */
export async function redeliverFailed(app: App, store: Store): Promise<void> {
  const now = Date.now();
  const since = Math.max(LookedUntil.parse((await store.read(KEY))?.value) - OVERLAP_MS, now - KEPT_MS);
  const octokit = await app.probot.auth();
  const deliveries: z.infer<typeof Delivery>[] = [];
  for await (const { data } of octokit.paginate.iterator('GET /app/hook/deliveries', { per_page: 100 })) {
    const page = z.array(Delivery).parse(data);
    const recent = page.filter(({ delivered_at }) => Date.parse(delivered_at) >= since);
    deliveries.push(...recent);
    if (recent.length < page.length) break;
  }

  const settled = new Set(
    deliveries.filter(({ status_code: status }) => status >= 200 && status < 300).map(({ guid }) => guid),
  );
  for (const { id, guid } of deliveries.toReversed()) {
    if (settled.has(guid)) continue;
    settled.add(guid);
    app.log.info({ guid }, 'Asking for a failed webhook again');
    await octokit.request(`POST /app/hook/deliveries/${id}/attempts`).catch((error: unknown) => {
      // One that GitHub will not send again must not hold up the rest.
      if (![400, 404, 422].includes(statusOf(error) ?? 0)) throw error;
      app.log.warn({ guid, reason: messageOf(error) }, 'GitHub will not send a webhook again');
    });
  }
  await update(store, KEY, LookedUntil, () => now);
}
