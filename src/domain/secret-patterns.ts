import { lintSource } from '@secretlint/core';
import { secretLintProfiler } from '@secretlint/profiler';
import { rules as presetRules } from '@secretlint/secretlint-rule-preset-recommend';

export interface Hit {
  start: number;
  end: number;
  kind: string;
}

// secretlint's profiler is always on and keeps every mark, so a server would grow with each scan.
secretLintProfiler.mark = () => {};

const ruleName = (id: string): string => id.replace('@secretlint/secretlint-rule-', '');

/**
 * `filter-comments` obeys `secretlint-disable` in the scanned text. The others are replaced below: they take
 * `SG.Module.Name` and a test database's password for secrets, or give the wrong range.
 */
const LEFT_OUT = ['filter-comments', 'sendgrid', 'basicauth', 'database-connection-string', 'aws'];
const RULES = presetRules
  .filter(({ meta }) => !LEFT_OUT.includes(ruleName(meta.id)))
  .map((rule) => ({ id: rule.meta.id, rule }));

const KINDS: Record<string, string> = {
  github: 'GitHub token',
  anthropic: 'Anthropic API key',
  openai: 'OpenAI API key',
  privatekey: 'private key',
};

/** Each finds the secret as the group `secret`, or else as its whole match. */
const PATTERNS: [kind: string, pattern: RegExp][] = [
  ['GitHub token', /ghs_\d{1,20}_[\w-]{8,200}\.[\w-]{8,}\.[\w-]{8,}/dg],
  ['GitHub token', /(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{82,})/dg],
  ['Anthropic API key', /sk-ant-[a-z]{2,10}\d\d-[\w-]{32,}/dg],
  ['SendGrid API key', /\bSG\.[\w-]{22}\.[\w-]{43}(?![\w-])/dg],
  ['AWS access key', /\b(?:AKIA|ASIA)[A-Z2-7]{16}(?![\w+/])/dg],
  [
    'AWS secret key',
    /secret_?access_?key["']?\s{0,20}(?::|=>|=)\s{0,20}["']?(?<secret>[A-Za-z0-9/+]{40})(?![\w/+])/dgi,
  ],
  ['Stripe key', /\b[sr]k_live_[A-Za-z0-9]{24,}/dg],
  ['npm token', /_authToken=["']?(?<secret>[\w+/=.-]{20,})/dg],
];

const KEY_START = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_END = /-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/;
const KEY_LINES = /(?:[^A-Za-z0-9+/]{0,40}(?:(?<=\\)[nr][^A-Za-z0-9+/]{0,40}){0,2}[A-Za-z0-9+/]{16,}={0,2}){1,400}/y;
const MAX_KEY_LENGTH = 16_384;

const URL_LOGIN = /:\/\/(?<user>[^\s:/@"'`]{0,100}):(?<password>[^\s/@"'`]{1,600})@(?<host>[\w.-]{1,255}|\[::1\])/dg;
/** What only looks like a login, because the query or the fragment has an `@`. */
const HOST_AND_PORT = /^(?:localhost|[\w-]+(?:\.[\w-]+)+):\d{0,5}[?#]/;
const UNROUTABLE_HOST =
  /^(?:[^.]+|127\.[\d.]+|0\.0\.0\.0|host\.docker\.internal)$|(?:^|\.)(?:example\.\w+|example|test|invalid|local|localhost)$/i;
const PLACEHOLDER =
  /[${}<>[\]*…]|%[sv(]|^%\w+%$|\.\.\.|^(?:my|your|db)?[_-]?(?:pass(?:word|wd)?|pwd?|secret|token|test|change_?me|x-oauth-basic)\d*$|^[A-Z_]+$/;

const looksGenerated = (password: string): boolean =>
  password.length >= 16 &&
  [/[a-z]/, /[A-Z]/, /\d/].every((kind) => kind.test(password)) &&
  !/pass|secret|test/i.test(password);

function passwordsInUrls(text: string): Hit[] {
  return [...text.matchAll(URL_LOGIN)].flatMap(({ groups: { user, password = '', host = '' } = {}, indices }) => {
    const [start = 0, end = 0] = indices?.groups?.password ?? [];
    if (HOST_AND_PORT.test(`${user}:${password}`)) return [];
    if (password.length < 4 || password === user || /^(.)\1+$/.test(password) || PLACEHOLDER.test(password)) return [];
    return UNROUTABLE_HOST.test(host) && !looksGenerated(password) ? [] : [{ start, end, kind: 'password in a URL' }];
  });
}

/** Also a key that is quoted line by line, encrypted, or cut off. The header alone, as a parser has it, is none. */
function privateKeys(text: string): Hit[] {
  const starts = [...text.matchAll(KEY_START)];
  return starts.flatMap(({ 0: header, index: start }, index) => {
    const after = text.slice(
      start + header.length,
      Math.min(starts[index + 1]?.index ?? Infinity, start + MAX_KEY_LENGTH),
    );
    const footer = KEY_END.exec(after);
    const body = after.slice(0, footer?.index);
    const material = /[A-Za-z0-9+/]{48}/.exec(body.slice(0, 300));
    if (!material) return [];
    KEY_LINES.lastIndex = material.index;
    const length = footer ? footer.index + footer[0].length : material.index + (KEY_LINES.exec(body)?.[0].length ?? 0);
    return [{ start, end: start + header.length + length, kind: 'private key' }];
  });
}

/** In order, with hits that overlap made one. */
export function merged(hits: Hit[]): Hit[] {
  const apart: Hit[] = [];
  for (const hit of hits.toSorted((a, b) => a.start - b.start)) {
    const last = apart.at(-1);
    if (last && hit.start < last.end) last.end = Math.max(last.end, hit.end);
    else apart.push({ ...hit });
  }
  return apart;
}

/** All that can be found without secretlint, which is asynchronous. */
export function patternHitsIn(text: string): Hit[] {
  const matched = PATTERNS.flatMap(([kind, pattern]) =>
    [...text.matchAll(pattern)].map(({ indices }): Hit => {
      const [start = 0, end = 0] = indices?.groups?.secret ?? indices?.[0] ?? [];
      return { start, end, kind };
    }),
  );
  return [...matched, ...privateKeys(text), ...passwordsInUrls(text)];
}

export async function hitsIn(text: string): Promise<Hit[]> {
  // With a file's real name, a rule would read that path on this machine.
  const { messages } = await lintSource({
    source: { content: text, filePath: 'text', contentType: 'text' },
    options: { config: { rules: RULES }, noPhysicFilePath: true },
  });
  const linted = messages.map(({ ruleId, range: [start, end] }): Hit => {
    return { start, end, kind: KINDS[ruleName(ruleId)] ?? `${ruleName(ruleId)} token` };
  });
  return [...patternHitsIn(text), ...linted];
}
