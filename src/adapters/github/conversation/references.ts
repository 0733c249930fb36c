import { proseOf } from './standing.ts';

/** `label` is how people are told of it. */
export type Reference = { label: string } & (
  | { kind: 'issue'; number: number; anchor?: string | undefined }
  | { kind: 'code'; ref: string; path: string; lines?: [number, number] | undefined }
  | { kind: 'elsewhere' }
);

const LINK = /https?:\/\/[^\s<>()[\]"]*[^\s<>()[\]".,;:!?*]/g;
const SHORT = /(?<![\w&/#])(?:([\w.-]+\/[\w.-]+))?#(\d{1,9})(?![\w-])/g;

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** The issues and the code that a text refers to. `home` is `owner/name`, on the GitHub at `webUrl`. */
export function referencesIn(body: string, webUrl: string, home: string): Reference[] {
  const prose = proseOf(body);
  const isHome = (name = home): boolean => name.toLowerCase() === home.toLowerCase();
  const short = [...prose.replace(LINK, '').matchAll(SHORT)].map(
    ([label, name, number]): Reference =>
      isHome(name) ? { kind: 'issue', label: `#${number}`, number: Number(number) } : { kind: 'elsewhere', label },
  );
  const linked = (prose.match(LINK) ?? []).flatMap((link): Reference | [] => {
    if (!link.startsWith(`${webUrl}/`)) return [];
    const [, name, kind, first = '', rest = '', anchor] =
      /^\/([^/]+\/[^/]+)\/(issues|pull|blob)\/([^/?#]+)\/?([^?#]*)[^#]*(?:#(.*))?$/.exec(link.slice(webUrl.length)) ??
      [];
    if (!name || (kind !== 'blob' && !/^\d{1,9}$/.test(first))) return [];
    if (!isHome(name)) return { kind: 'elsewhere', label: kind === 'blob' ? `${name}/${rest}` : `${name}#${first}` };
    if (kind !== 'blob') return { kind: 'issue', label: `#${first}`, number: Number(first), anchor };
    const path = decoded(rest);
    if (path.split('/').some((part) => ['', '.', '..'].includes(part))) return [];
    const [range, from, to = from] = /^L([1-9]\d*)(?:C\d+)?(?:-L(\d+))?/.exec(anchor ?? '') ?? [];
    const lines: [number, number] | undefined = range ? [Number(from), Number(to)] : undefined;
    return { kind: 'code', label: range ? `${path}#${range}` : path, ref: decoded(first), path, lines };
  });
  return [...short, ...linked];
}
