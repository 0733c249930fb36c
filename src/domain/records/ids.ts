export type IdPrefix = 'T' | 'S';

const SLUG_LENGTH = 30;

export const formatId = (prefix: IdPrefix, n: number): string => `${prefix}-${String(n).padStart(4, '0')}`;

/** Only the first id of a name counts: a branch's slug comes after it, and may quote another. */
export function highestId(prefix: IdPrefix, names: readonly string[]): number {
  const id = new RegExp(`(?<![A-Z0-9])${prefix}-(\\d{4,12})(?!\\d)`);
  return names.reduce((highest, name) => Math.max(highest, Number(id.exec(name)?.[1] ?? 0)), 0);
}

function slugOf(title: string): string {
  const unaccented = title.normalize('NFKD').replace(/[\p{M}'’]/gu, '');
  const words = unaccented.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return words.join('-').slice(0, SLUG_LENGTH).replace(/-$/, '');
}

export function branchName(template: string, ticketId: string, title: string): string {
  const slug = slugOf(title);
  const named = slug
    ? template.replaceAll('{slug}', slug)
    : template.replace(/[-_]\{slug\}|\{slug\}[-_/]|[/.]?\{slug\}(?![-_/])/g, '');
  return named.replaceAll('{id}', ticketId);
}

/** The rules of `git check-ref-format --branch`, so that a name is never taken for an option or a revision. */
export function isBranchName(name: string): boolean {
  if (name.length > 255 || name === '@' || name === 'HEAD' || /^-|[\p{Cc} ~^:?*[\\]|\.\.|@\{|\.$/u.test(name))
    return false;
  return name.split('/').every((part) => part !== '' && !part.startsWith('.') && !part.endsWith('.lock'));
}
