import { cut, oneLine } from '../../../domain/text/text.ts';
import type { Usage } from '../../../domain/usage.ts';
import type { Finding } from '../../../domain/verdict.ts';
import type { Evidence } from '../../../gates/proof/results.ts';
import { counted } from '../../../gates/runtime/words.ts';
import { bullets, code, fence, prose } from '../../../markdown/markdown.ts';
import type { Work } from '../state/work.ts';

type Part = string | false | undefined | null;

export const blocks = (...parts: Part[]): string => parts.filter(Boolean).join('\n\n');
export const dotted = (...parts: Part[]): string => parts.filter(Boolean).join(' · ');

/** One line of someone's text, with its code spans kept. */
export const sentence = (source: string, maxChars = 600): string => prose(cut(oneLine(source), maxChars));

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function cost({ usd, unpriced_calls: unpriced, assumed_usd: assumed }: Usage): string {
  const total = `$${usd.toFixed(2)}`;
  const calls = `${counted(unpriced, 'call')} to a model with no known price`;
  if (unpriced === 0) return total;
  return assumed > 0 ? `${total} (${calls}, counted at the highest known price)` : `${total} (without ${calls})`;
}

export const findingList = (findings: readonly Finding[]): string =>
  bullets(
    findings.map(({ severity, text, path, line }) => {
      const place = path ? ` ${code(line ? `${path}:${line}` : path)}` : '';
      return `**${severity}**${place}: ${sentence(text, 1500)}`;
    }),
  );

export const exitOf = ({ exitCode, timedOut }: Evidence): string => (timedOut ? 'timed out' : `exit ${exitCode}`);

export function evidenceBlock(evidence: Evidence): string {
  const { label, command, stdout, stderr, durationMs } = evidence;
  const output = [`$ ${command}`, stdout, stderr && `[stderr]\n${stderr}`].filter(Boolean).join('\n');
  return blocks(`${sentence(label)}: ${exitOf(evidence)}, ${(durationMs / 1000).toFixed(1)} s`, fence(output, 'text'));
}

const MAX_FILES = 30;

export const changeList = (changes: Work['changes']): string =>
  bullets([
    ...changes.slice(0, MAX_FILES).map(({ path, added, removed }) => `${code(path)} +${added} −${removed}`),
    ...(changes.length > MAX_FILES ? [`and ${changes.length - MAX_FILES} more`] : []),
  ]);

export function warningsOf({ warnings, baseline, conversation }: Work): string | false {
  const all = [...warnings, ...(conversation?.warnings ?? []), ...(baseline?.warnings ?? [])];
  return all.length > 0 && `Warnings:\n${bullets(all.map((warning) => sentence(warning)))}`;
}
