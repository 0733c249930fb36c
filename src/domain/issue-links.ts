const LINK = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|part of):? +(#\d{1,9})\b/gi;

/** Where a pull request's description says which issues it closes or is part of. */
export const issueLinksIn = (body: string): { phrase: string; reference: string }[] =>
  [...body.matchAll(LINK)].map(([phrase, reference = '']) => ({ phrase, reference }));

/** The issues that GitHub closes when a pull request with this description is merged. */
export const issuesClosedBy = (body: string): number[] =>
  issueLinksIn(body).flatMap(({ phrase, reference }) => (/^part of/i.test(phrase) ? [] : Number(reference.slice(1))));

/** The issue that a pull request is for. People may have added links below the one that stands above our trailers. */
export const storyLinkIn = (body: string): string | undefined =>
  /^(?:Closes|Part of) (#\d{1,9})\n+Ticket: /m.exec(body)?.[1] ?? issueLinksIn(body).at(-1)?.reference;
