import { duration } from '../../../workflows/kit/views/parts.ts';

const HOUR_MS = 3_600_000;
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const money = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD' });

export function dollars(usd: number | null): string {
  if (usd === null) return '–';
  return usd > 0 && usd < 0.005 ? '<$0.01' : money.format(usd);
}

export const percent = (share: number | null): string => (share === null ? '–' : `${Math.round(share * 100)}%`);
export const decimal = (number: number | null): string => number?.toFixed(1) ?? '–';
export const tokens = (count: number): string => compact.format(count);

export function span(ms: number): string {
  if (ms < 500) return '<1 s';
  if (ms < HOUR_MS) return duration(ms);
  const hours = Math.floor(ms / HOUR_MS);
  return hours < 48 ? `${hours} h ${Math.floor((ms % HOUR_MS) / 60_000)} min` : `${Math.floor(hours / 24)} days`;
}

export function ago(time: number): string {
  const ms = Date.now() - time;
  return ms < 60_000 ? 'just now' : `${span(ms).split(' ', 2).join(' ')} ago`;
}

export const SEALED = 'Sealed until the work ships, since it may show held-out tests.';
