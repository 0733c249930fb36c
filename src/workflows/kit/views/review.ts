import type { Finding } from '../../../domain/verdict.ts';
import { code, prose } from '../../../markdown/markdown.ts';
import type { Opinions } from '../state/work.ts';
import { blocks } from './parts.ts';

export interface ReviewView {
  body: string;
  comments: { path: string; line: number; body: string }[];
}

/** Findings go on their lines. `bodyFor` is given those that have none. */
export const reviewWith = (findings: readonly Finding[], bodyFor: (unplaced: Finding[]) => string): ReviewView => ({
  body: bodyFor(findings.filter(({ path, line }) => !path || !line)),
  comments: findings.flatMap(({ path, line, severity, text }) =>
    // A role may name a file as its sandbox does.
    path && line
      ? { path: path.replace(/^(\/workspace|\.)\//, ''), line, body: blocks(`**${severity}**`, prose(text)) }
      : [],
  ),
});

export function opinionOf({ opinions }: { opinions: Opinions }, role: string, author?: string): string | undefined {
  const { model, standsInFor } = opinions[role] ?? {};
  if (!model) return undefined;
  if (standsInFor === undefined && model === author) return `No second opinion: ${code(model)} judged its own work.`;
  if (standsInFor === undefined) return `A second opinion, by ${code(model)}.`;
  const why = standsInFor ? `${code(standsInFor)} could not be reached` : '`models.secondOpinion` is not set';
  return `No second opinion: ${why}, so ${code(model)} stood in.`;
}
